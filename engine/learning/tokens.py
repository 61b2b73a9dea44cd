"""How often each recording and each spoken word is drawn on."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ..language.knowledge import Knowledge
from ..language.statements import OTHER, Kind
from ..signal.landmarks import MS
from .corpus import Recording
from .rooms import Random

PLAIN, WORDS, UNKNOWN = 0.5, 0.37, 0.13  # shares of the words that are cut out
SHORTEST_S = 0.25  # of a word of talk that is cut out


def likelihood(label: str, knowledge: Knowledge) -> float:
    """How much a word matters in training: less if its kind has a cost."""
    kind = knowledge.words[label].kind if label != OTHER else ""
    return float(np.exp(-sum(x.cost for x in knowledge.all(Kind) if x.name == kind) / 2))


def usual_seconds(recording: Recording) -> float:
    return float(np.median([token.seconds for token in recording.tokens]))


def _care(recording: Recording, number: int) -> float:
    """Higher for a token that is long, and has a pause before and after it."""
    tokens = recording.tokens
    start, end = tokens[number].edges[[0, -1]]
    before = not number or start - tokens[number - 1].edges[-1] >= 40 * MS
    after = number + 1 == len(tokens) or tokens[number + 1].edges[0] - end >= 40 * MS
    return min(tokens[number].seconds, 0.5) ** 2 * (1 + before) * (1 + 2 * after)


def drawn(odds: np.ndarray, random: Random) -> int:
    sums = odds.cumsum()
    return int(sums.searchsorted(random.random() * sums[-1]))


def recording_odds(recordings: Sequence[Recording]) -> np.ndarray:
    """Nothing made from slow speech is as slurred as fast speech, so that is drawn on more."""
    haste = np.ones(len(recordings))
    if strings := [n for n, recording in enumerate(recordings) if len(recording.tokens) > 2]:
        lengths = np.array([usual_seconds(recordings[n]) for n in strings])
        haste[strings] = ((np.median(lengths) / lengths) ** 2).clip(0.8, 2.5)
    return haste * [recording.entry.weight for recording in recordings]


def balanced(names: Sequence[str], weights: np.ndarray, knowledge: Knowledge) -> np.ndarray:
    """The odds of drawing each example of some words. A rare word gets more than its share."""
    if not names:
        return weights
    labels = np.unique(names, return_inverse=True)[1]
    likelihoods = {name: likelihood(name, knowledge) for name in set(names)}
    odds = weights * np.bincount(labels, weights)[labels] ** -0.8 * [likelihoods[x] for x in names]
    unknown = np.array(names) == OTHER
    plain = np.array([name != OTHER and knowledge.words[name].plain for name in names])
    for group, share in ((plain, PLAIN), (~plain & ~unknown, WORDS), (unknown, UNKNOWN)):
        odds[group] *= share / max(odds[group].sum(), 1e-9)
    return odds


class TokenPool:
    """The words that may be cut out of some recordings, each as a recording and a position."""

    def __init__(self, recordings: Sequence[Recording], knowledge: Knowledge, pairs: float) -> None:
        """Words that only their features tell apart are drawn on `pairs` times as often."""
        self.places = [
            (recording, number)
            for recording in recordings
            for number, token in enumerate(recording.tokens)
            if not token.phones or token.seconds >= SHORTEST_S
        ]
        names = [recording.tokens[number].label for recording, number in self.places]
        self.unknown = np.array(names, str) == OTHER
        labels = np.unique(names, return_inverse=True)[1]
        weights = np.array([recording.entry.weight for recording, _ in self.places])
        plain = {name for name, word in knowledge.words.items() if word.plain}
        plainly = {(p.label, p.sounds) for p in knowledge.pronunciations if p.label in plain}
        shared = Counter(sounds for _, sounds in plainly)
        paired = [shared[recording.tokens[number].sounds] > 1 for recording, number in self.places]
        self.odds = balanced(names, weights, knowledge) * np.where(paired, pairs, 1)
        # A word that is to stand alone is best taken from one that was said as if it did.
        careful = self.odds * [_care(*place) for place in self.places]
        totals = np.bincount(labels, self.odds), np.bincount(labels, careful)
        self.careful_odds = careful * np.divide(*totals)[labels]
        self.by_speaker: dict[str, list[int]] = defaultdict(list)
        for number, (recording, _) in enumerate(self.places):
            self.by_speaker[recording.speaker].append(number)
