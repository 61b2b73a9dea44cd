"""Recordings that no set has, made from those that do exist."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, sosfilt
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry
from spellplan.signal.spectrum import HOP, RATE, faded
from trials import by_speaker, entries_of

# Symbols in a recording, and whether it is made in the room.
SCENES = {
    "strings of six": (6, False),
    "strings of six, in the room": (6, True),
    "single symbols, in the room": (1, True),
}
ROUNDS = 3  # uses of each symbol
ECHO_S, DIRECT_DB, TALK_DB = 0.5, 4, -20


def word(path: Path) -> np.ndarray:
    """Without its own silence, and with its loudest 10 ms at unit power."""
    samples = read_audio(path)
    levels = np.resize(samples, (len(samples) // HOP, HOP)).std(axis=1)
    first, last = np.flatnonzero(levels > levels.max() / 100)[[0, -1]]
    return faded(samples[first * HOP : (last + 1) * HOP] / levels.max())


def _echoed(samples: np.ndarray, direct_db: float, random: np.random.Generator) -> np.ndarray:
    tail = random.standard_normal(int(ECHO_S * RATE)) * np.logspace(0, -3, int(ECHO_S * RATE))
    tail[0] = np.linalg.norm(tail) * 10 ** (direct_db / 20)
    return fftconvolve(samples, tail / np.linalg.norm(tail))[: len(samples)]


def _in_the_room(
    speech: np.ndarray, talk: Sequence[Entry], random: np.random.Generator
) -> np.ndarray:
    others = (read_audio(talk[n].path) for n in random.integers(len(talk), size=4).tolist())
    babble = sum(
        np.resize(np.roll(x, random.integers(RATE)), len(speech)) / x.std() for x in others
    )
    babble = _echoed(np.asarray(babble), -8, random)
    level = speech[speech != 0].std() * 10 ** (TALK_DB / 20)
    return _echoed(speech, DIRECT_DB, random) + babble * level / babble.std()


def _written(path: Path, samples: np.ndarray, text: str, speaker: str) -> Entry:
    soundfile.write(path, 0.7 * samples / np.abs(samples).max(), RATE)
    return Entry(path, text, speaker, path.name)


def scene(data: Path, name: str, folder: Path) -> Iterator[Entry]:
    """Write slow spelling with pauses, spliced from `voices`. It is the same every time."""
    (count, echoing), random = SCENES[name], np.random.default_rng(0)
    voices, talk = entries_of(data, "voices/voices"), entries_of(data, "an4/dev")
    for number, spoken in enumerate([*by_speaker(voices)] * ROUNDS):
        own = [spoken[n] for n in random.permutation(len(spoken))]
        for first in range(0, len(own), count):
            said, pause = own[first : first + count], random.uniform(0.1, 0.5)
            words = (
                np.pad(word(e.path), (0, int(pause * random.uniform(0.6, 1.4) * RATE)))
                for e in said
            )
            samples = np.pad(np.concatenate([*words]), RATE // 2)
            samples = _in_the_room(samples, talk, random) if echoing else samples
            text = " ".join(entry.text for entry in said)
            yield _written(folder / f"{number}-{first}.wav", samples, text, said[0].speaker)


def over_a_radio(entry: Entry, folder: Path) -> Entry:
    """A channel unlike any in training: narrower than a telephone, and overdriven."""
    band = butter(6, (500, 2500), "band", fs=RATE, output="sos")
    samples = sosfilt(band, read_audio(entry.path))
    samples = sosfilt(band, np.tanh(20 * samples / np.abs(samples).max()))
    return _written(folder / entry.path.name, samples, entry.text, entry.speaker)
