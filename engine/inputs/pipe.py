"""Live audio from a pipe, decoded as it arrives."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..errors import InputError
from .containers import CUT_SHORT, SIGNATURE_BYTES, has_header, ogg_links, promised_bytes
from .decoding import file_pieces
from .raw import PCM, TELEPHONE_RATE, RawDecoder
from .reader import Reader
from .samples import Piece
from .wav import Wav, wav_header, wav_pieces

CHUNK_S = 0.02
_LENGTH_WITHIN = 1024  # bytes; FFmpeg waits for more than this in any case
_RAW_HINT = "; for raw audio give --rate, and --encoding unless it is 16-bit"
_MP4_HINT = "; an M4A or MP4 whose index is at its end can be read only without --stream"


def open_pipe(
    descriptor: int, rate: int | None = None, encoding: str | None = None
) -> tuple[int, Iterator[np.ndarray]]:
    """The rate, and chunks of frames as they arrive.

    `rate` and `encoding` describe mono audio that has no header. If it has one, that is believed.
    """
    pieces = _pieces(descriptor, rate, encoding)
    if not (first := next(pieces, None)):
        raise InputError("standard input: the recording is empty")
    size = max(1, round(first.rate * CHUNK_S))

    def chunks() -> Iterator[np.ndarray]:
        for piece in chain([first], pieces):
            if piece.rate != first.rate:
                raise InputError(f"standard input: the rate changed to {piece.rate} Hz")
            yield from (piece.frames[at : at + size] for at in range(0, len(piece.frames), size))

    return first.rate, chunks()


def _pieces(descriptor: int, rate: int | None, encoding: str | None) -> Iterator[Piece]:
    with open(descriptor, "rb", buffering=0, closefd=False) as file:
        is_file, reader = file.seekable() and not file.tell(), Reader(file)
        head = reader.peek(SIGNATURE_BYTES)
        try:
            if (rate or encoding) and not has_header(head):
                decoder = RawDecoder(encoding or PCM)
                for data in chain([b""], reader.chunks()):
                    yield Piece(rate or TELEPHONE_RATE, decoder.feed(data))
            elif (wav := wav_header(reader)) and wav.encoding:
                yield Piece(wav.rate, np.zeros((0, wav.channels)))
                yield from wav_pieces(reader)
            elif is_file:
                yield from file_pieces(file)
            elif head:
                yield from _compressed(reader, wav)
        except InputError as error:
            hint = _MP4_HINT if head[4:8] == b"ftyp" else "" if has_header(head) else _RAW_HINT
            raise InputError(f"standard input: {error}{hint}") from None


def _compressed(reader: Reader, wav: Wav | None) -> Iterator[Piece]:
    from .ffmpeg import live_pieces

    if reader.peek(4) == b"OggS":
        for pages in ogg_links(reader):
            yield from live_pieces(pages)
        return
    promised = wav.start + wav.length - 1 if wav else promised_bytes(reader.peek(_LENGTH_WITHIN))
    yield from live_pieces(reader.chunks(), is_wav=bool(wav))
    if reader.position < promised:
        raise InputError(CUT_SHORT)
