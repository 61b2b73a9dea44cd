"""Text files, in the encodings that editors and spreadsheets save."""

import re
from pathlib import Path

from charset_normalizer import from_bytes

from ..errors import InputError

TABLES = (".tsv", ".csv", ".txt")  # the endings of text files that list recordings
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_REMEDY = "save it as UTF-8 text, or export a workbook as CSV"
# A UTF-8 byte order mark, accented Latin letter, punctuation mark, or pair of other characters.
_UTF_8_SEQUENCE = re.compile(
    rb"\xef\xbb\xbf|[\xc2-\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]|(?:[\xc6-\xef][\x80-\xbf]{1,2}){2}"
)


def read_text(path: Path) -> str:
    """Return the text of `path`, with LF newlines and no byte order marks."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    # chunk_size=0 disables the statistical ranking, which can prefer cp1252 for valid UTF-8.
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; {_REMEDY}")
    if (offset := str(match).find("\0")) >= 0:
        line_number = str(match).count("\n", 0, offset) + 1
        raise InputError(
            f"{path}:{line_number}: a NUL character, as in a binary file or in UTF-16 with no "
            f"byte order mark; {_REMEDY}"
        )
    if match.encoding == "cp1252" and (sequence := _UTF_8_SEQUENCE.search(data)):
        line_number = len(data[: sequence.end()].splitlines())
        raise InputError(
            f"{path}:{line_number}: mixed encodings: this line has UTF-8, and other bytes of the "
            "file are not UTF-8; save all of it as UTF-8"
        )
    return str(match).replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
