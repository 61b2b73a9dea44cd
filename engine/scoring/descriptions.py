"""The paper's description rules: how far a syllable's five slots agree with each."""

from collections.abc import Sequence

import numpy as np

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.table import UNKNOWN
from ..rules.trace import Findings

NOT_INVOKED = -1.0  # in place of a similarity


class Descriptions:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.rules = knowledge.all(st.Description)
        names = [knowledge.names_of(label) for label in knowledge.labels]
        # Labels x rules: which rules speak for each label.
        self.owns = np.array([[rule.symbol in own for rule in self.rules] for own in names], bool)
        group = {m: n for n, own in enumerate(knowledge.invocations) for m in own.members}
        self._groups = [group[rule] for rule in self.rules]
        odds = {line.symbol: (line.gain, line.prior) for line in knowledge.all(st.Odds)}
        stated = [next((odds[name] for name in own if name in odds), (1, 0)) for own in names]
        self.gains, self.priors = np.array(stated, float).T

        values = [(s, value) for s, slot in enumerate(knowledge.slots.values()) for value in slot]
        self._value_columns = {value: column for column, (_, value) in enumerate(values)}
        credit = {
            frozenset(pair): line.credit
            for line in knowledge.all(st.Grades)
            for pair in zip(line.names, line.names[1:])
        }

        def agreement(accepted: tuple[str, ...], value: str) -> float:
            if not accepted or value in accepted:
                return 1.0
            return max(credit.get(frozenset((value, other)), 0.0) for other in accepted)

        table = [[agreement(rule.slots[s], value) for rule in self.rules] for s, value in values]
        shape = len(values), len(self.rules)
        self._agreement = (np.reshape(table, shape) - UNKNOWN) / max(len(knowledge.slots), 1)

    def similarities(self, syllables: Sequence[Findings]) -> np.ndarray:
        """Syllables x rules: the share of slots that agree.

        A slot that was not measured agrees by half; with none measured, no rule applies.
        """
        seen = np.zeros((len(syllables), len(self._value_columns)))
        fired = np.zeros((len(syllables), len(self.knowledge.invocations)), bool)
        for row, findings in enumerate(syllables):
            names = (fact.name for fact in findings.facts if fact.name in self._value_columns)
            seen[row, [self._value_columns[name] for name in names]] = 1
            fired[row, [invocation for invocation, _ in findings.invoked]] = True
        applies = fired[:, self._groups] & seen.any(axis=1, keepdims=True)
        return np.where(applies, UNKNOWN + seen @ self._agreement, NOT_INVOKED)

    def index(self, syllables: Sequence[Findings]) -> np.ndarray:
        """Syllables x labels: the similarity of the label's most similar rule."""
        index = np.full((len(syllables), len(self.owns)), NOT_INVOKED)
        labels, rules = np.nonzero(self.owns)
        if len(rules):
            firsts = np.flatnonzero(np.diff(labels, prepend=-1))
            similarities = self.similarities(syllables)[:, rules]
            index[:, labels[firsts]] = np.maximum.reduceat(similarities, firsts, axis=1)
        return index

    def log_odds(self, syllables: Sequence[Findings]) -> np.ndarray:
        """Syllables x labels."""
        if not self.rules:
            return np.zeros((len(syllables), len(self.owns)))
        index = self.index(syllables)
        return np.where(index == NOT_INVOKED, 0, self.priors + self.gains * (index - UNKNOWN))
