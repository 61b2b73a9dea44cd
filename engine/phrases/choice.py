"""A reading's symbols, with a confidence and alternatives for each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from ..language import phrases as ph
from ..language.statements import OTHER
from ..results import Alternative, Meaning, Symbol
from ..rules.trace import Candidate
from ..scoring.lattice import Lattice, Readings
from .lexicon import Lexicon
from .reading import Placed, placed

ALTERNATIVES = 4  # for each symbol
Choice = tuple[int, int]  # a candidate, and its label


def best_reading(lattice: Lattice) -> list[Choice]:
    """The best words, whatever they mean, in time order."""
    chosen = Readings(lattice.spans).best(lattice.scores.max(axis=1))
    return [(number, int(lattice.scores[number].argmax())) for number in chosen]


def shares_at(
    symbols: Sequence[Placed], probabilities: Iterable[tuple[Meaning, float]]
) -> list[dict[str, float]]:
    """For the moment of each symbol, how probable it is that this or that was meant there."""
    moments = list(accumulate(map(_moment, symbols), max))
    shares: list[dict[str, float]] = [defaultdict(float) for _ in symbols]
    for meaning, probability in probabilities:
        first, last = (bisect_right(moments, cut - 1) for cut in meaning.span)
        for number, symbol in _meant(meaning, symbols, range(first, last)):
            shares[number][symbol] += probability
    return shares


def _moment(symbol: Placed) -> int:
    start, end = symbol.meaning.span
    if len(symbol.meaning.values) == 1:  # the B of "B as in boy" is where its name was said
        symbol = symbol._replace(start=symbol.value.source.start, end=symbol.value.source.end)
    return min(max(start, (symbol.start + symbol.end) // 2), end - 1)


def _meant(
    meaning: Meaning, symbols: Sequence[Placed], covered: range
) -> Iterator[tuple[int, str]]:
    """What a meaning has in the place of each symbol whose moment it covers."""
    own = placed(meaning) if covered else []
    if len(own) == len(covered):
        yield from zip(covered, (x.value.symbol for x in own))
    elif own:
        for number in covered:
            moment = _moment(symbols[number])
            yield number, next((x for x in own if moment <= x.end), own[-1]).value.symbol


class Choices:
    """What each candidate of a recording could have been."""

    def __init__(self, lexicon: Lexicon, min_confidence: float) -> None:
        self._lexicon, self._min_confidence = lexicon, min_confidence
        self._labels: tuple[str, ...] = ()
        self._scores: list[np.ndarray] = []
        self.candidates: list[Candidate] = []  # kept for a trace alone

    def add(self, lattice: Lattice, candidates: Sequence[Candidate]) -> None:
        self._labels = lattice.labels
        self._scores += list(lattice.scores)
        self.candidates += candidates

    def symbol(self, chosen: Placed, shares: dict[str, float]) -> Symbol:
        name, source, _ = chosen.value
        rounded = {symbol: round(min(share, 1.0), 4) for symbol, share in shares.items()}
        confidence = rounded.get(name, 0.0)
        alternatives: dict[str, Alternative] = {}
        for other in chain(
            sorted(shares, key=lambda x: -shares[x]), self._ranked(source.candidate)
        ):
            if other not in (name, OTHER):
                alternatives[other] = Alternative(other, rounded.get(other, 0.0))
            if len(alternatives) == ALTERNATIVES:
                break
        return Symbol(
            name if confidence >= self._min_confidence else OTHER,
            chosen.start / 1000,
            chosen.end / 1000,
            confidence,
            tuple(alternatives.values()),
            self.candidates[source.candidate] if self.candidates else None,
            source.word,
        )

    def _ranked(self, candidate: int) -> Iterator[str]:
        """The symbols of the words that it could be, best first."""
        scores = self._scores[candidate]
        for label in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()].tolist():
            for sense in self._lexicon.senses.get(self._labels[label], ()):
                if sense.kind == ph.SYMBOL:
                    yield sense.symbols[0]
