"""Pitch and periodicity, from the autocorrelation of the low harmonics."""

import numpy as np

from .spectrum import HZ, RATE, TINY, WINDOW, hann, smoothing

_BINS = slice(4, 64)  # 100-1600 Hz
_LAGS = np.r_[32:64, 64:222:2]  # samples: 500 down to 73 Hz, in steps of 3% or less
_TAPER = np.correlate(hann(WINDOW), hann(WINDOW), "full")[WINDOW - 1 + _LAGS]
_COSINES = np.cos(2 * np.pi * np.outer(HZ[_BINS], _LAGS) / RATE).astype(np.float32)
# Undoing most of the window's taper, not all, settles ties for the period over its multiples.
_COSINES /= _TAPER**0.7
# From a spectrum to its envelope: the power within 200 Hz, and a trace of all the rest.
_ENVELOPE = smoothing(HZ[_BINS], 200) + 0.004 / len(_COSINES)


def pitch_track(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pitch in Hz and periodicity (0 for noise, near 1 for a steady voice) of each spectrum."""
    # With its envelope left in, a formant rings like a pitch, above all on a telephone line.
    flattened = spectra[:, _BINS] / (spectra[:, _BINS] @ _ENVELOPE + TINY) ** np.float32(0.9)
    correlation = flattened @ _COSINES / (flattened.sum(axis=1, keepdims=True) + TINY**0.5)
    pitch = (RATE / _LAGS[correlation.argmax(axis=1)]).astype(np.float32)
    return pitch, correlation.max(axis=1).clip(0, 1)
