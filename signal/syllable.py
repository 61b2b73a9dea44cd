"""One syllable as the operators see it: the tracks, and where its parts lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .landmarks import MS, Landmarks, rough_landmarks
from .settings import SignalSettings
from .spectrum import power_spectra
from .tracks import FRAME_MS, Tracks
from .turns import Turn

ONSET, NUCLEUS, CODA = PARTS = "onset", "vowel", "coda"


@dataclass(eq=False)
class Syllable:
    """Positions are frames of `tracks`, as the segmenter placed them."""

    tracks: Tracks
    start: int
    vowel_start: int
    vowel_end: int
    end: int
    company_ms: float  # how long the speaker's other symbols are

    @property
    def settings(self) -> SignalSettings:
        return self.tracks.settings

    @cached_property
    def turn(self) -> Turn:
        return self.tracks.turn_at(self.vowel_start)

    @cached_property
    def landmarks(self) -> Landmarks:
        """The release and the voice onset: the segmenter's edges, until PE10 has found them."""
        start, vowel_start, vowel_end = (
            frame * FRAME_MS for frame in (self.start, self.vowel_start, self.vowel_end)
        )
        return rough_landmarks(self.tracks.samples, start, vowel_start, vowel_end, self.turn.pitch)

    def samples(self, start_ms: int, end_ms: int) -> np.ndarray:
        return self.tracks.samples[start_ms * MS : end_ms * MS]

    def spectra(self, starts_ms: Sequence[int], length_ms: int) -> np.ndarray:
        """Power spectra of windows placed to the millisecond."""
        return power_spectra(np.array([self.samples(at, at + length_ms) for at in starts_ms]))

    def levels(self, starts_ms: Sequence[int], length_ms: int) -> np.ndarray:
        """Band levels of windows placed to the millisecond."""
        return self.tracks.levels_of(self.spectra(starts_ms, length_ms), self.vowel_start)


def parts(track: np.ndarray, start: int, end: int, count: int) -> np.ndarray:
    """The mean of a track over each of `count` equal parts of the frames from start to end."""
    cuts = start + np.arange(count + 1) * (end - start) // count
    sums = np.add.reduceat(track[: max(end, start + 1)], cuts[:-1])
    return (sums.T / np.maximum(cuts[1:] - cuts[:-1], 1)).T.astype(np.float32)
