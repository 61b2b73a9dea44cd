"""The prepared dataset: all the training audio in a few Opus files, with one index.

It is a twentieth of the size of the decoded corpora, and holds all that training reads.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile

from ..acoustics.features import FRAME_LENGTH
from ..acoustics.inventory import PhoneInventory

INDEX_FILE = "index.json"
NOISE_CORPUS = "noise"
SENTENCE_CORPORA = (
    "common-voice",
    "common-voice-accents",
    "common-voice-south-asia",
    "readers",
    "learners",
)
IGNORED = -100  # the label of a frame whose class is unknown; PyTorch's default `ignore_index`

Phones = tuple[str, ...]


@dataclass(frozen=True)
class Alignment:
    labels: np.ndarray  # the class of each frame, or `IGNORED`
    word_spans: list[tuple[int, int]]  # start and end frame of each word that fits its audio


@dataclass
class Utterance:
    corpus: str
    speaker: str
    is_validation: bool
    words: list[str]
    samples: np.ndarray = field(repr=False)  # int16, a whole number of frames
    alignment: Alignment | None = None

    @property
    def frame_count(self) -> int:
        return len(self.samples) // FRAME_LENGTH

    def get_audio(self, start: int = 0, end: int | None = None) -> np.ndarray:
        """Return frames `start` to `end` as float32 samples."""
        stop = None if end is None else end * FRAME_LENGTH
        return self.samples[start * FRAME_LENGTH : stop] / np.float32(32768)


@dataclass(frozen=True)
class Dataset:
    inventory: PhoneInventory
    lexicon: dict[str, list[Phones]]  # by word of the transcripts
    symbol_pronunciations: list[Phones]  # of the letters and digits
    word_pronunciations: list[Phones]  # of the other words that stand for symbols
    utterances: list[Utterance]
    noises: list[Utterance]


def load_dataset(directory: Path) -> Dataset:
    """Read what `preparation.prepare_dataset` wrote to `directory`."""
    index = json.loads((directory / INDEX_FILE).read_text("utf-8"))

    def load_shard(name: str) -> list[Utterance]:
        samples, offset, utterances = soundfile.read(directory / name, dtype="int16")[0], 0, []
        for entry in index["shards"][name]:
            start, offset = offset, offset + entry.pop("frame_count") * FRAME_LENGTH
            if seed := entry.pop("alignment"):
                entry["alignment"] = Alignment(np.array(seed["labels"]), seed["word_spans"])
            utterances.append(Utterance(**entry, samples=samples[start:offset]))
        return utterances

    with ThreadPoolExecutor() as pool:
        loaded = [entry for shard in pool.map(load_shard, index["shards"]) for entry in shard]
    return Dataset(
        PhoneInventory(index["state_counts"]),
        {word: list(map(tuple, variants)) for word, variants in index["lexicon"].items()},
        list(map(tuple, index["symbol_pronunciations"])),
        list(map(tuple, index["word_pronunciations"])),
        [utterance for utterance in loaded if utterance.corpus != NOISE_CORPUS],
        [utterance for utterance in loaded if utterance.corpus == NOISE_CORPUS],
    )
