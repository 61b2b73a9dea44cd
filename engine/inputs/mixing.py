"""Make one channel of several, unless they carry different talkers at once."""

from typing import Any

import numpy as np

from ..errors import InputError

_FRAME_S = 0.04
_SPAN_S, _EVERY_S = 4.0, 2.0  # the channels are compared over so long, so often
_SOUNDING_DB = 15  # a frame sounds if it is within this of its channel's peak, and above its floor
_FAINT_DB = 25  # a channel this far below the strongest does not spoil the mix
_OVERLAP_S = 0.25
_LAGS = (
    0,
    -0.5,
    0.5,
    -1,
    1,
    -1.5,
    1.5,
    -2,
    2,
)  # frames by which one microphone or line may lag another
_BAND = slice(round(300 * _FRAME_S), round(3400 * _FRAME_S))  # bins that a telephone passes too
_ONE_SOURCE = 0.63  # the correlation of two spectrograms, from which they have one source


def _frames(samples: np.ndarray, size: int) -> np.ndarray:
    """The last axis as whole frames of `size` samples."""
    count = samples.shape[-1] // size
    return samples[..., : count * size].reshape(*samples.shape[:-1], count, size)


def _one_source(one: np.ndarray, other: np.ndarray, size: int, chosen: np.ndarray) -> bool:
    """Whether two channels have like spectra in the chosen frames, at some lag."""

    def spectra(samples: np.ndarray) -> np.ndarray:
        magnitudes = np.abs(np.fft.rfft(_frames(samples, size)[chosen] * np.hanning(size)))
        roots = np.sqrt(magnitudes[:, _BAND]).ravel()
        return (roots - roots.mean()) / (roots.std() or 1)

    first = spectra(one)
    lagged = (spectra(np.roll(other, round(lag * size))) for lag in _LAGS)
    return any(np.mean(first * second) >= _ONE_SOURCE for second in lagged)


def _rival_channels(rows: np.ndarray, rate: float) -> tuple[int, int] | None:
    """The strongest channel and another that sounds at the same time, from another source.

    Microphones far apart in one room have unlike waves, so their spectra are compared.
    """
    size = round(rate * _FRAME_S)
    if rows.shape[1] < _OVERLAP_S * rate:
        return None
    levels = 10 * np.log10(_frames(rows, size).var(axis=2) + 1e-20)
    peaks, floors = levels.max(axis=1), np.percentile(levels, 10, axis=1)
    sounding = levels > np.maximum(peaks - _SOUNDING_DB, floors + _SOUNDING_DB)[:, None]
    main = int(peaks.argmax())
    for other in np.flatnonzero(peaks > peaks[main] - _FAINT_DB).tolist():
        both = sounding[main] & sounding[other]
        overlaps = other != main and both.sum() * _FRAME_S >= _OVERLAP_S
        if overlaps and not _one_source(rows[main], rows[other], size, both):
            return min(main, other), max(main, other)
    return None


class Mixer:
    """Takes blocks of frames x channels in turn."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._agreement: Any = 0.0  # covariance of the channels so far
        self._recent: list[np.ndarray] = []
        self._heard = self._compared = 0  # frames

    def mix(self, frames: np.ndarray) -> np.ndarray:
        self._recent.append(frames)
        self._heard += len(frames)
        if self._heard - self._compared >= _EVERY_S * self._rate:
            self.compare()
        # A channel in opposite phase to the strongest would cancel it, so it is turned over.
        rows = frames.T.astype(np.float64, order="C")
        rows -= rows.mean(axis=1, keepdims=True)
        self._agreement = self._agreement + rows @ rows.T
        power = self._agreement.diagonal()
        opposed = self._agreement[power.argmax()] < -0.5 * np.sqrt(power * power.max())
        return frames @ (np.where(opposed, -1, 1) / len(rows)).astype(np.float32)

    def compare(self) -> None:
        """Refuse the last few seconds if they have different talkers at once."""
        if self._heard == self._compared:
            return
        recent = np.concatenate(self._recent)[-round(_SPAN_S * self._rate) :]
        self._recent, self._compared = [recent], self._heard
        if rivals := _rival_channels(np.ascontiguousarray(recent.T), self._rate):
            one, other = (channel + 1 for channel in rivals)
            raise InputError(
                f"channels {one} and {other} carry different talkers or sounds at once; "
                f"choose one with --channel {one} or --channel {other}"
            )
