"""Measurements that the benchmarks report and the tests hold to a ceiling."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import butter, sosfilt
from spellplan import InputError, Recognizer, Result
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry, read_manifest
from spellplan.inputs.textgrid import labelled_intervals
from spellplan.language import statements as st
from spellplan.language.editing import Draft
from spellplan.language.knowledge import Knowledge
from spellplan.learning.adapt import adapt
from spellplan.learning.corpus import recordings_of
from spellplan.signal.operators import OPERATORS
from spellplan.signal.spectrum import RATE
from spellplan.training.corpora import is_validation_speaker, read_common_voice
from spellplan.workbench.phonetics import requested

SETS = (
    *("an4/dev", "an4/dev-e1", "an4/dev-noise", "an4/dev-phone", "an4/dev-room"),
    *("voices/voices", "commands/dev", "fsdd/fsdd"),
)
STRANGERS = ("room/room", "children/digits", "callers/names", "callers/numbers")
WORDINGS = ("numerals/numerals", "words/nato", "words/others", "words/strings", "phrases/phrases")


def entries_of(data: Path, name: str) -> list[Entry]:
    return read_manifest(data / f"{name}.tsv")


def by_speaker(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    for speaker in sorted({entry.speaker for entry in entries}):
        yield [entry for entry in entries if entry.speaker == speaker]


def vocabulary_of(name: str) -> str:
    return "e1" if name.endswith("-e1") else "all"


def evaluate(
    recognizer: Recognizer, entries: Iterable[Entry], hear: Callable[[Path], Result] | None = None
) -> Evaluation:
    evaluation = Evaluation(recognizer.knowledge)
    for entry in entries:
        evaluation.add(entry, (hear or recognizer.recognize)(entry.path))
    return evaluation


def without(knowledge: Knowledge, unwanted: Callable[[st.Statement], bool]) -> Knowledge:
    """Without some statements of one line each."""
    draft = Draft(knowledge)
    for statement in filter(unwanted, knowledge.statements):
        draft.replace(statement, "")
    return draft.knowledge()


def remove_detector(knowledge: Knowledge) -> Knowledge:
    return without(knowledge, lambda s: isinstance(s, st.Rule) and s.action == st.DETECTOR)


def remove_clauses(knowledge: Knowledge) -> Knowledge:
    """Empty the written rules, so that the detector decides every dimension that is in doubt."""
    draft = Draft(knowledge)
    for relation in knowledge.relations:
        draft.set_body(relation, st.Body())
    return draft.knowledge()


def compute_code_percent(recognizer: Recognizer, paths: Iterable[Path]) -> float:
    """Return the percentage of `paths` whose status is `ok`."""
    return 100 * float(np.mean([recognizer.recognize(path).status == "ok" for path in paths]))


def list_held_out_sentences(directories: Iterable[Path]) -> list[Path]:
    """Return a Common Voice clip of each speaker whom training holds out, the first of theirs."""
    clips = (x for x in read_common_voice(directories) if is_validation_speaker(x.speaker))
    return [next(own).path for _, own in groupby(clips, lambda clip: clip.speaker)]


def running_everything(knowledge: Knowledge) -> Knowledge:
    """With every operator run on every syllable."""
    rules = "".join(f"EVERY-{name} = SYLLABLE -> {name}\n" for name in OPERATORS)
    return knowledge.with_files({"0.kb": rules})


def apply_telephone_band(samples: np.ndarray) -> np.ndarray:
    """Return `samples` limited to 300-3400 Hz, and passed through a rate of 8 kHz."""
    band = butter(6, (300, 3400), "band", fs=RATE, output="sos")
    return soxr.resample(soxr.resample(sosfilt(band, samples), RATE, 8000), 8000, RATE)


def _hum(samples: np.ndarray) -> np.ndarray:
    phase = 2 * np.pi * 50 * np.arange(len(samples)) / RATE
    return samples + samples.std() * (np.sin(phase) + 0.2 * np.sin(3 * phase)) / 2


# Each takes samples whose peak is 1.
HANDLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "40 dB down, in 16 bits": lambda x: np.round(x * 327.68).astype(np.int16),
    "clipped at half its peak": lambda x: x.clip(-0.5, 0.5),
    "with a DC offset": lambda x: 0.5 * x + 0.3,
    "with mains hum 9 dB down": _hum,
}


def handled(
    recognizer: Recognizer, change: Callable[[np.ndarray], np.ndarray]
) -> Callable[[Path], Result]:
    def hear(path: Path) -> Result:
        samples = read_audio(path)
        return recognizer.recognize(change(samples / np.abs(samples).max()), RATE)

    return hear


def streamed(recognizer: Recognizer, delays: list[float]) -> Callable[[Path], Result]:
    """In chunks of 20 ms. `delays` gets the seconds from each symbol's end to its first return;
    what `finish` returns again, to correct the preview, is not counted."""

    def hear(path: Path) -> Result:
        samples, stream, size = read_audio(path), recognizer.stream(RATE), RATE // 50
        for at in range(0, len(samples), size):
            delays.extend((at + size) / RATE - s.end for s in stream.feed(samples[at : at + size]))
        given_end = max((symbol.end for symbol in stream.symbols), default=0)
        delays.extend(len(samples) / RATE - s.end for s in stream.finish() if s.start >= given_end)
        assert stream.result
        return stream.result

    return hear


def symbols_per_minute(recognizer: Recognizer, folder: Path) -> float:
    results = [recognizer.recognize(path) for path in sorted(folder.iterdir())]
    count = sum(symbol.symbol != st.OTHER for result in results for symbol in result.symbols)
    return 60 * count / sum(result.duration for result in results)


def silent_share(recognizer: Recognizer, entries: Sequence[Entry]) -> float:
    """The percentage of recordings that give nothing but `?`."""
    return 100 * float(
        np.mean([not recognizer.recognize(e.path).text.strip("? ") for e in entries])
    )


def letters_only(entries: Iterable[Entry]) -> dict[Path, str]:
    spelled = {entry.path: entry.text.replace(" ", "") for entry in entries}
    return {path: text for path, text in spelled.items() if text.isalpha()}


def dictionary_words() -> list[str]:
    from peer import DICTIONARY

    words = (line.split()[0].upper() for line in DICTIONARY.read_text("utf-8").splitlines())
    return sorted({word for word in words if re.fullmatch("[A-Z]+", word)})


def onset_time_errors(recognizer: Recognizer, folder: Path) -> Iterator[float]:
    """D less the labelled voice onset time, in ms, given only the interval of the word."""
    for path in sorted(folder.glob("*.flac")):
        ((start, end, _),) = labelled_intervals(path, "vot")
        word = max(
            labelled_intervals(path, "words"), key=lambda w: min(w[1], end) - max(w[0], start)
        )
        (syllable,) = requested(recognizer, read_audio(path), [word])
        assert syllable
        yield float(
            syllable.findings.measures[recognizer.knowledge.catalogue.column["D"]]
        ) - 1000 * (end - start)


def formant_errors(recognizer: Recognizer, entries: Iterable[Entry]) -> np.ndarray:
    """The median distance of F1, F2 and F3 from Praat's, in percent, on the steady vowels."""
    import parselmouth

    errors, column = [], recognizer.knowledge.catalogue.column
    recognizer = Recognizer(running_everything(recognizer.knowledge), trace=True)
    for entry in entries:
        ceiling = 5500 if entry.speaker.startswith("f") else 5000
        track = parselmouth.Sound(read_audio(entry.path), RATE).to_formant_burg(
            maximum_formant=ceiling
        )
        for symbol in recognizer.recognize(entry.path).symbols:
            if symbol.symbol in set("BCDEGPTVFSMNR") and symbol.syllable:
                found = symbol.syllable.findings
                vowel = next(fact for fact in found.facts if fact.name == "PE16")
                theirs = [
                    track.get_value_at_time(n, (vowel.start + vowel.end) / 2000) for n in (1, 2, 3)
                ]
                ours = found.measures[[column[f"F{n}"] for n in (1, 2, 3)]]
                errors.append(np.abs(ours / theirs - 1))
    return 100 * np.nanmedian(errors, axis=0)


def adaptation(
    knowledge: Knowledge, lessons: Sequence[Entry], rest: Sequence[Entry]
) -> tuple[int, int, int]:
    """Symbols in `rest`, and its errors before and after adapting to `lessons`."""
    try:
        adapted = adapt(knowledge, recordings_of(lessons, knowledge), lambda _: None)
    except InputError:  # it refused, so the user keeps the old knowledge
        adapted = knowledge
    before, after = (evaluate(Recognizer(k), rest).total for k in (knowledge, adapted))
    return before.symbols, before.errors, after.errors
