"""The interface between an acoustic model and the search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..signal.settings import SignalSettings
from ..signal.tracks import PAD, Tracks, make_tracks
from .features import HOP_LENGTH, compute_mel_power, find_active_frames, measure_levels

FRAME_MS = 20  # of the encoder, and of `AudioWindow.active_frames`

# From the frames x classes of `score_frames` to frames x units, as log odds against a pause.
UnitScorer = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class AudioWindow:
    """Mono samples at 16 kHz, and their analyses, each computed on first use."""

    samples: np.ndarray
    settings: SignalSettings
    min_level: float = 0.0  # lower bound on `level`, from earlier audio
    is_preview: bool = False  # trade accuracy for speed: the scores serve only partial results

    @cached_property
    def tracks(self) -> Tracks:
        return make_tracks(self.samples, self.settings)

    @cached_property
    def mel_power(self) -> np.ndarray:
        """Hops x bands. Tones are silenced, except in a preview, which may not need `tracks`."""
        if self.is_preview:
            return compute_mel_power(self.samples)
        cleaned = self.tracks.samples[PAD * HOP_LENGTH :][: len(self.samples)]
        return compute_mel_power(cleaned * np.float32(self.tracks.peak))

    @cached_property
    def _levels(self) -> np.ndarray:
        return measure_levels(self.mel_power)

    @property
    def level(self) -> float:
        """The power of the loudest 100 ms, which the features are relative to."""
        return max(float(self._levels.max()), self.min_level)

    @cached_property
    def active_frames(self) -> np.ndarray:
        """For each frame, whether it is near a sound that rises above the background."""
        return find_active_frames(self._levels[::2], self.level)


class AcousticModel(Protocol):
    """A unit is an integer that identifies the classes from which one HMM state is scored."""

    frame_ms: int

    def score_frames(self, audio: AudioWindow, start_ms: int, frame_count: int) -> np.ndarray:
        """Return frames x classes from `start_ms` of `audio` on. They may overhang it a little."""

    def get_units(self, sounds: tuple[str, ...]) -> list[int]:
        """Return the unit of each state of a word with these broad sounds."""

    def build_unit_scorer(self, units: np.ndarray) -> UnitScorer: ...

    def score_kinds(self, frame_scores: np.ndarray) -> np.ndarray:
        """Return frames x 2: the scores of the best vowel and of the best consonant."""

    def sum_phone_posteriors(self, frame_scores: np.ndarray) -> np.ndarray | None:
        """Return the summed probability of each of the knowledge's phones over `frame_scores`, or
        None if the model knows only broad sounds."""
