"""Samples with no header around them: telephone codings, integers and floats."""

import io
from functools import cache

import numpy as np
import soundfile

from ..errors import InputError, UsageError

PCM = "16-bit"
LAWS = {"mu-law": "ULAW", "a-law": "ALAW"}  # with libsndfile's names
TELEPHONE_RATE = 8000  # Hz
WIDTHS = {  # bytes in a sample; all are little-endian
    "mu-law": 1,
    "a-law": 1,
    "8-bit": 1,
    "16-bit": 2,
    "24-bit": 3,
    "24-bit in 32": 4,
    "32-bit": 4,
    "32-bit float": 4,
    "64-bit float": 8,
}


@cache
def _expansion(law: str) -> np.ndarray:
    """The value of each of the 256 codes."""
    codes = io.BytesIO(bytes(range(256)))
    with soundfile.SoundFile(codes, "r", TELEPHONE_RATE, 1, LAWS[law], format="RAW") as sound:
        return sound.read(dtype="float32")


def _width(encoding: str) -> int:
    if encoding not in WIDTHS:
        raise UsageError(f"unknown encoding {encoding}; give {', '.join(LAWS)} or {PCM}")
    return WIDTHS[encoding]


def decode_raw(data: bytes, encoding: str = PCM) -> np.ndarray:
    """Whole samples as floats, with full scale at 1."""
    width, octets = _width(encoding), np.frombuffer(data, np.uint8)
    if len(data) % width:
        raise InputError(f"{len(data)} bytes are not a whole number of {encoding} samples")
    if encoding in LAWS:
        return _expansion(encoding)[octets]
    if encoding.endswith("float"):
        return np.frombuffer(data, f"<f{width}")
    if encoding == "8-bit":
        return octets / np.float32(128) - 1
    used = 3 if encoding == "24-bit in 32" else width  # arecord leaves the top byte unused
    words = np.zeros((len(data) // width, 4), np.uint8)
    words[:, 4 - used :] = octets.reshape(-1, width)[:, :used]
    return words.view("<i4")[:, 0].astype(np.float32) / 2**31


class RawDecoder:
    """`decode_raw` for chunks that may end within a frame."""

    def __init__(self, encoding: str = PCM, channels: int = 1) -> None:
        self._encoding, self._channels = encoding, channels
        self._frame = _width(encoding) * channels
        self._rest = b""

    def feed(self, data: bytes) -> np.ndarray:
        """The frames that are complete, as frames x channels."""
        data = self._rest + data
        whole = len(data) - len(data) % self._frame
        self._rest = data[whole:]
        return decode_raw(data[:whole], self._encoding).reshape(-1, self._channels)
