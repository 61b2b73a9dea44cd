"""PE18: how the vowel ends, and whatever follows it in the symbol."""

import numpy as np

from .consonant import consonant_measures, describe_consonant
from .formants import formants
from .measure import Measure, per_band
from .spectrum import BANDS, ZONES, mean, merged
from .syllable import Syllable
from .tracks import FRAME_MS

MEASURES = (
    *(Measure(f"F{n}.offset", "Hz", f"formant {n} at the end of the vowel") for n in (1, 2, 3)),
    *consonant_measures("coda"),
    *per_band("offset", BANDS, "level in the last 30 ms of the vowel"),
    *per_band("murmur", BANDS, "level 20 to 80 ms after the vowel"),
    *per_band("closing", ZONES, "gain in level over the last 60 ms of the vowel"),
)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    tracks, first = syllable.tracks, syllable.vowel_end
    last, levels = max(syllable.end, first + 6), syllable.tracks.levels
    offset = mean(levels[first - 3 : first])
    result = np.concatenate(
        (
            formants(tracks.spectra[first - 4 : first - 1].sum(axis=0)[None], syllable.turn)[0],
            describe_consonant(tracks, first, last),
            offset,
            mean(levels[first + 2 : first + 8]),
            merged(offset - mean(levels[first - 9 : first - 6]), 2),
        )
    )
    return result, first * FRAME_MS, last * FRAME_MS
