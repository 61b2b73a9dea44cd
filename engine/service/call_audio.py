"""Separate the samples of a call from the WAV headers and metadata that a client may send."""

import io
import math
import re
from typing import NamedTuple

from ..errors import InputError
from ..inputs.containers import SIGNATURE_BYTES, has_header
from ..inputs.raw import WIDTHS
from ..inputs.reader import Reader
from ..inputs.samples import HIGHEST_RATE, LOWEST_RATE
from ..inputs.wav import is_metadata, wav_header

MAX_HEADER_BYTES = 1 << 18
_WAV_SIGNATURE = re.compile(rb"(RIFF|RF64|BW64).{4}WAVE", re.DOTALL)
_UNSUPPORTED_FORMAT = (
    "a call takes raw samples or uncompressed WAV; send other audio files to POST /recognize"
)


class AudioFormat(NamedTuple):
    sample_rate: int
    encoding: str
    channel_count: int = 1

    @property
    def bytes_per_second(self) -> int:
        return self.sample_rate * WIDTHS[self.encoding] * self.channel_count

    def __str__(self) -> str:
        return f"{self.sample_rate} Hz {self.encoding} with {self.channel_count} channel(s)"


class AudioParser:
    """An incremental parser. A header may span messages, and several WAV files may follow."""

    def __init__(self) -> None:
        self.format: AudioFormat | None = None  # set by the first header or samples
        self._buffer = bytearray()
        self._skip_byte_count = 0
        self._sample_byte_count: float = 0  # until the next position at which a header may begin
        self._has_wav_header = False
        self._may_have_padding = False  # RIFF pads samples of odd length with a zero byte

    def extract_samples(self, message: bytes, raw_format: AudioFormat) -> bytes:
        """Return the sample bytes that `message` adds. `raw_format` applies without a header."""
        if _WAV_SIGNATURE.match(message):
            self._buffer.clear()
            self._skip_byte_count = self._sample_byte_count = 0
        self._buffer += message
        samples = bytearray()
        while self._buffer:
            if self._skip_byte_count:
                self._skip_byte_count -= len(self._pop_bytes(self._skip_byte_count))
            elif self._sample_byte_count:
                data = self._pop_bytes(self._sample_byte_count)
                self._sample_byte_count -= len(data)
                samples += data
            elif not self._parse_boundary(raw_format):
                break
        return bytes(samples)

    def _pop_bytes(self, max_count: float) -> bytearray:
        count = int(min(max_count, len(self._buffer)))
        data = self._buffer[:count]
        del self._buffer[:count]
        return data

    def _parse_boundary(self, raw_format: AudioFormat) -> bool:
        """Classify the start of the buffer. Return False if that needs more bytes."""
        if len(self._buffer) < SIGNATURE_BYTES:
            return False
        if self._may_have_padding:
            self._may_have_padding = False
            self._skip_byte_count = int(self._buffer[0] == 0)
            return True
        signature = bytes(self._buffer[:SIGNATURE_BYTES])
        if _WAV_SIGNATURE.match(signature):
            return self._parse_wav_header()
        if self._has_wav_header and is_metadata(signature):
            self._skip_byte_count = _get_metadata_size(signature)
        elif has_header(signature):
            raise InputError(_UNSUPPORTED_FORMAT)
        else:
            self.format = self.format or raw_format
            self._sample_byte_count = math.inf
        return True

    def _parse_wav_header(self) -> bool:
        header = wav_header(Reader(io.BytesIO(self._buffer[:MAX_HEADER_BYTES])))
        if not header:
            if len(self._buffer) >= MAX_HEADER_BYTES:
                raise InputError(f"the WAV has no samples in its first {MAX_HEADER_BYTES:,} bytes")
            return False
        if not header.encoding:
            raise InputError(_UNSUPPORTED_FORMAT)
        if not LOWEST_RATE <= header.rate <= HIGHEST_RATE:
            raise InputError(
                f"the WAV's rate is {header.rate} Hz; it must be {LOWEST_RATE} to {HIGHEST_RATE}"
            )
        wav_format = AudioFormat(header.rate, header.encoding, header.channels)
        if self.format and wav_format != self.format:
            raise InputError(f"the audio began as {self.format}, and cannot change to {wav_format}")
        self.format, self._has_wav_header = wav_format, True
        self._skip_byte_count, self._sample_byte_count = header.start, header.length or math.inf
        self._may_have_padding = header.length % 2 == 1
        return True


def _get_metadata_size(signature: bytes) -> int:
    """Return the size in bytes of the RIFF chunk or ID3 tag that begins with `signature`."""
    if signature.startswith(b"TAG"):
        return 128
    if signature.startswith(b"ID3") and signature[3] != ord(" "):
        return 10 + sum(byte << 7 * index for index, byte in enumerate(signature[9:5:-1]))
    size = int.from_bytes(signature[4:8], "little")
    return 8 + size + size % 2
