"""Readings of a stretch of audio: sets of candidates that do not overlap."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp, log1p

import numpy as np

from ..segmenter.proposals import Span


@dataclass(frozen=True, eq=False)
class Lattice:
    """A reading scores the sum of its candidates' labels; what it leaves out scores nothing."""

    labels: tuple[str, ...]
    spans: tuple[Span, ...]  # ms; the candidates of one reading do not overlap
    times: tuple[Span, ...]  # ms; where the speech lies in each span
    scores: np.ndarray  # candidates x labels, log odds; -inf for a label that is not allowed


def log_add(a: float, b: float) -> float:
    return a + log1p(exp(b - a)) if a > b else b + log1p(exp(a - b))


class Order:
    """Spans sorted by their ends, each with the number of spans that end before it starts."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.order = sorted(range(len(spans)), key=lambda n: spans[n][1])
        ends = [spans[n][1] for n in self.order]
        self.before = [bisect_right(ends, start) for start, _ in spans]

    def totals(self, scores: list[float], combine: Callable[[float, float], float]) -> list[float]:
        """The combined score of the readings that use only the first 0, 1, 2... spans."""
        totals = [0.0]
        for number in self.order:
            totals.append(combine(totals[-1], totals[self.before[number]] + scores[number]))
        return totals


class Readings:
    def __init__(self, spans: Sequence[Span]) -> None:
        self._forward = Order(spans)
        self._backward = Order([(-end, -start) for start, end in spans])

    def best(self, scores: np.ndarray) -> list[int]:
        """The candidates of the best reading, in time order, given a score for each."""
        totals = self._forward.totals(scores.tolist(), max)
        chosen, count = [], len(scores)
        while count:
            if totals[count] > totals[count - 1]:
                chosen.append(self._forward.order[count - 1])
                count = self._forward.before[chosen[-1]]
            else:
                count -= 1
        return chosen[::-1]

    def probabilities(self, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """The probability of each candidate with each label, and the log sum over all readings."""
        peak = np.maximum(scores.max(axis=1, initial=-np.inf), -1e4)[:, None]
        summed = (peak[:, 0] + np.log(np.exp(scores - peak).sum(axis=1) + 1e-30)).tolist()
        before = np.array(self._forward.totals(summed, log_add))
        after = np.array(self._backward.totals(summed, log_add))
        others = before[self._forward.before] + after[self._backward.before] - before[-1]
        return np.exp(scores + others[:, None]), float(before[-1])


def joined(lattices: Sequence[Lattice]) -> Lattice:
    """The lattices of a recording's stretches, as one."""
    spans = tuple(span for lattice in lattices for span in lattice.spans)
    times = tuple(time for lattice in lattices for time in lattice.times)
    return Lattice(lattices[0].labels, spans, times, np.concatenate([x.scores for x in lattices]))
