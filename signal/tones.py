"""Beeps, key tones and ringing: one or two sinusoids, steadier than any voice."""

import numpy as np

from .settings import SignalSettings
from .spectrum import FRAME_MS, HOP, HZ, RATE, TINY, decibels, hann, median, power_of, runs

_LOWEST = int(np.searchsorted(HZ, 100))  # the bins under it hold hum and rumble
_LOBE = np.arange(-3, 4)  # bins around its peak that a sinusoid fills in one frame
_EDGE = 2  # frames by which a tone may reach beyond those that it fills
_APART = 30  # Hz between the two sinusoids, at least
_THIRD_HARMONIC = 1550  # Hz: every voice has three harmonics under this
_FITTED = 100  # frames of a tone that are enough to judge it by


def find_tones(samples: np.ndarray, spectra: np.ndarray, settings: SignalSettings) -> list[slice]:
    """The frames of each tone. Both arrays start and end with some frames of silence."""
    total = spectra[:, _LOWEST:].sum(axis=1) + TINY
    rest = spectra[:, np.searchsorted(HZ, settings.lowest_tone) :].copy()
    lines = _take_line(rest) + _take_line(rest)
    tones = []
    for start, end in runs(lines > settings.tone_purity * total, settings.shortest_tone / FRAME_MS):
        edges = max(lines[start - _EDGE], lines[end + _EDGE - 1])
        switched = edges < median(lines[start:end]) * power_of(-settings.tone_edge)
        # A voice can hold a note for a moment, but does not also start and stop at once.
        if switched or (end - start) * FRAME_MS >= settings.longest_note:
            inner = slice(start + _EDGE, min(end - _EDGE, start + _FITTED))
            purity = lines[inner].sum() / total[inner].sum()
            if _is_tone(samples[inner.start * HOP : inner.stop * HOP], purity, settings):
                tones.append(slice(start - _EDGE, end + _EDGE))
    return tones


def _take_line(spectra: np.ndarray) -> np.ndarray:
    """Clear the strongest line of each spectrum in place, and give its power."""
    peaks = spectra.argmax(axis=1)
    rows = np.arange(len(spectra))[:, None]
    bins = peaks.clip(-_LOBE[0], spectra.shape[1] - 1 - _LOBE[-1])[:, None] + _LOBE
    power = spectra[rows, bins].sum(axis=1)
    spectra[rows, bins] = 0
    return power


def _is_tone(samples: np.ndarray, purity: float, settings: SignalSettings) -> bool:
    """Whether two fixed sinusoids account for `purity` of the power, with no harmonics beside."""
    size = 4 << len(samples).bit_length()
    hz = np.fft.rfftfreq(size, 1 / RATE)
    levels = decibels(np.abs(np.fft.rfft(samples * hann(len(samples)), size)) ** 2)
    free, frequencies = (hz >= settings.lowest_tone) & (hz < hz[-1]), []
    strongest = levels[free].max()
    for _ in range(2):
        peak = int(np.where(free, levels, -np.inf).argmax())
        left, top, right = levels[peak - 1 : peak + 2]
        shift = (right - left) / 2 / max(2 * top - left - right, abs(right - left), TINY)
        frequencies.append(hz[peak] + shift * hz[1])
        free &= np.abs(hz - hz[peak]) > max(_APART, 3 * RATE / len(samples))

    others = levels[free & (hz < _THIRD_HARMONIC)]
    if len(others) and others.max() > max(
        strongest - settings.harmonic_range, median(others) + settings.harmonic_height
    ):
        return False  # a voice on one note, as a synthesiser makes

    phases = np.outer(np.arange(len(samples)), frequencies) * (2 * np.pi / RATE)
    waves = np.hstack((np.sin(phases), np.cos(phases)))
    fitted = waves @ np.linalg.lstsq(waves, samples, rcond=None)[0]
    power = (np.abs(np.fft.rfft(samples, size)[hz >= HZ[_LOWEST]]) ** 2).sum() * 2 / size
    wavering = 1 - fitted @ fitted / (purity * power + TINY)
    return bool(wavering < settings.tone_wavering * len(samples) / RATE)
