"""Run the rules on one syllable: experta fires them, and they run operators and judge features."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import isnan, nan, tanh
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..errors import Place
from ..language import statements as st
from ..language.knowledge import SYLLABLE, Knowledge
from ..language.table import membership
from ..signal.operators import COLUMNS, MEASURES, OPERATORS
from .compiler import DEGREE, fact_class, left_hand_side
from .detector import Detector
from .judging import VIEWS, log_odds
from .shell import LeanEngine, Rule
from .trace import CONSONANT_PARTS, WHOLE, Detection, Fact, Findings, Firing

Operate = Callable[[str], tuple[np.ndarray, int, int]]  # an operator's values, start and end
_NUMBER, _START = attrgetter("__factid__"), attrgetter("start")
_DEFINED = slice(len(MEASURES), None)  # the measures that `measure` lines give


class Production(NamedTuple):
    """One experta rule. It has an `action`, or else it judges an invocation."""

    name: str
    place: Place
    condition: st.Condition
    action: st.Rule | None = None
    invocation: int = -1


def productions(knowledge: Knowledge) -> list[Production]:
    """In the order of their salience: the plan's rules from the top, then the features'."""
    found = [Production(r.name, r.place, r.condition, r) for r in knowledge.all(st.Rule)]
    for number, (when, feature, members) in enumerate(knowledge.invocations):
        found.append(
            Production(feature or f"when {when.text}", members[0].place, when, None, number)
        )
    return found


class Planner:
    """One experta engine, reset for each syllable. It must stay in one thread."""

    def __init__(self, knowledge: Knowledge, engine: type = LeanEngine) -> None:
        self._knowledge, self._catalogue = knowledge, knowledge.catalogue
        self._productions = productions(knowledge)
        self._names = [production.name for production in self._productions]
        self._judges_feature = [
            rule.action is None and bool(knowledge.invocations[rule.invocation].feature)
            for rule in self._productions
        ]
        self._detector = Detector(knowledge)
        self._asked = {name for rule in self._productions for name in rule.condition.facts}
        self.derived_facts = knowledge.concluded.union(
            OPERATORS,
            [st.DETECTOR],
            map(st.name_unsettled_fact, knowledge.features.values()),
            *knowledge.slots.values(),
        )  # those that firings assert
        members = {}
        for number, production in enumerate(self._productions):
            rule = Rule(left_hand_side(production.condition, knowledge), salience=-number)
            members[f"rule{number}"] = rule(lambda engine: self._fire())
        self._engine = type("Plan", (engine,), members)()
        self._engine.strategy.subject = self._subject
        self._rows = {relation: row for row, relation in enumerate(knowledge.relations)}
        self._slots: dict[str, list[st.Describe]] = {}
        for line in knowledge.all(st.Describe):
            self._slots.setdefault(line.slot, []).append(line)
        self._reads = {
            slot: [self._catalogue.column[test.measure] for line in lines for test in line.tests]
            for slot, lines in self._slots.items()
        }
        self._reported = {name: self._attributes_of(name) for name in OPERATORS}

    def _attributes_of(self, name: str) -> list[tuple[str, int, str]]:
        """The name, column and unit of what an operator's fact may carry: its first measures, and
        those that rules read."""
        catalogue, table = self._catalogue, self._knowledge.relation_table
        terms = (term for rule in self._productions for term in rule.condition.terms)
        read = {catalogue.column[term.measure] for term in terms}
        if self._knowledge.features:
            read.update(table.measure[table.measure >= 0].tolist())
        first = range(COLUMNS[name].start, COLUMNS[name].start + OPERATORS[name].headline)
        own = sorted({*first, *(column for column in read if name in catalogue.needs[column])})
        return [(catalogue.measures[n].name, n, catalogue.measures[n].unit) for n in own]

    def run(
        self, facts: Iterable[Fact], operate: Operate, posteriors: np.ndarray | None = None
    ) -> Findings:
        """Start from what the segmenter says of a syllable, and fire until the agenda is empty.

        `posteriors` (`CONSONANT_PARTS` x phones) are what the detector reads.
        """
        self._operate, self._posteriors = operate, posteriors
        self._detections: dict[tuple[str, str], Detection] = {}
        self._feature_odds: dict[tuple[str, str], float] = {}  # by part and feature
        self._values = [nan] * len(self._catalogue.measures)
        self._measures = np.full(len(self._values), nan, np.float32)  # the same, for the tables
        self._log_odds: np.ndarray | None = None  # of the relations, until more is measured
        self._memory: dict[int, Fact] = {}
        self._firings: list[Firing] = []
        self._invoked: list[tuple[int, str]] = []
        self._ran: frozenset[str] = frozenset()
        self._open_slots = list(self._slots)
        self._engine.reset()
        self._declare(list(facts))
        self._engine.run()
        memory, firings = tuple(self._memory.values()), tuple(self._firings)
        invoked, detections = tuple(self._invoked), tuple(self._detections.values())
        return Findings(
            memory, firings, self._measures, invoked, detections=detections, posteriors=posteriors
        )

    def suppose(self, names: Iterable[str]) -> Findings:
        """Run on facts that follow each other in time, with no audio; `*` leaves a gap."""
        facts = [Fact(name, n, n + 1) for n, name in enumerate(names) if name != "*"]
        start, end = (facts[0].start, facts[-1].end) if facts else (0, 1)
        return self.run(
            facts, lambda name: (np.full(len(OPERATORS[name].measures), np.nan), start, end)
        )

    def _declare(self, facts: Sequence[Fact]) -> tuple[Fact, ...]:
        """Assert facts, and return those that are new."""
        declared, concluded = [], self._knowledge.concluded
        for name, start, end, attributes, part, degree in facts:
            fields: dict[str, Any] = {"start": start, "end": end, "part": part}
            for measure, value, _ in attributes:
                fields.setdefault(measure, value)
            if name in concluded:
                fields[DEGREE] = degree
            declared.append(fact_class(name)(fields))
        self._engine.declare(*declared)
        new = []
        for fact, number in zip(facts, map(_NUMBER, declared)):
            if number is not None:
                self._memory[number] = fact
                new.append(fact)
        return tuple(new)

    def _matched(self, activation: Any) -> tuple[Fact, ...]:
        """In time order. experta's own initial fact, which a lone `not` matches, is left out."""
        facts = [self._memory[n] for n in sorted(map(_NUMBER, activation.facts)) if n]
        return tuple(sorted(facts, key=_START))

    def _subject(self, activation: Any) -> tuple[int, Any]:
        """A feature's rule fires once for each part of the syllable, the detector's once for each
        question that it is asked, and any other rule once in all.

        Its part is that of the doubt that it matched, or else of the first sound.
        """
        number = -activation.rule.salience
        if (rule := self._productions[number].action) and rule.action == st.DETECTOR:
            named = ((f.get("part"), type(f).__name__) for f in activation.facts)
            return number, frozenset(x for x in named if x[1].startswith((st.DOUBT, st.UNSETTLED)))
        if not self._judges_feature[number]:
            return number, WHOLE
        placed = [f for f in activation.facts if f.get("part")]
        if len(placed) > 1:
            placed.sort(key=lambda f: (not type(f).__name__.startswith(st.DOUBT), f.__factid__))
        return number, placed[0]["part"] if placed else WHOLE

    def _fire(self) -> None:
        """The right-hand side of every rule."""
        activation, agenda = self._engine.strategy.chosen, self._engine.agenda.activations
        number, part = activation.subject
        name, place, condition, rule, invocation = self._productions[number]
        matched = self._matched(activation)
        waiting = tuple([self._names[-other.rule.salience] for other in reversed(agenda)])
        new: Sequence[Fact] = ()
        ran, invoked = None, 0
        if rule is None:
            self._invoked.append((invocation, part))
            _, feature, members = self._knowledge.invocations[invocation]
            if feature:
                new = [self._judge(members[0], part, matched)]
                new += self._find_unsettled(new[0], agenda)
            else:
                invoked = len(members)
        elif rule.action == st.HALT:
            self._engine.halt()
        elif rule.action == st.DETECTOR:
            new = self._run_detector(matched)
            ran = st.DETECTOR if new else None
        elif rule.action not in OPERATORS:
            degree = rule.degree * self._strength(condition, matched)
            new = [Fact(rule.action, *self._extent(matched), degree=degree)]
        elif rule.action not in self._ran:
            ran, new = rule.action, self._measure(rule.action)
        asserted = self._declare(new) if new else ()
        self._firings.append(
            Firing(name, place, condition, matched, ran, asserted, invoked, waiting)
        )

    def _extent(self, facts: Sequence[Fact]) -> tuple[int, int]:
        """From the first to the last; with no facts, the whole syllable."""
        facts = (
            facts or [f for f in self._memory.values() if f.name == SYLLABLE] or [Fact("", 0, 0)]
        )
        return facts[0].start, max(fact.end for fact in facts)

    def _strength(self, condition: st.Condition, matched: Sequence[Fact]) -> float:
        """How fully a condition holds: a branch as its weakest step, and the whole as its best."""
        if not condition.terms:
            return min((fact.degree for fact in matched), default=1.0)
        degrees = {fact.name: fact.degree for fact in matched}

        def of(step: st.Step) -> float:
            if not step.fuzzy_set:
                return degrees.get(step.fact, 0.0)
            column, _, corners = self._knowledge.scales.resolve(st.Term(step.fuzzy_set, step.fact))
            return 0.0 if isnan(self._values[column]) else membership(corners, self._values[column])

        steps = ([step for step in branch if not step.absent] for branch in condition.branches)
        return max(min(map(of, present), default=1.0) for present in steps)

    def _judge(self, relation: Any, part: str, matched: Sequence[Fact]) -> Fact:
        """A feature's fact. Its degree is the logistic function of its rule's log odds."""
        if self._log_odds is None:
            self._log_odds = log_odds(self._knowledge, self._measures[None])[0]
        odds = float(self._log_odds[VIEWS.index(part), self._rows[relation]])
        self._feature_odds[part, relation.symbol] = odds
        extent = self._extent([fact for fact in matched if fact.part == part] or matched)
        return Fact(str(relation.symbol), *extent, part=part, degree=(1 + tanh(odds / 2)) / 2)

    def _find_unsettled(self, judged: Fact, agenda: Sequence[Any]) -> list[Fact]:
        """Return the fact `UNSETTLED dimension` if `judged` is the last feature of its dimension to
        be judged, and none of those that the live rivals differ in leads by `settled-margin`."""
        dimensions, part = self._knowledge.features, judged.part
        dimension = dimensions[judged.name]
        name = st.name_unsettled_fact(dimension)
        if name not in self._asked:
            return []
        waiting = (x.subject for x in agenda if self._judges_feature[x.subject[0]])
        if (part, dimension) in ((own, dimensions[self._names[n]]) for n, own in waiting):
            return []
        doubts = {fact.name for fact in self._memory.values() if fact.part == part}
        contested = (x for x in dimensions if dimensions[x] == dimension and st.doubt(x) in doubts)
        odds = sorted((self._feature_odds.get((part, x), 0.0) for x in contested), reverse=True)
        if len(odds) < 2 or odds[0] - odds[1] >= self._knowledge.settings.settled_margin:
            return []
        return [Fact(name, judged.start, judged.end, part=part)]

    def _run_detector(self, matched: Sequence[Fact]) -> list[Fact]:
        """Ask about each dimension that a `matched` fact names; if none does, about all of them."""
        detector, dimensions, facts = self._detector, self._knowledge.features, []
        topics = ((fact.part, fact.name.partition(" ")[2]) for fact in matched)
        questions = [(part, dimensions.get(x, x)) for part, x in topics if x]
        questions = [x for x in questions if x[1] in dimensions.values()]
        for part, dimension in questions or product(CONSONANT_PARTS, detector.dimensions):
            is_new = part in CONSONANT_PARTS and (part, dimension) not in self._detections
            if is_new and self._posteriors is not None:
                posteriors = self._posteriors[CONSONANT_PARTS.index(part)].astype(float)
                scores = detector.score_phones(posteriors, dimension)
                self._detections[part, dimension] = Detection(part, dimension, scores)
                features = detector.score_features(posteriors, dimension).items()
                attributes = tuple((feature, value, "ratio") for feature, value in features)
                facts.append(Fact(st.DETECTOR, *self._extent(matched), attributes, part))
        return facts

    def _measure(self, name: str) -> list[Fact]:
        """Run an operator: its own fact, and a value for each slot that can now be described."""
        catalogue, values = self._catalogue, self._values
        measured, start, end = self._operate(name)
        values[COLUMNS[name]] = measured.tolist()
        self._ran, self._log_odds = self._ran | {name}, None
        catalogue.complete(values, name, self._ran)
        self._measures[COLUMNS[name]], self._measures[_DEFINED] = measured, values[_DEFINED]
        reported = self._reported[name]
        attributes = [(x, values[n], unit) for x, n, unit in reported if not isnan(values[n])]
        facts = [Fact(name, start, end, tuple(attributes))]
        for slot in tuple(self._open_slots):
            if not any(isnan(values[column]) for column in self._reads[slot]):
                self._open_slots.remove(slot)
                holding = (x for x in self._slots[slot] if catalogue.passes(x.tests, values))
                if line := next(holding, None):
                    facts.append(Fact(line.name, start, end))
        return facts
