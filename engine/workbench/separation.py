"""What separates two sounds on a user's recordings? The values of a cue, and the cues in order."""

import re
from collections.abc import Iterator, Sequence
from math import isnan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..errors import UsageError, suggestion
from ..language.knowledge import Knowledge
from ..language.lexicon import Pronunciation, part_of
from ..rules.judging import VIEWS, bears_on
from ..rules.trace import WHOLE
from ..scoring.scorer import syllables_of
from .bench import Bench, Side
from .spoken import spoken_words

FEWEST = 3  # tokens of each sound
_BAND = re.compile(r".+\.\d+Hz")


class CueValue(NamedTuple):
    value: float
    said: str
    has_feature: bool | None  # whether the rule that was asked about speaks for what was said


class Separation(NamedTuple):
    cue: str
    unit: str
    meaning: str
    share: float  # of the pairs of one token of each, those that lie the usual way round
    ours: tuple[float, ...]
    theirs: tuple[float, ...]


class Sound(NamedTuple):
    """A symbol, word, phone or feature."""

    places: dict[Pronunciation, list[tuple[int, str]]]  # the syllables and parts that have it
    rules: frozenset[str]  # the features and words whose relations speak for it


def share_above(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """How often one of `ours` is above one of `theirs`: the area under the ROC curve."""
    ranks = rankdata([*ours, *theirs])[: len(ours)]
    return float((ranks.mean() - (len(ours) + 1) / 2) / len(theirs))


def _column(knowledge: Knowledge, cue: str) -> int:
    if cue not in knowledge.catalogue.column:
        raise UsageError(f"unknown measure {cue}{suggestion(cue, knowledge.catalogue.column)}")
    return knowledge.catalogue.column[cue]


def values_by_relation(
    side: Side, cue: str, rows: Sequence[int]
) -> dict[int | None, list[CueValue]]:
    """Wherever each of some relations was judged with a cue in view; under None, all its values."""
    column, scorer = _column(side.knowledge, cue), side.recognizer.scorer
    seen = bears_on(side.knowledge)[:, column]
    found: dict[int | None, list[CueValue]] = {row: [] for row in (None, *rows)}
    for said, word in (spoken for entry in side.results for spoken in spoken_words(side, entry)):
        for _, slot, findings in syllables_of([word.candidate] if word else []):
            value = float(findings.measures[column])
            if not word or slot.syllables != len(word.said.syllables) or isnan(value):
                continue
            found[None].append(CueValue(value, said, None))
            invoked = scorer.invoked([findings])[0] & seen[:, None]
            for row in rows:
                borne = scorer.bearers(slot)[invoked[:, row], row, word.number]
                found[row] += [CueValue(value, said, bool(has)) for has in borne]
    return found


def cue_values(side: Side, cue: str, rule: str | None = None) -> list[CueValue]:
    """As the plan measured them; with a `rule`, only where that was judged."""
    rows = [row for row, relation in enumerate(side.knowledge.relations) if relation.symbol == rule]
    found = values_by_relation(side, cue, rows)
    return [value for row in rows for value in found[row]] if rule else found[None]


def _said_as(knowledge: Knowledge, name: str) -> list[Pronunciation]:
    """The pronunciations of a symbol's own name, or of a word; none for a phone or a feature."""
    words = knowledge.words.values()
    if name not in knowledge.symbols and name in (*knowledge.phones, *knowledge.features):
        return []
    meant = [w for w in words if "".join(w.values).casefold() == name.casefold()]
    labels = [w.name for w in meant if w.plain] or [
        w.name for w in words if w.name == name.strip("[]")
    ]
    labels = labels or [w.name for w in meant]
    if not labels:
        known = (*knowledge.symbols, *knowledge.words, *knowledge.phones, *knowledge.features)
        raise UsageError(f"{name} is no symbol, word, phone or feature{suggestion(name, known)}")
    return [said for said in knowledge.pronunciations if said.label in labels]


def _first_difference(one: Pronunciation, other: Pronunciation) -> int:
    def syllables(said: Pronunciation) -> Iterator[tuple[str, ...]]:
        return ((said.phones or said.sounds)[span.start : span.stop] for span in said.syllables)

    pairs = enumerate(zip(syllables(one), syllables(other)))
    return next((number for number, (a, b) in pairs if a != b), 0)


def _within_words(knowledge: Knowledge, name: str) -> Sound:
    """A phone or a feature, wherever it occurs."""
    places = {}
    for said in knowledge.pronunciations:
        if name in knowledge.features:
            borne = ((n, own) for n, features in enumerate(said.features) for own in features)
            places[said] = sorted((n, part) for n, (part, feature) in borne if feature == name)
        else:
            vowels = [knowledge.sounds[sound].kind == "vowel" for sound in said.sounds]
            spans = ((n, span, at) for n, span in enumerate(said.syllables) for at in span)
            places[said] = [
                (n, part_of(at, vowels, span))
                for n, span, at in spans
                if said.phones[at : at + 1] == (name,)
            ]
    rules = [name] if name in knowledge.features else knowledge.phones[name].features
    return Sound(places, frozenset(rules))


def sounds_named(knowledge: Knowledge, one: str, other: str) -> tuple[Sound, Sound]:
    """Two words are compared in the first syllable in which they differ."""
    ours, theirs = _said_as(knowledge, one), _said_as(knowledge, other)
    at = _first_difference(ours[0], theirs[0]) if ours and theirs else 0

    def sound(name: str, own: list[Pronunciation]) -> Sound:
        if not own:
            return _within_words(knowledge, name)
        rules = {*knowledge.names_of(own[0].label), *(x for _, x in own[0].features[at])}
        return Sound({x: [(at, WHOLE)] for x in own if at < len(x.syllables)}, frozenset(rules))

    sounds = sound(one, ours), sound(other, theirs)
    if sounds[0] == sounds[1]:
        raise UsageError(f"{one} and {other} are the same; choose two that differ")
    return sounds


def _tokens(bench: Bench, side: Side, sound: Sound) -> np.ndarray:
    """Tokens x measures, all of them measured whether or not the plan would have."""
    knowledge, seen, rows = side.knowledge, bears_on(side.knowledge), []
    for entry in side.results:
        for _, word in spoken_words(side, entry):
            if not (word and sound.places.get(word.said)):
                continue
            candidate = bench.in_full(side, entry).get(word.candidate.span)
            syllables = candidate.syllables(len(word.said.syllables)) if candidate else ()
            for number, part in sound.places[word.said] if syllables else ():
                measures = knowledge.catalogue.extended(syllables[number].measures)
                rows.append(np.where(seen[VIEWS.index(part)], measures, np.nan))
    return np.reshape(rows, (-1, len(knowledge.catalogue.measures)))


def _surely(separation: Separation) -> float:
    """Its share, less about one standard error, so that few tokens count for less."""
    return separation.share - 1 / sqrt(12 * min(len(separation.ours), len(separation.theirs)))


def separate(bench: Bench, knowledge: Knowledge, one: str, other: str) -> list[Separation]:
    """The cues that have names, best first. Single bands and the line's own measures are not."""
    sounds, side = sounds_named(knowledge, one, other), bench.score(knowledge)
    tokens = [_tokens(bench, side, sound) for sound in sounds]
    for name, own in zip((one, other), tokens):
        if len(own) < FEWEST:
            raise UsageError(f"the recordings have {len(own)} of {name}; record at least {FEWEST}")
    found = []
    for column, measure in enumerate(knowledge.catalogue.measures):
        ours, theirs = (tuple(x[~np.isnan(x[:, column]), column].tolist()) for x in tokens)
        is_named = not (measure.circumstance or _BAND.fullmatch(measure.name))
        if is_named and min(len(ours), len(theirs)) >= FEWEST:
            share = max(share_above(ours, theirs), share_above(theirs, ours))
            found.append(
                Separation(measure.name, measure.unit, measure.meaning, share, ours, theirs)
            )
    return sorted(found, key=_surely, reverse=True)
