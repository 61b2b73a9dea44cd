"""The one transform that every track shares, and the bands that it is summed into."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

RATE = 16000  # Hz
HOP = 160  # samples from frame to frame: 10 ms
FRAME_MS = 1000 * HOP // RATE
WINDOW = 400  # samples: 25 ms
FFT = 640  # leaves room for autocorrelation lags down to a pitch of 67 Hz
HZ = np.fft.rfftfreq(FFT, 1 / RATE).astype(np.float32)
VOWEL_BINS = slice(8, 120)  # 200-3000 Hz
TINY = 1e-20  # power that stands in for zero under a logarithm
_FADE = np.sin(np.linspace(0, np.pi / 2, 64)) ** 2
_NEPERS = np.float32(np.log(10) / 20)  # in one dB of amplitude

_EDGES = 700 * (np.geomspace(1 + 70 / 700, 1 + 7600 / 700, 26) - 1)  # evenly spaced in mel
CENTRES = _EDGES[1:-1].astype(np.float32)


# Cosines over the bands (orders x bands), each of unit length: they give the cepstrum.
RIPPLES = np.cos(
    np.pi * np.outer(range(len(CENTRES)), np.arange(len(CENTRES)) + 0.5) / len(CENTRES)
)
RIPPLES /= np.linalg.norm(RIPPLES, axis=1, keepdims=True)


def _named(centres: np.ndarray) -> tuple[int, ...]:
    return tuple(int(float(f"{hz:.2g}")) for hz in centres)


def merged(levels: np.ndarray, by: int) -> np.ndarray:
    """The mean of every `by` neighbouring bands along the last axis."""
    return levels @ _merger(by)


@cache
def _merger(by: int) -> np.ndarray:
    return np.repeat(np.eye(len(CENTRES) // by, dtype=np.float32), by, axis=0) / by


BANDS = _named(CENTRES)  # 24 bands, named by their centres in Hz
ZONES = _named(merged(CENTRES, 2))  # 12 pairs of bands
REGIONS = _named(merged(CENTRES, 4))  # 6 fours of bands


def mean(values: np.ndarray) -> np.ndarray:
    """Along the first axis. On a few values, `ndarray.mean` spends most of its time on checks."""
    return np.add.reduce(values) / len(values)


def median(values: np.ndarray) -> float:
    """`np.median` imports `numpy.ma`, which would add to the start of every run."""
    return float(mean(np.sort(values)[(len(values) - 1) // 2 : len(values) // 2 + 1]))


def zero_padded(values: np.ndarray, count: int) -> np.ndarray:
    """With so many zeros at each end. `np.pad` takes ten times as long on a short track."""
    padded = np.zeros(len(values) + 2 * count, values.dtype)
    padded[count : count + len(values)] = values
    return padded


def windows(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Rows of `length` samples that start `hop` apart, as a view."""
    count, (size,) = (len(samples) - length) // hop + 1, samples.strides
    return as_strided(samples, (count, length), (hop * size, size), writeable=False)


def runs(condition: np.ndarray, shortest: float = 1) -> list[list[int]]:
    """The start and end of each stretch in which the condition holds for at least so long."""
    bounded = zero_padded(condition, 1)
    edges = (bounded[1:] != bounded[:-1]).nonzero()[0].reshape(-1, 2)
    return edges[edges[:, 1] - edges[:, 0] >= shortest].tolist()


def faded(samples: np.ndarray) -> np.ndarray:
    """The samples, with their ends faded in place: an abrupt end would sound in every band."""
    fade = _FADE[: len(samples)]
    samples[: len(fade)] *= fade
    samples[len(samples) - len(fade) :] *= fade[::-1]
    return samples


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + TINY)


def power_of(db: float) -> float:
    return 10 ** (db / 10)


@cache
def hann(length: int) -> np.ndarray:
    """A window of unit energy, so that noise has the same level at every length."""
    window = np.hanning(length + 2)[1:-1]
    return (window / np.linalg.norm(window)).astype(np.float32)


def power_spectra(frames: np.ndarray, size: int = FFT) -> np.ndarray:
    """The power spectrum of each row of samples."""
    # NumPy is several times faster on rows that are already padded, and with a norm: without
    # one, it works in double precision.
    padded, length = np.zeros((len(frames), size), np.float32), frames.shape[1]
    np.multiply(frames, size * hann(length), out=padded[:, :length])
    parts = np.fft.rfft(padded, norm="forward").view(np.float32)  # real and imaginary in turn
    parts *= parts
    return parts[:, ::2] + parts[:, 1::2]


def framed(samples: np.ndarray) -> np.ndarray:
    """Rows of 25 ms; row i is centred on the i-th 10 ms."""
    return windows(zero_padded(samples, (WINDOW - HOP) // 2), WINDOW, HOP)


@cache
def filterbank(warp: float, harmonics_hz: int = 0) -> np.ndarray:
    """Triangular mel bands (bins x bands), moved up by `warp` for a shorter vocal tract.

    With `harmonics_hz`, each is widened so that it cannot follow single harmonics so far apart.
    """
    edges = np.interp(_EDGES, [0, 5000, _EDGES[-1]], [0, 5000 * warp, _EDGES[-1]])
    bank = np.stack([np.interp(HZ, edges[i : i + 3], [0, 1, 0]) for i in range(len(CENTRES))], 1)
    if harmonics_hz:
        bank = smoothing(HZ, harmonics_hz) @ bank
    return (bank / bank.sum(axis=0)).astype(np.float32)


def smoothing(hz: np.ndarray, reach_hz: int) -> np.ndarray:
    """Weights (bins x bins) from a spectrum to its triangular mean within `reach_hz`."""
    nearby = np.maximum(0, reach_hz - np.abs(hz[:, None] - hz))
    return nearby / nearby.sum(axis=0)


def centres_of_gravity(levels: np.ndarray, *limits: tuple[float, float]) -> np.ndarray:
    """The amplitude-weighted mean frequency, in Hz, of the bands between each pair of limits."""
    sums = np.exp(levels * _NEPERS) @ _moments(limits)
    return sums[..., len(limits) :] / sums[..., : len(limits)]


def centre_of_gravity(levels: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray:
    return centres_of_gravity(levels, (low_hz, high_hz))[..., 0]


@cache
def _moments(limits: tuple[tuple[float, float], ...]) -> np.ndarray:
    inside = np.array([(low <= CENTRES) & (high > CENTRES) for low, high in limits])
    return np.concatenate((inside, inside * CENTRES)).T
