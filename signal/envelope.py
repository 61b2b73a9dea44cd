"""PE11: the envelope before and after pre-emphasis, every 1 ms over 3 ms."""

import numpy as np

from .landmarks import MS, PERIOD_MS, held, run_before
from .measure import Measure
from .spectrum import mean
from .syllable import Syllable

MEASURES = (
    Measure("step.length", "ms", "time that the envelope rests between the dip and the vowel"),
    Measure("step.level", "dB", "envelope in the 30 ms before the release, against the vowel"),
    Measure("step.low", "dB", "step.level, less the same after pre-emphasis"),
    Measure("spike.rise", "dB", "jump of the pre-emphasised envelope at the release"),
    Measure(
        "spike.fall",
        "dB",
        "fall of the pre-emphasised envelope from the release to the valley before the voice",
    ),
    Measure("spike.level", "dB", "the pre-emphasised envelope at the release, against the vowel"),
    Measure("attack.gain", "dB", "gain of the envelope over 20 ms around the voice onset"),
    Measure("attack.time", "ms", "time from the voice onset to half the vowel's amplitude"),
    Measure("attack.level", "dB", "envelope 15 ms into the voice, against the vowel"),
    Measure("attack.high", "dB", "attack.level after pre-emphasis"),
    Measure("dip.depth", "dB", "lowest envelope before the vowel, against the vowel"),
)


def envelope(samples: np.ndarray) -> np.ndarray:
    """The maximum less the minimum over 3 ms, for each ms."""
    columns = samples.reshape(-1, MS).T.copy()
    return held(columns.max(axis=0), 3) + held(-columns.min(axis=0), 3)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    marks, settings = syllable.landmarks, syllable.settings
    release, voice = marks.release - marks.origin, marks.voice - marks.origin
    samples = syllable.samples(marks.origin, marks.voice + 80)
    emphasised = samples - np.float32(0.95) * np.concatenate((samples[:1], samples[:-1]))
    plain, sharp = (20 * np.log10(envelope(x) + 1e-6) for x in (samples, emphasised))
    plain, sharp = (np.maximum(x - x[voice:].max(), -70) for x in (plain, sharp))
    smooth = held(plain, PERIOD_MS)

    vowel = voice + int(np.argmax(smooth[voice:] > -settings.step_drop))
    dip = smooth[PERIOD_MS:voice].min()
    closure = slice(release - 32, release - 2)
    step_level = mean(plain[closure])
    spike = release + int(sharp[release : release + 8].argmax())
    values = (
        run_before(smooth > dip + settings.step_floor, vowel),
        step_level,
        step_level - mean(sharp[closure]),
        sharp[spike] - sharp[release - 14 : release - 2].max(),
        sharp[spike] - sharp[spike : max(voice, spike + 8)].min(),
        sharp[spike],
        smooth[voice + 12] - smooth[voice - 8],
        np.argmax(smooth[voice:] > -6),
        smooth[voice + 15],
        sharp[voice + 3 : voice + 15].max(),
        dip,
    )
    return np.array(values, np.float32), closure.start + marks.origin, marks.voice + 20
