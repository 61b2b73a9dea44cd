"""A recording as the moments that a page lets one choose, each with its reasons and firings.

A moment is a word that was heard, or a loud stretch that gave none. Times are seconds.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..language import statements as st
from ..language.knowledge import SYLLABLE, Knowledge
from ..results import Result, Symbol
from ..rules.trace import Candidate, Fact, Findings, Firing
from ..segmenter.proposals import Segment, Span
from ..signal.landmarks import MS
from ..workbench.explanation import Explainer, Explanation
from ..workbench.unfired import unfired
from .explanations import explanation_record
from .records import Record
from .words import quantity

DOUBTFUL = 0.7  # a symbol with less confidence is marked
SHORTEST_GAP_MS = 100  # of a loud stretch with no word that is worth a box of its own
FAINTEST_GAP = 0.03  # and its amplitude, as a share of the recording's greatest


def _times(start_ms: float, end_ms: float) -> Record:
    return {"start": max(start_ms, 0) / 1000, "end": end_ms / 1000}


def cue_records(cues: Iterable[Segment]) -> list[Record]:
    return [{"name": cue.name} | _times(cue.start, cue.end) for cue in cues]


def _syllables(knowledge: Knowledge, candidate: Candidate, word: str) -> Sequence[Findings]:
    """Those that a word was judged on, or else those of the likeliest parse."""
    counts = {len(said.syllables) for said in knowledge.pronunciations if said.label == word}
    return next((parse for parse in candidate.parses if len(parse) in counts), candidate.parses[0])


def moment(start: float, end: float, label: str = "", caption: str = "") -> Record:
    record = {"kind": "symbol", "label": label, "caption": caption, "segments": []}
    return record | {"start": start, "end": end, "time": (start + end) / 2}


def segment_records(knowledge: Knowledge, candidate: Candidate, word: str) -> list[Record]:
    syllables = _syllables(knowledge, candidate, word)
    records = cue_records(segment for findings in syllables for segment in findings.segments)
    vowels = {name for name, sound in knowledge.sounds.items() if sound.kind == "vowel"}
    return [record | {"vowel": record["name"] in vowels} for record in records]


def _words(explainer: Explainer) -> Iterator[Record]:
    result, knowledge = explainer.result, explainer.recognizer.knowledge
    symbols: dict[Candidate | None, list[Symbol]] = defaultdict(list)
    for symbol in result.symbols:
        symbols[symbol.syllable].append(symbol)
    for index, word in enumerate(result.words):
        candidate = explainer.hearing.word(index).candidate
        if own := symbols[candidate]:
            confidence = min(symbol.confidence for symbol in own)
            label, caption = " ".join(symbol.symbol for symbol in own), f"{confidence:.2f}"
            if word.word in knowledge.words and not knowledge.words[word.word].plain:
                caption = f"{word.word} {caption}"
            record = moment(word.start, word.end, label, caption)
            record["doubtful"] = confidence < DOUBTFUL
        else:
            caption = word.phrase if word.became == "symbols" else word.became
            record = moment(word.start, word.end, word.word, caption) | {"kind": "word"}
        yield record | {"segments": segment_records(knowledge, candidate, word.word)}


def _loud_gaps(result: Result, knowledge: Knowledge, samples: np.ndarray) -> Iterator[Span]:
    """Runs of PAC cues other than dips, where no word was heard."""
    dips = {tract.name for tract in knowledge.all(st.Tract) if tract.is_dip}
    quiet = {cue.name for cue in knowledge.all(st.Cue) if cue.tract in dips}
    loud = np.zeros(round(1000 * result.duration), bool)  # for each ms
    for cue in result.cues:
        loud[max(cue.start, 0) : max(cue.end, 0)] = cue.name not in quiet
    for word in result.words:
        loud[round(1000 * word.start) : round(1000 * word.end)] = False
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2)
    # Cues go by the loudness nearby, so the hiss of a long silence has peaks too.
    faintest = np.abs(samples).max(initial=0) * FAINTEST_GAP
    for start, end in edges.tolist():
        if (
            end - start >= SHORTEST_GAP_MS
            and np.abs(samples[start * MS : end * MS]).max() > faintest
        ):
            yield start, end


def heard_record(explainer: Explainer, samples: np.ndarray) -> Record:
    result = explainer.result
    gaps = (
        moment(start / 1000, end / 1000, "no word") | {"kind": "gap"}
        for start, end in _loud_gaps(result, explainer.recognizer.knowledge, samples)
    )
    moments = sorted([*_words(explainer), *gaps], key=lambda record: record["start"])
    return {"text": result.text, "cues": cue_records(result.cues), "moments": moments}


def _fact(fact: Fact) -> Record:
    values = [(name, quantity(value, unit)) for name, value, unit in fact.attributes]
    record = {"name": fact.name, "part": fact.part, "degree": round(fact.degree, 3)}
    return record | {"values": values} | _times(fact.start, fact.end)


def _firing(firing: Firing, numbers: dict[Fact, int]) -> Record:
    facts = firing.asserted[:1] or firing.matched
    record: Record = {
        "rule": firing.rule,
        "condition": firing.condition.text,
        "source": str(firing.place),
        "operator": firing.operator,
        "matched": [numbers[fact] for fact in firing.matched],
        "asserted": [numbers[fact] for fact in firing.asserted],
        "invoked": firing.invoked,
        "agenda": firing.agenda,
    }
    if facts:
        record["looked_at"] = _times(min(f.start for f in facts), max(f.end for f in facts))
    return record


def _syllable(knowledge: Knowledge, findings: Findings) -> Record:
    """A firing refers to facts by their positions."""
    numbers = {fact: number for number, fact in enumerate(findings.facts)}
    whole = next(fact for fact in findings.facts if fact.name == SYLLABLE)
    return _times(whole.start, whole.end) | {
        "facts": list(map(_fact, findings.facts)),
        "firings": [_firing(firing, numbers) for firing in findings.firings],
        "unfired": {rule.rule: rule.reason for rule in unfired(knowledge, findings)},
    }


def contrast_record(explanation: Explanation) -> Record:
    record = explanation_record(explanation)
    del record["unfired"]  # each syllable has its own
    return record


def reasons_record(knowledge: Knowledge, explanation: Explanation) -> Record:
    word, *_ = *explanation.words, *explanation.versus_words, ""
    candidate = explanation.candidate
    syllables = _syllables(knowledge, candidate, word) if candidate else ()
    return {
        "contrast": contrast_record(explanation),
        "syllables": [_syllable(knowledge, findings) for findings in syllables],
    }
