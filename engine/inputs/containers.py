"""How audio files begin, and where they say that they end.

libsndfile reads what there is of a cut file, and the first link of a chained one, with no error.
"""

import re
import struct
from collections.abc import Iterator

from ..errors import InputError
from .reader import Reader

HEAD = 4096  # bytes in which a header is looked for
UNKNOWN_LENGTH = 0x7F00_0000  # programs that write to a pipe claim about 2 or 4 GB, or nothing
CUT_SHORT = "the recording was cut short: its header promises more audio than it holds"
SIGNATURE_BYTES = 12

_SIGNATURE = re.compile(
    rb"(RIF[FX]|RF64|BW64).{4}WAVE|riff\x2e\x91|FORM.{4}AIF[FC]|\.snd|caff\0|NIST_1A|fLaC|OggS\0"
    rb"|ID3[\2-\4]\0|\x1aE\xdf\xa3|#!AMR|0&\xb2u|wvpk|.{4}ftyp(?!hei|avi|mif)",
    re.DOTALL,
)
# Lengths in bytes, each counted from about where it stands, and the order of their bytes.
_LENGTHS = {
    rb"(?:FORM|RIFX)(.{4})": ">I",
    rb"\.snd.{4}(.{4})": ">I",
    rb"riff.{12}(.{8})": "<Q",
    rb"caff.*?data(.{8})": ">Q",
}
_OGG_PAGE = struct.Struct("<5xB20xB")  # its flags, and its number of segments
_BEGINS, _ENDS = 2, 4  # the flags of a stream's first and last page


def has_header(head: bytes) -> bool:
    """Whether the bytes begin as an audio file does, and as raw samples hardly could."""
    return bool(_SIGNATURE.match(head))


def promised_bytes(head: bytes) -> int:
    """The least size of a whole AIFF, AU, W64, CAF, RIFX or SPHERE file; 0 if it does not say."""
    for pattern, layout in _LENGTHS.items():
        if found := re.match(pattern, head, re.DOTALL):
            (length,) = struct.unpack(layout, found[1])
            return length if length < UNKNOWN_LENGTH else 0
    if head.startswith(b"NIST_1A") and b"shorten" not in head:
        fields = dict(re.findall(rb"(\w+) -\w+ (\d{1,12})\n", head))
        frame = int(fields.get(b"channel_count", 1)) * int(fields.get(b"sample_n_bytes", 1))
        return 1024 + frame * int(fields.get(b"sample_count", 0))
    return 0


def ogg_links(reader: Reader) -> Iterator[Iterator[bytes]]:
    """The pages of each recording in an Ogg file; a chained one has several."""
    while reader.peek(4) == b"OggS":
        yield (pages := _link(reader))
        for _ in pages:  # any that the decoder did not want
            pass


def _link(reader: Reader) -> Iterator[bytes]:
    flags = _BEGINS
    while reader.peek(4) == b"OggS":
        header = reader.peek(_OGG_PAGE.size).ljust(_OGG_PAGE.size, b"\0")
        began = flags & _BEGINS
        flags, segments = _OGG_PAGE.unpack(header)
        if flags & _BEGINS and not began:
            return
        size = len(header) + segments + sum(reader.peek(segments, len(header)))
        if len(page := b"".join(reader.chunks(size))) < size:
            raise InputError(CUT_SHORT)
        yield page
    if not flags & _ENDS:
        raise InputError("the recording is damaged or cut short: its last page is missing")
