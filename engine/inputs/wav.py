"""WAV that was written as it was recorded, so that the length in its header may be wrong.

libsndfile stops at that length. FFmpeg can ignore it, but then plays the tags that follow the
audio, and it takes arecord's 24-bit samples for floats.
"""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError
from .chunks import MAX_CHANNELS
from .containers import CUT_SHORT, UNKNOWN_LENGTH
from .raw import WIDTHS, RawDecoder
from .reader import Reader
from .samples import Piece

_PCM, _FLOAT, _A_LAW, _MU_LAW, _EXTENSIBLE = 1, 3, 6, 7, 0xFFFE  # format tags
_MOST_CHUNKS, _LONGEST_HEADER = 100, 1 << 25  # before the audio; bytes
_WAV = re.compile(rb"(RIFF|RF64|BW64).{4}WAVE", re.DOTALL)
_CHUNK = re.compile(rb"[\w ]{4}.{3}\0", re.DOTALL)
_ID3 = re.compile(rb"ID3[\2-\4]\0|TAG[ -~\0]{9}")


class Wav(NamedTuple):
    encoding: str | None  # None if it is compressed
    channels: int
    rate: int
    start: int  # of the audio, in bytes
    length: int  # of the audio, in bytes; 0 if the header does not say


def _encoding(form: bytes) -> str | None:
    tag, channels, frame, bits = struct.unpack_from("<HH8xHH", form)
    if not 0 < channels <= MAX_CHANNELS or frame % channels:
        return None
    held = 8 * frame // channels
    if (tag, bits, held) == (_PCM, 24, 32):
        return "24-bit in 32"
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(form[24:26], "little")
    names = {_PCM: f"{held}-bit", _FLOAT: f"{held}-bit float", _A_LAW: "a-law", _MU_LAW: "mu-law"}
    return names[tag] if names.get(tag) in WIDTHS and bits <= held else None


def wav_header(reader: Reader) -> Wav | None:
    """Of the WAV that comes next, if one does. Nothing is consumed."""
    if not _WAV.match(reader.peek(12)):
        return None
    at, form, long_length = 12, b"", None
    for _ in range(_MOST_CHUNKS):
        if at > _LONGEST_HEADER or len(chunk := reader.peek(8, at)) < 8:
            break
        name, size = struct.unpack("<4sI", chunk)
        at += 8
        if name == b"fmt ":
            form = reader.peek(min(size, 40), at)
        elif name == b"ds64":
            long_length = int.from_bytes(reader.peek(8, at + 8), "little", signed=True)
        elif name == b"data" and len(form) >= 16:
            length = size if size < UNKNOWN_LENGTH else 0
            if long_length is not None and long_length < 2**62:
                length = max(long_length, 0)
            channels, rate = struct.unpack_from("<HI", form, 2)
            return Wav(_encoding(form), channels, rate, at, length)
        at += size + size % 2
    return None


def is_metadata(following: bytes) -> bool:
    """Whether the 12 bytes after a WAV's stated length are a chunk or a tag, and not more audio."""
    return not _WAV.match(following) and bool(_CHUNK.match(following) or _ID3.match(following))


def wav_pieces(reader: Reader) -> Iterator[Piece]:
    """All the audio of an uncompressed WAV, and of any that are joined on to it."""
    while wav := wav_header(reader):
        if not wav.encoding:
            raise InputError("a compressed WAV is joined on to the recording; split them")
        reader.skip(wav.start)
        decoder, end = RawDecoder(wav.encoding, wav.channels), reader.position + wav.length
        yield from (Piece(wav.rate, decoder.feed(data)) for data in reader.chunks(wav.length))
        if reader.position < end - 1:  # some writers count a padding byte that they leave out
            raise InputError(CUT_SHORT)
        if wav.length % 2 and reader.peek(1) == b"\0":
            reader.skip(1)
        following = reader.peek(12)
        if wav.length and is_metadata(following):
            while _CHUNK.match(chunk := reader.peek(12)) and not _WAV.match(chunk):
                size = int.from_bytes(chunk[4:8], "little")
                reader.skip(8 + size + size % 2)
        elif not _WAV.match(following):
            yield from (Piece(wav.rate, decoder.feed(data)) for data in reader.chunks())
