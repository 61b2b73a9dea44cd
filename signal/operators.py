"""The operators that a plan may run. Each returns its measures and the ms that it looked at."""

from collections.abc import Callable
from itertools import accumulate

import numpy as np

from . import burst, buzz, coda, envelope, frication, onset, release, transitions, vowel
from .measure import Measure
from .record import Record
from .syllable import CODA, NUCLEUS, ONSET, Syllable


class Operator(Record):
    name: str
    title: str
    part: str  # of the syllable, which it looks at
    measures: tuple[Measure, ...]
    run: Callable[[Syllable], tuple[np.ndarray, int, int]]
    headline: int  # so many of its first measures are in its fact, with those that rules read


OPERATORS = {
    operator.name: operator
    for operator in (
        Operator("PE10", "release", ONSET, release.MEASURES, release.measure, 2),
        Operator("PE11", "envelope", ONSET, envelope.MEASURES, envelope.measure, 4),
        Operator("PE12", "buzz-bar", ONSET, buzz.MEASURES, buzz.measure, 2),
        Operator("PE13", "voice onset", ONSET, onset.MEASURES, onset.measure, 4),
        Operator("PE14", "burst", ONSET, burst.MEASURES, burst.measure, 3),
        Operator(
            "PE15", "formant transitions", ONSET, transitions.MEASURES, transitions.measure, 3
        ),
        Operator("PE16", "vowel", NUCLEUS, vowel.MEASURES, vowel.measure, 4),
        Operator("PE17", "frication", ONSET, frication.MEASURES, frication.measure, 2),
        Operator("PE18", "coda", CODA, coda.MEASURES, coda.measure, 4),
    )
}
MEASURES = tuple(measure for operator in OPERATORS.values() for measure in operator.measures)
_ENDS = accumulate(len(operator.measures) for operator in OPERATORS.values())
# Where each operator's results lie in a syllable's row of `MEASURES`.
COLUMNS = {
    name: slice(end - len(OPERATORS[name].measures), end) for name, end in zip(OPERATORS, _ENDS)
}
