"""Lists of entries, each with an optional weight."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .list_headers import (
    ENTRY,
    NUMBER,
    WEIGHT,
    Line,
    choose_column,
    count_header_lines,
    find_column_header,
    find_table_header,
)
from .tables import DELIMITERS, Header, find_header, normalize_heading, parse_rows, split_cells
from .text import read_text

_SAMPLE_SIZE = 200  # leading lines from which the layout is inferred
_OTHER_FORMATS = {
    "an SRGS grammar": re.compile(r"\s*(?:#ABNF|<.{0,2000}?grammar\b)", re.DOTALL),
    "a JSGF grammar": re.compile(r"\s*#JSGF"),
    "XML or HTML": re.compile(r"\s*<(?:[?!]|[\w:-]+[\s>].*?(?:</|/>))", re.DOTALL),
    "rich text": re.compile(r"\{\\rtf"),
    "a PDF": re.compile(r"%PDF-"),
    "JSON": re.compile(r'\s*(?:\{\s*"|\[\s*(?:["{\[]|-?\d+\s*,))'),
}
_CODE_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_QUOTED = re.compile(r'^ *"(?:[^"\n]|"")*"')
_UNSPACED_DELIMITER = re.compile(r"[,;|][^\s,;|]")
_NUMBER_COLUMN = re.compile(rf'[,;|]"?{NUMBER}"?[ ,;]*$')
_ITEM_MARKER = re.compile(r"(?:\d+[.)]|[-*•])\s+\S")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")  # as a spreadsheet exports a long number
_ADD_HEADER = (
    f"add a header that calls the entries' column {ENTRY} and any weights' column {WEIGHT}, "
    "or name its heading with --column NAME"
)


def read_list(path: str | os.PathLike[str], column: str | None = None) -> list[tuple[str, float]]:
    """Return the (entry, weight) pairs of a list file.

    The file has one entry to a line, with any weight after a tab, or is a table with a header.
    `column` is the heading of the column that holds the entries, in any letter case.
    """
    path = Path(path)
    text = read_text(path).replace("\xa0", " ")
    if "```" in text:
        text = _CODE_FENCE.sub("", text)
    for name, signature in _OTHER_FORMATS.items():
        if signature.match(text):
            raise InputError(
                f"{path}:1: this is {name}, not a list; write one entry to a line, or a CSV table"
            )
    lines = text.split("\n")
    if column is not None:
        rows = _parse_column(path, lines, find_column_header(path, lines, column), column)
    elif header := find_table_header(lines):
        rows = _parse_column(path, lines, header, choose_column(path, header))
    elif (header := find_header(lines, (ENTRY,))) and not any(lines[: header.line_number - 1]):
        rows = _parse_column(path, lines, header, ENTRY)
    elif any(mark in text for mark in (*DELIMITERS, '"', "E+")):
        rows = _parse_plain_list(path, lines)
    else:
        return _parse_bare_entries(path, lines)
    if "E+" in text:
        _refuse_rounded_numbers(path, rows)
    has_decimal_comma = any(re.search(r",\d\d?$", row.weight) for row in rows if row.weight)
    thousands_mark = "." if has_decimal_comma else ","
    return [
        (row.entry, _parse_weight(path, row, thousands_mark) if row.weight else 1.0)
        for row in rows
        if row.entry
    ]


def _parse_column(path: Path, lines: Sequence[str], header: Header, column: str) -> list[Line]:
    name = normalize_heading(column)
    if header.names[0] == name and not any(header.names[1:]):
        rows = _parse_lines(path, lines, header.line_number)
        return [row for row in rows if row.entry != header.headings[0]]
    table = parse_rows(path, lines, header, (name, WEIGHT), allow_short_rows=True)
    return [
        Line(line_number, row.get(name, ""), "" if name == WEIGHT else row.get(WEIGHT, ""))
        for line_number, row in table
    ]


def _parse_bare_entries(path: Path, lines: Sequence[str]) -> list[tuple[str, float]]:
    """Parse `lines` that have no delimiter or quote, which is fast for a million entries."""
    entries = list(filter(None, map(str.strip, lines)))
    sample = lines[: _SAMPLE_SIZE + len(lines) - len(entries)]  # extended by the blank lines
    if not (rows := _parse_plain_list(path, sample)):
        return []
    headings = set(map(str.strip, lines[: rows[0].number - 1]))
    return [(entry, 1.0) for entry in entries if entry not in headings]


def _parse_plain_list(path: Path, lines: Sequence[str]) -> list[Line]:
    """Parse a list whose header, if it has one, was not named and has one column."""
    rows = _parse_lines(path, lines)
    _refuse_columns(path, rows, lines)
    header_count = count_header_lines(path, rows[:_SAMPLE_SIZE])
    headings, rows = {row.entry for row in rows[:header_count]}, rows[header_count:]
    for heading in headings:
        if re.search(r"\S {2,}\S", heading) and all("  " in x.entry for x in rows[:_SAMPLE_SIZE]):
            raise InputError(
                f"{path}:{header_count}: the columns are aligned with spaces; "
                "separate them with tabs, commas or semicolons"
            )
    if header_count:  # a title can conceal that all the other lines have columns
        _refuse_columns(path, rows, lines)
    if len(rows) > 1 and all(_ITEM_MARKER.match(lines[row.number - 1].lstrip()) for row in rows):
        raise InputError(
            f"{path}:{rows[0].number}: every line starts with a number or a bullet; remove those, "
            f"or put the line {ENTRY} above the first entry if they are part of the entries"
        )
    # Exports that were concatenated repeat their header.
    return [row for row in rows if row.entry not in headings] if headings else rows


def _parse_lines(path: Path, lines: Sequence[str], skip_count: int = 0) -> list[Line]:
    """Split each non-blank line after the first `skip_count` into an entry and a weight."""
    rows, body = [], lines[skip_count:]
    is_indented = all(line.startswith("\t") for line in body if line.strip())
    for line_number, line in enumerate(body, skip_count + 1):
        entry, weight = (line.lstrip() if is_indented else line).lstrip(",;").rstrip(" \t,;"), ""
        if "\t" in entry:
            entry, _, weight = (cell.strip() for cell in entry.partition("\t"))
            if "\t" in weight or (weight and not entry):
                raise InputError(
                    f"{path}:{line_number}: it is ambiguous what the columns are; {_ADD_HEADER}"
                )
        if (entry := entry.strip()).startswith('"'):
            if entry.count('"') % 2:
                raise InputError(
                    f"{path}:{line_number}: a quote is not closed; an entry has one line"
                )
            if _QUOTED.fullmatch(entry):
                entry = entry[1:-1].replace('""', '"').strip()
            elif re.fullmatch(r'"[^"]*"(?:[,;]"")+', entry):  # empty columns follow
                entry = entry.split('"')[1].strip()
        if entry:
            rows.append(Line(line_number, entry, weight.strip('"')))
    return rows


def _has_spaced_columns(texts: Sequence[str], delimiter: str, is_table_file: bool) -> bool:
    """Return whether `delimiter` splits all `texts` alike, as in "1, Muller" and "2, Miller"."""
    if not all(delimiter in text for text in texts):
        return False
    table = [split_cells(text, delimiter) for text in texts]
    if len(table) == 1:
        return len(table[0]) > 2
    if len(set(map(len, table))) > 1:
        return False
    has_number_column = any(  # the first row may be a header
        all(re.fullmatch(NUMBER, cell) for cell in cells[1:]) for cells in zip(*table)
    )
    return has_number_column or is_table_file or delimiter != ","


def _refuse_columns(path: Path, rows: Sequence[Line], lines: Sequence[str]) -> None:
    """Raise `InputError` if `rows` have several columns, which no header identifies."""
    if any(row.weight for row in rows):
        return  # the delimiter is a tab
    texts = {
        row.number: _QUOTED.sub("x", lines[row.number - 1].strip(" \t,;"))
        for row in rows
        if "," in row.entry or ";" in row.entry or "|" in row.entry
    }
    line_numbers = [number for number, text in texts.items() if _NUMBER_COLUMN.search(text)]
    unspaced = [number for number, text in texts.items() if _UNSPACED_DELIMITER.search(text)]
    if 2 * len(unspaced) > len(rows):
        line_numbers += unspaced
    sample, is_table_file = list(texts.values())[:_SAMPLE_SIZE], path.suffix.lower() == ".csv"
    if texts and len(texts) == len(rows):
        delimiters = DELIMITERS.replace("\t", "")
        if any(_has_spaced_columns(sample, mark, is_table_file) for mark in delimiters):
            line_numbers += texts
    if line_numbers:
        raise InputError(
            f"{path}:{min(line_numbers)}: it is ambiguous what the columns are; {_ADD_HEADER}; "
            "or, if this line is all one entry, put it in quotes"
        )


def _refuse_rounded_numbers(path: Path, rows: Sequence[Line]) -> None:
    for row in rows:
        if _ROUNDED_NUMBER.fullmatch(row.entry):
            raise InputError(
                f"{path}:{row.number}: {row.entry} is a number that a spreadsheet has rounded; "
                "format the column as text, and export it again"
            )


def _parse_weight(path: Path, row: Line, thousands_mark: str) -> float:
    """`thousands_mark` is the point or comma that, in this file, may separate thousands."""
    if thousands_mark in row.weight and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", row.weight):
        raise InputError(
            f"{path}:{row.number}: {row.weight} is ambiguous; "
            f"write it with no {thousands_mark!r} for thousands"
        )
    try:
        if 0 <= (weight := float(row.weight.replace(",", "."))) < math.inf:
            return weight
    except ValueError:
        pass
    raise InputError(
        f"{path}:{row.number}: the weight {row.weight!r} is not a plain number of 0 or more; "
        "if that column has no weights, add a header and name the entries with --column NAME"
    )
