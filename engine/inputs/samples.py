"""Bring samples of any type, rate and channel count to mono float32 at the analysis rate."""

from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..signal.spectrum import RATE
from .chunks import MAX_CHANNELS, Chunk, ChunkReader, as_array
from .mixing import Mixer

LOWEST_RATE, HIGHEST_RATE = 8000, 768_000  # Hz


class Piece(NamedTuple):
    """Some of a recording, as a decoder gives it."""

    rate: int  # Hz
    frames: np.ndarray  # frames x channels


def as_frames(samples: Any) -> np.ndarray:
    """Return a whole recording as frames x channels; the shorter axis holds the channels."""
    array = as_array(samples)
    if array.ndim == 1:
        return array[:, None]
    frames = array.T if 0 < array.shape[0] < array.shape[1] else array
    if frames.shape[1] > MAX_CHANNELS:
        raise InputError(f"{frames.shape[1]} channels are past the limit of {MAX_CHANNELS}")
    return frames


def _floats(frames: np.ndarray) -> np.ndarray:
    if frames.dtype.kind == "f":
        if frames.size and not float(np.abs(frames).max()) < 1e15:
            raise InputError("the samples include NaN or infinity")
        return frames.astype(np.float32, copy=False)
    half = 2.0 ** (8 * min(frames.itemsize, 4) - 1)
    return (frames / half - (frames.dtype.kind == "u")).astype(np.float32)


class Converter:
    """Works in blocks of a fixed length, so the result does not depend on the chunks fed."""

    def __init__(self, rate: float, channel: int | None, block_s: float) -> None:
        """`channel` counts from 1; without it the channels are mixed."""
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise InputError(f"the rate is {rate} Hz; it must be {LOWEST_RATE} to {HIGHEST_RATE}")
        self.block = round(rate * block_s)
        self._channel = channel
        self._chunk_reader = ChunkReader()
        self._waiting: list[np.ndarray] = []  # less than a block in all
        self._count = 0  # of the frames waiting
        self._mixer = Mixer(rate)
        self._resampler = None
        if rate != RATE:
            import soxr

            self._resampler = soxr.ResampleStream(rate, RATE, 1, quality="HQ")

    def feed(self, samples: Chunk) -> np.ndarray:
        """Convert raw PCM bytes, or an array with channels on either axis: see `ChunkReader`."""
        return self.feed_frames(*self._chunk_reader.read_frames(samples))

    def feed_frames(self, *arrays: np.ndarray) -> np.ndarray:
        """Convert `arrays` of frames x channels, which all have the same channels."""
        for frames in arrays:
            self._waiting.append(_floats(frames).copy())  # the caller may fill its buffer again
            self._count += len(frames)
        if self._count < self.block:
            return np.zeros(0, np.float32)
        frames = np.concatenate(self._waiting)
        self._count %= self.block
        whole = len(frames) - self._count
        self._waiting = [frames[whole:]]
        if frames.shape[1] == 1 and not self._resampler:  # nothing then depends on the blocks
            return self._mono(frames[:whole])
        blocks = (frames[at : at + self.block] for at in range(0, whole, self.block))
        return np.concatenate(list(map(self._convert, blocks)))

    def finish(self) -> np.ndarray:
        flushed = self.feed_frames(*self._chunk_reader.flush())
        remainder = np.concatenate(self._waiting or [np.zeros((0, 1))])
        return np.concatenate((flushed, self._convert(remainder, last=True)))

    def _convert(self, frames: np.ndarray, last: bool = False) -> np.ndarray:
        mono = self._mono(frames) if len(frames) else np.zeros(0, np.float32)
        if last:
            self._mixer.compare()
        return self._resampler.resample_chunk(mono, last) if self._resampler else mono

    def _mono(self, frames: np.ndarray) -> np.ndarray:
        count = frames.shape[1]
        if self._channel and self._channel > count:
            raise InputError(f"there is no channel {self._channel}; it has {count}")
        if self._channel or count == 1:
            return np.ascontiguousarray(frames[:, (self._channel or 1) - 1])
        return self._mixer.mix(frames)
