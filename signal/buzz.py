"""PE12: the buzz-bar, from the shape of the spectra before the voice onset."""

import numpy as np

from .measure import Measure, per_band
from .spectrum import REGIONS, mean, merged
from .syllable import Syllable
from .tracks import FRAME_MS

MEASURES = (
    Measure("buzz.level", "dB", "level under 300 Hz in the closure, against the vowel's"),
    Measure("buzz.tilt", "dB", "level under 300 Hz less that from 700 to 3000 Hz, in the closure"),
    Measure("buzz.periodicity", "ratio", "periodicity in the closure"),
    *per_band("closure", REGIONS, "level from 55 to 15 ms before the release"),
)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    tracks, release = syllable.tracks, syllable.landmarks.release
    frames = slice((release - 55) // FRAME_MS, (release - 15) // FRAME_MS)
    closure = mean(tracks.levels[frames])
    bar = mean(closure[:2])
    vowel = mean(tracks.levels[syllable.vowel_start : syllable.vowel_end, :2].ravel())
    values = (bar - vowel, bar - mean(closure[7:16]), mean(tracks.periodicity[frames]))
    return np.concatenate((values, merged(closure, 4))), release - 55, release - 15
