"""Text-to-speech engines behind one call: a voice turns a phrase into samples."""

import csv
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice, SynthesisConfig

RATE = 16000
PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
# Kokoro writes diphthongs and affricates as one character.
KOKORO_SPELLING = {"eɪ": "A", "aɪ": "I", "oʊ": "O", "əʊ": "Q", "aʊ": "W", "dʒ": "ʤ", "tʃ": "ʧ"}
# By the first letter of a voice's name, which is its language.
KOKORO_ACCENTS = {"a": ("american",), "b": ("british", "broad"), "h": ("indian", "accented")}
# `A+B` is a blend, which makes more speakers of the four Hindi voices.
KOKORO_VOICES = """
    af_aoede af_heart af_nicole af_nova af_sarah am_adam am_eric am_michael am_puck
    bf_alice bf_emma bf_isabella bf_lily bm_daniel bm_fable bm_george bm_lewis
    ef_dora em_santa jf_gongitsune jf_nezumi jf_tebukuro jm_kumo pm_santa zm_yunxi zm_yunyang
    hf_alpha hf_beta hm_omega hm_psi hf_alpha+jf_gongitsune hf_beta+zf_xiaoni
    hm_omega+am_fenrir hm_psi+im_nicola hm_psi+am_liam
""".split()  # noqa: SIM905
ESPEAK_ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-gb-x-gbclan", "en-029")
ESPEAK_VARIANTS = ("m3", "f2")

Speak = Callable[[str, float], np.ndarray]  # (phrase, speed) -> samples at RATE


@dataclass(frozen=True)
class Voice:
    name: str
    accents: tuple[str, ...]  # columns of pronunciations.tsv, one for each round of the symbols
    speak: Speak
    needs_long_phrases: bool = False  # it pads a short phrase with spurious sounds


def read_pronunciations() -> list[dict[str, str]]:
    """Return one row for each symbol: its text, a spelling, and IPA in five accents."""
    with Path(__file__).with_name("pronunciations.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def open_session(repository: str, file_name: str) -> onnxruntime.InferenceSession:
    """Load an ONNX model from the hub on one thread, so that each process takes one core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(hf_hub_download(repository, file_name), options)


def load_piper_voices() -> Iterator[Voice]:
    """Yield Piper's voices, which take IPA."""
    onnxruntime.set_seed(0)
    for name, file_name in PIPER.items():
        config = Path(hf_hub_download("rhasspy/piper-voices", file_name + ".json"))
        model = PiperVoice(
            session=open_session("rhasspy/piper-voices", file_name),
            config=PiperConfig.from_dict(json.loads(config.read_text("utf-8"))),
        )

        def speak(phrase: str, speed: float, model: PiperVoice = model) -> np.ndarray:
            ids = model.phonemes_to_ids(list(phrase))
            samples = model.phoneme_ids_to_audio(ids, SynthesisConfig(length_scale=1 / speed))
            return soxr.resample(samples, model.config.sample_rate, RATE)

        american = ("american",) * 3 + ("british", "accented")
        accents = ("british", "broad") * 2 if name == "cori" else american
        yield Voice(f"piper-{name}", accents, speak)


def load_kokoro_voices(directory: Path, names: Iterable[str] = KOKORO_VOICES) -> Iterator[Voice]:
    """Yield the voices `names`, whose style files are in `directory`. They take IPA."""
    session = open_session(KOKORO, "onnx/model.onnx")
    tokenizer = Path(hf_hub_download(KOKORO, "tokenizer.json"))
    tokens = json.loads(tokenizer.read_text("utf-8"))["model"]["vocab"]
    for name in names:
        parts = [np.fromfile(directory / f"{part}.bin", np.float32) for part in name.split("+")]
        styles = (0.65 * parts[0] + 0.35 * parts[-1]).reshape(-1, 1, 256)

        def speak(
            phrase: str, speed: float, name: str = name, styles: np.ndarray = styles
        ) -> np.ndarray:
            for ipa, character in KOKORO_SPELLING.items():
                phrase = phrase.replace(ipa, character)
            if name.startswith("a"):
                phrase = phrase.replace("ː", "")  # its American voices never saw a length mark
            ids = [0, *(tokens[c] for c in phrase if c in tokens), 0]
            style = styles[len(ids) - 2]
            inputs = {"input_ids": [ids], "style": style, "speed": np.array([speed], np.float32)}
            return soxr.resample(session.run(None, inputs)[0][0], 24000, RATE)

        accents = ("indian",) if "+" in name else KOKORO_ACCENTS.get(name[0], ("accented",))
        yield Voice(f"kokoro-{name}", accents, speak, needs_long_phrases=True)


def run_synthesiser(*command: str) -> np.ndarray:
    """Run a command whose last argument is to be the output WAV file, and return its samples."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as wav:
        subprocess.run([*command, wav.name], check=True)
        return soxr.resample(*soundfile.read(wav.name, dtype="float32"), RATE)


def load_flite_voices() -> Iterator[Voice]:
    """Yield Flite's 16 kHz voices, which take ordinary spelling."""
    for name in ("awb", "rms", "slt", "kal16"):

        def speak(phrase: str, speed: float, name: str = name) -> np.ndarray:
            stretch = f"duration_stretch={1 / speed}"
            return run_synthesiser("flite", "-voice", name, "--setf", stretch, "-t", phrase, "-o")

        yield Voice(f"flite-{name}", ("spelling",) * 2, speak)


def load_espeak_voices(variants: Sequence[str] = ESPEAK_VARIANTS) -> Iterator[Voice]:
    """Yield eSpeak NG's English accents, which take ordinary spelling."""
    for name in (f"{accent}+{variant}" for accent in ESPEAK_ACCENTS for variant in variants):

        def speak(phrase: str, speed: float, name: str = name) -> np.ndarray:
            rate = str(round(165 * speed))
            return run_synthesiser("espeak-ng", "-v", name, "-s", rate, phrase, "-w")

        yield Voice(f"espeak-{name}", ("spelling",), speak)
