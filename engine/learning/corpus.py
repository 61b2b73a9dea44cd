"""Recordings with their words, and where each phase of each word lies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..inputs.audio import read_audio
from ..inputs.manifest import Entry
from ..language.knowledge import Knowledge
from ..language.lexicon import Sounds
from ..language.transcript import Transcriber, is_other
from ..segmenter.alignment import Placed, align
from ..segmenter.grammar import best_reading, syllables_in
from ..segmenter.network import Network
from ..segmenter.viterbi import sweep
from ..segmenter.window import Window
from ..signal.landmarks import MS
from ..signal.spectrum import RATE

LONGEST_S = 300  # of one recording
_SLACK = 60  # log odds added to the evidence, so that one doubtful word does not lose its take

Report = Callable[[str], None]


class Token(NamedTuple):
    """One spoken word."""

    label: str  # a word of the knowledge, or `?`
    sounds: Sounds  # none for speech that is to be heard as unknown
    edges: np.ndarray  # samples at which each state starts, and the last ends
    phones: tuple[str, ...] = ()  # where a table of times gave them

    @property
    def seconds(self) -> float:
        return float(self.edges[-1] - self.edges[0]) / RATE


class Take(NamedTuple):
    """Audio in memory."""

    samples: np.ndarray
    tokens: tuple[Token, ...] = ()


@dataclass(frozen=True, eq=False)
class Recording:
    """Audio on disk, which is read only while it is needed."""

    entry: Entry
    words: tuple[str, ...]  # symbols and [words], as the transcript has them
    tokens: tuple[Token, ...] = ()  # empty until aligned

    @property
    def speaker(self) -> str:
        return self.entry.speaker or str(self)

    @property
    def is_talk(self) -> bool:
        """Ordinary speech, whose words came with their phones."""
        return any(token.phones for token in self.tokens)

    def read(self) -> np.ndarray:
        samples = read_audio(self.entry.path)
        if len(samples) > LONGEST_S * RATE:
            raise InputError(f"{self.entry.path}: longer than the limit of {LONGEST_S} s; split it")
        return samples

    def __str__(self) -> str:
        return f"{self.entry.where}: {self.entry.path.name}"


def speech_seconds(recordings: Iterable[Recording]) -> float:
    """From the first word of each to its last."""
    spoken = (recording.tokens for recording in recordings if recording.tokens)
    return float(sum(tokens[-1].edges[-1] - tokens[0].edges[0] for tokens in spoken)) / RATE


def recordings_of(entries: Iterable[Entry], knowledge: Knowledge) -> list[Recording]:
    """A letter that the knowledge lacks is an example of no symbol."""
    transcriber, symbols = Transcriber(knowledge), set(knowledge.symbols)

    def words(entry: Entry) -> tuple[str, ...]:
        said = transcriber.words(entry.text, entry.where)
        return tuple(w if w in symbols or is_other(w) else f"[{w.lower()}]" for w in said)

    return [Recording(entry, words(entry)) for entry in entries]


def _edges(word: Placed, window: Window) -> np.ndarray:
    changes = np.flatnonzero(np.diff(word.states, prepend=-1, append=-1))
    return np.array([window.get_time(word.start + step) * MS for step in changes.tolist()])


def aligned(
    samples: np.ndarray, words: Sequence[str], network: Network
) -> tuple[tuple[Token, ...], float] | None:
    """The tokens of a transcript, and the share of the speech's evidence that it misses.

    With a grammar, that share grows with the syllables that it finds too many or too few.
    """
    window = Window.of(network, samples)
    if (placed := align(window, words)) is None:
        return None
    tokens = [Token(word.said.label, word.said.sounds, _edges(word, window)) for word in placed]
    if network.knowledge.grammar:
        spare = abs(len(best_reading(syllables_in(window))) - len(words))
        return tuple(tokens), spare / (spare + 1)
    cost = network.knowledge.settings.shape_cost
    free = sweep(window.state_scores, network.chains, np.array(cost, np.float32))
    best, said = float(free.junctions[-1, 0]), sum(word.score - cost for word in placed)
    return tuple(tokens), (best - said) / (best + _SLACK)
