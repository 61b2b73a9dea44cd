"""The one score function. A word's score is its log odds against "nothing here":

the segmenter's evidence for its sounds, times `segmenter-weight`,
less the word's cost,
plus the log odds of each of its features that a rule judged, less those of its competitors,
plus the log probability of its features where the detector ran, times `detector-weight`,
plus those of any relations and description rules about the word itself.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.lexicon import Pronunciation, part_of
from ..rules.judging import VIEWS, log_odds
from ..rules.trace import WHOLE, Candidate, Detection, Findings
from .descriptions import Descriptions
from .lattice import Lattice


class Slot(NamedTuple):
    """Where an examined syllable lies."""

    syllables: int  # in its parse
    number: int  # from 0
    leads: bool  # it starts the likeliest parse, which `?` goes by


class Judged(NamedTuple):
    """Syllables x `VIEWS` x relations; 0 where a relation was not invoked."""

    log_odds: np.ndarray
    # The log of the mean odds in an exclusive dimension. With that taken off, a clear place chooses
    # between B and D, but makes neither of them likelier against E.
    competition: np.ndarray


class Evidence(NamedTuple):
    """The parts of every score, as candidates x pronunciations."""

    segmenter: np.ndarray  # weighted; -inf for a word that cannot be there
    relations: np.ndarray
    detector: np.ndarray  # weighted
    descriptions: np.ndarray
    scores: np.ndarray  # the sum, less the costs


def syllables_of(candidates: Sequence[Candidate]) -> Iterator[tuple[int, Slot, Findings]]:
    """Each examined syllable, with the number of its candidate."""
    for number, candidate in enumerate(candidates):
        for rank, parse in enumerate(candidate.parses):
            for at, findings in enumerate(parse):
                yield number, Slot(len(parse), at, rank == at == 0), findings


class Scorer:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        said = knowledge.pronunciations
        self.costs = np.array([pronunciation.cost for pronunciation in said])
        self.label_of = np.array([knowledge.labels.index(p.label) for p in said])
        self._firsts = np.flatnonzero(np.diff(self.label_of, prepend=-1))  # of each label
        self.descriptions = Descriptions(knowledge)
        row = {relation: n for n, relation in enumerate(knowledge.relations)}
        self._members = [
            np.array([row[m] for m in invocation.members if isinstance(m, st.Relation)], np.intp)
            for invocation in knowledge.invocations
        ]
        # Relations x exclusive dimensions: 1 where it judges one of their features.
        choices = [line.features for line in knowledge.all(st.Dimension) if line.exclusive]
        members = [[relation.symbol in own for own in choices] for relation in knowledge.relations]
        self.choices = np.reshape(members, (len(row), len(choices))).astype(float)
        self.bearers = cache(self._bearers)
        self.get_phone_counts = cache(self._count_phones)

    def _count_phones(self, syllable_count: int, syllable_index: int, part: str) -> np.ndarray:
        """Return phones x pronunciations: how often a phone is in `part` of that syllable."""
        knowledge = self.knowledge
        rows = {name: row for row, name in enumerate(knowledge.phones)}
        counts = np.zeros((len(rows), len(knowledge.pronunciations)))
        for column, said in enumerate(knowledge.pronunciations):
            if said.phones and len(said.syllables) == syllable_count:
                vowels = [knowledge.sounds[name].kind == "vowel" for name in said.sounds]
                span = said.syllables[syllable_index]
                for index in span:
                    counts[rows[said.phones[index]], column] += part_of(index, vowels, span) == part
        return counts

    def score_detection(self, slot: Slot, detection: Detection) -> np.ndarray:
        """Return what `detection` adds to the score of each pronunciation."""
        counts = self.get_phone_counts(slot.syllables, slot.number, detection.part)
        return self.knowledge.settings.detector_weight * (detection.log_probabilities @ counts)

    def _bearers(self, slot: Slot) -> np.ndarray:
        """`VIEWS` x relations x pronunciations: 1 where a relation, judged of that part of the
        syllable in this slot, speaks for the pronunciation."""
        knowledge = self.knowledge
        rows: dict[str, list[int]] = {}
        for row, relation in enumerate(knowledge.relations):
            rows.setdefault(relation.symbol, []).append(row)
        shape = len(VIEWS), len(knowledge.relations), len(knowledge.pronunciations)
        bearers = np.zeros(shape, np.float32)
        for column, said in enumerate(knowledge.pronunciations):
            for part, name in self._borne(said, slot):
                for row in rows.get(name, ()):
                    bearers[VIEWS.index(part), row, column] = bearers[-1, row, column] = 1
        return bearers

    def _borne(self, said: Pronunciation, slot: Slot) -> Iterator[tuple[str, str]]:
        """The features of one syllable and, for the first, the names of the word itself."""
        fits = len(said.syllables) == slot.syllables
        if fits:
            yield from said.features[slot.number]
        if slot.leads if said.label == st.OTHER else fits and slot.number == 0:
            names = self.knowledge.names_of(said.label)
            yield from ((WHOLE, name) for name in names if name not in self.knowledge.features)

    def invoked(self, syllables: Sequence[Findings]) -> np.ndarray:
        """Syllables x `VIEWS` x relations: whether a rule fired to have it judged."""
        fired = np.zeros((len(syllables), len(VIEWS), len(self.knowledge.relations)), bool)
        for row, findings in zip(fired, syllables):
            for invocation, part in findings.invoked:
                row[VIEWS.index(part), self._members[invocation]] = True
        return fired

    def judged(self, syllables: Sequence[Findings]) -> Judged:
        invoked = self.invoked(syllables)
        own = log_odds(self.knowledge, np.array([x.measures for x in syllables])) * invoked
        odds, counts = (np.exp(own.clip(-50, 50)) * invoked) @ self.choices, invoked @ self.choices
        means = np.log(np.divide(odds, counts, np.ones_like(odds), where=counts > 0))
        return Judged(own, means @ self.choices.T * invoked)

    def evidence(self, candidates: Sequence[Candidate]) -> Evidence:
        """Score one or more candidates."""
        fits = np.array([candidate.proposal.evidence for candidate in candidates], float)
        segmenter = np.full_like(fits, -np.inf)
        np.multiply(fits, self.knowledge.settings.segmenter_weight, segmenter, where=fits > -np.inf)
        relations = np.zeros_like(fits)
        owners, slots, syllables = zip(*syllables_of(candidates))
        for owner, slot, judged in zip(owners, slots, np.subtract(*self.judged(syllables))):
            relations[owner] += judged[judged != 0] @ self.bearers(slot)[judged != 0]
        detector = np.zeros_like(fits)
        for owner, slot, findings in zip(owners, slots, syllables):
            for detection in findings.detections:
                detector[owner] += self.score_detection(slot, detection)
        descriptions = self.descriptions.log_odds([c.findings for c in candidates])[
            :, self.label_of
        ]
        scores = segmenter - self.costs + relations + detector + descriptions
        return Evidence(segmenter, relations, detector, descriptions, scores)

    def lattice(self, candidates: Sequence[Candidate]) -> Lattice:
        """Each word takes the score of its best pronunciation."""
        scores = np.full((len(candidates), len(self.knowledge.labels)), -np.inf)
        if candidates:
            best = np.maximum.reduceat(self.evidence(candidates).scores, self._firsts, axis=1)
            scores[:, self.label_of[self._firsts]] = best
        spans = tuple(candidate.span for candidate in candidates)
        times = tuple((candidate.start, candidate.end) for candidate in candidates)
        return Lattice(self.knowledge.labels, spans, times, scores)
