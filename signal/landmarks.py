"""The release of a consonant and the onset of the voice, to the millisecond."""

from typing import NamedTuple

import numpy as np

from .settings import SignalSettings
from .spectrum import RATE, decibels, mean, power_spectra, windows

MS = RATE // 1000  # samples
PERIOD_MS = 12  # the longest pitch period
LEAD_IN_MS = 120  # looked at before the syllable's start
_AFTER = 8  # ms kept beyond the latest voice onset
_WINDOW = 6 * MS
_HZ = np.fft.rfftfreq(128, 1 / RATE)
_SPLIT = np.stack([(_HZ > 100) & (_HZ < 450), _HZ > 1400], axis=1).astype(np.float32)


class Landmarks(NamedTuple):
    """Times are ms; the two energy curves have a value for each ms from `origin`."""

    origin: int
    release: int
    voice: int
    low: np.ndarray  # dB under 450 Hz, bridged from pulse to pulse, against the vowel's
    high: np.ndarray  # dB over 1400 Hz, against the vowel's
    sharpness: float  # dB by which `high` jumps at the release


def held(curve: np.ndarray, length: int) -> np.ndarray:
    """The highest of each value and the `length - 1` before it."""
    result, reach = curve.copy(), 1
    while reach < length:
        step = min(reach, length - reach)
        result[step:] = np.maximum(result[step:], result[:-step])
        reach += step
    return result


def run_before(condition: np.ndarray, end: int) -> int:
    """For how many places in a row the condition holds just before `end`."""
    breaks = (~condition[:end]).nonzero()[0]
    return end - 1 - int(breaks[-1]) if len(breaks) else end


def rough_landmarks(
    samples: np.ndarray, start: int, vowel_start: int, vowel_end: int, pitch_hz: float
) -> Landmarks:
    """The energy curves of a syllable, with its start and its vowel's (ms) for landmarks."""
    start = max(start, vowel_start - 220)
    origin, stop = start - LEAD_IN_MS, min(vowel_end, vowel_start + 90) + 2 * _AFTER
    frames = windows(samples[origin * MS - _WINDOW // 2 :], _WINDOW, MS)[: stop - origin]
    low, high = decibels(power_spectra(frames, 128) @ _SPLIT).T
    vowel = vowel_start - origin
    gap = min(max(round(800 / pitch_hz), 2), PERIOD_MS)
    bridged = -held(-held(low, gap)[::-1], gap)[::-1]
    low = np.maximum(bridged - low[vowel:-_AFTER].max(), -70)
    high = np.maximum(high - high[vowel:].max(), -70)
    return Landmarks(origin, start, vowel_start, low, high, 0.0)


def refined(rough: Landmarks, settings: SignalSettings) -> Landmarks:
    """The release and the voice onset, from the onsets of high and low frequency energy."""
    origin, low, high = rough.origin, rough.low, rough.high
    vowel = rough.voice - origin

    inside = vowel + int(np.argmax(low[vowel:-_AFTER] > -settings.voice_drop / 2))
    voice = max(inside - run_before(low > -settings.voice_drop, inside), vowel - 50)

    # The release is the sharpest rise over everything just before it, if it is loud enough.
    first = LEAD_IN_MS - 40
    last = max(voice + _AFTER - 3, first + 1)
    audible = np.maximum(high, high[first:last].max() - settings.release_range)
    jumps = audible[first + 2 : last + 2] - held(audible, 20)[first - 4 : last - 4]
    release = first + int(jumps.argmax())
    if voice - release > settings.aspiration_length:  # aspiration has some low energy of its own
        above = max(-settings.voice_drop, settings.aspiration_share * mean(low[release:voice]))
        inside = max(inside, voice + int(np.argmax(low[voice:-_AFTER] > above)))
        voice = max(voice, inside - run_before(low > above, inside))
    return Landmarks(
        origin, origin + release, origin + max(voice, release), low, high, float(jumps.max())
    )
