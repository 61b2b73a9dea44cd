"""PE14: how long and strong the release is, and its spectrum."""

import numpy as np

from .landmarks import held
from .measure import Measure, level, per_band
from .spectrum import CENTRES, REGIONS, ZONES, mean, merged
from .syllable import Syllable

MEASURES = (
    Measure("burst.centre", "Hz", "centre of gravity of the burst"),
    Measure("burst.spread", "Hz", "standard deviation of the burst's spectrum"),
    Measure("burst.tilt", "dB/kHz", "slope of the burst's spectrum"),
    Measure("burst.peak", "Hz", "the burst's strongest band over 700 Hz"),
    Measure("burst.compactness", "dB", "the burst's peak from 1200 to 3500 Hz over its mean level"),
    Measure("burst.length", "ms", "time for which the burst stays near its peak"),
    Measure("burst.strength", "dB", "the burst's peak over 1400 Hz, against the vowel's"),
    level("burst.low", "level of the burst under 1000 Hz"),
    level("burst.mid", "level of the burst from 1000 to 3000 Hz"),
    level("burst.high", "level of the burst over 3000 Hz"),
    *per_band("burst", ZONES, "level in the first 12 ms of the release"),
    *per_band("aspiration", ZONES, "level from the burst to the voice onset"),
    *per_band("aspiration.early", REGIONS, "level in the first half of the aspiration"),
    *per_band("aspiration.late", REGIONS, "level in the second half of the aspiration"),
)
_KHZ = (CENTRES - CENTRES.mean()) / 1000
_ABOVE_700, _ABOVE_1200, _ABOVE_3500 = np.searchsorted(CENTRES, (700, 1200, 3500))


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    marks = syllable.landmarks
    aspiration = max(marks.voice - marks.release - 20, 0)  # ms over which four windows start
    later = [marks.release + 4 + aspiration * n // 3 for n in range(4)]
    levels = syllable.levels([marks.release - 4, *later], 16)
    burst, early, late = levels[0], (levels[1] + levels[2]) / 2, (levels[3] + levels[4]) / 2
    shares = 10 ** (burst / 20)
    shares /= shares.sum()
    centre = shares @ CENTRES
    curve = held(marks.high[marks.release - marks.origin :][:60], 4)  # noise flickers
    top = int(curve[:10].argmax())
    faded = np.append(curve[top:] < curve[top] - syllable.settings.burst_drop, True)
    values = (
        centre,
        np.sqrt(shares @ (CENTRES - centre) ** 2),
        burst @ _KHZ / (_KHZ @ _KHZ),
        CENTRES[_ABOVE_700 + burst[_ABOVE_700:].argmax()],
        burst[_ABOVE_1200:_ABOVE_3500].max() - mean(burst),
        top + faded.argmax() - 3,
        curve[top],
    )
    spectra = merged(burst, 8), merged(burst, 2), merged((early + late) / 2, 2)
    result = np.concatenate((values, *spectra, merged(early, 4), merged(late, 4)))
    return result, marks.release, marks.release + 12
