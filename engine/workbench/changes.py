"""Which statements differ between two knowledge bases. Comments and layout do not count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.references import identity
from ..language.tokens import Tokens


class Change(NamedTuple):
    old: st.Statement | None
    new: st.Statement | None

    @property
    def statement(self) -> st.Statement:
        statement = self.new or self.old
        assert statement
        return statement

    @property
    def verb(self) -> str:
        return "added" if not self.old else "changed" if self.new else "removed"

    def lines(self) -> Iterator[str]:
        """`- ` before each line that went, and `+ ` before each that came."""
        old, new = _lines(self.old), _lines(self.new)
        for mark, own, other in (("-", old, new), ("+", new, old)):
            yield from (f"{mark} {own[words]}" for words in own if words not in other)


def _lines(statement: st.Statement | None) -> dict[tuple[str, ...], str]:
    if not statement:
        return {}
    lines = (Tokens(line, statement.place) for line in statement.source.split("\n"))
    return {
        (*line.words, *["pinned"] * line.pinned): line.text.strip() for line in lines if line.words
    }


def _keyed(knowledge: Knowledge) -> dict[tuple[str, int], st.Statement]:
    """Statements by what they define, counted where several define the same."""
    seen: Counter[str] = Counter()
    keyed = {}
    for s in knowledge.statements:
        if isinstance(s, st.Relation):
            key = f"{s.symbol} when {s.when.branches}"
        elif isinstance(s, st.Cue | st.Describe | st.Tract):
            key = f"{type(s).__name__} {s.name}"
        else:
            key = identity(s) or " ".join(Tokens(s.text, s.place).words)
        seen[key] += 1
        keyed[key, seen[key]] = s
    return keyed


def changes(old: Knowledge, new: Knowledge) -> list[Change]:
    before, after = _keyed(old), _keyed(new)
    pairs = (Change(before.get(key), after.get(key)) for key in before | after)
    return [
        change
        for change in pairs
        if not (change.old and change.new and change.old.source == change.new.source)
        and any(change.lines())
    ]


def summary(found: Sequence[Change]) -> list[str]:
    """How many statements of each kind were added, changed and removed."""
    counts: dict[str, Counter[str]] = {}
    for change in found:
        counts.setdefault(type(change.statement).__name__.lower(), Counter())[change.verb] += 1
    lines = (
        f"{kind}: " + ", ".join(f"{n} {v}" for v, n in own.items()) for kind, own in counts.items()
    )
    return list(lines) or ["no statement differs"]
