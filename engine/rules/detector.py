"""The detector: the operator that reads the acoustic model's opinion of one dimension."""

from functools import cache

import numpy as np

from ..language.knowledge import Knowledge

MIN_PROBABILITY = 1e-3  # bounds what one dimension can count against a word
_TINY = 1e-30


class Detector:
    """Its input is the model's posterior of each phone, summed over an onset or a coda."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._phones = knowledge, list(knowledge.phones.values())
        sounds = [phone.sound for phone in self._phones]
        self._same_sound = np.equal.outer(sounds, sounds)
        self._get_answers = cache(self._find_answers)
        self.dimensions = [
            dimension
            for dimension in dict.fromkeys(knowledge.features.values())
            if (self._get_answers(dimension)[1] != self._same_sound).any()
        ]  # in which some phones of one broad sound differ

    def _find_answers(self, dimension: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return the phones that have each feature of `dimension`, and phones x phones: whether
        two have the same broad sound and the same features in `dimension`."""
        features = [name for name, own in self._knowledge.features.items() if own == dimension]
        has = np.array([[name in phone.features for phone in self._phones] for name in features])
        alike = (has[:, :, None] == has[:, None]).all(axis=0) & self._same_sound
        return dict(zip(features, has)), alike

    def score_phones(self, posteriors: np.ndarray, dimension: str) -> tuple[float, ...]:
        """Return, for each phone, the log probability of its features given its broad sound."""
        alike = self._get_answers(dimension)[1]
        ratios = (alike @ posteriors + _TINY) / (self._same_sound @ posteriors + _TINY)
        return tuple(np.log(ratios.clip(MIN_PROBABILITY, 1)).tolist())

    def score_features(self, posteriors: np.ndarray, dimension: str) -> dict[str, float]:
        """Return the probability of each feature of `dimension`, whatever the broad sound."""
        sums = {
            name: float(has @ posteriors) for name, has in self._get_answers(dimension)[0].items()
        }
        return {name: value / (sum(sums.values()) + _TINY) for name, value in sums.items()}
