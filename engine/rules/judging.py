"""The log odds of the fuzzy relations, for each part of a syllable that they may be asked about."""

import numpy as np

from ..language.knowledge import Knowledge
from ..signal.syllable import CODA, NUCLEUS, ONSET, PARTS
from .trace import WHOLE

VIEWS = (ONSET, NUCLEUS, CODA, WHOLE)


def bears_on(knowledge: Knowledge) -> np.ndarray:
    """`VIEWS` x measures. Asked about the onset, a rule does not see the coda's measures, nor the
    other way round; asked about the vowel or the whole, it sees all."""
    return knowledge.catalogue.bears_on[[PARTS.index(view or NUCLEUS) for view in VIEWS]]


def log_odds(knowledge: Knowledge, measures: np.ndarray) -> np.ndarray:
    """From syllables x measures to syllables x `VIEWS` x relations."""
    table = knowledge.relation_table
    seen = np.where(bears_on(knowledge), measures[:, None], np.float32(np.nan))
    cases = seen.reshape(-1, measures.shape[1]).T
    return table.evidence(table.memberships(cases)).T.reshape(len(measures), len(VIEWS), -1)
