"""PE17: the frication, or other consonant sound, that leads into the vowel."""

import numpy as np

from .consonant import consonant_measures, describe_consonant
from .measure import per_band
from .spectrum import BANDS, mean
from .syllable import Syllable
from .tracks import FRAME_MS

MEASURES = (
    *consonant_measures("frication"),
    *per_band("edge", BANDS, "level in the 40 ms around the start of the vowel"),
)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    tracks, last = syllable.tracks, syllable.vowel_start
    first = min(syllable.start, last - 3)
    edge = mean(tracks.levels[last - 2 : last + 2])
    result = np.concatenate((describe_consonant(tracks, first, last), edge))
    return result, first * FRAME_MS, last * FRAME_MS
