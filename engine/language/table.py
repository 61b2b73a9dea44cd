"""Clauses as arrays: the one scorer behind recognising, explaining, testing and learning."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import chain, pairwise, starmap, takewhile
from math import isfinite

import numpy as np

from ..signal.record import Record
from .statements import Body, Corners, Term

UNKNOWN = 0.5  # the membership of what was not measured: neither for nor against
_NONE, _FULL = np.float32(0), np.float32(1)
_CASES = 64  # scored at once
_CACHED = 100_000  # numbers worked on at once
_MANY = 100  # edges with one foot and slope, which are worth a pass of their own
Groups = slice | np.ndarray
Row = tuple[int, int]
Resolve = Callable[[Term], tuple[int, int, Corners]]  # measure, minus (or -1) and the set


class Table(Record):
    """Groups of clauses, each group a relation or a phase, padded to one width.

    Clauses share rows of memberships. The first rows are the sloping edges of sets. Each later
    row joins two earlier ones, in turns: the first turn takes the lesser, as a trapezoid does of
    its edges, and the others take the greater. A clause is the greater of two rows.
    """

    weights: np.ndarray  # groups x width, gain included
    priors: np.ndarray  # groups
    sizes: np.ndarray  # groups: how many of its clauses are not padding
    measure: np.ndarray  # edges; those with the commonest foot and slope come first
    minus: np.ndarray
    foot: np.ndarray  # the value at which membership is 0
    slope: np.ndarray  # membership per unit
    joins: np.ndarray  # 2 x n rows
    turns: np.ndarray  # where each turn ends in `joins`
    clauses: np.ndarray  # 2 x groups x width rows

    def _rows(self, values: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(values) + 1, values.shape[1]), np.float32)
        padded[:-1] = values  # the last row is for a term that subtracts nothing
        gaps, edges = np.isnan(padded).any(), len(self.measure)
        rows = np.empty((edges + self.joins.shape[1], values.shape[1]), np.float32)
        for run, alike in self._runs:
            for own in _slices(run, values.shape[1]):
                piece = padded.take(self.measure[own], 0, rows[own], "wrap")
                piece -= padded.take(self.minus[own], 0)
                piece -= self.foot[own.start] if alike else self.foot[own, None]
                piece *= self.slope[own.start] if alike else self.slope[own, None]
                piece.clip(_NONE, _FULL, out=piece)
                if gaps:
                    np.copyto(piece, UNKNOWN, where=np.isnan(piece))
        for turn, (start, end) in enumerate(pairwise([0, *self.turns.tolist()])):
            one, other = rows.take(self.joins[:, start:end], 0)
            (np.maximum if turn else np.minimum)(one, other, out=rows[edges + start : edges + end])
        return rows

    @cached_property
    def _runs(self) -> list[tuple[range, bool]]:
        """The edges, and whether those of a run are alike in foot and slope. NumPy is five times
        as fast with one number as with one for each row."""
        differs = (np.diff(self.foot) != 0) | (np.diff(self.slope) != 0)
        bounds = [0, *(np.flatnonzero(differs) + 1).tolist(), len(self.foot)]
        common = list(takewhile(lambda run: len(run) >= _MANY, starmap(range, pairwise(bounds))))
        rest = range(sum(map(len, common)), len(self.foot))
        return [*((run, True) for run in common), (rest, False)]

    @cached_property
    def _levels(self) -> np.ndarray:
        """The log odds of each group if no clause holds at all (groups x 1)."""
        return (self.priors - UNKNOWN * self.weights.sum(axis=1))[:, None]

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Groups of about one size, and their clauses with as little padding as that allows."""
        blocks, rest = [], np.argsort(-self.sizes, kind="stable")
        while len(rest):
            width = self.sizes[rest[0]]
            alike = np.count_nonzero(self.sizes[rest] >= 0.75 * width)
            groups, rest = np.split(rest, [min(alike, 1 + _CACHED // (width * _CASES + 1))])
            blocks.append((groups, np.ascontiguousarray(self.clauses[:, groups, :width])))
        return blocks

    def memberships(self, values: np.ndarray) -> np.ndarray:
        """From measures x cases, NaN where not measured, to groups x width x cases."""
        return _greater(self._rows(values), self.clauses)

    def evidence(self, memberships: np.ndarray, groups: Groups = slice(None)) -> np.ndarray:
        """Log odds (groups x cases): the prior, plus each weight times its membership over 1/2."""
        weights = self.weights[groups, None, : memberships.shape[1]]
        return np.matmul(weights, memberships)[:, 0] + self._levels[groups]

    def scores(self, values: np.ndarray) -> np.ndarray:
        """`evidence` for any number of cases, a piece at a time."""
        cases = values.shape[1]
        scores = np.empty((len(self.sizes), cases), np.float32)
        pieces = max(1, round(cases / _CASES))
        for start, end in pairwise(cases * n // pieces for n in range(pieces + 1)):
            rows = self._rows(values[:, start:end])
            for groups, clauses in self._blocks:
                scores[groups, start:end] = self.evidence(_greater(rows, clauses), groups)
            del rows  # so that the next piece has the same memory, which is in the cache
        return scores


def _greater(rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    one, other = rows.take(pairs, 0)
    return np.maximum(one, other, out=one)


def _slices(rows: range, size: int) -> list[slice]:
    """Of some rows of a size, as many at a time as stay in the processor's cache."""
    step = 1 + _CACHED // (size + 1)
    return [slice(start, min(start + step, rows.stop)) for start in rows[::step]]


def _edges(corners: Corners, negated: bool) -> list[tuple[float, float]]:
    """(foot, slope) of each sloping side."""
    sides = ((corners[0], corners[1], 1), (corners[3], corners[2], -1))
    edges = []
    for foot, top, sign in sides:
        if isfinite(foot):
            slope = sign / max(abs(top - foot), 1e-3)
            edges.append((top, -slope) if negated else (top - 1 / slope, slope))
    return edges


def build_table(bodies: Sequence[Body], resolve: Resolve) -> Table:
    # The edges, and then each turn's joins. Until all are counted, a row is (turn, place in it).
    turns: defaultdict[int, dict[tuple, int]] = defaultdict(dict)

    def row(turn: int, *parts: object) -> Row:
        return turn, turns[turn].setdefault(parts, len(turns[turn]))

    @cache
    def of_term(term: Term) -> Row:
        measure, minus, corners = resolve(term)
        edges = [row(0, measure, minus, *edge) for edge in _edges(corners, term.negated)]
        # Outside a trapezoid is beyond either edge.
        return row(1 + term.negated, *edges) if len(edges) > 1 else edges[0]

    width = max((len(body.clauses) for body in bodies), default=0)
    weights = np.zeros((len(bodies), width), np.float32)
    clauses = [(row(0, -1, -1, 0.0, 0.0),) * 2] * weights.size
    for group, body in enumerate(bodies):
        weights[group, : len(body.clauses)] = [body.gain * c.weight for c in body.clauses]
        for own, clause in enumerate(body.clauses, group * width):
            first, *rest = map(of_term, clause.terms)
            for turn, other in enumerate(rest[:-1], 3):
                first = row(turn, first, other)
            clauses[own] = first, rest[-1] if rest else first
    sizes = [len(turns[turn]) for turn in range(max(turns) + 1)]
    firsts = np.cumsum([0, *sizes])
    edges, uses = list(turns[0]), Counter(edge[2:] for edge in turns[0])
    order = sorted(range(len(edges)), key=lambda n: (-uses[edges[n][2:]], edges[n][2:]))
    numbers = np.concatenate((np.argsort(order), np.arange(len(edges), firsts[-1])))

    def numbered(pairs: list[tuple]) -> np.ndarray:
        places = np.fromiter(chain(*chain(*pairs)), np.intp).reshape(-1, 2, 2).T
        return numbers[firsts[places[0]] + places[1]]

    measure, minus, foot, slope = np.array(edges)[order].T
    return Table(
        weights,
        np.array([body.prior for body in bodies], np.float32),
        np.array([len(body.clauses) for body in bodies], np.intp),
        measure.astype(np.intp),
        minus.astype(np.intp),
        foot.astype(np.float32),
        slope.astype(np.float32),
        numbered([pair for turn in range(1, len(sizes)) for pair in turns[turn]]),
        firsts[2:] - sizes[0],
        numbered(clauses).reshape(2, *weights.shape),
    )


def membership(corners: Corners, value: float) -> float:
    """Of one value in one set, as a table would give it."""
    return min(1.0, *(max(0.0, (value - foot) * slope) for foot, slope in _edges(corners, False)))
