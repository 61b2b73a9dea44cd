"""Move the corners of the fuzzy sets to where their clauses tell most."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import floor, isinf, log10
from typing import NamedTuple

import numpy as np

from ..language import statements as st
from ..language.editing import Draft, sets_line
from ..language.knowledge import Knowledge
from ..language.table import UNKNOWN, build_table
from .weights import Fit

PERCENTILES = (1, 4, 12, 25, 40, 60, 75, 88, 96, 99)  # of the values, where a corner may lie
MOST_CASES = 6000  # of one clause
IDLE = 1.0  # curvature added to each clause's, so that one that is seldom in doubt stays put


class Use(NamedTuple):
    """One clause's cases, and the log odds that each would like from it."""

    negated: bool
    values: np.ndarray
    targets: np.ndarray
    curvatures: np.ndarray


def _uses(fit: Fit) -> dict[tuple[str, str], list[Use]]:
    """By measure and set. Only a clause of one plain term tells where its set should lie."""
    _, _, residuals, curvatures = fit.errors(fit.numbers)
    uses = defaultdict(list)
    for own, body in zip(fit.designs, fit.bodies()):
        curvature = curvatures[own.rows] + np.abs(residuals[own.rows]) / 4 + 1e-6
        wishes = residuals[own.rows] / curvature
        for clause, shares in zip(body.clauses, own.memberships):
            term = clause.terms[0]
            values = own.values[own.read.index(term.measure)]
            measured = np.flatnonzero(~np.isnan(values))
            kept = measured[np.argsort(-curvature[measured], kind="stable")[:MOST_CASES]]
            if len(clause.terms) == 1 and not term.minus and len(kept):
                targets = wishes[kept] + body.gain * clause.weight * shares[kept]
                use = Use(term.negated, values[kept], targets, curvature[kept])
                uses[term.measure, term.fuzzy_set].append(use)
    return uses


def _options(old: st.Corners, values: np.ndarray) -> Iterator[st.Corners]:
    """The old set, and others that are open on the same side."""
    yield old
    digits = 1 - floor(log10(np.subtract(*np.percentile(values, (90, 10))) or 1))
    points = sorted({round(float(x), digits) for x in np.percentile(values, PERCENTILES)})
    for at, low in enumerate(points):
        for high in points[at + 3 :]:
            if isinf(old.rise_from):
                yield old._replace(fall_from=low, fall_to=high)
            elif isinf(old.fall_to):
                yield old._replace(rise_from=low, rise_to=high)


def _gains(options: Sequence[st.Corners], use: Use) -> np.ndarray:
    """How much of the clause's targets each set would explain, with a weight above 0."""
    clauses = tuple(
        st.Clause(1, (st.Term(str(n), "", "", use.negated),)) for n in range(len(options))
    )
    table = build_table([st.Body(clauses)], lambda term: (0, -1, options[int(term.fuzzy_set)]))
    shares = table.memberships(use.values[None])[0] - UNKNOWN
    shares -= (shares @ use.curvatures / use.curvatures.sum())[:, None]
    along = (shares @ (use.curvatures * use.targets)).clip(0)
    return along**2 / (shares**2 @ use.curvatures + IDLE)


def with_corners(fit: Fit) -> Knowledge:
    """With the fit's numbers. A set stays if its line is pinned or a precondition tests it."""
    knowledge, moved = fit.written(), defaultdict[tuple[str, str], dict[str, st.Corners]](dict)
    scales = knowledge.scales
    conditions = [rule.condition for rule in knowledge.all(st.Rule)]
    conditions += [invocation.when for invocation in knowledge.invocations]
    tested = {term for condition in conditions for term in condition.terms}
    for (measure, name), uses in _uses(fit).items():
        term, values = st.Term(name, measure), np.concatenate([use.values for use in uses])
        if term not in tested and not scales.lines[scales.key(term)].pinned:
            options = list(_options(scales.resolve(term)[2], values))
            best = np.sum([_gains(options, use) for use in uses], axis=0).argmax()
            moved[scales.key(term)][name] = options[best]
    draft = Draft(knowledge)
    for key, sets in moved.items():
        draft.replace(scales.lines[key], sets_line(*key, scales.sets[key] | sets))
    return draft.knowledge()
