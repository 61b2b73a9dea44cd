"""Recordings, as blocks of mono samples at the analysis rate."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile

from ..errors import InputError, UsageError
from .decoding import UNKNOWN_FRAMES, file_pieces, spooled
from .reader import Reader
from .samples import Converter, Piece, as_frames

BLOCK_S = 4.0
Encoded = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
Source = Encoded | np.ndarray


def read_blocks(
    source: Source, rate: int | None = None, channel: int | None = None
) -> Iterator[np.ndarray]:
    """An audio file's path, its bytes, or a binary file object from where it stands; or an array
    of samples at `rate` Hz. `channel` counts from 1."""
    given: Any = source
    if isinstance(source, io.TextIOBase):
        raise UsageError("the file is open as text; open it with 'rb'")
    is_path = isinstance(source, str | os.PathLike)
    if is_path or isinstance(source, bytes | bytearray | memoryview) or hasattr(source, "read"):
        name = os.fspath(given) if is_path else getattr(source, "name", "")
        name = name if isinstance(name, str) else ""
        try:
            yield from _blocks(_pieces(given, Path(name).suffix.lower()), channel)
        except (InputError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error)
            if rate and not is_path and cause.startswith("not audio"):
                cause += "; give raw samples as an array, as in numpy.frombuffer(data, 'int16')"
            raise InputError(f"{name}: {cause}" if name else cause) from None
        return
    if rate is None:
        raise UsageError("samples need their rate: recognize(samples, rate)")
    frames, converter = as_frames(source), Converter(rate, channel, BLOCK_S)
    for at in range(0, len(frames), converter.block):
        yield converter.feed_frames(frames[at : at + converter.block])
    yield converter.finish()


def read_audio(source: Source, rate: int | None = None, channel: int | None = None) -> np.ndarray:
    """The whole recording at once."""
    return np.concatenate(list(read_blocks(source, rate, channel)))


def _pieces(source: Any, suffix: str) -> Iterator[Piece]:
    """Whatever is not a plain file is copied to one first, so that all are read alike."""
    with ExitStack() as stack:
        if isinstance(source, bytes | bytearray | memoryview):
            file = stack.enter_context(spooled([bytes(source)], in_memory=True))
        elif isinstance(source, str | os.PathLike):
            file = stack.enter_context(open(source, "rb", buffering=0))
            if not file.seekable():
                file = stack.enter_context(spooled(Reader(file).chunks()))
        else:
            in_memory = isinstance(source, io.BytesIO)
            file = stack.enter_context(spooled(Reader(source).chunks(), in_memory))
        yield from file_pieces(file, suffix)


def _blocks(pieces: Iterable[Piece], channel: int | None) -> Iterator[np.ndarray]:
    """Recordings that were joined end to end may differ in rate and channels."""
    converter = None
    filled = (piece for piece in pieces if len(piece.frames))
    for (rate, _), alike in groupby(filled, lambda piece: (piece.rate, piece.frames.shape[1])):
        converter = Converter(rate, channel, BLOCK_S)
        yield from filter(len, (converter.feed_frames(piece.frames) for piece in alike))
        yield converter.finish()
    if not converter:
        raise InputError("the recording is empty: it has a header and no samples")


def duration(path: str) -> float:
    """Seconds by the header, for a progress bar; 0 if that cannot be told."""
    try:
        header = soundfile.info(os.fsencode(path)) if Path(path).is_file() else None
    except soundfile.SoundFileError, TypeError:
        return 0.0
    return header.duration if header and header.frames < UNKNOWN_FRAMES else 0.0
