"""The standard layout of a knowledge file. Only spaces and blank lines change."""

import re
from itertools import groupby

from ..errors import Place
from .editing import INDENT
from .tokens import Tokens

_GAP = "   "
_ALIGNED = (" := ", " -> ")


def _spaced(tokens: Tokens) -> str:
    words = tokens.words
    is_sets = words[1:2] == ["in"] and ":" in words
    text = ""
    for before, word in zip(["(", *words], words):
        apart = word in ("when", "for") and before != ":=" and len(words) > 4
        if is_sets and word[0].isalpha() and ":" in text:
            text += "  " if before == ":" else _GAP
        elif word == "|" or before == "|":
            text += "" if words[2:3] and re.match("[A-Z_]", words[2]) and words[1] == ":=" else " "
        elif before != "(" and word not in (")", ":"):
            text += _GAP if apart else " "
        text += word
    return text.lstrip() + f"{_GAP}pinned" * tokens.pinned


def _aligned(lines: list[tuple[str, str]]) -> list[str]:
    """Neighbouring statements of one kind line up on `:=`, on `->` and on their comments."""
    codes = [code for code, _ in lines]
    for mark in _ALIGNED:
        width = max(code.find(mark) for code in codes)
        parts = (code.partition(mark) for code in codes)
        codes = [
            f"{left:<{width}}{found}{right}" if found else left for left, found, right in parts
        ]
    width = max((len(code) for code, line in zip(codes, lines) if line[1]), default=0)
    return [f"{code:<{width}}{_GAP}{line[1]}".rstrip() for code, line in zip(codes, lines)]


def formatted(text: str) -> str:
    rows = []
    for number, line in enumerate(text.split("\n")):
        tokens = Tokens(line, Place("", number))
        comment = "".join(line.partition("#")[1:]).rstrip()
        indent = INDENT * line[:1].isspace()
        kind: object = number  # a line that lines up with no other
        if not tokens.words:
            rows.append((kind, (indent + comment).rstrip(), ""))
            continue
        if indent and comment:
            kind = "reason"
        elif not indent and tokens.words[1:2] != [":="]:
            kind = "=" if tokens.words[1:2] == ["="] else tokens.words[0].replace("dip", "tract")
        rows.append((kind, indent + _spaced(tokens), comment))
    runs = (_aligned([row[1:] for row in run]) for _, run in groupby(rows, lambda row: row[0]))
    return (
        re.sub(r"\n{3,}", "\n\n", "\n".join(line for run in runs for line in run)).strip("\n")
        + "\n"
    )
