"""A result's words as hypotheses, and the readings that could have stood in their place."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..evaluation import Pair
from ..language.knowledge import Knowledge
from ..language.statements import OTHER
from ..language.transcript import is_other
from ..results import Result, Symbol
from ..rules.trace import Candidate
from ..scoring.lattice import Readings
from ..segmenter.proposals import Span
from .contrast import Contraster
from .contributions import Hypothesis
from .sources import candidates_of, times_ms, word_sources
from .wording import symbol_of


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def gap_at(pairs: Sequence[Pair], number: int, result: Result) -> Span:
    """Between the words that gave the symbols before and after a pair, in ms."""

    def words(own: Sequence[Pair]) -> Iterator[Candidate]:
        return (pair.heard.syllable for pair in own if pair.heard and pair.heard.syllable)

    start = next((word.end for word in words(pairs[:number][::-1])), 0)
    end = next((word.start for word in words(pairs[number + 1 :])), round(1000 * result.duration))
    return start, max(start, end)


def words_for(knowledge: Knowledge, said: str) -> list[str]:
    """The words by which a symbol or a [word] of a transcript may have been said."""
    if is_other(said):
        return [said[1:-1] if said[1:-1] in knowledge.words else OTHER]
    spoken = {name for name, meant in knowledge.stand_ins.items() if meant == said}
    return [
        name
        for name, word in knowledge.words.items()
        if (symbol := symbol_of(knowledge, name)) == said or (word.plain and symbol in spoken)
    ]


class Hearing:
    """Of a result that kept its trace."""

    def __init__(self, contraster: Contraster, result: Result) -> None:
        self.contraster, self.result = contraster, result
        self.candidates, self._sources = candidates_of(result), word_sources(result)

    def ranked(self, candidate: Candidate) -> Iterator[Hypothesis]:
        """Every pronunciation that was listened for and has room there, best first."""
        scores = self.contraster.evidence(candidate).scores
        said = self.contraster.knowledge.pronunciations
        for number in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()].tolist():
            yield Hypothesis(candidate, number, said[number])

    def best(self, candidate: Candidate, labels: Collection[str]) -> Hypothesis | None:
        return next((word for word in self.ranked(candidate) if word.said.label in labels), None)

    def _heard(self, candidate: Candidate, label: str) -> Hypothesis:
        """A `?` that stands for a stray word may be too short to be unknown speech."""
        return self.best(candidate, [label]) or next(self.ranked(candidate))

    def source(self, symbol: Symbol) -> Hypothesis:
        """The word that a symbol came from."""
        assert symbol.syllable
        return self._heard(symbol.syllable, symbol.word)

    def word(self, index: int) -> Hypothesis:
        """One of `Result.words`."""
        return self._heard(self._sources[index], self.result.words[index].word)

    def words_in(self, span: Span) -> list[Hypothesis]:
        """Those of the result whose speech lies partly in a span."""
        times = (times_ms(word.start, word.end) for word in self.result.words)
        return [self.word(index) for index, own in enumerate(times) if overlap(own, span)]

    def instead(self, word: Hypothesis) -> tuple[list[Hypothesis], list[Hypothesis]]:
        """The words of the result that one would push out, and the best reading there with it."""
        span = word.candidate.span
        pushed = self.words_in(span)
        if not pushed:
            return [], [word]
        start, end = pushed[0].candidate.span[0], pushed[-1].candidate.span[1]
        room = [
            next(self.ranked(other))
            for other in self.candidates
            if start <= other.span[0] and other.span[1] <= end and not overlap(other.span, span)
        ]
        return pushed, sorted([word, *self._best_of(room)], key=lambda x: x.candidate.span)

    def _best_of(self, words: Sequence[Hypothesis]) -> list[Hypothesis]:
        scores = np.array([self.contraster.score([word]) for word in words])
        return [words[n] for n in Readings([word.candidate.span for word in words]).best(scores)]
