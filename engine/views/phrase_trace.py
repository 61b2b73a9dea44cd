"""The firings of the phrase rules as text for a terminal."""

from collections.abc import Iterator
from itertools import count

from ..language.phrases import SYMBOL
from ..results import Meaning, PhraseFiring, Result
from .words import seconds


def _heard(meaning: Meaning) -> str:
    words = " ".join(token.word for token in meaning.tokens)
    return f"{words} {seconds(meaning.tokens[0].start, meaning.tokens[-1].end)}"


def _firing(firing: PhraseFiring, number: int) -> Iterator[str]:
    concluded = firing.concluded
    kind = [] if concluded.kind == SYMBOL else [concluded.kind]
    yield f"{number:5}  {' '.join(firing.text.split()[1:]):<62} {firing.place}"
    yield "         matched   " + ", ".join(map(_heard, firing.matched))
    yield f"         asserted  {' '.join((*kind, *concluded.symbols))}, score {concluded.score:.1f}"


def phrase_lines(result: Result, numbers: Iterator[int] | None = None) -> Iterator[str]:
    """Those that the result rests on, then those on rival words."""
    numbers = numbers or count(1)
    for title, chosen in (("phrases", True), ("rival phrases, not chosen", False)):
        if firings := [firing for firing in result.firings if firing.chosen == chosen]:
            yield title
            for firing in firings:
                yield from _firing(firing, next(numbers))
            yield ""
