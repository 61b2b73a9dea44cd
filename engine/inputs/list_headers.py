"""Distinguish a list's header and title from its entries, and choose the column of entries."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, suggestion
from .tables import Header, find_header, list_header_candidates, normalize_heading

ENTRY, WEIGHT = "entry", "weight"
NUMBER = r"-?[\d.,]*\d(?:[eE][-+]?\d+)?"
_DEFAULT_COLUMNS = ("name", "surname", "word", "code", "text")
_ANNOTATION_COLUMNS = frozenset(("comment", "count", "description", "frequency", "note", "remark"))
# Nouns that name a kind of entry, and are seldom entries themselves.
_ENTRY_NOUNS = frozenset(
    """entry entries name surname forename firstname lastname username word code text postcode
    zipcode zip callsign sku iban isbn vin reference ref identifier nachname vorname plz nom
    prénom apellido nombre cognome naam achternaam""".split()  # noqa: SIM905
)
_KEY_NOUNS = frozenset(("id", "number", "weight"))
# Nouns that make a heading when they follow another heading word, as in "Call sign".
_COMPOUND_NOUNS = frozenset(("address", "addresses", "export", "list", "no", "nr", "plate", "sign"))
# Words that are common in headings, and also in entries.
_HEADING_WORDS = frozenset(
    """account address addresses all allowed booking call card cities city client company
    confirmation contact count country customer email employee export family first frequency full
    given item last licence license list mail member no nr num of order part patient phone plate
    post postal product registration report serial sign staff street student supplier table
    telephone ticket title town tracking user valid value""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_RULER = re.compile(r"[-=_*]{3,}")
_TITLE_SYNTAX = re.compile(r"(?:#+|//) .*|sep=.?|.*:")
_MAX_TITLE_LINES = 3
_MIN_ENTRIES_FOR_FORMAT = 2


class Line(NamedTuple):
    """A non-blank line of a list with one column."""

    number: int
    entry: str
    weight: str


class _Role(Enum):
    ENTRY = auto()
    HEADER = auto()  # or a title
    AMBIGUOUS = auto()


def _split_words(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_CASE_BOUNDARY.sub(" ", text).casefold())


def _is_in(word: str, *vocabularies: frozenset[str]) -> bool:
    return any(word in known or word.removesuffix("s") in known for known in vocabularies)


def _is_heading_word(word: str) -> bool:
    return _is_in(word, _ENTRY_NOUNS, _KEY_NOUNS, _HEADING_WORDS)


def _is_possible_heading(text: str) -> bool:
    """Return whether `text` has only heading words, as "Customer" has."""
    words = _split_words(text)
    return bool(words) and all(map(_is_heading_word, words))


def _is_certain_heading(text: str) -> bool:
    """Return whether `text` has only heading words, and is no likely entry: "Customer No"."""
    words = _split_words(text)
    has_noun = any(_is_in(word, _ENTRY_NOUNS, _KEY_NOUNS) for word in words)
    is_compound = len(words) > 1 and _is_in(words[-1], _COMPOUND_NOUNS)
    return _is_possible_heading(text) and (has_noun or is_compound)


def find_table_header(lines: Sequence[str]) -> Header | None:
    """Return the header of a list that has several columns, if its headings are recognised."""
    candidates = [x for x in list_header_candidates(lines) if sum(map(bool, x.headings)) > 1]
    delimited_lines = {(header.line_number, header.delimiter) for header in candidates}
    headers = []
    for header in candidates:
        headings = list(filter(None, header.headings))
        if any(re.fullmatch(NUMBER, heading) for heading in headings):
            continue
        if all(map(_is_possible_heading, headings)) or WEIGHT in header.names:
            return header
        follows_row = (header.line_number - 1, header.delimiter) in delimited_lines
        if any(map(_is_certain_heading, headings)) and not follows_row:
            headers.append(header)
    # A title can have a comma too, but no row directly below it.
    above_rows = (x for x in headers if (x.line_number + 1, x.delimiter) in delimited_lines)
    return next(above_rows, headers[0] if headers else None)


def _format_headings(header: Header) -> str:
    return ", ".join(repr(heading) for heading in header.headings if heading)


def find_column_header(path: Path, lines: Sequence[str], column: str) -> Header:
    """Return the header that has `column`, or raise `InputError` with the headings there are."""
    name = normalize_heading(column)
    if name and (header := find_header(lines, (name,))):
        return header
    header = find_table_header(lines) or next(list_header_candidates(lines), None)
    if header is None:
        raise InputError(f"{path}: the list is empty")
    raise InputError(
        f"{path}:{header.line_number}: no column is headed {column!r}; this line has "
        f"{_format_headings(header)}{suggestion(column, filter(None, header.headings))}"
    )


def choose_column(path: Path, header: Header) -> str:
    """Return the normalised heading of the column of entries, if only one column can be that."""
    headings = {
        name: x for name, x in zip(header.names, header.headings) if name and name != WEIGHT
    }
    if ENTRY in headings:
        return ENTRY
    candidates = [
        name
        for name, heading in headings.items()
        if any(_is_in(word, _ENTRY_NOUNS) for word in _split_words(heading))
    ]
    unannotated = [name for name in headings if not _is_in(name, _ANNOTATION_COLUMNS)]
    if len(headings) == 1:
        return next(iter(headings))
    if len(candidates) == 1 and candidates == unannotated:
        return candidates[0]
    if len(candidates) == 1 and candidates[0] in _DEFAULT_COLUMNS:
        return candidates[0]
    raise InputError(
        f"{path}:{header.line_number}: it is ambiguous which column has the entries "
        f"({_format_headings(header)}); choose one with --column NAME, or head it {ENTRY}"
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _has_other_format(text: str, entries: Sequence[str]) -> bool:
    """Return whether `entries` are all codes or all email addresses, and `text` is not one."""
    if len(entries) < _MIN_ENTRIES_FOR_FORMAT or not any(map(str.isalpha, text)):
        return False
    if all("@" in entry for entry in entries):
        return "@" not in text
    if not all(map(_has_digit, entries)):
        return False
    has_other_case = text != text.upper() and all(entry == entry.upper() for entry in entries)
    if _has_digit(text):
        return has_other_case and " " in text
    has_other_length = all(len(entry) != len(text) for entry in entries)
    return has_other_case or has_other_length or not any(map(str.isalpha, "".join(entries)))


def _is_detached(lines: Sequence[Line]) -> bool:
    """Return whether blank lines set off the first few `lines` from longer runs of entries."""
    offsets = (line.number - index for index, line in enumerate(lines))
    first_size, *other_sizes = (len(list(run)) for _, run in groupby(offsets))
    has_longer_runs = first_size < min(other_sizes[:-1] or other_sizes or [0])
    return first_size <= _MAX_TITLE_LINES and has_longer_runs


def _classify_first_line(lines: Sequence[Line], is_table_file: bool) -> _Role:
    (first, *following), text = lines, lines[0].entry
    entries, words = [line.entry for line in following], _split_words(text)
    if re.fullmatch(NUMBER, first.weight):
        return _Role.ENTRY
    if _TITLE_SYNTAX.fullmatch(text) or _RULER.fullmatch(text):
        return _Role.HEADER
    if not following:
        return _Role.HEADER if is_table_file and _is_certain_heading(text) else _Role.ENTRY
    is_one_heading_word = len(words) == 1 and _is_heading_word(words[0])
    if _RULER.fullmatch(entries[0]) or (is_table_file and is_one_heading_word):
        return _Role.HEADER
    if is_one_heading_word:
        single_words = (entry for entry in entries if entry != text and " " not in entry)
        if 10 * sum(map(_is_possible_heading, single_words)) > len(entries):
            return _Role.ENTRY  # a list of such words, as for a menu
    if _is_certain_heading(text):
        return _Role.HEADER
    has_heading_word = any(map(_is_heading_word, words))
    if _has_other_format(text, entries):
        is_header = has_heading_word or (is_table_file and text != text.upper())
        return _Role.HEADER if is_header else _Role.AMBIGUOUS
    is_detached = _is_detached(lines)
    is_code = _has_digit(text) and not re.search(r"[^\W\d][a-z]{2}", text)
    has_noun = any(_is_in(word, _ENTRY_NOUNS) for word in words)
    if has_noun and is_detached and following[0].number > first.number + 1:
        return _Role.HEADER
    if not is_code and (is_detached or has_noun or is_one_heading_word):
        return _Role.AMBIGUOUS
    return _Role.ENTRY


def _make_ambiguity_error(path: Path, line: Line) -> InputError:
    return InputError(
        f"{path}:{line.number}: it is ambiguous whether {line.entry!r} is a title or an entry; "
        f"delete a title, name a header with --column NAME, or put the line {ENTRY} above an entry"
    )


def _count_title_lines(path: Path, lines: Sequence[Line]) -> int:
    """Return the number of `lines` above a certain header that follows a title, or else 0."""
    for index, (previous, line) in enumerate(pairwise(lines[: _MAX_TITLE_LINES + 1]), 1):
        if previous.weight or line.weight:
            break
        if not _is_certain_heading(line.entry):
            continue
        is_below_gap = previous.number + 1 < line.number and _is_detached(lines)
        is_phrase = " " in previous.entry
        if is_below_gap or (is_phrase and any(map(_is_heading_word, _split_words(previous.entry)))):
            return index
        if is_phrase and not _TITLE_SYNTAX.fullmatch(previous.entry) and "," not in previous.entry:
            raise _make_ambiguity_error(path, previous)
    return 0


def count_header_lines(path: Path, lines: Sequence[Line]) -> int:
    """Return how many leading `lines` of a list with one column are its title and header.

    Raises `InputError` if a line could equally be an entry.
    """
    is_table_file = path.suffix.lower() in (".csv", ".tsv")
    count, has_header = _count_title_lines(path, lines), False
    for line in lines[count:]:
        if has_header:
            role = _Role.HEADER if _RULER.fullmatch(line.entry) else _Role.ENTRY
        else:
            role = _classify_first_line(lines[count:], is_table_file)
        if role is _Role.AMBIGUOUS:
            raise _make_ambiguity_error(path, line)
        if role is _Role.ENTRY:
            break
        count, has_header = count + 1, has_header or not _TITLE_SYNTAX.fullmatch(line.entry)
    return count
