"""The loss on which the rules' numbers are learned: the right reading among all readings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..language.statements import OTHER
from ..scoring.lattice import Readings
from ..scoring.scorer import Scorer, syllables_of
from .syllables import Examined

RIVALS = 16  # pronunciations of a candidate that are weighed, by the segmenter's evidence
INSERTION_BIAS = 3.0  # log odds charged for a word in training alone, so that few are missed later
STRAY = 3.0  # log odds given to noise in training alone, so that it has to lose by far
MARGIN = 0.7  # log odds by which the right word has to win
# Evidence behind the best from which the word that was said is past the rules' help. Such a case is
# left out, or it would only teach them to distrust the segmenter.
HOPELESS, HOPELESS_UNKNOWN = 20.0, 8.0
_SURE = 60.0  # log odds that make the right readings the only ones
_APART = 10**9  # ms between takes, when they are laid end to end
_NO_FIT = -1e3  # in place of -inf, which would spoil the gradient


class Judgements(NamedTuple):
    """Each time that a relation was judged of a part of a syllable."""

    syllables: np.ndarray
    views: np.ndarray
    relations: np.ndarray
    bearers: csr_array  # (candidates x rivals) x judgements: 1 where it speaks for the rival
    contests: csr_array  # contests x judgements: 1 for those of one exclusive dimension and part
    truths: np.ndarray  # whether the word that was said bears it; NaN if that is not known


class ReadingLoss:
    """How often each word occurs is allowed for here, so that none of it is learned."""

    def __init__(
        self, scorer: Scorer, examined: Sequence[Examined], insertion_bias: float = INSERTION_BIAS
    ) -> None:
        knowledge = scorer.knowledge
        self.scorer = scorer
        self.candidates = [candidate for take in examined for candidate in take.candidates]
        said = np.array([label or "" for take in examined for label in take.said])
        labels = np.array(knowledge.labels)[scorer.label_of]
        phones = np.array([" ".join(p.phones) or p.label for p in knowledge.pronunciations])
        # "for" is no error for "four".
        homophones = {x: np.isin(phones, phones[labels == x]) for x in {*said.tolist()}}
        right = np.array([homophones[label] for label in said.tolist()])

        fits = np.array([candidate.proposal.evidence for candidate in self.candidates])
        behind = fits.max(axis=1) - np.where(right, fits, -np.inf).max(axis=1)
        hopeless = (said != "") & (behind > np.where(said == OTHER, HOPELESS_UNKNOWN, HOPELESS))
        said[hopeless], right[hopeless] = "", False
        ranks = np.where(right & np.isfinite(fits), 1e4 + fits, fits)
        self.rivals = np.argsort(-ranks, axis=1, kind="stable")[:, :RIVALS]
        self.right, fits = (np.take_along_axis(x, self.rivals, 1) for x in (right, fits))
        self.fits = np.where(np.isfinite(fits), fits, 0)  # the segmenter's evidence

        counts = np.array([(said == label).sum() for label in knowledge.labels], float)
        counts[-1] /= knowledge.settings.other_speech_share
        plain = [word.plain and counts[n] > 0 for n, word in enumerate(knowledge.words.values())]
        usual = np.median(counts[:-1][plain]) if any(plain) else 1
        frequency = np.log(np.where(counts, counts / usual, 1).clip(0.05))[scorer.label_of]
        cheapest = np.full(len(knowledge.labels), np.inf)
        np.minimum.at(cheapest, scorer.label_of, scorer.costs)
        priors = frequency - (scorer.costs - cheapest[scorer.label_of]) - insertion_bias
        strays = np.array([stray for take in examined for stray in take.strays()])
        self._base = priors[self.rivals] + STRAY * strays[:, None] + _NO_FIT * np.isinf(fits)

        free = np.array([free for take in examined for free in take.free])
        free = (free | self._beside(hopeless, examined))[:, None]
        self._wanted = np.where(self.right, _SURE, np.where(free, 0, -_SURE))
        unknown = self.right & (labels[self.rivals] == OTHER)
        self._wanted[unknown] = 2 * MARGIN  # or it may be nothing
        self._margins = MARGIN * (
            1.0 * (~self.right & ~free) - self.right.any(axis=1, keepdims=True)
        )
        self._is_word = self.right[:, 0] & (said != OTHER)
        placed = [(n * _APART, c.span) for n, take in enumerate(examined) for c in take.candidates]
        self._readings = Readings([(at + start, at + end) for at, (start, end) in placed])
        self.measures = np.array([x.measures for _, _, x in syllables_of(self.candidates)])
        self.judgements = self._judgements()

    def _beside(self, chosen: np.ndarray, examined: Sequence[Examined]) -> np.ndarray:
        """Which candidates overlap one of those that are chosen."""
        takes = np.repeat(range(len(examined)), [len(take.candidates) for take in examined])
        starts, ends = takes * _APART + np.array([(c.start, c.end) for c in self.candidates]).T
        beside = chosen.copy()
        for number in np.flatnonzero(chosen):
            own = slice(*takes.searchsorted([takes[number], takes[number] + 1]))
            beside[own] |= (starts[own] < ends[number]) & (starts[number] < ends[own])
        return beside

    def _judgements(self) -> Judgements:
        scorer, width = self.scorer, self.rivals.shape[1]
        said, pieces, count = scorer.knowledge.pronunciations, [], 0
        for number, (owner, slot, findings) in enumerate(syllables_of(self.candidates)):
            views, relations = np.nonzero(scorer.invoked([findings])[0])
            rivals = self.rivals[owner]
            borne = scorer.bearers(slot)[views[:, None], relations[:, None], rivals]
            known = self._is_word[owner] and len(said[rivals[0]].syllables) == slot.syllables
            truths = borne[:, 0] if known else np.full(len(views), np.nan)
            judgement, rival = np.nonzero(borne)
            where = np.full(len(views), number), views, relations
            pieces.append((*where, truths, owner * width + rival, count + judgement))
            count += len(views)
        syllables, views, relations, truths, rows, columns = map(np.concatenate, zip(*pieces))
        bearers = csr_array((np.ones(len(rows)), (rows, columns)), (self.rivals.size, count))
        competing, choices = np.nonzero(scorer.choices[relations])
        places = np.stack((syllables[competing], views[competing], choices))
        keys, contest = np.unique(places, axis=1, return_inverse=True)
        contests = csr_array((np.ones(len(contest)), (contest, competing)), (keys.shape[1], count))
        return Judgements(syllables, views, relations, bearers, contests, truths)

    def __call__(self, scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """From the learned part of the scores (candidates x rivals): the loss, which way each
        score should move, and the probability of each."""
        scores = scores + self._base
        wanted, right = self._readings.probabilities(scores + self._wanted)
        given, every = self._readings.probabilities(scores + self._margins)
        return every - right, wanted - given, given
