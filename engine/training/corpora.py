"""Readers for the training corpora, each in its publisher's own layout."""

import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ..errors import InputError
from ..inputs.folders import recordings_in
from ..inputs.tables import read_table
from .dataset import NOISE_CORPUS

VALIDATION_FOLD_COUNT = 8  # one speaker in this many is held out
MAX_CLIPS_PER_SPEAKER = 40  # Common Voice
AUDIOMNIST_TAKE_COUNT = 8  # of the 50 for each speaker and digit
SPEECH_COMMANDS_CLIP_COUNT = 500  # for each word
# Accents that are rare in Common Voice and common among callers; they are sampled more often.
UPWEIGHTED_ACCENTS = re.compile("England|Scottish|Irish|Welsh|Australia")

TimedPhone = tuple[str, float, float]  # phone, start and end in seconds


@dataclass(frozen=True)
class Recording:
    path: Path
    corpus: str  # a key of the mixtures of `sampling.py`
    speaker: str
    words: tuple[str, ...]  # symbols, and other words in [brackets]
    phone_times: tuple[tuple[TimedPhone, ...], ...] = ()  # for each word, if the corpus has them


def is_validation_speaker(speaker: str) -> bool:
    """Return whether `speaker` is held out. It depends only on the name, so every stage agrees."""
    return zlib.crc32(speaker.encode()) % VALIDATION_FOLD_COUNT == 0


def read_phone_times(table: Path) -> dict[str, tuple[tuple[TimedPhone, ...], ...]]:
    """Return the timed phones of each word, by `path`, from a table with a row for each phone."""
    rows = (row for _, row in read_table(table, ("path", "position", "phone", "start_s", "end_s")))
    return {
        path: tuple(
            tuple((row["phone"], float(row["start_s"]), float(row["end_s"])) for row in word_rows)
            for _, word_rows in groupby(path_rows, lambda row: row["position"])
        )
        for path, path_rows in groupby(rows, lambda row: row["path"])
    }


def parse_phone_column(column: str) -> tuple[tuple[TimedPhone, ...], ...]:
    """Parse `20 IH 29 T 32 | 32 W 40`: a word's start, then each phone and its end, in 10 ms."""
    words = []
    for fields in filter(None, map(str.split, column.split("|"))):
        times = [int(field) / 100 for field in fields[::2]]
        words.append(tuple(zip(fields[1::2], times, times[1:])))
    return tuple(words)


def read_manifests(corpus: str, manifests: Iterable[Path]) -> Iterator[Recording]:
    """Yield the rows of `manifests`. Phone times come from a `phones` column, or else from a file
    `train-times.tsv` beside the manifest."""
    for manifest in manifests:
        table = manifest.with_name("train-times.tsv")
        times = read_phone_times(table) if table.exists() else {}
        for line, row in read_table(manifest, ("path", "speaker", "text")):
            try:
                phones = parse_phone_column(row.get("phones", "")) or times.get(row["path"], ())
            except ValueError as error:
                raise InputError(f"{manifest}:{line}: column phones: {error}") from None
            words = tuple(row["text"].split())
            yield Recording(manifest.parent / row["path"], corpus, row["speaker"], words, phones)


def read_common_voice(directories: Iterable[Path]) -> Iterator[Recording]:
    """Yield the validated clips of directories that have `validated.tsv` and `clips/`."""
    by_speaker: dict[str, dict[str, Recording]] = defaultdict(dict)
    for directory in directories:
        with (directory / "validated.tsv").open(encoding="utf-8", newline="") as table:
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
                path, text = directory / "clips" / row["path"], row["sentence"].replace("’", "'")
                words = tuple(f"[{word}]" for word in re.findall(r"\w+(?:'\w+)*", text.lower()))
                is_rare = UPWEIGHTED_ACCENTS.search(row["accents"])
                corpus = "common-voice-accents" if is_rare else "common-voice"
                corpus = "common-voice-south-asia" if "India" in row["accents"] else corpus
                if words and path.exists():
                    recording = Recording(path, corpus, row["client_id"], words)
                    by_speaker[recording.speaker][path.name] = recording
    for clips in by_speaker.values():
        yield from list(clips.values())[:MAX_CLIPS_PER_SPEAKER]


def read_audiomnist(directory: Path) -> Iterator[Recording]:
    """Yield clips named `data/SPEAKER/DIGIT_SPEAKER_TAKE.wav`."""
    for path in sorted(directory.glob("data/*/*_*_*.wav")):
        digit, speaker, take = path.stem.split("_")
        if int(take) < AUDIOMNIST_TAKE_COUNT:
            yield Recording(path, "audiomnist", f"audiomnist-{speaker}", (digit,))


def read_speech_commands(directory: Path, excluded: Collection[str]) -> Iterator[Recording]:
    """Yield first takes, named `WORD/SPEAKER_nohash_0.wav`, of speakers not in `excluded`."""
    for word_directory in sorted(directory.glob("*/")):
        clips = [
            Recording(path, "commands", speaker, (f"[{word_directory.name}]",))
            for path in word_directory.glob("*_nohash_0.wav")
            if (speaker := path.stem.partition("_")[0]) not in excluded
        ]
        # A different order for each word, so that the words have different speakers.
        clips.sort(key=lambda clip: (zlib.crc32(f"{clip.words}{clip.speaker}".encode()), clip.path))
        yield from clips[:SPEECH_COMMANDS_CLIP_COUNT]


def read_data_directory(directory: Path) -> Iterator[Recording]:
    """Yield the training manifests under `directory`, in the layout of docs/acoustic-model.md."""
    patterns = {
        "an4": ("an4/train.tsv", "an4/train-words.tsv"),
        "commands": ("commands/train.tsv", "commands/train-words.tsv"),
        "readers": ("speech/readers.tsv",),
        "learners": ("speech/learners.tsv",),
    }
    for corpus, names in patterns.items():
        yield from read_manifests(corpus, filter(Path.exists, map(directory.joinpath, names)))


def read_test_speakers(directory: Path) -> set[str]:
    """Return the Speech Commands speakers that `directory` reserves for measuring."""
    manifests = directory.glob("commands/dev*.tsv")
    return {recording.speaker for recording in read_manifests("commands", manifests)}


def list_recordings(
    data: Path,
    synthetic: Path | None,
    common_voice: Iterable[Path],
    audiomnist: Path | None,
    speech_commands: Path | None,
) -> list[Recording]:
    """Return all that training reads from these directories. A corpus that is None is left out."""
    recordings = list(read_data_directory(data))
    if not recordings:
        raise InputError(f"{data}: it has none of an4/train.tsv, speech/readers.tsv and the like")
    recordings += read_common_voice(common_voice)
    recordings += read_audiomnist(audiomnist) if audiomnist else ()
    if speech_commands:
        recordings += read_speech_commands(speech_commands, read_test_speakers(data))
    if synthetic:
        recordings += read_manifests("synthetic", [synthetic / "train.tsv"])
        recordings += read_manifests("synthetic-words", synthetic.glob("words/train.tsv"))
    noises = recordings_in(data / "noise/train") if (data / "noise/train").is_dir() else ()
    return recordings + [Recording(Path(path), NOISE_CORPUS, NOISE_CORPUS, ()) for path in noises]
