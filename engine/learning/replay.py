"""Fire other rules on syllables that were examined before, without their audio."""

from collections.abc import Iterable
from copy import replace

import numpy as np

from ..language.knowledge import Knowledge
from ..rules.planner import Planner
from ..rules.trace import Candidate, Findings
from ..signal.operators import COLUMNS


def replay_syllable(old: Findings, planner: Planner) -> Findings:
    """Each operator gives its values in `old`; one that did not run measures nothing."""
    times = {fact.name: (fact.start, fact.end) for fact in old.facts}

    def operate(name: str) -> tuple[np.ndarray, int, int]:
        return old.measures[COLUMNS[name]], *times.get(name, (0, 0))

    given = (fact for fact in old.facts if fact.name not in planner.derived_facts)
    new = planner.run(given, operate, old.posteriors)
    facts = tuple(fact._replace(attributes=()) for fact in new.facts)
    return replace(new, facts=facts, firings=old.firings, cues=old.cues, segments=old.segments)


def replayed(candidates: Iterable[Candidate], knowledge: Knowledge) -> list[Candidate]:
    planner = Planner(knowledge)
    return [
        replace(
            c, parses=tuple(tuple(replay_syllable(x, planner) for x in own) for own in c.parses)
        )
        for c in candidates
    ]
