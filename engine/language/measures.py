"""The measures of a syllable: those that operators give, and those that `measure` lines define."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import Fault, suggestion
from ..signal import steps
from ..signal.measure import Measure
from ..signal.operators import MEASURES, OPERATORS
from ..signal.syllable import CODA, ONSET, PARTS
from . import statements as st
from .scales import at

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_RANGE = re.compile(r"(.+)\.(\d+)Hz\.\.(\d+)Hz")
_BAND = re.compile(r"(.+)\.(\d+)Hz")


class _Formula(NamedTuple):
    """A defined measure, in terms of the columns before its own."""

    column: int
    numerator: list[tuple[int, float]]
    denominator: list[tuple[int, float]]
    tests: tuple[st.Test, ...]


class Catalogue:
    """The operators' measures come first. A definition may use those above it."""

    def __init__(self, definitions: Sequence[st.Definition]) -> None:
        self.measures = list(MEASURES)
        self.column = {measure.name: number for number, measure in enumerate(MEASURES)}
        # For each measure, the operators that must have run.
        self.needs = [frozenset([op.name]) for op in OPERATORS.values() for _ in op.measures]
        self.faults: list[Fault] = []
        self._formulas: list[_Formula] = []
        self._bands: dict[str, list[tuple[int, int]]] = {}
        for column, measure in enumerate(MEASURES):
            if band := _BAND.fullmatch(measure.name):
                self._bands.setdefault(band[1], []).append((int(band[2]), column))
        taken = {measure.name for measure in (*MEASURES, *steps.MEASURES)}
        for line in definitions:
            if line.name in taken:
                self.faults.append(Fault(line.place, f"{line.name} is built in; rename yours"))
            else:
                self._define(line)
        self._completed: dict[tuple[str, frozenset[str]], list[_Formula]] = {}
        looks_at = [{OPERATORS[name].part for name in needs} for needs in self.needs]
        opposite = {ONSET: CODA, CODA: ONSET}
        # Parts x measures: what was measured at one end of a syllable says nothing of the other.
        self.bears_on = np.array([[opposite.get(p) not in own for own in looks_at] for p in PARTS])

    def _columns(self, line: st.Definition, name: str) -> list[int]:
        if span := _RANGE.fullmatch(name):
            bands = self._bands.get(span[1], [])
            if inside := [column for hz, column in bands if int(span[2]) <= hz <= int(span[3])]:
                return inside
            known = " ".join(f"{hz}Hz" for hz, _ in bands) or "no bands"
            message = f"no band lies in {name}; {span[1]} has {known}"
        elif name in self.column:
            return [self.column[name]]
        else:
            message = f"unknown measure {name}{suggestion(name, self.column)}"
        self.faults.append(Fault(at(line.place, name), message))
        return []

    def _define(self, line: st.Definition) -> None:
        def factors(addends: tuple[st.Addend, ...]) -> list[tuple[int, float]]:
            found = ((self._columns(line, name), factor) for factor, name in addends)
            return [(column, factor / len(own)) for own, factor in found for column in own]

        formula = _Formula(
            len(self.measures), factors(line.numerator), factors(line.denominator), line.tests
        )
        read = [column for column, _ in (*formula.numerator, *formula.denominator)]
        read += [column for test in line.tests for column in self._columns(line, test.measure)]
        self._formulas.append(formula)
        self.needs.append(frozenset().union(*(self.needs[column] for column in read)))
        self.column[str(line.name)] = formula.column
        meaning = line.comment or line.text.partition(":=")[2].strip()
        self.measures.append(Measure(str(line.name), str(line.unit), meaning))

    def passes(self, tests: Sequence[st.Test], values: Sequence[float]) -> bool:
        return all(
            COMPARISONS[t.comparison](values[self.column[t.measure]], t.limit) for t in tests
        )

    def _work_out(self, formulas: Sequence[_Formula], values: list[float]) -> None:
        for column, numerator, denominator, tests in formulas:
            value = sum([values[n] * factor for n, factor in numerator])
            if denominator:
                value /= sum([values[n] * factor for n, factor in denominator]) or np.nan
            values[column] = value if not tests or self.passes(tests, values) else np.nan

    def complete(self, values: list[float], name: str, ran: frozenset[str]) -> None:
        """Fill in the defined measures that were waiting for one operator, the last of `ran`."""
        if (name, ran) not in self._completed:
            ready = (f for f in self._formulas if name in self.needs[f.column] <= ran)
            self._completed[name, ran] = list(ready)
        self._work_out(self._completed[name, ran], values)

    def extended(self, measured: np.ndarray) -> np.ndarray:
        """All the measures of a syllable, worked out afresh from the operators' own."""
        values = measured[: len(MEASURES)].tolist() + [np.nan] * len(self._formulas)
        self._work_out(self._formulas, values)
        return np.array(values, np.float32)
