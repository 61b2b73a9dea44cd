"""Measure how much tones, other speakers and uneven levels spoil the speech."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scenes
import tables
import trials
from spellplan import Recognizer
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry
from spellplan.signal.spectrum import HOP, RATE, faded
from tables import Rows

Random = np.random.Generator
KEY_ROWS, KEY_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477)  # Hz
RINGS = {(440, 480): (2.0,), (400, 450): (0.4, 0.4), (425,): (1.0,)}  # Hz: seconds of each burst
HISS = 0.003  # amplitude, against the loudest 10 ms of a symbol: 50 dB down
SPEAKERS = 6  # in one recording


def _tone(frequencies: Sequence[float], seconds: float, pause: float) -> np.ndarray:
    """At unit power, with a pause after it."""
    times = np.arange(round(seconds * RATE)) / RATE
    tone = np.sin(2 * np.pi * np.outer(frequencies, times)).sum(axis=0)
    return np.pad(faded(tone / tone.std()), (0, round(pause * RATE)))


def beep(random: Random) -> np.ndarray:
    return _tone([random.uniform(400, 2000)], 0.5, 0.1)


def keys(random: Random) -> np.ndarray:
    pairs = zip(random.choice(KEY_ROWS, 4), random.choice(KEY_COLUMNS, 4))
    return np.concatenate([_tone(pair, random.uniform(0.07, 0.2), 0.08) for pair in pairs])


def ringing(random: Random) -> np.ndarray:
    frequencies, bursts = list(RINGS.items())[random.integers(len(RINGS))]
    return np.concatenate([_tone(frequencies, seconds, 0.2) for seconds in bursts])


def _speech_amplitude(samples: np.ndarray) -> float:
    """The root mean square of the frames within 25 dB of the loudest."""
    powers = np.resize(samples, (len(samples) // HOP, HOP)).var(axis=1)
    return float(np.sqrt(powers[powers > powers.max() / 316].mean()))


def background(samples: np.ndarray, length: int) -> np.ndarray:
    """The quietest tenth of a second, forwards and backwards in turn."""
    pieces = np.resize(samples, (len(samples) // (RATE // 10), RATE // 10))
    quietest = pieces[pieces.var(axis=1).argmin()]
    return np.resize(np.concatenate((quietest, quietest[::-1])), length)


def after_a_tone(
    samples: np.ndarray, tone: Callable[[Random], np.ndarray], db: float, random: Random
) -> np.ndarray:
    """The tone, so many dB above the speech, sounds over the recording's own background."""
    sound = tone(random) * _speech_amplitude(samples) * 10 ** (db / 20)
    return np.concatenate((sound + background(samples, len(sound)), samples)).astype(np.float32)


def _error(recognizer: Recognizer, heard: Iterator[tuple[Entry, np.ndarray]]) -> float:
    evaluation = Evaluation(recognizer.knowledge)
    for entry, samples in heard:
        evaluation.add(entry, recognizer.recognize(samples, RATE))
    return evaluation.total.error_percent


def _changed(
    entries: Sequence[Entry], change: Callable[..., np.ndarray]
) -> Iterator[tuple[Entry, np.ndarray]]:
    random = np.random.default_rng(0)
    return ((entry, change(read_audio(entry.path), random=random)) for entry in entries)


def _as_recorded(entries: Sequence[Entry]) -> Iterator[tuple[Entry, np.ndarray]]:
    return ((entry, read_audio(entry.path)) for entry in entries)


def tones(data: Path) -> Rows:
    recognizer, entries = Recognizer(), trials.entries_of(data, "an4/dev")
    plain, levels = _error(recognizer, _as_recorded(entries)), (-12, 0, 12)
    yield "Before the speech", "Without it", *(f"At {db:+} dB" for db in levels)
    for name, tone in {"a beep": beep, "four key tones": keys, "ringing": ringing}.items():
        changes = (partial(after_a_tone, tone=tone, db=db) for db in levels)
        yield name, plain, *(_error(recognizer, _changed(entries, change)) for change in changes)


def in_turns(entries: Sequence[Entry]) -> Iterator[tuple[Entry, np.ndarray]]:
    """The recordings, shuffled and joined end to end, each at its own level."""
    order = np.random.default_rng(0).permutation(len(entries)).tolist()
    for first in range(0, len(order), SPEAKERS):
        joined = [entries[number] for number in order[first : first + SPEAKERS]]
        whole = joined[0]._replace(text=" ".join(entry.text for entry in joined))
        yield whole, np.concatenate([read_audio(entry.path) for entry in joined])


def _with_a_soft_symbol(
    spoken: Sequence[Entry], db: float, random: Random
) -> tuple[Entry, np.ndarray]:
    """Six single symbols in a row, one of them so many dB under the others."""
    said = [spoken[number] for number in random.permutation(len(spoken))[:6].tolist()]
    words = [np.pad(scenes.word(entry.path), (RATE // 10, RATE // 10)) for entry in said]
    words[random.integers(len(words))] *= 10 ** (-db / 20)
    samples = np.pad(np.concatenate(words), RATE // 2)
    hiss = random.normal(0, HISS, len(samples))
    return said[0]._replace(text=" ".join(entry.text for entry in said)), samples + hiss


def soft_symbols(data: Path, db: float) -> Iterator[tuple[Entry, np.ndarray]]:
    random, voices = np.random.default_rng(0), trials.entries_of(data, "voices/voices")
    for spoken in [*trials.by_speaker(voices)] * 12:
        yield _with_a_soft_symbol(spoken, db, random)


def speakers(data: Path) -> Rows:
    recognizer, entries = Recognizer(), trials.entries_of(data, "an4/dev")
    yield "Recordings", "Symbol error %"
    yield "an4/dev", _error(recognizer, _as_recorded(entries))
    yield (
        "the same, with a change of speaker every few seconds",
        _error(recognizer, in_turns(entries)),
    )
    yield "voices in sixes, equally loud", _error(recognizer, soft_symbols(data, 0))
    yield "the same, with one in six 20 dB down", _error(recognizer, soft_symbols(data, 20))


if __name__ == "__main__":
    tables.main(__doc__, (tones, speakers))
