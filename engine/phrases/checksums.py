"""Codes with check digits. python-stdnum and vininfo do the arithmetic."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

# Only North America and China require a check digit. A VIN starts with where it was made.
_CHECKED_VIN = re.compile(r"[1-5L]|7[F-Z0-9]")


class Checksum(NamedTuple):
    pattern: str  # the form of the code
    one_in: int  # how many codes of that form there are for each valid one
    is_valid: Callable[[str], bool]
    min_full_length: int = 0  # a valid code with fewer symbols may be the start of a longer one


def _standard(name: str, code: str, **options: bool) -> bool:
    return bool(import_module(f"stdnum.{name}").is_valid(code, **options))


def _check_vin(code: str, is_strict: bool) -> bool:
    from vininfo import Vin

    has_check_digit = is_strict or _CHECKED_VIN.match(code)
    return not has_check_digit or Vin(code).verify_checksum(check_year=False)


_VIN_PATTERN = r"[A-HJ-NPR-Z0-9]{17}"
CHECKSUMS = {
    "luhn": Checksum(r"\d{2,}", 10, partial(_standard, "luhn"), 15),
    # ISO 13616 alone: python-stdnum's national checks need lists of banks, which go out of date.
    "iban": Checksum(
        r"[A-Z]{2}\d{2}[A-Z0-9]{11,30}", 97, partial(_standard, "iban", check_country=False)
    ),
    "isbn": Checksum(r"\d{9}[\dX]|97[89]\d{10}", 10, partial(_standard, "isbn"), 13),
    "vin": Checksum(_VIN_PATTERN, 11, partial(_check_vin, is_strict=False)),
    "vin-strict": Checksum(_VIN_PATTERN, 11, partial(_check_vin, is_strict=True)),
}
