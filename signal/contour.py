"""The coarse tracks from which the Primary Acoustic Cues are read, every 10 ms."""

import numpy as np

from .landmarks import held
from .measure import Measure
from .spectrum import merged
from .tracks import Tracks

FRAME_MEASURES = (
    Measure("loudness", "dB", "level from 300 to 3000 Hz against the loudest speech nearby"),
    Measure("prominence", "dB", "loudness against the highest within 120 ms"),
    Measure("clearance", "dB", "loudness above the background"),
    Measure("hiss", "dB", "level over 3000 Hz"),
    Measure("tilt", "dB", "level over 3000 Hz less that under 1000 Hz"),
    Measure("crossings", "1/ms", "zero crossings of the first derivative"),
    Measure("periodicity", "ratio", "0 for noise, near 1 for a steady voice"),
)
CUE_MEASURES = (
    Measure("length", "ms", "length of the cue"),
    Measure("highest", "dB", "its highest loudness"),
    Measure("lowest", "dB", "its lowest loudness"),
    Measure("crossings", "1/ms", "its highest zero-crossing rate"),
)


def contour(tracks: Tracks) -> np.ndarray:
    """`FRAME_MEASURES` (measures x frames)."""
    loudness, broad = tracks.loudness, merged(tracks.levels, 8)
    highest = held(loudness, 25)
    nearby = np.concatenate((highest[12:], highest[:12]))
    return np.array(
        (
            loudness,
            loudness - nearby,
            loudness - tracks.noise_level,
            broad[:, 2],
            broad[:, 2] - broad[:, 0],
            tracks.crossings,
            tracks.periodicity,
        )
    )
