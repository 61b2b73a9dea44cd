"""The readings that meanings can form, and the probability of each meaning among them all."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from math import exp, inf

from ..language import phrases as ph
from ..results import Meaning
from ..scoring.lattice import log_add

# A reading is at one of three stages: before its code, inside it, or after it.
STAGES = BEFORE, INSIDE, AFTER = range(3)
_STAY = {stage: stage for stage in STAGES}
MOVES = {
    ph.SYMBOL: {BEFORE: INSIDE, INSIDE: INSIDE},
    ph.TALK: {BEFORE: BEFORE, INSIDE: AFTER, AFTER: AFTER},
    ph.RESTART: dict.fromkeys(STAGES, BEFORE),
    ph.FILLER: _STAY,
    ph.WITHDRAWN: _STAY,
    ph.UNKNOWN: _STAY,
}
NEGLIGIBLE = 1e-5  # a probability that rounds to nothing


def _add(a: float, b: float) -> float:
    return b if a == -inf else log_add(a, b)


def log_sum(scores: Iterable[float]) -> float:
    total = -inf
    for score in scores:
        total = _add(total, score)
    return total


class Graph:
    """Node n stands for the readings that use only the first n meanings."""

    def __init__(self, meanings: Iterable[Meaning] = ()) -> None:
        self.meanings: list[Meaning] = []
        self.sources: list[int] = []  # the node that each meaning leaves from
        self.forward = [[0.0, -inf, -inf]]  # log odds of each node at each stage
        self._ends: list[int] = []
        self.add(meanings)

    def add(self, meanings: Iterable[Meaning]) -> None:
        """They come in the order of their ends."""
        for meaning in meanings:
            source, totals = self.node(meaning.span[0]), list(self.forward[-1])
            for stage, after in MOVES[meaning.kind].items():
                totals[after] = _add(totals[after], self.forward[source][stage] + meaning.score)
            self.meanings.append(meaning)
            self.sources.append(source)
            self.forward.append(totals)
            self._ends.append(meaning.span[1])

    def node(self, time: int) -> int:
        return bisect_right(self._ends, time)

    @property
    def total(self) -> float:
        """The log of the summed odds of all readings."""
        return log_sum(self.forward[-1])

    def probabilities(self, since: int = -1) -> Iterator[tuple[Meaning, float]]:
        """Of the meanings that end after `since` ms and are not negligible, latest first."""
        total, backward = self.total, [0.0] * len(STAGES)
        waiting: dict[int, list[float]] = {}  # what later meanings add to the node that they leave
        for number in reversed(range(self.node(since), len(self.meanings))):
            if number + 1 in waiting:
                backward = list(map(_add, backward, waiting.pop(number + 1)))
            meaning, source = self.meanings[number], self.sources[number]
            leaving, share = waiting.setdefault(source, [-inf] * len(STAGES)), 0.0
            for stage, after in MOVES[meaning.kind].items():
                onward = meaning.score + backward[after]
                leaving[stage] = _add(leaving[stage], onward)
                share += exp(self.forward[source][stage] + onward - total)
            if share >= NEGLIGIBLE:
                yield meaning, share
