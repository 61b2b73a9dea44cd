"""Tokens from phone times that another aligner gave."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..inputs.tables import read_table
from ..language.knowledge import Knowledge
from ..language.lexicon import Sounds
from ..language.statements import OTHER
from ..segmenter.alignment import pronunciations_of
from ..signal.spectrum import HOP, RATE
from .corpus import Recording, Token


def even_edges(sounds: Sounds, edges: Sequence[float], knowledge: Knowledge) -> np.ndarray:
    """From the edges of a word's phones to those of its states: each sound is split evenly."""
    counts = [knowledge.sounds[name].phases for name in sounds]
    starts = np.interp(np.linspace(0, len(edges) - 1, len(counts) + 1), range(len(edges)), edges)
    return np.interp(range(sum(counts) + 1), np.cumsum([0, *counts]), starts).round().astype(int)


def with_times(
    recordings: Sequence[Recording], times: Path, knowledge: Knowledge
) -> list[Recording]:
    """The recordings that a table with a row for each phone covers."""
    spans: dict[Path, dict[str, list[tuple[float, float]]]] = defaultdict(dict)
    for line, row in read_table(times, ("path", "position", "start_s", "end_s")):
        try:
            span = float(row["start_s"]) * RATE, float(row["end_s"]) * RATE
        except ValueError:
            raise InputError(f"{times}:{line}: start_s and end_s must be seconds") from None
        spans[(times.parent / row["path"]).resolve()].setdefault(row["position"], []).append(span)

    def token(word: str, phones: list[tuple[float, float]]) -> Token:
        def distance(number: int) -> tuple[int, float]:
            return abs(len(ways[number].sounds) - len(phones)), ways[number].cost

        ways = pronunciations_of(word, knowledge)
        said = ways[min(range(len(ways)), key=distance)]
        edges = [*(start for start, _ in phones), phones[-1][1]]
        return Token(said.label, said.sounds, even_edges(said.sounds, edges, knowledge))

    timed = []
    for recording in recordings:
        words = spans.get(recording.entry.path.resolve(), {})
        known = words and all(pronunciations_of(word, knowledge) for word in recording.words)
        if known and len(words) == len(recording.words):
            tokens = tuple(map(token, recording.words, words.values()))
            timed.append(replace(recording, tokens=tokens))
    if not timed:
        raise InputError(f"{times}: it has times for none of the recordings")
    return timed


def with_phones(
    recordings: Sequence[Recording], manifests: Sequence[Path], knowledge: Knowledge
) -> list[Recording]:
    """Give tokens to the recordings whose manifest has a `phones` column.

    It has, for each word, its start and then each phone with its end, in frames: `20 IH 29 T 32 |`.
    """
    cells = {
        f"{manifest}:{line}": row["phones"]
        for manifest in manifests
        if manifest.is_file() and knowledge.phones
        for line, row in read_table(manifest, ("path",))
        if row.get("phones")
    }

    def token(text: str) -> Token:
        parts = text.lower().split()
        phones, edges = tuple(parts[1::2]), [HOP * int(frame) for frame in parts[::2]]
        sounds = tuple(str(knowledge.phones[phone].sound) for phone in phones)
        return Token(OTHER, sounds, even_edges(sounds, edges, knowledge), phones)

    def timed(recording: Recording) -> Recording:
        if not (cell := cells.get(recording.entry.where)):
            return recording
        try:
            return replace(recording, tokens=tuple(map(token, cell.split("|"))))
        except KeyError, ValueError:
            form = "a start, then each phone of the knowledge with its end, as in 20 IH 29 T 32"
            raise InputError(
                f"{recording.entry.where}: each word's phones must be {form}"
            ) from None

    return list(map(timed, recordings))
