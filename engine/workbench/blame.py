"""What is to blame for each error: a rule, the segmenter, a phrase or an option."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import Place
from ..evaluation import Pair
from ..language.statements import OTHER
from ..results import Result
from ..segmenter.proposals import Span
from .contrast import Reading
from .contributions import Contribution, Hypothesis, netted
from .explanation import Explainer, Explanation
from .hearing import gap_at, overlap, words_for
from .sources import times_ms
from .wording import symbol_of


class Cause(NamedTuple):
    kind: str  # a contribution's, or else min-confidence, vocabulary, constraint or phrase
    name: str
    place: Place | None = None
    clause: Contribution | None = None  # of that rule, the one that did most


class Blame(NamedTuple):
    pair: Pair
    start: float
    end: float
    cause: Cause
    explanation: Explanation  # of what was heard against what was said


_SEGMENTER = Cause("segmenter", "the segmenter")
_NAMES = {
    "feature": "the rule for {}",
    "detector": "the detector, on {}",
    "relation": "a relation of {}",
    "description": "a description of {}",
    "cost": 'the cost of "{}"',
}


def _later_stage(explanation: Explanation, result: Result) -> Cause:
    """For an error that the words' own scores would not have made."""
    times = times_ms(explanation.start, explanation.end)
    overruled = (times_ms(x.start, x.end) for x in result.overruled)
    if result.status == "no-match" or any(overlap(times, own) for own in overruled):
        return Cause("constraint", "the pattern, list or checksum")
    for firing in reversed(result.firings):
        if firing.chosen and overlap(times, firing.concluded.span):
            return Cause("phrase", f"the phrase {firing.rule}", firing.place)
    return Cause("phrase", "the sense of the words around it")


def _cause(explanation: Explanation, result: Result) -> Cause:
    """What did most for the wrong reading."""
    found = explanation.contributions
    if explanation.margin <= 0:
        return _later_stage(explanation, result)
    worst = max((x for x in found if x.kind != "segmenter"), key=lambda x: x.value, default=None)
    if not worst or worst.value <= sum(x.value for x in found if x.kind == "segmenter"):
        return _SEGMENTER
    guilty = {part.text for part in netted(p for x in found for p in x.parts) if part.value > 0}
    clauses = (p for p in worst.parts if p.kind == "clause" and p.value > 0 and p.text in guilty)
    return Cause(
        worst.kind, _NAMES[worst.kind].format(worst.name), worst.place, next(clauses, None)
    )


def _symbols(explainer: Explainer, reading: Reading) -> int:
    return sum(bool(symbol_of(explainer.recognizer.knowledge, x.said.label)) for x in reading)


def _left_out(
    explainer: Explainer, labels: Sequence[str], gap: Span
) -> tuple[Reading, Reading] | None:
    """The reading that was chosen, and the best one that has a missing symbol as well."""
    hearing, score = explainer.hearing, explainer.hearing.contraster.score
    near = (c for c in hearing.candidates if c.start <= gap[1] and gap[0] <= c.end)
    words = filter(None, (hearing.best(candidate, labels) for candidate in near))
    options = [
        (chosen, fuller)
        for chosen, fuller in map(hearing.instead, words)
        if _symbols(explainer, fuller) > _symbols(explainer, chosen)
        or (chosen and all(overlap((x.candidate.start, x.candidate.end), gap) for x in chosen))
    ]
    return max(options, key=lambda pair: score(pair[1]) - score(pair[0]), default=None)


def _heard_rightly(explainer: Explainer, word: Hypothesis) -> tuple[Cause, Explanation]:
    explanation = explainer.time((word.candidate.start + word.candidate.end) / 2000)
    return _later_stage(explanation, explainer.result), explanation


def _deletion(
    explainer: Explainer, said: str | None, labels: Sequence[str], gap: Span
) -> tuple[Cause, Explanation]:
    verdict, hearing = f"{said} was left out.", explainer.hearing
    if heard := [word for word in hearing.words_in(gap) if word.said.label in labels]:
        return _heard_rightly(explainer, heard[0])
    if readings := _left_out(explainer, labels, gap):
        explanation = explainer.compare(verdict, *readings)
        return _cause(explanation, explainer.result), explanation
    verdict += " The segmenter proposed no word for it."
    for candidate in explainer.tried(gap):
        if word := hearing.best(candidate, labels):
            verdict += " Its best fit there, had it been examined, follows."
            return _SEGMENTER, explainer.compare(verdict, [], [word])
    return _SEGMENTER, Explanation(verdict, gap[0] / 1000, gap[1] / 1000)


def _misheard(
    explainer: Explainer, pair: Pair, word: Hypothesis, labels: Sequence[str]
) -> tuple[Cause, Explanation]:
    assert pair.heard
    if word.said.label in labels:
        return _heard_rightly(explainer, word)
    verdict = f"{pair.said or 'Nothing'} was heard as {pair.heard.symbol}."
    said = explainer.hearing.best(word.candidate, labels)
    explanation = explainer.compare(verdict, [word], [said] if said else [])
    if labels and not said:
        return _SEGMENTER, explanation  # the stretch that it cut has no room for the word
    return _cause(explanation, explainer.result), explanation


def blame(explainer: Explainer, pairs: Sequence[Pair]) -> list[Blame]:
    """For each wrong one of a recording's pairs, which came from the same recognizer."""
    return list(_blames(explainer, pairs))


def _blames(explainer: Explainer, pairs: Sequence[Pair]) -> Iterator[Blame]:
    recognizer, position, symbols = explainer.recognizer, 0, iter(explainer.result.symbols)
    # The pairs may have come without a trace.
    own_pairs = [pair._replace(heard=next(symbols)) if pair.heard else pair for pair in pairs]
    listened = {*recognizer.interpreter.words, OTHER}
    for number, pair in enumerate(pairs):
        position += bool(pair.heard)
        if pair.right:
            continue
        labels = words_for(recognizer.knowledge, pair.said) if pair.said else []
        if not pair.heard:
            gap = gap_at(own_pairs, number, explainer.result)
            cause, explanation = _deletion(explainer, pair.said, labels, gap)
        elif pair.heard.symbol == OTHER != pair.heard.word and pair.heard.word in labels:
            cause, explanation = Cause("min-confidence", "--min-confidence"), explainer.at(position)
        else:
            word = explainer.hearing.source(explainer.result.symbols[position - 1])
            cause, explanation = _misheard(explainer, pair, word, labels)
        if pair.said and listened.isdisjoint(labels):
            cause = Cause("vocabulary", "the vocabulary")
        yield Blame(pair, explanation.start, explanation.end, cause, explanation)


def most_blamed(blames: Iterable[Blame]) -> list[tuple[Cause, int]]:
    """Each cause with its number of errors, and the clause that most often did most."""
    causes: dict[Cause, list[Contribution | None]] = {}
    for _, _, _, cause, _ in blames:
        causes.setdefault(cause._replace(clause=None), []).append(cause.clause)
    ranked = []
    for cause, clauses in sorted(causes.items(), key=lambda item: -len(item[1])):
        counts = Counter(clause.place for clause in clauses if clause)
        worst = max(filter(None, clauses), key=lambda x: counts[x.place], default=None)
        ranked.append((cause._replace(clause=worst), len(clauses)))
    return ranked
