"""Fit the numbers of written rules: weights, priors and corners. No clause is added or removed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from ..language import statements as st
from ..language.clauses import is_pinned, parse_body
from ..language.editing import Draft, number
from ..language.knowledge import Knowledge
from ..language.references import SETTINGS
from ..language.table import UNKNOWN, build_table
from ..rules.judging import bears_on
from ..scoring.descriptions import NOT_INVOKED
from .readings import ReadingLoss

DECIMALS = 2  # of a weight, as it is written
OWN = 0.1  # the weight of a feature's own truth, which keeps its rule true to its name

Movable = Callable[[st.Relation, st.Clause | None], bool]  # a clause, or with None the prior


class Design(NamedTuple):
    """One relation's log odds in its judgements: `fixed` plus `columns` times its numbers."""

    relation: st.Relation
    body: st.Body
    rows: np.ndarray  # its judgements
    read: list[str]  # the measures that its clauses name
    values: np.ndarray  # those x judgements
    memberships: np.ndarray  # clauses x judgements, less 1/2
    free: list[int]  # the clauses whose weights move; the prior comes first, then these
    tied: bool  # they move together, as the gain
    columns: np.ndarray  # numbers x judgements
    fixed: np.ndarray
    start: np.ndarray  # the numbers as written


def design(
    loss: ReadingLoss, knowledge: Knowledge, row: int, movable: Movable, tie: bool
) -> Design:
    relation, judgements = knowledge.relations[row], loss.judgements
    body, rows = parse_body(relation, []), np.flatnonzero(judgements.relations == row)
    read = sorted(
        {name for c in body.clauses for t in c.terms for name in (t.measure, t.minus) if name}
    )
    columns = np.array([knowledge.catalogue.column[name] for name in read], int)
    values = loss.measures[np.ix_(judgements.syllables[rows], columns)]
    values = np.where(
        bears_on(knowledge)[np.ix_(judgements.views[rows], columns)], values, np.nan
    ).T

    def resolve(term: st.Term) -> tuple[int, int, st.Corners]:
        minus = read.index(term.minus) if term.minus else -1
        return read.index(term.measure), minus, knowledge.scales.resolve(term)[2]

    memberships = build_table([body], resolve).memberships(values)[0] - UNKNOWN
    weights = body.gain * np.array([clause.weight for clause in body.clauses], np.float32)
    about_a_word = relation.symbol not in knowledge.features
    equal = about_a_word and {clause.weight for clause in body.clauses} == {1}
    tied = bool(body.clauses) and (tie or equal or bool(relation.inline))
    moves = not relation.pinned and movable(relation, None)
    if tied:
        free = list(range(len(weights))) if moves and not is_pinned(relation, "gain") else []
        own, start = memberships[free].sum(axis=0, keepdims=True), [weights.mean()]
    else:
        asked = (n for n, clause in enumerate(body.clauses) if movable(relation, clause))
        free = [n for n in asked if not (relation.pinned or body.clauses[n].pinned)]
        own, start = memberships[free], weights[free].tolist()
    prior = np.full((1, len(rows)), moves and not is_pinned(relation, "prior"), np.float32)
    fixed = np.delete(weights, free) @ np.delete(memberships, free, 0) + body.prior * (1 - prior[0])
    return Design(
        relation, body, rows, read, values, memberships, free, tied,
        np.vstack((prior, own)), fixed, np.array([body.prior, *start]),
    )  # fmt: skip


def _body(own: Design, numbers: np.ndarray) -> st.Body:
    prior, *weights = numbers.tolist()
    body = own.body._replace(prior=round(prior, DECIMALS))
    clauses = list(body.clauses)
    if own.tied and own.free:
        clauses = [clause._replace(weight=1) for clause in clauses]
        body = body._replace(gain=round(weights[0], DECIMALS))
    elif not own.tied:
        for at, weight in zip(own.free, weights):
            clauses[at] = clauses[at]._replace(weight=round(weight / (body.gain or 1), DECIMALS))
    return body._replace(clauses=tuple(clauses))


class Fit:
    """The numbers are the segmenter's weight, each word's description odds, then each relation's.

    They are pulled by `ridge` toward those that are written if `anchored`, and else toward 0.
    """

    def __init__(
        self,
        loss: ReadingLoss,
        knowledge: Knowledge,
        ridge: float,
        anchored: bool = False,
        movable: Movable = lambda relation, clause: True,
        unweighted: bool = False,
    ) -> None:
        """`knowledge` may differ from the loss's in its clauses and sets."""
        self.loss, self.knowledge, self._ridge = loss, knowledge, ridge
        rows = range(len(knowledge.relations))
        self.designs = [design(loss, knowledge, row, movable, unweighted) for row in rows]
        self._shared, shared = self._shared_columns(anchored)
        self.numbers = np.concatenate([shared, *(own.start for own in self.designs)])
        self._cuts = np.cumsum([len(shared), *(len(own.start) for own in self.designs)])
        self._anchor = self.numbers.copy() if anchored else np.zeros_like(self.numbers)
        self._anchor[: len(shared)] = shared
        self._own_weights = np.zeros(len(loss.judgements.truths))
        for own in self.designs:
            truths = loss.judgements.truths[own.rows]
            counts = [np.sum(truths == truth) for truth in (0, 1)]
            for truth in (
                (0, 1) if own.relation.symbol in knowledge.features and all(counts) else ()
            ):
                self._own_weights[own.rows[truths == truth]] = OWN * min(counts) / counts[truth]

    def _shared_columns(self, anchored: bool) -> tuple[csr_array, np.ndarray]:
        """(candidates x rivals) x numbers, for those that belong to no relation."""
        loss, descriptions = self.loss, self.loss.scorer.descriptions
        labels, count = loss.scorer.label_of[loss.rivals], len(self.knowledge.labels)
        index = np.take_along_axis(
            descriptions.index([c.findings for c in loss.candidates]), labels, 1
        )
        rows = np.flatnonzero(index != NOT_INVOKED)
        entries = (
            (loss.fits.ravel(), np.arange(index.size), np.zeros(index.size, int)),
            (index.ravel()[rows] - UNKNOWN, rows, 1 + labels.ravel()[rows]),
            (np.ones(len(rows)), rows, 1 + count + labels.ravel()[rows]),
        )
        values, *places = map(np.concatenate, zip(*entries))
        weight = self.knowledge.settings.segmenter_weight
        start = np.array([weight, *descriptions.gains, *descriptions.priors])
        held = {s.name for s in self.knowledge.all(st.Setting) if s.pinned}
        held |= {s.symbol for s in self.knowledge.all(st.Odds) if s.pinned}
        odds = [held.isdisjoint(self.knowledge.names_of(label)) for label in self.knowledge.labels]
        self._shared_move = np.array(["segmenter-weight" not in held, *odds, *odds]) & (
            not anchored
        )
        return csr_array((values, places), (index.size, len(start))), start

    def judged(self, numbers: np.ndarray) -> np.ndarray:
        """The log odds of each judgement."""
        log_odds = np.zeros(len(self._own_weights))
        for own, numbers_of in zip(self.designs, np.split(numbers, self._cuts)[1:]):
            log_odds[own.rows] = own.fixed + numbers_of.astype(np.float32) @ own.columns
        return log_odds

    def errors(self, numbers: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        """The loss; the residual of each rival's score; each judgement's, and its curvature."""
        judgements, judged = self.loss.judgements, self.judged(numbers)
        contests, odds = judgements.contests, np.exp(judged.clip(-50, 50))
        sums = contests @ odds
        competition = np.log(sums / contests.sum(axis=1)) @ contests
        scores = self._shared @ numbers[: self._cuts[0]] + judgements.bearers @ (
            judged - competition
        )
        total, residuals, given = self.loss(scores.reshape(self.loss.rivals.shape))
        truths, degrees = np.nan_to_num(judgements.truths), expit(judged)
        total += self._own_weights @ (np.logaddexp(0, judged) - truths * judged)
        borne = (given.ravel() @ judgements.bearers).clip(0, 1)
        pulls = residuals.ravel() @ judgements.bearers
        pulls -= odds * ((contests @ pulls / sums) @ contests)
        return (
            total,
            residuals.ravel(),
            pulls + self._own_weights * (truths - degrees),
            borne * (1 - borne) + self._own_weights * degrees * (1 - degrees),
        )

    def run(self, iterations: int) -> float:
        """Move the numbers; return the loss. A weight never goes below 0."""
        first, _, _, curvatures = self.errors(self.numbers)
        own = (d.columns**2 @ (curvatures[d.rows] + 0.01) for d in self.designs)
        shared = 0.002 * (self._shared**2).sum(axis=0)
        scale = (np.concatenate([shared, *own]) + self._ridge) ** -0.5  # so that all bend alike

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            numbers = scaled * scale
            total, residuals, judged, _ = self.errors(numbers)
            pulls = (d.columns @ judged[d.rows].astype(np.float32) for d in self.designs)
            strays = numbers - self._anchor
            gradient = self._ridge * strays - np.concatenate([residuals @ self._shared, *pulls])
            return total - first + self._ridge * strays @ strays / 2, gradient * scale

        least, most = np.zeros(len(scale)), np.full(len(scale), np.inf)
        least[(self._cuts[0] + 1) // 2 : self._cuts[0]] = least[self._cuts[:-1]] = -np.inf  # priors
        most[0] = SETTINGS["segmenter-weight"][1]
        moves = np.concatenate([self._shared_move, *(d.columns.any(axis=1) for d in self.designs)])
        least[~moves] = most[~moves] = self.numbers[~moves]
        bounds = np.stack((least / scale, most / scale), axis=1)
        options = {"maxiter": iterations, "maxcor": 30}
        found = minimize(objective, self.numbers / scale, jac=True, bounds=bounds, options=options)
        self.numbers = found.x * scale
        return float(found.fun + first)

    def bodies(self) -> list[st.Body]:
        return list(map(_body, self.designs, np.split(self.numbers, self._cuts[:-1])[1:]))

    def written(self) -> Knowledge:
        """The knowledge with these numbers."""
        knowledge, draft = self.knowledge, Draft(self.knowledge)
        shared = self.numbers[: self._cuts[0]]
        for own, body in zip(self.designs, self.bodies()):
            if body != own.body:
                draft.set_body(own.relation, body)
        if self._shared_move[0]:
            line = next(s for s in knowledge.all(st.Setting) if s.name == "segmenter-weight")
            draft.replace(line, f"setting {line.name} := {number(round(shared[0], DECIMALS))}")
        stated = {line.symbol: line for line in knowledge.all(st.Odds)}
        owns, rules = self.loss.scorer.descriptions.owns, self.loss.scorer.descriptions.rules
        for label in np.flatnonzero(owns.any(axis=1) & self._shared_move[1 : 1 + len(owns)]):
            rule = rules[np.flatnonzero(owns[label])[-1]]
            gain, prior = (number(round(x, DECIMALS)) for x in shared[1 + label :: len(owns)])
            text = f"odds {rule.symbol} := gain {gain} prior {prior}"
            if rule.symbol in stated:
                draft.replace(stated[rule.symbol], text)
            else:
                draft.append(rule.place.file, text)
        return draft.knowledge()
