"""Simulated rooms, noise and lines, applied to mel power (hops x bands)."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.signal import fftconvolve

from ..acoustics.features import (
    BAND_COUNT,
    SAMPLE_RATE,
    compute_log_mel,
    compute_mel_power,
    get_band_edges,
    measure_levels,
)

BAND_CENTRES_HZ = get_band_edges()[1:-1]
HOP_S = 0.01


def convert_decibels(decibels: float | np.ndarray) -> np.ndarray:
    """Return the power ratio of a level in dB."""
    return np.asarray(10 ** (decibels / 10), np.float32)


def crop_cyclically(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` consecutive `rows` from a random offset, wrapping around at the end."""
    return rows.take(rng.integers(len(rows)) + np.arange(count), axis=0, mode="wrap")


def sample_response(rng: np.random.Generator, deviation_db: float) -> np.ndarray:
    """Return a smooth random gain for each band."""
    orders = np.arange(1, 9)
    cosines = np.cos(np.pi * orders[:, None] * np.linspace(0, 1, BAND_COUNT))
    return convert_decibels(rng.normal(0, deviation_db / orders**0.8) @ cosines)


def compute_band_pass(low_hz: float, high_hz: float, order: float) -> np.ndarray:
    """Return the gain of each band for a Butterworth-like filter; `order` is of its upper edge."""
    lower = 1 + (low_hz / BAND_CENTRES_HZ) ** 6
    return (1 / lower / (1 + (BAND_CENTRES_HZ / high_hz) ** (2 * order))).astype(np.float32)


class ChannelSimulator:
    """Degrades clean speech. Every level is relative to the speech's loudest 100 ms."""

    def __init__(self, noises: Sequence[np.ndarray]) -> None:
        """`noises` are recordings of background noise, as float32 samples."""
        white = np.random.default_rng(0).standard_normal(30 * SAMPLE_RATE, np.float32)
        self._white = compute_mel_power(white)
        self._white /= self._white.mean(axis=0)
        self._noises = [compute_mel_power(samples) for samples in noises]

    def sample_white_noise(self, hop_count: int, rng: np.random.Generator) -> np.ndarray:
        """Return the mel power of white noise, with a mean of 1 in each band."""
        return crop_cyclically(self._white, hop_count, rng)

    def sample_noise(self, hop_count: int, rng: np.random.Generator) -> np.ndarray:
        """Return recorded or coloured noise whose mean power is about 1."""
        if self._noises and rng.random() < 0.55:
            source = self._noises[rng.integers(len(self._noises))]
            noise = crop_cyclically(source, hop_count, rng) * sample_response(rng, 4)
            return noise / max(noise.sum(axis=1).mean(), 0.2 * measure_levels(noise).max())
        slope = (BAND_CENTRES_HZ.astype(np.float32) + 50) ** -rng.uniform(0, 2)
        spectrum = slope * sample_response(rng, 3)
        return self.sample_white_noise(hop_count, rng) * (spectrum / spectrum.sum())

    def add_reverberation(self, power: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Add an exponential tail that decays faster in the upper bands."""
        decay_s = rng.uniform(0.15, 0.9) * np.linspace(1.1, rng.uniform(0.5, 1), BAND_COUNT)
        response = 10 ** (-6 * HOP_S * np.arange(60)[:, None] / decay_s)
        response *= rng.gamma(2, 0.5, response.shape)
        response[: rng.integers(1, 3)] = 0
        response *= convert_decibels(rng.uniform(-14, 6)) / response.sum(axis=0).mean()
        tail = fftconvolve(power.astype(float), response, axes=0)[: len(power)].clip(0)
        return power + tail.astype(np.float32) * self.sample_white_noise(len(power), rng)

    def degrade(
        self, power: np.ndarray, sample_talk: Callable[[], np.ndarray], rng: np.random.Generator
    ) -> np.ndarray:
        """Return the log-mel features of `power` after a random room and line.

        `sample_talk` returns the mel power of another speaker, in the same shape.
        """
        hop_count = len(power)
        if rng.random() < 0.3:
            drift = np.interp(np.arange(hop_count), [0, hop_count], rng.uniform(-6, 6, 2))
            power = power * convert_decibels(drift)[:, None]
        has_room = rng.random() < 0.33
        if has_room:
            power = self.add_reverberation(power, rng)
        power = power / measure_levels(power).max()
        if rng.random() < (0.5 if has_room else 0.08):
            talk = self.add_reverberation(
                np.sum([sample_talk() for _ in range(rng.integers(1, 3))], axis=0), rng
            )
            power += talk * convert_decibels(-rng.uniform(11, 35)) / measure_levels(talk).max()
        if rng.random() < 0.6:
            power += self.sample_noise(hop_count, rng) * convert_decibels(-rng.uniform(10, 50))
        if rng.random() < 0.12:  # a noise suppressor, as in phones and browsers
            floor = np.percentile(power, 20, axis=0) * rng.uniform(1, 8) + 1e-9
            power *= np.maximum(power / (power + floor), rng.uniform(0.01, 0.3)) ** 2
        return self.transmit(power, rng)

    def transmit(self, power: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the log-mel features of `power` after a random microphone and line."""
        if rng.random() < 0.75:
            power = power * sample_response(rng, 4)
        line = rng.random()
        if line < 0.17:  # a telephone line, with the quantisation noise of G.711
            power = power * compute_band_pass(rng.uniform(150, 400), rng.uniform(3000, 3700), 10)
            level = power.mean(axis=1, keepdims=True) * convert_decibels(-rng.uniform(30, 45))
            power = power + level * self.sample_white_noise(len(power), rng)
        if line < 0.27:  # sampled at 8 kHz
            power = power * compute_band_pass(1, 3780, 50 if rng.random() < 0.8 else 15)
        elif line < 0.4:
            power = power * compute_band_pass(rng.uniform(50, 400), rng.uniform(4500, 8000), 10)
        # The reference level may be that of a louder sound elsewhere in the recording.
        excess_db = rng.uniform(-2, 15 if rng.random() < 0.15 else 4)
        level = measure_levels(power).max() * convert_decibels(excess_db)
        features = compute_log_mel(power, float(level))
        if rng.random() < 0.3:  # SpecAugment's frequency mask
            start = rng.integers(BAND_COUNT)
            masked = features[:, start : start + rng.integers(1, 9)]
            masked[:] = masked.mean()
        return features
