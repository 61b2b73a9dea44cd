"""Make training and development manifests from a clone of github.com/cmusphinx/an4.

    python examples/training/an4_manifests.py AN4_CLONE OUT

Of AN4's training speakers, every fifth in name order is kept for `dev`. Recordings with words
that are no symbol go to `train-words.tsv` and `dev-words.tsv`.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

DIGITS = ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"]
SYMBOLS = {name: str(digit) for digit, name in enumerate(DIGITS)} | {"OH": "O"}


def written(word: str) -> str:
    return SYMBOLS.get(word, word if len(word) == 1 else f"[{word.lower()}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    audio = {path.stem: path.resolve() for path in options.clone.glob("wav/**/*.wav")}
    transcription = (options.clone / "etc" / "an4_train.transcription").read_text("utf-8")
    lines = re.findall(r"^(?:<s>)?(.*?)(?:</s>)?\s*\((\S+)\)\s*$", transcription, re.MULTILINE)
    held_out = sorted({audio[name].parent.name for _, name in lines})[::5]
    manifests = defaultdict(list)
    for words, name in lines:
        text, speaker = " ".join(map(written, words.split())), audio[name].parent.name
        manifest = ("dev" if speaker in held_out else "train") + "-words" * ("[" in text)
        manifests[manifest].append(f"{audio[name]}\t{speaker}\t{text}\n")
    options.out.mkdir(parents=True, exist_ok=True)
    for manifest, rows in manifests.items():
        (options.out / f"{manifest}.tsv").write_text(
            "path\tspeaker\ttext\n" + "".join(rows), "utf-8"
        )


if __name__ == "__main__":
    main()
