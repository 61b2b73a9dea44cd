"""Log-mel features, the input of the encoder in training and in recognition."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SAMPLE_RATE = 16000
BAND_COUNT = 80
WINDOW_LENGTH = 400  # samples
HOP_LENGTH = 160  # samples
FRAME_LENGTH = 2 * HOP_LENGTH  # samples in one output frame of the acoustic model
LEVEL_HOPS = 10  # the reference level is the mean power of the loudest 100 ms
POWER_FLOOR = 1e-7  # relative to the reference level
ACTIVE_MARGIN = 10  # frames on each side of a sound, which hold a word's faint edges
MIN_STEADY_FRAME_COUNT = 30  # a shorter steady sound may be a vowel

_WINDOW = np.hanning(WINDOW_LENGTH + 1)[:-1].astype(np.float32)


def compute_power_spectrum(samples: np.ndarray) -> np.ndarray:
    """Return hops x 201 powers of float32 `samples`, two hops for each whole output frame."""
    hop_count = max(len(samples) // FRAME_LENGTH, 1) * 2
    padded = np.pad(samples, ((WINDOW_LENGTH - HOP_LENGTH) // 2, 2 * WINDOW_LENGTH))
    windows = sliding_window_view(padded, WINDOW_LENGTH)[::HOP_LENGTH][:hop_count]
    return np.square(np.abs(np.fft.rfft(windows * _WINDOW)))


@cache
def get_band_edges() -> np.ndarray:
    """Return the `BAND_COUNT + 2` corner frequencies in Hz, on Slaney's mel scale."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, BAND_COUNT + 2)
    return np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))


@cache
def get_mel_filters(warp: float = 1.0) -> np.ndarray:
    """Return 201 x `BAND_COUNT` triangular filters of unit area.

    A `warp` above 1 raises every frequency by that factor, as a shorter vocal tract does.
    """
    bins = np.fft.rfftfreq(WINDOW_LENGTH, 1 / SAMPLE_RATE)[:, None]
    edges = np.minimum(get_band_edges() / warp, get_band_edges() * 0.1 + 0.45 * SAMPLE_RATE)
    lower, centre, upper = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((bins - lower) / (centre - lower), (upper - bins) / (upper - centre))
    return (triangles.clip(0) * 2 / (upper - lower)).astype(np.float32)


def compute_mel_power(samples: np.ndarray) -> np.ndarray:
    """Return hops x `BAND_COUNT` powers of float32 `samples`."""
    return compute_power_spectrum(samples) @ get_mel_filters()


def measure_levels(mel_power: np.ndarray) -> np.ndarray:
    """Return the power of each hop, averaged over `LEVEL_HOPS`. It ignores DC and mains hum."""
    totals = np.pad(mel_power[:, 2:].sum(axis=1), (LEVEL_HOPS // 2, LEVEL_HOPS // 2 - 1), "edge")
    return sliding_window_view(totals, LEVEL_HOPS).mean(axis=1) + np.float32(1e-20)


def compute_log_mel(mel_power: np.ndarray, reference_level: float) -> np.ndarray:
    """Return `mel_power` relative to `reference_level`, on the scale that Whisper expects."""
    return np.log10(mel_power / np.float32(reference_level) + np.float32(POWER_FLOOR)) / 4 + 1.375


def compute_positions(start: int, count: int, width: int) -> np.ndarray:
    """Return count x width sinusoids, as in Whisper, for pairs of frames from pair `start` on."""
    rates = np.exp(-np.log(10000) * np.linspace(0, 1, width // 2))
    angles = (2 * np.arange(start, start + count)[:, None] + 0.5) * rates
    return np.hstack((np.sin(angles), np.cos(angles))).astype(np.float32)


def find_active_frames(levels: np.ndarray, reference_level: float) -> np.ndarray:
    """Return which frames lie within `ACTIVE_MARGIN` of a sound, given the level of each."""
    background = np.sort(levels)[len(levels) // 10]
    threshold = np.clip(4 * background, reference_level * 10**-4.5, reference_level * 10**-2.2)
    if len(levels) >= MIN_STEADY_FRAME_COUNT:
        threshold = max(threshold, 1.5 * background)  # steady noise, however loud, is no sound
    counts = np.convolve(levels > threshold, np.ones(2 * ACTIVE_MARGIN + 1))
    return counts[ACTIVE_MARGIN:-ACTIVE_MARGIN] > 0
