"""The tables of docs/phrases.md and docs/constraints.md: callers' wordings, and wrong codes."""

import csv
import random
import shlex
import string
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tables
import trials
from spellplan import Recognizer, Result
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry
from spellplan.phrases.interpreter import Interpreter
from spellplan.phrases.wordlist import WordList
from spellplan.scoring.lattice import Lattice
from spellplan.signal.spectrum import RATE, faded
from stdnum.luhn import calc_check_digit
from tables import Rows

NAMES = ("an4/dev", "an4/dev-phone", "an4/dev-room")
# Four voices, as `voices` and `words` name them.
VOICES = (
    ("cameron", "asterisk-au"),
    ("jay_benham", "asterisk-gb"),
    ("callie", "callie"),
    ("amy_gedgaudas", "amy"),
)
CARDS = 100
SENTENCES = 100


@cache
def _recognizer(pattern: str | None = None, vocabulary: str = "all") -> Recognizer:
    return Recognizer(vocabulary=vocabulary, pattern=pattern)


@cache
def _result(path: Path, vocabulary: str = "all") -> Result:
    return _recognizer(None, vocabulary).recognize(path)


@cache
def _lattice(path: Path) -> Lattice:
    """The words are the same under every constraint, so a recording is listened to once."""
    lattice = _result(path).lattice
    assert lattice
    return lattice


def _decided(lattice: Lattice, **constraint: Any) -> Result:
    decider = Interpreter(_recognizer().knowledge, **constraint).start()
    decider.add(lattice)
    return decider.result()


def _percent(outcomes: Iterable[bool]) -> float:
    return 100 * float(np.mean(list(outcomes)))


def _evaluated(entries: Iterable[Entry], vocabulary: str = "all") -> Evaluation:
    return trials.evaluate(_recognizer(), entries, lambda path: _result(path, vocabulary))


def _figures(evaluation: Evaluation) -> tuple[int, float, float]:
    total = evaluation.total
    return total.symbols, total.error_percent, 100 * total.strings_right / total.strings


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def wordings(data: Path) -> Rows:
    yield "Set", "Symbols", "Symbol error %", "Whole strings right %"
    yield "an4/dev-numbers", *_figures(_evaluated(trials.entries_of(data, "an4/dev-numbers")))
    kinds = [row["kind"] for row in _table(data / "phrases/phrases.tsv")]
    phrases = trials.entries_of(data, "phrases/phrases")
    for kind in dict.fromkeys(kinds):
        own = (entry for entry, its in zip(phrases, kinds) if its == kind)
        yield f"phrases/phrases: {kind}", *_figures(_evaluated(own))


def reports(data: Path) -> Rows:
    yield "Recording", "Options", "Meant", "Given"
    for row in _table(data / "reports/reports.tsv"):
        path, options = data / "reports" / row["path"], shlex.split(row["options"], posix=False)
        arguments = options if "-" in options else [*options, str(path)]
        with path.open("rb") as audio:
            command = [sys.executable, "-m", "spellplan", "run", *arguments]
            output = subprocess.run(command, stdin=audio, capture_output=True, text=True).stdout
        given = " ".join(output.split()) or "no match"
        shown = f"`{row['options']}`" if options else ""
        yield (row["path"], shown, row["text"], "the same" if given == row["text"] else given)


def _over_a_telephone(path: Path) -> Result:
    return _recognizer().recognize(trials.apply_telephone_band(read_audio(path)), RATE)


def telephone(data: Path) -> Rows:
    nato = trials.entries_of(data, "words/nato")
    names = [entry for entry in trials.entries_of(data, "voices/voices") if entry.text.isalpha()]
    yield "Letters said as", "Letters", "Error %", "Error over a telephone band %"
    for side, (title, entries) in enumerate((("their names", names), ("NATO words", nato))):
        own = [entry for entry in entries if entry.speaker in [voice[side] for voice in VOICES]]
        narrow = trials.evaluate(_recognizer(), own, _over_a_telephone).total
        yield title, narrow.symbols, _evaluated(own).total.error_percent, narrow.error_percent


def _near_misses(code: str, chance: random.Random) -> dict[str, dict[str, Any]]:
    """Constraints that allow something like a code, but not the code."""
    digits = code.replace("O", "0").isdigit()
    kind = r"\d" if digits else "[A-Z]" if code.isalpha() else "[A-Z0-9]"
    at = chance.randrange(len(code))
    others = string.digits if digits else string.ascii_uppercase
    code = code.replace("O", "0") if digits else code
    other = chance.choice(others.replace(code[at], ""))
    return {
        "A pattern one symbol too short": {"pattern": f"{kind}{{{len(code) - 1}}}"},
        "A pattern one symbol too long": {"pattern": f"{kind}{{{len(code) + 1}}}"},
        "One entry, with a symbol left out": {"entries": [code[:at] + code[at + 1 :]]},
        "One entry, with a symbol added": {"entries": [code[:at] + other + code[at:]]},
        "One entry, with a symbol changed": {"entries": [code[:at] + other + code[at + 1 :]]},
        "The right pattern": {"pattern": f"{kind}{{{len(code)}}}"},
        "The right entry": {"entries": [code]},
    }


def acceptances(entries: Iterable[Entry]) -> dict[str, float]:
    """How often each kind of constraint gives a code, in percent."""
    accepted, chance = defaultdict(list), random.Random(0)
    for entry in entries:
        if len(code := entry.text.replace(" ", "")) > 1:
            for title, constraint in _near_misses(code, chance).items():
                accepted[title].append(_decided(_lattice(entry.path), **constraint).status == "ok")
    return {title: _percent(outcomes) for title, outcomes in accepted.items()}


def refusals(data: Path) -> Rows:
    columns = [acceptances(trials.entries_of(data, name)) for name in NAMES]
    yield "Accepted, %", *NAMES
    for title in columns[0]:
        yield title, *(column[title] for column in columns)


def _digits_by_speaker(data: Path, name: str) -> list[dict[str, list[np.ndarray]]]:
    """The digits that each speaker said, cut out, for those who said most of the ten."""
    words: dict[str, dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for row in _table(data / "an4/dev-times.tsv"):  # a row for each phone
        if row["word"].isdigit():
            words[Path(row["path"]).stem][row["position"]].append(row)
    speakers = []
    for entries in trials.by_speaker(trials.entries_of(data, name)):
        digits = defaultdict(list)
        for entry in entries:
            samples = read_audio(entry.path)
            for phones in words[entry.path.stem].values():
                start, end = float(phones[0]["start_s"]), float(phones[-1]["end_s"])
                piece = samples[round(start * RATE) : round(end * RATE)]
                digits[phones[0]["word"]].append(faded(piece))
        speakers.append(dict(digits))
    return [digits for digits in speakers if len(digits) >= 7]


def _cards(data: Path, name: str, leave_out: bool) -> Iterator[tuple[str, Result]]:
    """Valid card numbers, spliced from one speaker's digits with a pause after every fourth."""
    speakers, chance = _digits_by_speaker(data, name), random.Random(0)
    recognizer = Recognizer(pattern=r"\d{16}", checksum="luhn")
    for number in range(CARDS):
        digits, code = speakers[number % len(speakers)], "-"
        while code[-1] not in digits:
            code = "".join(chance.choices(sorted(digits), k=15))
            code += calc_check_digit(code)
        omitted = chance.randrange(16) if leave_out else None
        parts = [
            np.pad(chance.choice(digits[digit]), (0, RATE * (300 if at % 4 == 3 else 60) // 1000))
            for at, digit in enumerate(code)
            if at != omitted
        ]
        yield code, recognizer.recognize(np.concatenate(parts), RATE)


def cards(data: Path) -> Rows:
    yield "Digits from", "Whole: right %", "Whole: another card %", "A digit left out: accepted %"
    for name in NAMES[:2]:
        whole = list(_cards(data, name, leave_out=False))
        yield (
            name,
            _percent(result.value == code for code, result in whole),
            _percent(result.value not in (code, "") for code, result in whole),
            _percent(result.status == "ok" for _, result in _cards(data, name, leave_out=True)),
        )


def lookups(entries: Sequence[Entry]) -> tuple[float, float, float, float]:
    """The figures of the table `names`."""
    spelled, words = trials.letters_only(entries), set(trials.dictionary_words())
    others = sorted(words - set(spelled.values()))
    lists = [*others, *spelled.values()], others, random.Random(0).sample(others, 1000)
    with_truth, without, short = (
        [_decided(_lattice(path), entries=listed) for path in spelled]
        for listed in map(WordList, lists)
    )
    truths = list(spelled.values())
    return (
        _percent(result.text == truth for result, truth in zip(with_truth, truths)),
        _percent(result.text not in (truth, "") for result, truth in zip(with_truth, truths)),
        _percent(result.status == "ok" for result in without),
        _percent(result.status == "ok" for result in short),
    )


def names(data: Path) -> Rows:
    yield (
        "Letters-only recordings of",
        "In the dictionary: right %",
        "another entry %",
        "Taken out of it: accepted %",
        "Among 1,000 other words: accepted %",
    )
    for name in NAMES:
        yield name, *lookups(trials.entries_of(data, name))


def talk(data: Path) -> Rows:
    sentences = random.Random(0).sample(_table(data / "speech/readers.tsv"), SENTENCES)
    sets = {
        "read sentences": [data / "speech" / row["path"] for row in sentences],
        "commands/dev-words": [e.path for e in trials.entries_of(data, "commands/dev-words")],
    }
    patterns = (r"\w+", r"\d+", r"\d{4}", "booking")
    yield "Gives a code, %", *(f"`{pattern}`" for pattern in patterns)
    for title, paths in sets.items():
        results = ([_decided(_lattice(path), pattern=x) for path in paths] for x in patterns)
        yield title, *(_percent(result.status == "ok" for result in own) for own in results)


def sureness(data: Path) -> Rows:
    yield "Set", "Strings", "Right %", "At confidence 0.9 or more %", "Wrong among those %"
    for name in (*trials.SETS, *trials.STRANGERS):
        vocabulary = trials.vocabulary_of(name)
        recordings = _evaluated(trials.entries_of(data, name), vocabulary).recordings
        right = np.array([all(pair.right for pair in pairs) for _, pairs in recordings])
        sure = np.array([_result(e.path, vocabulary).confidence >= 0.9 for e, _ in recordings])
        wrong = _percent(~right[sure]) if sure.any() else "none"
        yield name, len(right), _percent(right), _percent(sure), wrong


if __name__ == "__main__":
    tables.main(__doc__, (wordings, reports, telephone, refusals, cards, names, talk, sureness))
