"""How often a constraint accepts a code that was not said, in voices that the model finds hard."""

import random
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tables
import trials
from spellplan import Recognizer, Result
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry
from spellplan.language.knowledge import Knowledge, load_knowledge
from spellplan.phrases.interpreter import Interpreter
from spellplan.phrases.wordlist import WordList
from spellplan.scoring.lattice import Lattice
from spellplan.signal.spectrum import RATE, faded
from stdnum import luhn
from tables import Rows
from vininfo import Vin

GROUPS = ("words", "fsdd", "numerals", "callers")
TRIAL_COUNT = 50  # of each kind, for each group and line
MIN_DIGIT_COUNT = 7  # different digits that a voice must have said
VIN_CHARACTERS = "ABCDEFGHJKLMNPRSTUVWXYZ" + string.digits

Voice = dict[str, list[np.ndarray]]  # the takes of each symbol


class Trial(NamedTuple):
    kind: str
    said: str
    lattice: Lattice


def trim_silence(samples: np.ndarray) -> np.ndarray:
    """Return the speech of one word, with a peak of 0.5."""
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    speech = samples[max(loud[0] - RATE // 20, 0) : loud[-1] + RATE // 20]
    return faded(0.5 * speech / np.abs(speech).max())


def collect_voices(entries: Iterable[Entry]) -> list[Voice]:
    """Return the single symbols of each speaker."""
    voices: dict[str, Voice] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if len(entry.text) == 1:
            voices[entry.speaker][entry.text].append(trim_silence(read_audio(entry.path)))
    return [dict(voice) for voice in voices.values()]


def cut_caller_digits(entries: Iterable[Entry]) -> list[Voice]:
    """Return the digits of each caller whose words are one to a digit, rightly heard or not."""
    recognizer, voices = Recognizer(vocabulary="digits", words="plain"), []
    for entry in entries:
        samples, voice = read_audio(entry.path), defaultdict(list)
        symbols, digits = recognizer.recognize(samples, RATE).symbols, entry.text.split()
        for digit, symbol in zip(digits, symbols) if len(digits) == len(symbols) else ():
            start, end = (round(RATE * x) for x in (symbol.start - 0.02, symbol.end + 0.02))
            voice[digit].append(trim_silence(samples[max(start, 0) : end]))
        voices.append(dict(voice))
    return voices


def load_voices(data: Path, group: str) -> list[Voice]:
    if group == "callers":
        voices = cut_caller_digits(trials.entries_of(data, "callers/numbers"))
    elif group == "numerals":  # each speaker has only a few digits, so they are pooled
        entries = trials.entries_of(data, "numerals/numerals")
        voices = collect_voices(Entry(x.path, x.text, group, x.path.name) for x in entries)
    else:
        name = "voices/voices" if group == "words" else "fsdd/fsdd"
        voices = collect_voices(trials.entries_of(data, name))
    return [voice for voice in voices if sum(map(str.isdigit, voice)) >= MIN_DIGIT_COUNT]


def sample_code(
    sample_text: Callable[[], str], is_valid: Callable[[str], bool], expected: bool
) -> str:
    return next(code for code in iter(sample_text, "") if is_valid(code) == expected)


def sample_takes(
    voice: Voice, nato: Voice, names: Sequence[str], rng: random.Random
) -> dict[str, tuple[str, list[np.ndarray]]]:
    """Return, for each kind of trial that `voice` can say, a code and a take of each symbol."""
    digits = sorted(filter(str.isdigit, voice))

    def sample_card() -> str:
        return "".join(rng.choices(digits, k=16))

    codes = {
        "nato": "".join(rng.choices(digits, k=5)),
        "invalid card": sample_code(sample_card, luhn.is_valid, False),
        "valid card": sample_code(sample_card, luhn.is_valid, True),
    }
    if set(voice) >= set(string.ascii_uppercase + string.digits):
        codes["name"] = rng.choice(names)
        codes["invalid vin"] = sample_code(
            lambda: "1" + "".join(rng.choices(VIN_CHARACTERS, k=16)),
            lambda code: Vin(code).verify_checksum(check_year=False),
            False,
        )
    takes = {kind: (code, [rng.choice(voice[x]) for x in code]) for kind, code in codes.items()}
    takes["nato"][1][rng.randrange(5)] = rng.choice(nato[rng.choice(sorted(nato))])
    return takes


@cache
def build_trials(data: Path, group: str, is_telephone: bool) -> list[Trial]:
    """Splice codes from one voice at a time, and listen to each once."""
    voices, rng, recognizer = load_voices(data, group), random.Random(0), Recognizer()
    nato_voices = collect_voices(trials.entries_of(data, "words/nato"))
    names = list(trials.letters_only(trials.entries_of(data, "an4/dev")).values())
    recordings = []
    for index in range(TRIAL_COUNT):
        voice, nato = voices[index % len(voices)], nato_voices[index % len(nato_voices)]
        for kind, (code, takes) in sample_takes(voice, nato, names, rng).items():
            padded = [np.pad(take, (0, rng.randint(80, 300) * RATE // 1000)) for take in takes]
            recordings.append((kind, code, np.concatenate(padded)))
    for entry in trials.entries_of(data, "callers/names") if group == "callers" else ():
        recordings.append(("name", entry.text.replace(" ", ""), read_audio(entry.path)))
    built = []
    for kind, code, samples in recordings:
        heard = trials.apply_telephone_band(samples) if is_telephone else samples
        lattice = recognizer.recognize(heard, RATE).lattice
        assert lattice
        built.append(Trial(kind, code, lattice))
    return built


def decide_trials(
    knowledge: Knowledge, own: Iterable[Trial], kind: str, **constraint: Any
) -> list[tuple[str, Result]]:
    """Return what was said and the result under `constraint`, for each trial of this `kind`."""
    interpreter, results = Interpreter(knowledge, **constraint), []
    for trial in (trial for trial in own if trial.kind == kind):
        decider = interpreter.start()
        decider.add(trial.lattice)
        results.append((trial.said, decider.result()))
    return results


def measure_trials(knowledge: Knowledge, own: Sequence[Trial]) -> list[list[bool]]:
    """Return the outcomes for each column of the table."""
    card = {"pattern": r"\d{16}", "checksum": "luhn"}
    spoken = {trial.said for trial in own if trial.kind == "name"}
    others = WordList(sorted(set(trials.dictionary_words()) - spoken) if spoken else ["A"])
    refused = (
        decide_trials(knowledge, own, "nato", pattern="us-zip"),
        decide_trials(knowledge, own, "invalid card", **card),
        decide_trials(knowledge, own, "invalid vin", checksum="vin"),
        decide_trials(knowledge, own, "name", entries=others),
    )
    valid = decide_trials(knowledge, own, "valid card", **card)
    return [
        *([result.status == "ok" for _, result in results] for results in refused),
        [result.value == said for said, result in valid],
        [result.value not in (said, "") for said, result in valid],
    ]


def format_counts(columns: Iterable[Sequence[bool]]) -> list[str]:
    return [f"{sum(outcomes)} of {len(outcomes)}" if outcomes else "" for outcomes in columns]


def false_accepts(data: Path) -> Rows:
    accepted = "A NATO word in a ZIP code", "An invalid card", "An invalid VIN", "A missing name"
    yield "Voices", *(f"{x}: accepted" for x in accepted), "A valid card: right", "another card"
    rows = []
    for group in GROUPS:
        for is_telephone in (False, True):
            rows.append(measure_trials(load_knowledge(), build_trials(data, group, is_telephone)))
            yield group + ", telephone band" * is_telephone, *format_counts(rows[-1])
    yield "all", *format_counts([x for own in column for x in own] for column in zip(*rows))


if __name__ == "__main__":
    tables.main(__doc__, (false_accepts,))
