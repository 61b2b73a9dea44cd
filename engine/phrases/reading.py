"""What one reading comes to: the fate of each meaning, and the symbols and words that result."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..language import phrases as ph
from ..language.statements import OTHER
from ..results import Fate, Meaning, Value, Word

_FATES: dict[str, Fate] = {
    ph.SYMBOL: "symbols",
    ph.FILLER: "filler",
    ph.TALK: "talk",
    ph.UNKNOWN: "unknown",
    ph.WITHDRAWN: "withdrawn",
    ph.RESTART: "withdrawn",
}


class Placed(NamedTuple):
    """A symbol of a reading, with its own share of its phrase's time in ms."""

    value: Value
    start: int
    end: int
    meaning: Meaning


def unknown_ms(meanings: Sequence[Meaning]) -> int:
    return sum(x.end - x.start for meaning in meanings for x in meaning.tokens if x.word == OTHER)


def is_talk(edge: Sequence[Meaning], shortest_talk: float) -> bool:
    """Whether the unknown speech at one side of a code is talk, and not a symbol misheard."""
    length = unknown_ms([meaning for meaning in edge if meaning.kind == ph.UNKNOWN])
    return length >= shortest_talk or any(meaning.kind == ph.TALK for meaning in edge)


def resolved(reading: Sequence[Meaning], shortest_talk: float) -> list[Meaning]:
    """With all before a restart withdrawn, and unknown speech beside the code turned into talk."""
    restart = max((n for n, meaning in enumerate(reading) if meaning.kind == ph.RESTART), default=0)
    withdrawn = [meaning._replace(kind=ph.WITHDRAWN) for meaning in reading[:restart]]
    kept = list(reading[restart:])
    code = [number for number, meaning in enumerate(kept) if meaning.kind == ph.SYMBOL]
    for edge in (slice(code[0]), slice(code[-1], None)) if code else ():
        if is_talk(kept[edge], shortest_talk):
            kept[edge] = [
                m._replace(kind=ph.TALK) if m.kind == ph.UNKNOWN else m for m in kept[edge]
            ]
    return withdrawn + kept


def placed(meaning: Meaning) -> list[Placed]:
    """One symbol to a word if there are as many of each. Otherwise they share the time evenly."""
    tokens = meaning.tokens
    if meaning.kind == ph.UNKNOWN:
        return [Placed(Value(OTHER, tokens[0]), tokens[0].start, tokens[-1].end, meaning)]
    if meaning.kind != ph.SYMBOL:
        return []
    start, end, count = tokens[0].start, tokens[-1].end, len(meaning.values)
    if count == len(tokens):
        times = [(token.start, token.end) for token in tokens]
    else:
        times = list(pairwise(start + (end - start) * n // count for n in range(count + 1)))
    return [Placed(value, *time, meaning) for value, time in zip(meaning.values, times)]


def symbols_in(reading: Sequence[Meaning]) -> list[Placed]:
    return [symbol for meaning in reading for symbol in placed(meaning)]


def values_of(reading: Sequence[Meaning]) -> list[Value]:
    return [symbol.value for symbol in symbols_in(reading)]


def text_of(reading: Sequence[Meaning]) -> str:
    return " ".join(value.symbol for value in values_of(reading))


def words_of(reading: Sequence[Meaning]) -> Iterator[Word]:
    for meaning in reading:
        symbols, fate = " ".join(meaning.symbols), _FATES[meaning.kind]
        for _, word, start, end, _ in meaning.tokens:
            yield Word(word, start / 1000, end / 1000, fate, symbols, meaning.phrase)


def list_pauses(reading: Sequence[Meaning]) -> list[tuple[int, int]]:
    """Return the start and end, in ms, of the pause between each two meanings of `reading`."""
    return [(earlier.tokens[-1].end, later.tokens[0].start) for earlier, later in pairwise(reading)]
