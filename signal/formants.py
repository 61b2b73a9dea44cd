"""Formant frequencies by linear prediction, read off a power spectrum."""

from functools import cache
from math import exp, pi

import numpy as np

from .spectrum import HZ, TINY
from .turns import Turn


@cache
def _predictor(top_hz: int, order: int) -> tuple[np.ndarray, ...]:
    """Weights from a spectrum to the pre-emphasised autocorrelation of its part below `top_hz`;
    the lag at each place of the normal equations; and an empty companion matrix."""
    hz = HZ[: np.searchsorted(HZ, top_hz)]
    emphasis = (hz**2 + 50**2) * (hz > 100)
    cosines = emphasis[:, None] * np.cos(np.pi * np.outer(hz, range(order + 1)) / top_hz)
    cosines[:, 0] *= 1 + 1e-6  # a trace of white noise keeps the equations solvable
    return cosines, np.abs(np.subtract.outer(range(order), range(order))), np.eye(order, k=-1)[None]


def formants(spectra: np.ndarray, turn: Turn) -> np.ndarray:
    """F1, F2 and F3 in Hz (spectra x 3). One that is not found takes the top of the range."""
    five = 5100 * turn.warp  # five formants lie under this
    top = round(min(five, turn.channel.bandwidth_hz * turn.warp) / 100) * 100
    order = 2 * round(5 * top / five + 0.3)
    cosines, lags, empty = _predictor(top, order)
    correlation = (spectra[:, : len(cosines)] + TINY) @ cosines
    companion = empty.repeat(len(spectra), axis=0)
    companion[:, 0] = np.linalg.solve(correlation.take(lags, 1), correlation[:, 1:, None])[..., 0]
    poles = np.linalg.eigvals(companion)
    hz = np.arctan2(poles.imag, poles.real) * (top / pi)
    radius = exp(-pi * turn.channel.settings.formant_bandwidth / (2 * top))
    hz[(abs(poles) <= radius) | (hz <= 150)] = top
    hz.sort()
    return hz[:, :3]
