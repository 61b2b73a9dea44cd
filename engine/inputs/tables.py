"""Tables with a header, split by tabs, commas, semicolons or vertical bars."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .text import read_text

DELIMITERS = "\t,;|"
MAX_HEADER_LINES = 20  # a header is searched for in this many non-blank lines

Row = tuple[int, dict[str, str]]  # line number, and cells by normalised heading


class Header(NamedTuple):
    line_number: int  # counted from 1
    delimiter: str
    headings: tuple[str, ...]  # as written; "" for a column that has none

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(normalize_heading, self.headings))


def normalize_heading(heading: str) -> str:
    """Return `heading` in lower case, with single spaces."""
    return " ".join(heading.casefold().split())


def split_cells(line: str, delimiter: str) -> tuple[str, ...]:
    """Return the unquoted, stripped cells of one line."""
    line = line[: csv.field_size_limit()]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return tuple(cell.strip() for cell in cells)


def list_header_candidates(lines: Sequence[str]) -> Iterator[Header]:
    """Yield the leading non-blank lines, each split by every delimiter that it contains."""
    line_count = 0
    for line_number, line in enumerate(lines, 1):
        if not line.strip(f' "{DELIMITERS}'):
            continue
        for delimiter in [mark for mark in DELIMITERS if mark in line] or "\t":
            yield Header(line_number, delimiter, split_cells(line, delimiter))
        if (line_count := line_count + 1) == MAX_HEADER_LINES:
            return


def find_header(lines: Sequence[str], columns: Sequence[str]) -> Header | None:
    """Return the first leading line that has all of `columns`; a title may precede it.

    A line with several headings is preferred, since a title may equal a single one.
    """
    headers = [x for x in list_header_candidates(lines) if set(columns) <= set(x.names)]
    return min(headers, key=lambda header: sum(map(bool, header.names)) < 2, default=None)


def parse_rows(
    path: Path,
    lines: Sequence[str],
    header: Header,
    columns: Sequence[str],
    allow_short_rows: bool = False,
) -> list[Row]:
    """Return the non-blank rows below `header`. Each of `columns` must be unique in it."""
    names, first_line_number = header.names, header.line_number + 1
    if duplicates := [name for name in columns if names.count(name) > 1]:
        raise InputError(
            f"{path}:{header.line_number}: there are two columns called {duplicates[0]}"
        )
    body = (line + "\n" for line in lines[header.line_number :])
    reader = csv.reader(body, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    rows, line_number = [], first_line_number
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and tuple(map(normalize_heading, cells)) != names:
                row = dict(zip(names, map(str.strip, cells)))
                is_short = not (allow_short_rows or set(columns) <= set(row))
                if is_short or any(map(str.strip, cells[len(names) :])):
                    raise InputError(
                        f"{path}:{line_number}: {len(cells)} cell(s) where the header has "
                        f"{len(names)}; check the separators and quotes"
                    )
                rows.append((line_number, row))
            line_number = first_line_number + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}:{line_number}: {error}; check the quotes") from None
    return rows


def read_table(path: Path, columns: tuple[str, ...]) -> list[Row]:
    """Return the rows of a table that has at least `columns`, which are in lower case."""
    lines = read_text(path).split("\n")
    if not (header := find_header(lines, columns)):
        expected = ", ".join(columns)
        raise InputError(
            f"{path}:1: no header with the columns {expected}, split by tabs, commas or semicolons"
        )
    return parse_rows(path, lines, header, columns)
