"""A recording as compact data for a page. The browser draws the spectrogram from the sound."""

import io
from base64 import b64encode
from itertools import groupby

import numpy as np
import soundfile

from ..signal.formants import formants
from ..signal.settings import SignalSettings
from ..signal.spectrum import HOP, RATE
from ..signal.tracks import PAD, make_tracks
from .records import Record

LOSSLESS_S = 60  # a page with more sound than this has it as Vorbis, a quarter of the size
MAX_GAIN = 30  # a quiet voice is brought up, but silence stays silence
FORMANT_HZ = 25  # the unit of the formants, each of which is a byte
_PIECE = 1000 * HOP  # samples analysed at once


def _gain(samples: np.ndarray) -> float:
    return 0.9 / max(float(np.abs(samples).max(initial=0)), 0.9 / MAX_GAIN)


def _sound(samples: np.ndarray, lossless: bool) -> bytes:
    file = io.BytesIO()
    # Opus would be a fifth smaller, but take ten times as long.
    kind, coding, level = ("FLAC", "PCM_16", None) if lossless else ("OGG", "VORBIS", 0.7)
    with soundfile.SoundFile(
        file, "w", RATE, 1, coding, None, kind, compression_level=level
    ) as out:
        for start in range(0, len(samples), RATE):  # the encoder puts each piece on the stack
            out.write(samples[start : start + RATE])
    return file.getvalue()


def _formants(samples: np.ndarray, settings: SignalSettings) -> bytes:
    """F1, F2 and F3 every 10 ms; 0 where there is no voice."""
    found = np.zeros((-(-len(samples) // HOP), 3), np.uint8)
    for start in range(0, len(samples), _PIECE):
        tracks = make_tracks(samples[start : start + _PIECE], settings)
        voiced = tracks.periodicity > settings.voiced_periodicity
        voiced &= tracks.loudness > -settings.speech_range
        rows = found[start // HOP : (start + _PIECE) // HOP]
        frames = PAD + np.flatnonzero(voiced[PAD : PAD + len(rows)])
        for turn, group in groupby(frames.tolist(), tracks.turn_at):
            own = np.array(list(group))
            rows[own - PAD] = (formants(tracks.spectra[own], turn) / FORMANT_HZ).clip(0, 255)
    return found.tobytes()


def picture(
    samples: np.ndarray,
    settings: SignalSettings,
    within: tuple[float, float] | None = None,
    lossless: bool = True,
) -> Record:
    """All of a recording, or what lies `within` two times, at the loudness of the whole."""
    start, end = (max(0, round(time * RATE)) for time in within) if within else (0, len(samples))
    shown = samples[start:end]
    shown = np.pad(shown, (0, max(0, HOP - len(shown))))  # browsers refuse a file with no sound
    sound = _sound(shown * _gain(samples), lossless and len(shown) <= LOSSLESS_S * RATE)
    return {
        "origin": start / RATE,
        "duration": len(shown) / RATE,
        "sound": b64encode(sound).decode(),
        "formants": b64encode(_formants(shown, settings)).decode(),
    }
