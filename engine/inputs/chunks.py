"""The chunks that `feed` takes, as arrays of frames x channels."""

from typing import Any

import numpy as np

from ..errors import InputError
from .containers import SIGNATURE_BYTES, has_header

MAX_CHANNELS = 64
_MAX_COMMON_CHANNELS = 8
_MAX_PENDING_CHUNKS = 16  # of one short shape, after which the channel axis is inferred from it

Chunk = np.ndarray | bytes | bytearray | memoryview


def as_array(samples: Any) -> np.ndarray:
    """Return `samples` as a numeric array with one or two axes."""
    message = "samples must be integers or floats, as frames or frames x channels"
    try:
        array = np.asarray(samples)
    except ValueError:  # rows of unequal length
        raise InputError(message) from None
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise InputError(message)
    return array


def infer_channel_axis(shape: tuple[int, ...]) -> int:
    """Return the axis that holds the channels, given no evidence but one 2-D `shape`."""
    row_count, column_count = shape
    if max(shape) > _MAX_COMMON_CHANNELS:
        return int(row_count >= column_count)
    if column_count <= 2 and row_count != 2:
        return 1
    raise InputError(
        f"samples of shape {shape} are ambiguous, since either axis could be the channels; "
        f"give more than {_MAX_COMMON_CHANNELS} frames at a time"
    )


class ChunkReader:
    """Reads the successive chunks of one stream, which share their number of channels.

    Bytes are 16-bit little-endian mono PCM. An array may have its channels on either axis; short
    ones are buffered until a long one, or a change of shape, shows which.
    """

    def __init__(self) -> None:
        self._partial_sample: bytes | None = None  # None until the first bytes
        self._pending: list[np.ndarray] = []
        self._channel_axis, self._channel_count = 1, 0  # 0 until the layout is known

    def read_frames(self, chunk: Chunk) -> list[np.ndarray]:
        """Return the arrays of frames x channels that `chunk` makes available."""
        is_bytes = isinstance(chunk, bytes | bytearray) or (
            isinstance(chunk, memoryview) and chunk.format in ("B", "c")
        )
        array = self._decode_pcm(bytes(chunk)) if is_bytes else as_array(chunk)
        if not array.size:
            return []
        if self._channel_count:
            return [self._orient(array)]
        self._pending.append(array.copy())  # the caller may fill its buffer again
        first_shape = self._pending[0].shape
        if array.ndim == 1:
            return self._set_layout(int(first_shape[-1] == 1 or len(first_shape) == 1), 1)
        constant_axes = [axis for axis in (0, 1) if array.shape[axis] == first_shape[axis]]
        if len(constant_axes) == 1 and array.shape[constant_axes[0]] <= MAX_CHANNELS:
            return self._set_layout(constant_axes[0], array.shape[constant_axes[0]])
        is_long = max(array.shape) > MAX_CHANNELS
        return self.flush() if is_long or len(self._pending) == _MAX_PENDING_CHUNKS else []

    def flush(self) -> list[np.ndarray]:
        """Return the buffered chunks, with the layout that the last one's shape implies."""
        if not self._pending:
            return []
        shape = self._pending[-1].shape
        axis = infer_channel_axis(shape)
        return self._set_layout(axis, shape[axis])

    def _decode_pcm(self, data: bytes) -> np.ndarray:
        if self._partial_sample is None and has_header(data[:SIGNATURE_BYTES]):
            raise InputError(
                "the bytes begin with an audio file's header, and feed() takes raw 16-bit PCM; "
                "pass a file to recognize(), or feed only its samples"
            )
        if not data:
            return np.zeros(0, np.int16)
        data = (self._partial_sample or b"") + data
        sample_count = len(data) // 2
        self._partial_sample = data[2 * sample_count :]
        return np.frombuffer(data, "<i2", sample_count)

    def _set_layout(self, channel_axis: int, channel_count: int) -> list[np.ndarray]:
        if channel_count > MAX_CHANNELS:
            raise InputError(f"{channel_count} channels are past the limit of {MAX_CHANNELS}")
        self._channel_axis, self._channel_count = channel_axis, channel_count
        pending, self._pending = self._pending, []
        return list(map(self._orient, pending))

    def _orient(self, array: np.ndarray) -> np.ndarray:
        frames = array[:, None] if array.ndim == 1 else array if self._channel_axis else array.T
        if frames.shape[1] == self._channel_count:
            return frames
        if len(frames) == self._channel_count and frames.shape[1] > MAX_CHANNELS:
            return frames.T
        raise InputError("the number of channels changed from one chunk to the next")
