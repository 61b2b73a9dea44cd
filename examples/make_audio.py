"""Synthesise the example recordings with Piper's en_US-ljspeech voice.

    pip install piper-tts huggingface_hub && python examples/make_audio.py

The manifests in audio/ say what each one spells. The voice also speaks a little of the
training audio, so the examples show how Spellplan is used, not how accurate it is.
"""

import csv
from pathlib import Path

import numpy as np
import soundfile
from training.synthesisers import RATE, load_piper_voices, read_pronunciations

AUDIO = Path(__file__).with_name("audio")
OTHER = {"-": "dˈæʃ", "[hello]": "həlˈoʊ", "[yes]": "jˈɛs", "[no]": "nˈoʊ"}
# Where the wording is not just the symbols: "B as in boy, double seven, dash, kilo".
WORDINGS = {"caller.flac": ["bˈiː æz ɪn bˈɔɪ", "dˈʌbəl sˈɛvən", "dˈæʃ", "kˈiːloʊ"]}


def main() -> None:
    speak = next(x for x in load_piper_voices() if x.name == "piper-ljspeech").speak
    sounds = {row["text"]: row["american"] for row in read_pronunciations()} | OTHER
    pause = np.zeros(RATE // 6, np.float32)
    for manifest in [*sorted(AUDIO.glob("*.tsv")), AUDIO.with_name("service") / "answers.tsv"]:
        with manifest.open(encoding="utf-8") as table:
            for row in csv.DictReader(table, delimiter="\t"):
                words = WORDINGS.get(row["path"]) or [sounds[word] for word in row["text"].split()]
                samples = speak(", ".join(words) + ".", 0.95)
                samples = np.concatenate((pause, 0.7 * samples / np.abs(samples).max(), pause))
                soundfile.write(manifest.parent / row["path"], samples, RATE)


if __name__ == "__main__":
    main()
