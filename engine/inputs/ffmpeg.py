"""Audio that libsndfile does not read rightly, through PyAV. Importing this takes a while."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import av

from ..errors import InputError
from .containers import CUT_SHORT, HEAD, has_header
from .headerless import HEADERLESS
from .samples import Piece

# Only formats that hold their own audio. A playlist would have FFmpeg open other files or URLs.
_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,"
    "ogg,w64,wav,wv"
)
_OPTIONS = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "none",
    "codec_whitelist": "none",  # while probing, which would otherwise decode video too
}
_LIVE = {"probesize": "32", "analyzeduration": "1"}
_LIVE_WAV = {"ignore_length": "1", "max_size": "1024"}
# How a header states the duration. Where it does not, FFmpeg guesses one from the bit rate.
_STATES_DURATION = {
    "mp3": rb"Xing|Info|VBRI",
    "matroska": rb"\x44\x89[\x84\x88]",
    "mov": rb"ftyp",
    "flac": rb"fLaC",
    "wv": rb"wvpk",
}
_SLACK_S = 0.2  # an encoder's delay and padding, which a duration may include
_TAG = re.compile(rb"ID3|TAG|\A\0{4}")  # what may lie between MP3 frames, or after them


class _Feed:
    """What FFmpeg reads. PyAV may swallow an exception, so one ends the input and is kept."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""
        self.failure: BaseException | None = None

    def read(self, most: int) -> bytes:
        try:
            self._rest = self._rest or next(self._chunks, b"")
        except (KeyboardInterrupt, InputError, OSError) as error:
            self.failure = error
        data, self._rest = self._rest[:most], self._rest[most:]
        return data


def _track(container: Any) -> Any:
    tracks = [stream for stream in container.streams.audio if stream.codec_context]
    if not tracks:
        raise InputError("not audio that can be read: it has no sound track in a known coding")
    if len(tracks) > 1:
        raise InputError(
            f"it has {len(tracks)} sound tracks; "
            "take one out with: ffmpeg -i INPUT -map 0:a:0 OUTPUT.wav"
        )
    return tracks[0]


def _piece(frame: Any) -> Piece:
    if frame.format.name.startswith("s64"):  # which PyAV cannot make an array of
        (frame,) = av.AudioResampler("fltp").resample(frame)
    samples = frame.to_ndarray()
    frames = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    return Piece(frame.sample_rate, frames)


def _decoded(container: Any, head: bytes) -> Iterator[Piece]:
    track, name, reached = _track(container), container.format.name.split(",")[0], 0.0
    for packet in container.demux():
        if packet.pts is not None:
            reached = max(reached, (packet.pts + (packet.duration or 0)) * packet.time_base)
        if packet.stream is track:
            try:
                yield from map(_piece, packet.decode())
            except av.InvalidDataError:
                if not (name == "mp3" and _TAG.search(bytes(packet))):
                    raise
    stated = name in _STATES_DURATION and re.search(_STATES_DURATION[name], head)
    if stated and reached < (container.duration or 0) / av.time_base - _SLACK_S:
        raise InputError(CUT_SHORT)


def _pieces(file: Any, head: bytes, options: dict[str, str]) -> Iterator[Piece]:
    try:
        container = av.open(file, "r", container_options=_OPTIONS | options)
    except av.FFmpegError, OSError:
        if has_header(head):
            raise InputError("the recording is damaged or cut short, or has no samples") from None
        raise InputError("not audio that can be read: its format is unknown") from None
    try:
        with container:
            yield from _decoded(container, head)
    except av.FFmpegError as error:
        raise InputError(f"the recording is damaged or cut short: {error.strerror}") from None


def file_pieces(file: BinaryIO, head: bytes) -> Iterator[Piece]:
    """From a file that can seek; `head` is how its audio begins, after any ID3 tag."""
    file.seek(0)
    return _pieces(file, head, {})


def live_pieces(chunks: Iterator[bytes], is_wav: bool = False) -> Iterator[Piece]:
    """From bytes as they arrive. A WAV is read past the length that it states."""
    head = next(chunks, b"")
    feed = _Feed(chain([head], chunks))
    try:
        yield from _pieces(feed, head[:HEAD], _LIVE | _LIVE_WAV if is_wav else _LIVE)
    except InputError:
        if not feed.failure:
            raise
    if feed.failure:
        raise feed.failure


def decode_g722(chunks: Iterator[bytes]) -> Iterator[Piece]:
    """Decode headerless G.722 at 64 kbit/s, in which any byte is valid and holds two samples."""
    decoder: Any = av.CodecContext.create("g722", "r")
    decoder.sample_rate, decoder.layout = HEADERLESS[".g722"].rate, "mono"
    for data in chunks:
        yield from map(_piece, decoder.decode(av.Packet(data)))
