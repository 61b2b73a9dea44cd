"""PocketSphinx with its best settings for spelling. As a program, it recognises one file.

    python benchmarks/peer.py MODEL_FOLDER FILE

The settings: a dictionary of just the vocabulary, a flat unigram language model, lw=10, no second
or third pass, and whole utterances at 16 kHz. This module imports nothing of Spellplan, so that
its start can be timed fairly.
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

import soundfile
from pocketsphinx import Decoder, get_model_path

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
DICTIONARY = Path(get_model_path("en-us/cmudict-en-us.dict"))


def write_model(folder: Path, symbols: Sequence[str]) -> Path:
    words = [DIGITS[int(symbol)] if symbol.isdigit() else symbol.lower() for symbol in symbols]
    lines = DICTIONARY.read_text("utf-8").splitlines(keepends=True)
    own = (line for line in lines if line.split()[0].split("(")[0] in words)
    (folder / "words.dict").write_text("".join(own))
    grams = [f"{-math.log10(len(words) + 1):.4f} {word}" for word in (*words, "<s>", "</s>")]
    model = ["\\data\\", f"ngram 1={len(grams)}", "", "\\1-grams:", *grams, "", "\\end\\", ""]
    (folder / "words.lm").write_text("\n".join(model))
    return folder


class Peer:
    def __init__(self, folder: Path) -> None:
        files = {"dict": str(folder / "words.dict"), "lm": str(folder / "words.lm")}
        self._decoder = Decoder(**files, lw=10, fwdflat=False, bestpath=False, loglevel="FATAL")

    def recognize(self, path: Path) -> list[str]:
        samples, rate = soundfile.read(path, dtype="int16")
        if rate != 16000:
            import soxr

            samples = soxr.resample(samples, rate, 16000)
        self._decoder.start_utt()
        self._decoder.process_raw(samples.tobytes(), full_utt=True)
        self._decoder.end_utt()
        words = self._decoder.hyp().hypstr.split() if self._decoder.hyp() else []
        return [str(DIGITS.index(word)) if word in DIGITS else word.upper() for word in words]


if __name__ == "__main__":
    print(*Peer(Path(sys.argv[1])).recognize(Path(sys.argv[2])))
