"""Choose the decoder that reads all of a file, and refuse a file that was cut short."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import soundfile

from ..errors import InputError
from .containers import CUT_SHORT, HEAD, has_header, ogg_links, promised_bytes
from .headerless import AMBIGUOUS_SUFFIXES, G722, HEADERLESS, HeaderlessFormat
from .reader import Reader
from .samples import Piece
from .wav import is_metadata, wav_header, wav_pieces

_FRAMES = 1 << 16  # read at a time
UNKNOWN_FRAMES = 2**62
_MPEG_FRAME = re.compile(rb"\0*\xff[\xe0-\xff]")


@contextmanager
def spooled(chunks: Iterable[bytes], in_memory: bool = False) -> Iterator[BinaryIO]:
    """The bytes as a nameless file, since the decoders need to seek."""
    from tempfile import TemporaryFile

    in_memory &= hasattr(os, "memfd_create")
    with open(os.memfd_create("audio"), "r+b") if in_memory else TemporaryFile() as spool:
        spool.writelines(chunks)
        spool.flush()
        with open(spool.fileno(), "rb", buffering=0, closefd=False) as file:
            yield file


def _bytes_at(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _reader(file: BinaryIO, at: int = 0) -> Reader:
    file.seek(at)
    return Reader(file)


def _head(file: BinaryIO) -> bytes:
    """How the file begins, after any ID3 tag."""
    head = _bytes_at(file, 0, HEAD)
    if not head.startswith(b"ID3"):
        return head
    length = sum(septet << 7 * n for n, septet in enumerate(reversed(head[6:10])))
    return _bytes_at(file, 10 + length, HEAD)


def file_pieces(file: BinaryIO, suffix: str = "") -> Iterator[Piece]:
    """From an unbuffered file that has a descriptor and can seek."""
    size, head = file.seek(0, os.SEEK_END), _head(file)
    if not size:
        raise InputError("the file is empty")
    if suffix in HEADERLESS and not has_header(head):
        return _read_headerless(file, HEADERLESS[suffix])
    if suffix in AMBIGUOUS_SUFFIXES and not has_header(_bytes_at(file, 0, HEAD)):
        raise InputError(
            f"not audio that can be read: it has no header, and {suffix} does not state its coding "
            "or rate; rename it to a suffix that does, such as .sln16 or .ulaw, "
            "or pipe it to: spellplan run --stream - --rate HZ"
        )
    if size < promised_bytes(head):
        raise InputError(CUT_SHORT)
    if wav := wav_header(_reader(file)):
        end = wav.start + wav.length
        if size < end - 1:
            raise InputError(CUT_SHORT)
        following = _bytes_at(file, end + wav.length % 2, 12)
        ends_there = wav.length and (not following or is_metadata(following))
        if wav.encoding == "24-bit in 32" or (wav.encoding and not ends_there):
            return wav_pieces(_reader(file))
        if not ends_there:
            from .ffmpeg import live_pieces

            return live_pieces(_reader(file).chunks(), is_wav=True)
    if head.startswith(b"OggS") and sum(1 for _ in ogg_links(_reader(file))) > 1:
        return _chained(file)
    return _decoded(file, head)


def _read_headerless(file: BinaryIO, audio_format: HeaderlessFormat) -> Iterator[Piece]:
    coding, rate = audio_format
    if coding == G722:
        from .ffmpeg import decode_g722

        return decode_g722(_reader(file).chunks())
    file.seek(0)
    return _read(soundfile.SoundFile(os.dup(file.fileno()), "r", rate, 1, coding, "FILE", "RAW"))


def _chained(file: BinaryIO) -> Iterator[Piece]:
    for pages in ogg_links(_reader(file)):
        with spooled(pages, in_memory=True) as link:
            yield from _decoded(link, _head(link))


def _decoded(file: BinaryIO, head: bytes) -> Iterator[Piece]:
    # libsndfile guesses the length of an MP3, and stops there.
    if not _MPEG_FRAME.match(head) and (sound := _opened(file)):
        return _read(sound)
    from . import ffmpeg

    return ffmpeg.file_pieces(file, head)


def _opened(file: BinaryIO) -> soundfile.SoundFile | None:
    """The file, if libsndfile finds audio in it that is not MPEG, as it may be in a WAV."""
    file.seek(0)
    try:
        # libsndfile closes a descriptor that it cannot read, so it gets a copy.
        sound = soundfile.SoundFile(os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        return None
    if sound.frames and not sound.subtype.startswith("MPEG"):
        return sound
    sound.close()
    return None


def _read(sound: soundfile.SoundFile) -> Iterator[Piece]:
    # soundfile would seek after each read, which a lossy decoder survives inexactly and a FLAC
    # of unknown length not at all, so it is told that it cannot.
    vars(sound)["seekable"] = lambda: False
    count = 0
    with sound:
        try:
            while len(frames := sound.read(_FRAMES, "float32", always_2d=True)):
                count += len(frames)
                yield Piece(sound.samplerate, frames)
        except soundfile.LibsndfileError as error:
            cause = error.error_string
            raise InputError(f"the recording is damaged or cut short: {cause}") from None
        if count < sound.frames < UNKNOWN_FRAMES:
            raise InputError(CUT_SHORT)
