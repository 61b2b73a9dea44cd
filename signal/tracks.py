"""Loudness, zero crossings, band energies and pitch, every 10 ms."""

from bisect import bisect
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

import numpy as np

from .channel import Channel, core_power, estimate_channel
from .frames import PAD, Frames, analyse
from .record import Record
from .settings import SignalSettings
from .spectrum import FRAME_MS, merged, zero_padded
from .turns import Turn, bank_for, find_changes, voice_of

_BY_TURN = ("power", "level", "levels", "loudness", "noise_level", "periodicity")
Piece = dict[str, np.ndarray]  # of each of those tracks, which depend on the speaker's turn


class Tracks(Record):
    """Frame `PAD` is the first 10 ms of the recording."""

    peak: float  # the amplitude that `samples` were divided by
    samples: np.ndarray  # with the tones silenced
    spectra: np.ndarray  # power, frames x bins
    power: np.ndarray  # in the bands that every line carries
    level: np.ndarray  # power of the loudest speech nearby
    levels: np.ndarray  # dB above the speaker's average speech, frames x bands
    loudness: np.ndarray  # dB against the loudest speech nearby
    noise_level: np.ndarray  # the background, on the scale of `loudness`
    crossings: np.ndarray  # zero crossings of the first derivative, per ms
    pitch: np.ndarray  # Hz
    periodicity: np.ndarray  # 0 to 1
    turns: tuple[Turn, ...]
    settings: SignalSettings

    def turn_at(self, frame: int) -> Turn:
        return self.turns[bisect(self.turns, frame, 1, key=attrgetter("start")) - 1]

    def levels_of(self, spectra: np.ndarray, frame: int) -> np.ndarray:
        """Other power spectra, taken near `frame`, on the scale of `levels`."""
        turn = self.turn_at(frame)
        return turn.channel.levels(spectra @ turn.bank, self.level[frame])

    @cached_property
    def voice_pitch(self) -> np.ndarray:
        """The median pitch, in Hz, of the turn that each frame is in."""
        return self._per_frame([turn.pitch for turn in self.turns])

    @cached_property
    def bandwidth(self) -> np.ndarray:
        """The highest band, in Hz, that the line carries at each frame."""
        return self._per_frame([turn.channel.bandwidth_hz for turn in self.turns])

    def _per_frame(self, values: list[float]) -> np.ndarray:
        track = np.empty(len(self.pitch), np.float32)
        for turn, value in zip(self.turns, values):
            track[turn.start :] = value
        return track

    @cached_property
    def flux(self) -> np.ndarray:
        """How fast the bands that every line carries change over 40 ms, in dB/frame."""
        zones = merged(self.levels, 2)[:, 1:8]
        return zero_padded(np.abs(zones[4:] - zones[:-4]).mean(axis=1), 2) / 4

    @cached_property
    def pace(self) -> np.ndarray:
        """Within 1 s of each frame: ms of speech before and after, and its flux in dB/frame."""
        speech = (1 + self.loudness / self.settings.speech_range).clip(0, 0.5) * 2
        sums = np.cumsum((speech, speech * self.flux), axis=1)
        sums = sums.take(np.arange(-100, len(speech) + 100), axis=1, mode="clip")
        before, after = sums[:, 100:-100] - sums[:, :-200], sums[:, 200:] - sums[:, 100:-100]
        rate = (before[1] + after[1]) / (before[0] + after[0] + 1)
        return np.stack((before[0] * FRAME_MS, after[0] * FRAME_MS, rate))


def make_tracks(samples: np.ndarray, settings: SignalSettings) -> Tracks:
    """Analyse mono `samples` at `RATE`, each speaker's turn against its own level and channel."""
    frames = analyse(samples, settings)
    pitch, periodic = frames.pitch, frames.periodicity > settings.voiced_periodicity
    inside = slice(PAD, PAD + len(frames))
    changes = PAD + find_changes(frames.bands[inside], pitch[inside], periodic[inside], settings)
    turns, pieces = [], []
    for start, end in pairwise([0, *changes.tolist(), len(pitch)]):
        own, recorded = slice(start, end), _recorded(frames, start, end)
        usual_pitch, warp = voice_of(frames.strength[own], pitch[own], periodic[own], settings)
        bank = bank_for(usual_pitch, warp, settings)
        bands = frames.spectra[own] @ bank
        channel, level = estimate_channel(bands, periodic[own], recorded, settings)
        turns.append(Turn(start, usual_pitch, warp, bank, channel))
        pieces.append(_measured(bands, frames.periodicity[own], level, channel))
    return _joined(frames, pieces, tuple(turns), settings)


def _recorded(frames: Frames, start: int, end: int) -> slice:
    """The part of a turn that is not padding."""
    return slice(max(PAD - start, 0), min(end, PAD + len(frames)) - start)


def _measured(
    bands: np.ndarray, periodicity: np.ndarray, level: np.ndarray, channel: Channel
) -> Piece:
    levels = channel.levels(bands, level)
    # Hum is periodic too, but only what rises out of the background is a voice.
    audible = (1 - levels[:, :10].max(axis=1) / channel.settings.spectrum_floor).clip(0, 0.5) * 2
    return {
        "power": core_power(bands),
        "level": level,
        "levels": levels,
        "loudness": channel.loudness(10 ** (levels / 10)),
        "noise_level": channel.noise_level(level),
        "periodicity": periodicity * audible,
    }


def _joined(
    frames: Frames, pieces: list[Piece], turns: tuple[Turn, ...], settings: SignalSettings
) -> Tracks:
    return Tracks(
        peak=frames.peak,
        samples=frames.samples.ravel(),
        spectra=frames.spectra,
        crossings=frames.crossings,
        pitch=frames.pitch,
        turns=turns,
        settings=settings,
        **{name: np.concatenate([x[name] for x in pieces], dtype=np.float32) for name in _BY_TURN},
    )
