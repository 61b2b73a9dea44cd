"""The same words in another mouth: each formant moves on its own, and stress comes and goes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ..signal.spectrum import RATE, TINY, smoothing
from .corpus import Take
from .rooms import Random
from .timing import shifted

_HOP = 256
_WINDOW = np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP)).astype(np.float32)
_HZ = fft.rfftfreq(2 * _HOP, 1 / RATE).astype(np.float32)
_SMOOTH = smoothing(_HZ, 250)  # wide enough to hide the harmonics
# How far each frequency follows F1, F2 and F3 and above.
_FOLLOWS = np.array(
    [np.interp(_HZ, (0, 500, 1500, 2700, 6000, 8000), shares) for shares in (
        (1, 1, 0, 0, 0, 0), (0, 0, 1, 0, 0, 0), (0, 0, 0, 1, 1, 0),
    )],
    np.float32,
)  # fmt: skip
_TILTS = np.stack((np.ones_like(_HZ), np.log2(_HZ / 1000 + 0.3) / 2))  # louder; and brighter
_PACE = 10  # frames from one random value to the next: about a syllable's vowel


def _wander(frames: int, spreads: tuple[float, ...], random: Random) -> np.ndarray:
    """Slow random tracks (frames x spreads)."""
    at = np.arange(frames) / _PACE + random.random()
    knots = random.standard_normal((len(spreads), int(at[-1]) + 2))
    return (np.stack([np.interp(at, range(len(k)), k) for k in knots], 1) * spreads).astype("f")


def reshaped(samples: np.ndarray, shifts: np.ndarray, gains_db: np.ndarray) -> np.ndarray:
    """For each frame: F1, F2 and F3 raised by `shifts`, as log ratios, at the same pitch; and
    a gain and a tilt."""
    frames = sliding_window_view(np.pad(samples, (_HOP, 2 * _HOP)), 2 * _HOP)[::_HOP]
    spectra = fft.rfft(frames * _WINDOW)
    envelope = np.log((spectra.real**2 + spectra.imag**2) @ _SMOOTH + TINY) / 2
    source = (np.exp(-shifts @ _FOLLOWS) * (_HZ / _HZ[1])).clip(0, _HOP - 0.01)
    below = source.astype(np.intp)
    low, high = (np.take_along_axis(envelope, below + n, 1) for n in (0, 1))
    change = (low + (high - low) * (source % 1) - envelope).clip(-2, 2)
    pieces = fft.irfft(spectra * np.exp(change + gains_db @ _TILTS / 8.686)) * _WINDOW
    return (pieces[1:, :_HOP] + pieces[:-1, _HOP:]).ravel()[: len(samples)]


def revoiced(samples: np.ndarray, spread: float, random: Random) -> np.ndarray:
    """`spread` is the usual change of a formant, as a log ratio."""
    frames = len(samples) // _HOP + 2
    accent = random.normal(0, spread, 3) * (1, 0.7, 0.5) + random.normal(0, 0.7 * spread)
    shifts = accent.astype("f") + _wander(frames, (spread, 0.6 * spread, 0.4 * spread), random)
    return reshaped(samples, shifts, _wander(frames, (40 * spread, 40 * spread), random))


def higher(take: Take, pitch: float, formants: float) -> Take:
    """With the pitch raised by one ratio and the formants by another; and faster by the first."""
    frames = len(take.samples) // _HOP + 2
    shifts = np.full((frames, 3), np.log(formants / pitch), np.float32)
    lowered = reshaped(take.samples, shifts, np.zeros((frames, 2), np.float32))
    return shifted(Take(lowered, take.tokens), pitch)
