"""PE13: temporal events at the voice onset."""

import numpy as np

from .landmarks import MS, run_before
from .measure import Measure
from .spectrum import mean
from .syllable import Syllable

MEASURES = (
    Measure("D", "ms", "delay from the onset of high to that of low frequencies: voice onset time"),
    Measure("ZQ", "ms", "longest interval between zero crossings at the onset"),
    Measure("ZR", "count", "zero crossings in the longest run of intervals under 0.5 ms"),
    Measure("lead", "ms", "prevoicing lead: how long the voice sounds before the release"),
    Measure("release.sharpness", "dB", "jump of the energy over 1400 Hz at the release"),
    Measure("delay.high", "dB", "energy over 1400 Hz during D, against the vowel's"),
    Measure("delay.low", "dB", "energy under 450 Hz during D, against the vowel's"),
)


def zero_crossings(samples: np.ndarray) -> tuple[float, int]:
    """ZQ and ZR of some samples."""
    above = samples > mean(samples)
    intervals = np.diff(np.flatnonzero(np.concatenate(([True], above[1:] != above[:-1], [True]))))
    slow = np.flatnonzero(np.concatenate(([True], intervals >= MS / 2, [True])))
    return intervals.max() / MS, int(np.diff(slow).max()) - 1


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    marks = syllable.landmarks
    release, voice = marks.release - marks.origin, marks.voice - marks.origin
    end = marks.release + min(max(voice - release, 15), 50)
    longest, run = zero_crossings(syllable.samples(marks.release, end))
    # The low curve reacts to the burst 3 ms early, which is not voicing.
    lead = run_before(marks.low > -syllable.settings.prevoicing_drop, release - 3)
    delay = slice(release, max(voice - 3, release + 3))
    values = (
        voice - release, longest, run, lead, marks.sharpness,
        mean(marks.high[delay]), mean(marks.low[delay]),
    )  # fmt: skip
    return np.array(values, np.float32), marks.release, max(marks.voice, marks.release + 1)
