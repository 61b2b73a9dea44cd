"""Split one speaker's aligned recordings into training and held-out sets, for `adapt`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import soundfile

from ..errors import InputError
from ..language.knowledge import Knowledge
from ..signal.spectrum import RATE
from .corpus import Recording


class Fold(NamedTuple):
    training: list[Recording]
    held_out: list[Recording]


def split_folds(
    recordings: Sequence[Recording], knowledge: Knowledge, directory: Path, stride: int
) -> list[Fold]:
    """Hold out one recording in `stride` or, if there are fewer than that, each in turn.

    A single recording is split in two, and its halves are written to `directory`.
    """
    spoken = [recording for recording in recordings if recording.tokens]
    wordless = [recording for recording in recordings if not recording.tokens]
    if len(spoken) == 1:
        spoken = _split_recording(spoken[0], knowledge, directory)
    held_out_sets = (
        [spoken[stride - 1 :: stride]] if len(spoken) >= stride else [[x] for x in spoken]
    )
    return [
        Fold([x for x in (*spoken, *wordless) if x not in held_out], held_out)
        for held_out in held_out_sets
    ]


def _get_reference(word: str, knowledge: Knowledge) -> str:
    """Return the symbol that a [word] stands for, so that its deletion counts as an error."""
    known = knowledge.words.get(word[1:-1]) if word.startswith("[") else None
    is_symbol = known and known.kind == known.SYMBOL and len(known.values) == 1
    return known.values[0] if known and is_symbol else word


def _split_recording(
    recording: Recording, knowledge: Knowledge, directory: Path
) -> list[Recording]:
    """Return the halves of `recording`, cut between its two middle words."""
    tokens, words = recording.tokens, recording.words
    if len(tokens) < 2:
        raise InputError(
            f"{recording}: adapt needs at least two words, so that one can check the result; "
            "add more recordings"
        )
    samples, middle = recording.read(), len(tokens) // 2
    cut_offset = int(tokens[middle - 1].edges[-1] + tokens[middle].edges[0]) // 2
    halves = []
    for name, word_range, start, end in (
        ("first.wav", slice(middle), 0, cut_offset),
        ("second.wav", slice(middle, None), cut_offset, len(samples)),
    ):
        soundfile.write(directory / name, samples[start:end], RATE, "FLOAT")
        text = " ".join(_get_reference(word, knowledge) for word in words[word_range])
        entry = recording.entry._replace(path=directory / name, text=text)
        shifted = tuple(token._replace(edges=token.edges - start) for token in tokens[word_range])
        halves.append(Recording(entry, words[word_range], shifted))
    return halves
