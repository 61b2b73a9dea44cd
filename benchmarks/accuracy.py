"""The accuracy tables of the docs, with PocketSphinx and Whisper base run beside Spellplan.

The section `rejection` also needs `COMMON_VOICE`: corpus directories, separated as in `PATH`.
"""

import os
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rule_trials
import tables
import trials
from peer import Peer, write_model
from scenes import SCENES, over_a_radio, scene
from spellplan import Recognizer, Result, Symbol
from spellplan.evaluation import Evaluation
from spellplan.inputs.manifest import Entry
from spellplan.language import statements as st
from spellplan.language.knowledge import load_knowledge
from spellplan.learning.prompts import prompt_strings
from tables import Rows
from whisper_peer import transcribe_cached

PEER_SETS = ("callers/names", "callers/numbers", "an4/dev", "an4/dev-phone")
ABLATION_SETS = ("an4/dev", "an4/dev-e1", "an4/dev-phone", "callers/names")


@cache
def _ours(data: Path, name: str) -> Evaluation:
    return trials.evaluate(
        Recognizer(vocabulary=trials.vocabulary_of(name)), trials.entries_of(data, name)
    )


def _theirs(entries: Iterable[Entry], vocabulary: str = "all") -> Evaluation:
    recognizer = Recognizer(vocabulary=vocabulary)
    with TemporaryDirectory() as folder:
        peer = Peer(
            write_model(Path(folder), [x for x in recognizer.interpreter.symbols if x.isalnum()])
        )

    def hear(path: Path) -> Result:
        return Result("ok", "", tuple(Symbol(word, 0, 0, 1, ()) for word in peer.recognize(path)))

    return trials.evaluate(recognizer, entries, hear)


def _pooled(evaluations: Iterable[Evaluation]) -> float:
    totals = [evaluation.total for evaluation in evaluations]
    return 100 * sum(total.errors for total in totals) / sum(total.symbols for total in totals)


def _evaluate_whisper(entries: Sequence[Entry], vocabulary: str) -> float:
    """Return the error of the better of its two ways of decoding."""
    recognizer = Recognizer(vocabulary=vocabulary)
    symbols = "".join(x for x in recognizer.interpreter.symbols if x.isalnum())
    evaluations = Evaluation(recognizer.knowledge), Evaluation(recognizer.knowledge)
    for entry, outputs in zip(entries, transcribe_cached([x.path for x in entries], symbols)):
        for evaluation, output in zip(evaluations, outputs):
            evaluation.add(entry, Result("ok", "", tuple(Symbol(x, 0, 0, 1, ()) for x in output)))
    return min(evaluation.total.error_percent for evaluation in evaluations)


def peers(data: Path) -> Rows:
    yield "Symbol error, %", "PocketSphinx", "Whisper base", "Spellplan"
    for name in PEER_SETS:
        entries, vocabulary = trials.entries_of(data, name), trials.vocabulary_of(name)
        sphinx, whisper = _theirs(entries, vocabulary), _evaluate_whisper(entries, vocabulary)
        yield name, sphinx.total.error_percent, whisper, _ours(data, name).total.error_percent


def errors(data: Path) -> Rows:
    kinds = "Sub.", "Del.", "Ins.", "Strings right %", "In top 3 %", "Calibration error"
    yield "Set", "Symbols", "Error %", *kinds
    for name in (*trials.SETS, *trials.STRANGERS, *trials.WORDINGS):
        ours, total = _ours(data, name), _ours(data, name).total
        yield (
            *(name, total.symbols, total.error_percent),
            *(total.substitutions, total.deletions, total.insertions),
            100 * total.strings_right / total.strings,
            *(ours.top_percent(3), f"{ours.calibration_error():.3f}"),
        )


def halves(data: Path) -> Rows:
    english = load_knowledge()
    variants = {
        "the segmenter alone": trials.without(english, lambda s: isinstance(s, st.Rule)),
        "with the written rules": trials.remove_detector(english),
        "with the detector too, as shipped": english,
        "the detector, with no written clause": trials.remove_clauses(english),
    }
    yield "Symbol error, %", *ABLATION_SETS, "Together"
    for title, knowledge in variants.items():
        own = [
            trials.evaluate(
                Recognizer(knowledge, trials.vocabulary_of(x)), trials.entries_of(data, x)
            )
            for x in ABLATION_SETS
        ]
        yield title, *(evaluation.total.error_percent for evaluation in own), _pooled(own)


def plan(data: Path) -> Rows:
    english, entries = load_knowledge(), trials.entries_of(data, "an4/dev")
    yield "On an4/dev", "Operators run for a syllable", "ms in them for a syllable", "Rules fired"
    for name, knowledge in (
        ("the plan", english),
        ("everything", trials.running_everything(english)),
    ):
        runs, seconds, firings = rule_trials.operator_work(knowledge, entries)
        yield name, runs, f"{1000 * seconds:.2f}", firings


def features(data: Path) -> Rows:
    names = "an4/dev", "an4/dev-phone", "voices/voices", "words/nato", "words/others"
    entries = [entry for name in names for entry in trials.entries_of(data, name)]
    yield "Feature", "Sounds with it", "Said to have it %", "Sounds without", "Said not to %"
    for name, (has, lacks) in rule_trials.feature_verdicts(load_knowledge(), entries).items():
        yield (
            name,
            len(has),
            100 * float(np.mean(has)),
            len(lacks),
            100 * (1 - float(np.mean(lacks))),
        )


def new_words(data: Path) -> Rows:
    english, entries = load_knowledge(), trials.entries_of(data, "an4/dev-words")
    yield "The line added", "Said", "Heard", "Errors on an4/dev then"
    yield "none", "", "", _ours(data, "an4/dev").total.errors
    for line in rule_trials.NEW_WORDS:
        knowledge = english.with_files({"new.kb": line})
        errors = trials.evaluate(
            Recognizer(knowledge), trials.entries_of(data, "an4/dev")
        ).total.errors
        cell = "`" + line.replace("|", r"\|") + "`"
        yield cell, *rule_trials.times_heard(knowledge, line.split()[1], entries), errors


def slow(data: Path) -> Rows:
    yield "`voices` as", "Symbols", "PocketSphinx %", "Spellplan %", "Sub.", "Del.", "Ins."
    for name in SCENES:
        with TemporaryDirectory() as folder:
            entries = list(scene(data, name, Path(folder)))
            theirs, ours = _theirs(entries).total, trials.evaluate(Recognizer(), entries).total
        kinds = ours.substitutions, ours.deletions, ours.insertions
        yield name, ours.symbols, theirs.error_percent, ours.error_percent, *kinds


def confidence(data: Path) -> Rows:
    pooled = [_ours(data, name).confidences() for name in trials.SETS]
    sides = [pooled[0], tuple(map(np.concatenate, zip(*pooled)))]
    yield (
        "`--min-confidence`",
        "an4/dev: kept %",
        "wrong among them %",
        "All sets: kept %",
        "wrong among them %",
    )
    for least in ("0", "0.5", "0.7", "0.9", "0.97", "0.99"):
        kept = [(given >= float(least), right) for given, right in sides]
        yield (
            least,
            *(
                float(x)
                for keep, right in kept
                for x in (100 * keep.mean(), 100 - 100 * right[keep].mean())
            ),
        )


def rejection(data: Path) -> Rows:
    recognizer, words = Recognizer(), _ours(data, "an4/dev-words").total
    yield "Measure", "Result"
    yield (
        "Symbols a minute from noise/dev",
        trials.symbols_per_minute(recognizer, data / "noise/dev"),
    )
    directories = filter(None, os.environ.get("COMMON_VOICE", "").split(os.pathsep))
    if sentences := trials.list_held_out_sentences(map(Path, directories)):
        title = f"Common Voice sentences of {len(sentences)} held-out speakers that give a code, %"
        yield title, trials.compute_code_percent(recognizer, sentences)
    names = [entry.path for entry in trials.entries_of(data, "callers/unspelled")]
    yield "callers/unspelled that give a code, %", trials.compute_code_percent(recognizer, names)
    commands = trials.entries_of(data, "commands/dev-words")
    yield "commands/dev-words that give no symbol, %", trials.silent_share(recognizer, commands)
    yield (
        "Other words in an4/dev-words that give no symbol, %",
        100 * words.other_words_rejected / words.other_words,
    )


def handling(data: Path) -> Rows:
    recognizer, entries = Recognizer(), trials.entries_of(data, "an4/dev")
    delays: list[float] = []
    yield "an4/dev", "Symbol error %"
    for name, change in trials.HANDLINGS.items():
        yield (
            name,
            trials.evaluate(
                recognizer, entries, trials.handled(recognizer, change)
            ).total.error_percent,
        )
    error = trials.evaluate(
        recognizer, entries, trials.streamed(recognizer, delays)
    ).total.error_percent
    usual, longest = 1000 * np.median(delays), 1000 * max(delays)
    yield (f"as a live stream (delay: median {usual:.0f} ms, longest {longest:.0f} ms)", error)


def phonetics(data: Path) -> Rows:
    recognizer = Recognizer(trace=True)
    yield "Measure", "Result"
    yield (
        "Mean distance of D from the labels in vot/, ms",
        float(np.abs(list(trials.onset_time_errors(recognizer, data / "vot"))).mean()),
    )
    for number, error in enumerate(
        trials.formant_errors(recognizer, trials.entries_of(data, "an4/dev")), 1
    ):
        yield f"Median distance of F{number} from Praat's on an4/dev, %", float(error)


def _espeak(voice: str, folder: Path) -> list[Entry]:
    entries = []
    for number, text in enumerate(prompt_strings(load_knowledge().plain_symbols, 7)):
        path, pace = folder / f"{voice}-{number}.wav", ("-s", str(130 + 7 * (number % 6)))
        subprocess.run(
            ["espeak-ng", "-v", voice, *pace, "-w", path, text.replace(" ", ", ")], check=True
        )
        entries.append(Entry(path, text, voice, path.name))
    return entries


def _halves(entries: Sequence[Entry]) -> list[list[list[Entry]]]:
    """Half of the speakers and the others, both ways round."""
    speakers = list(trials.by_speaker(entries))
    halves = [[entry for own in speakers[half::2] for entry in own] for half in (0, 1)]
    return [halves, halves[::-1]]


def adapting(data: Path) -> Rows:
    with TemporaryDirectory() as folder:
        radio = [over_a_radio(e, Path(folder)) for e in trials.entries_of(data, "an4/dev")]
        voices = [
            _espeak(voice, Path(folder)) for voice in ("en-gb-scotland", "en-029", "en-gb-x-rp+f3")
        ]
        splits: dict[str, Sequence[Sequence[list[Entry]]]] = {
            "fsdd: each speaker, three takes of each digit to learn from and two to test": [
                (
                    [e for e in own if e.path.stem[-1] < "3"],
                    [e for e in own if e.path.stem[-1] >= "3"],
                )
                for own in trials.by_speaker(trials.entries_of(data, "fsdd/fsdd"))
            ],
            "eSpeak NG in three accents: the prompts to learn from, other strings to test": [
                (own[:24], own[24:]) for own in voices
            ],
            "an4/dev, overdriven and cut to 500-2500 Hz: half of the speakers to learn from,"
            " the others to test": _halves(radio),
            "room: each speaker, alternate recordings": [
                (own[::2], own[1::2])
                for own in trials.by_speaker(trials.entries_of(data, "room/room"))
            ],
            "an4/dev, already well matched: each speaker, alternate recordings": [
                (own[::2], own[1::2])
                for own in trials.by_speaker(trials.entries_of(data, "an4/dev"))
            ],
        }
        yield "Voice or channel", "Symbols", "Errors before", "After", "Removed %"
        for name, pairs in splits.items():
            symbols, before, after = map(
                sum, zip(*(trials.adaptation(load_knowledge(), *pair) for pair in pairs))
            )
            yield name, symbols, before, after, 100 * (before - after) / before


if __name__ == "__main__":
    sections = (
        errors,
        peers,
        halves,
        plan,
        features,
        new_words,
        slow,
        confidence,
        rejection,
        handling,
    )
    tables.main(__doc__, (*sections, phonetics, adapting))
