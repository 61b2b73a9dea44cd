"""The parts that a margin is taken into, down to the clauses of one rule."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from ..errors import Place
from ..language import statements as st
from ..language.clauses import parse_body
from ..language.lexicon import Pronunciation
from ..language.scales import Scales
from ..language.table import UNKNOWN, Table, build_table
from ..rules.trace import Candidate

ROUNDING = 1e-6  # log odds; anything less is two equal things that cancelled

Reason = Literal["feature", "segmenter", "detector", "relation", "description", "cost", "word"]
Kind = Reason | Literal["phase", "clause", "prior", "competition"]  # the last are only parts


class Hypothesis(NamedTuple):
    """That a stretch of speech is one pronunciation of one word."""

    candidate: Candidate
    number: int  # in `Knowledge.pronunciations`
    said: Pronunciation


class Finding(NamedTuple):
    """What a clause found, by the term that gave it its membership."""

    term: st.Term
    measured: float  # NaN if it was not
    unit: str
    membership: float
    weight: float
    reason: str  # the clause's comment


class Contribution(NamedTuple):
    """Log odds for the first of two readings. Its `parts`, if it has any, add up to its value."""

    kind: Kind
    name: str  # the feature, dimension, word or sound whose rule it belongs to
    text: str
    value: float
    place: Place
    degree: float | None = None  # to which a feature holds, or a description fits
    times: tuple[int, int] | None = None  # ms
    finding: Finding | None = None  # of a clause
    parts: tuple[Contribution, ...] = ()

    def scaled(self, factor: float) -> Contribution:
        parts = tuple(part.scaled(factor) for part in self.parts)
        return self._replace(value=factor * self.value, parts=parts)


def by_size(contributions: Iterable[Contribution]) -> tuple[Contribution, ...]:
    return tuple(sorted(contributions, key=lambda part: -abs(part.value)))


def netted(parts: Iterable[Contribution]) -> list[Contribution]:
    """Those with the same text as one, in the name of the largest. What cancels is left out."""
    alike: dict[str, list[Contribution]] = {}
    for part in parts:
        alike.setdefault(part.text, []).append(part)
    sums = (by_size(own)[0]._replace(value=sum(p.value for p in own)) for own in alike.values())
    return [part for part in sums if abs(part.value) > ROUNDING]


class Clauses:
    """Opens relations, whose fuzzy sets are in `scales`."""

    def __init__(self, scales: Scales) -> None:
        self._scales = scales
        self._read = cache(self._terms)

    def _terms(self, block: st.Block) -> tuple[st.Body, Table]:
        """A block's body, and a table of its terms one by one."""
        body = parse_body(block, [])
        terms = tuple(st.Clause(1, (term,)) for clause in body.clauses for term in clause.terms)
        return body, build_table([st.Body(terms)], self._scales.resolve)

    def of(
        self, name: str, block: st.Block, values: np.ndarray, seen: np.ndarray | None = None
    ) -> Iterator[Contribution]:
        """Over measures x cases: log odds are summed, and what was found is averaged.

        A rule that is asked about one part of a syllable has `seen` only some measures. Its
        clauses about the other part give nothing, and are left out.
        """
        seen = np.ones(len(values), bool) if seen is None else seen
        values, cases = np.where(seen[:, None], values, np.nan), values.shape[1]
        body, table = self._read(block)
        if body.prior:
            yield Contribution("prior", name, "prior", cases * body.prior, block.place)
        memberships, first = table.memberships(values)[0], 0
        for clause in body.clauses:
            own, first = memberships[first : first + len(clause.terms)], first + len(clause.terms)
            if not any(seen[self._scales.index[term.measure]] for term in clause.terms):
                continue
            term = clause.terms[int(own.sum(axis=1).argmax())]
            column, minus, _ = self._scales.resolve(term)
            measured = float(np.mean(values[column] - (values[minus] if term.minus else 0)))
            membership, weight = float(own.max(axis=0).mean()), body.gain * clause.weight
            unit = self._scales.unit(term)
            finding = Finding(term, measured, unit, membership, weight, clause.reason)
            value = cases * weight * (membership - UNKNOWN)
            yield Contribution("clause", name, clause.text, value, clause.place, finding=finding)
