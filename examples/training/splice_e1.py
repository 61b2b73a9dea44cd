"""Make strings of five E1 symbols, like the paper's, from recordings of any letters.

    python examples/training/splice_e1.py TIMES OUT

TIMES is a table with a row for each phone, as `spellplan learn --times` takes, and a `word`
column. A recording's folder is its speaker. OUT gets the strings and `train.tsv`.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from spellplan.inputs.audio import read_audio
from spellplan.inputs.tables import read_table
from spellplan.language.knowledge import load_knowledge
from spellplan.signal.spectrum import RATE, faded

LENGTH = 5  # symbols in a string
USES = 2  # of each spoken symbol
GAP_S, EDGE_S, QUIET_S = (0.02, 0.08), 0.15, 0.05

Spoken = tuple[str, Path, int, int]  # a symbol, its recording, and its first and last sample


def by_speaker(times: Path) -> dict[str, list[Spoken]]:
    symbols, phones = load_knowledge("paper").symbols, defaultdict(list)
    for _, row in read_table(times, ("path", "position", "word", "start_s", "end_s")):
        if row["word"] in symbols:
            edges = (round(RATE * float(row[column])) for column in ("start_s", "end_s"))
            phones[row["word"], times.parent / row["path"], row["position"]] += edges
    spoken = defaultdict(list)
    for (symbol, path, _), edges_of_word in phones.items():
        spoken[path.parent.name].append((symbol, path, min(edges_of_word), max(edges_of_word)))
    return spoken


def background(samples: np.ndarray) -> np.ndarray:
    """A quiet piece of a recording; not the quietest, which may be digital silence."""
    size = round(QUIET_S * RATE)
    pieces = samples[: len(samples) // size * size].reshape(-1, size)
    quiet = pieces[np.argsort(pieces.var(axis=1))[len(pieces) // 20]]
    return quiet - quiet.mean()


def spliced(string: list[Spoken], random: np.random.Generator) -> np.ndarray:
    pause = background(read_audio(string[0][1]))
    parts = [np.resize(pause, round(EDGE_S * RATE))]
    for _, path, start, end in string:
        word = read_audio(path)[start:end]
        parts += [faded(word - word.mean()), np.resize(pause, round(random.uniform(*GAP_S) * RATE))]
    return np.concatenate([*parts, parts[0]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    random, rows = np.random.default_rng(0), ["path\tspeaker\ttext\n"]
    for speaker, spoken in sorted(by_speaker(options.times).items()):
        order = [spoken[n] for _ in range(USES) for n in random.permutation(len(spoken))]
        for first in range(0, len(order), LENGTH):
            string, name = order[first : first + LENGTH], f"{speaker}-{first // LENGTH}.flac"
            soundfile.write(options.out / name, spliced(string, random), RATE)
            rows.append(f"{name}\t{speaker}\t{' '.join(symbol for symbol, *_ in string)}\n")
    (options.out / "train.tsv").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    main()
