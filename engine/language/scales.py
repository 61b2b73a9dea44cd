"""Look a term up: which measure it reads, and which fuzzy set it applies."""

from collections.abc import Iterable, Sequence

from ..errors import Fault, Place, suggestion
from ..signal.measure import Measure
from .clauses import parse_corners
from .statements import DIFFERENCE, Clause, Corners, Sets, Term
from .tokens import Word, column_of


def at(place: Place, word: str) -> Place:
    """The place of a word that the parser read on that line."""
    return place._replace(column=column_of(word.line, word.number) if isinstance(word, Word) else 1)


class Scales:
    """The fuzzy sets over one catalogue of measures."""

    def __init__(self, measures: Sequence[Measure], lines: Iterable[Sets]) -> None:
        self.measures = measures
        self.index = {measure.name: number for number, measure in enumerate(measures)}
        self.faults: list[Fault] = []
        own = [line for line in lines if line.measure in self.index or line.measure == DIFFERENCE]
        self.lines = {(line.measure, line.unit): line for line in own}
        self.sets = {key: parse_corners(line, self.faults) for key, line in self.lines.items()}

    def unit(self, term: Term) -> str:
        return self.measures[self.index[term.measure]].unit

    def key(self, term: Term) -> tuple[str, str]:
        """Which of `lines` holds the term's set."""
        return DIFFERENCE if term.minus else term.measure, self.unit(term)

    def resolve(self, term: Term) -> tuple[int, int, Corners]:
        corners = self.sets[self.key(term)][term.fuzzy_set]
        return self.index[term.measure], self.index[term.minus] if term.minus else -1, corners

    def check(self, clause: Clause) -> None:
        """Note a fault for each term that `resolve` could not serve."""
        for term in clause.terms:
            if problem := self.problem(term):
                self.faults.append(Fault(at(clause.place, problem[0]), problem[1]))

    def problem(self, term: Term) -> tuple[str, str] | None:
        """The word that is wrong in a term, and why."""
        for name in (term.measure, term.minus):
            if name and name not in self.index:
                return name, f"unknown measure {name}{suggestion(name, self.index)}"
        if term.minus and self.measures[self.index[term.minus]].unit != self.unit(term):
            return term.minus, f"{term.subject} mixes units; both must be in {self.unit(term)}"
        sets = self.sets.get(self.key(term), {})
        if term.fuzzy_set in sets:
            return None
        hint = suggestion(term.fuzzy_set, sets) or "; add it to '{} in {}:'".format(*self.key(term))
        return term.fuzzy_set, f"unknown set {term.fuzzy_set} for {term.subject}{hint}"
