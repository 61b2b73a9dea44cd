"""Change statements in place, and leave every other line of the files as it was written."""

import re
from collections.abc import Mapping
from itertools import chain
from math import isinf

from . import statements as st
from .clauses import parse_body
from .knowledge import Knowledge
from .tokens import Tokens

INDENT = "    "
_BLANKS = re.compile(r"\n{3,}")


def number(value: float) -> str:
    return f"{value + 0.0:.6g}".replace("e+", "e")


def sets_line(measure: str, unit: str, sets: Mapping[str, st.Corners]) -> str:
    def corners(c: st.Corners) -> str:
        finite = " ".join(number(x) for x in c if not isinf(x))
        return ".." * isinf(c.rise_from) + finite + ".." * isinf(c.fall_to)

    return f"{measure} in {unit}:  " + "   ".join(f"{n} {corners(c)}" for n, c in sets.items())


def body_lines(body: st.Body) -> list[tuple[str, str]]:
    """(what the line is about, the line) for each number and each clause that is not pinned."""
    lines = [("for", "for {} against {}".format(*body.evidence))] if body.evidence else []
    lines += [("prior", f"prior {number(body.prior)}")] * (body.prior != 0)
    lines += [("gain", f"gain {number(body.gain)}")] * (body.gain != 1)
    for clause in body.clauses:
        if not clause.pinned:
            weight = f"{number(clause.weight)} " * any(c.weight != 1 for c in body.clauses)
            lines.append((clause.text, weight + clause.text))
    return lines


def _comment(line: str) -> str:
    return "".join(line.partition("#")[1:])


class Draft:
    """Edits to a knowledge base, which `knowledge()` applies."""

    def __init__(self, original: Knowledge) -> None:
        self.original = original
        self._lines: dict[str, list[list[str]]] = {
            name: [[line] for line in text.removesuffix("\n").split("\n")]
            for name, text in original.files.items()
        }

    def _at(self, statement: st.Statement, offset: int = 0) -> list[str]:
        return self._lines[statement.place.file][statement.place.line - 1 + offset]

    def replace(self, statement: st.Statement, text: str) -> None:
        """Rewrite a statement's first line, or drop it if `text` is empty; its comment stays."""
        line = self._at(statement)
        line[:1] = filter(None, ["   ".join(filter(None, (text, _comment(line[0]))))])

    def remove(self, statement: st.Statement) -> None:
        """Drop a statement, unless it or a line of its body is pinned."""
        if isinstance(statement, st.Block):
            self.set_body(statement, st.Body())
        lines = statement.source.split("\n")
        if not any("pinned" in line and Tokens(line, statement.place).pinned for line in lines):
            self.replace(statement, "")

    def set_body(self, block: st.Block, body: st.Body) -> None:
        """Pinned lines and comments stay. A clause's comment follows it, if the clause survives."""
        if block.pinned:
            return
        about = {clause.place.line: clause.text for clause in parse_body(block, []).clauses}
        new, last = dict(body_lines(body)), 0
        for offset, line in enumerate(block.source.split("\n")[1:], 1):
            tokens = Tokens(line, block.place)
            if not tokens.next:
                continue
            last, key = offset, about.get(block.place.line + offset, tokens.next)
            if tokens.pinned:
                new.pop(key, None)
            else:
                kept = "   ".join(filter(None, (new.pop(key, ""), _comment(line))))
                self._at(block, offset)[:] = [INDENT + kept] if kept else []
        self._at(block, last).extend(INDENT + line for line in new.values())

    def append(self, file: str, *lines: str) -> None:
        """Add lines at the end of a file, which is made if need be."""
        self._lines.setdefault(file, []).append(list(lines))

    def knowledge(self) -> Knowledge:
        texts = {
            name: _BLANKS.sub("\n\n", "\n".join(chain.from_iterable(groups))).strip("\n") + "\n"
            for name, groups in self._lines.items()
        }
        return self.original.with_files(texts)
