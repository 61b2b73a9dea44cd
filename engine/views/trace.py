"""The trace as text for a terminal."""

from collections.abc import Iterator
from itertools import count

from ..language.knowledge import Knowledge
from ..language.statements import DETECTOR
from ..results import Result, Symbol, Word
from ..rules.trace import Candidate, Fact, Findings, Firing
from ..signal.operators import OPERATORS
from .phrase_trace import phrase_lines
from .records import examined
from .words import attributes, seconds


def _title(number: int, text: str, source: object) -> str:
    return f"{number:5}  {text:<62} {source}"


def _named(fact: Fact) -> str:
    return fact.name + f" {fact.degree:.2f}" * (fact.degree < 1)


def _firing(firing: Firing, number: int, knowledge: Knowledge, facts: bool) -> Iterator[str]:
    """A feature takes one line. So does a rule that finds its work done."""
    if firing.invoked:
        title = f"{firing.rule}: invokes {firing.invoked} relations or rules"
        yield _title(number, title, firing.place)
        return
    if firing.asserted and firing.rule == firing.asserted[0].name in knowledge.features:
        feature, *unsettled = firing.asserted
        title = f"{feature.name:<14} {feature.degree:.2f}  of the {feature.part or 'syllable'}"
        yield _title(number, title, firing.place)
        yield from (f"         asserted  {fact.name}" for fact in unsettled)
        return
    yield _title(number, f"{firing.rule} = {firing.condition.text}", firing.place)
    if not (firing.asserted or facts):
        return
    matched = (f"{_named(fact)} {seconds(fact.start, fact.end)}" for fact in firing.matched)
    yield "         matched   " + ", ".join(matched)
    asserted = firing.asserted
    if firing.operator == DETECTOR:
        yield from (f"         ran       {DETECTOR}, detector: {attributes(x)}" for x in asserted)
        return
    if firing.operator:
        operator, own, asserted = OPERATORS[firing.operator], asserted[0], asserted[1:]
        first = {measure.name for measure in operator.measures[: operator.headline]}
        measured = own._replace(attributes=tuple(x for x in own.attributes if x[0] in first))
        yield f"         ran       {operator.name}, {operator.title}: {attributes(measured)}"
    if asserted or not firing.operator:
        yield "         asserted  " + (" ".join(map(_named, asserted)) or "nothing new")


def _syllable(
    findings: Findings, knowledge: Knowledge, numbers: Iterator[int], facts: bool
) -> Iterator[str]:
    yield "  cues    " + " ".join(cue.name for cue in findings.cues)
    yield "  sounds  " + " ".join(segment.name for segment in findings.segments)
    for firing in findings.firings:
        yield from _firing(firing, next(numbers), knowledge, facts)
        if facts:
            yield "         agenda    " + ("; ".join(firing.agenda) or "empty")
    if facts:
        yield "  working memory"
        for number, fact in enumerate(findings.facts, 1):
            times = seconds(fact.start, fact.end)
            yield f"    f-{number:<3}{_named(fact):<20}{times}  {attributes(fact)}".rstrip()


def _candidate(
    candidate: Candidate, knowledge: Knowledge, numbers: Iterator[int], facts: bool
) -> Iterator[str]:
    """A stretch is examined twice if live words differ in their number of syllables."""
    for parse in candidate.parses:
        for number, findings in enumerate(parse, 1):
            if len(parse) > 1 or len(candidate.parses) > 1:
                times = seconds(findings.segments[0].start, findings.segments[-1].end)
                yield f" syllable {number} of {len(parse)}, {times} s"
            yield from _syllable(findings, knowledge, numbers, facts)


def _word(name: str, knowledge: Knowledge) -> str:
    word = knowledge.words.get(name)
    return f"  word    {name:<59} {word.place}" if word else "  word    unknown speech"


def symbol_lines(
    symbol: Symbol, position: int, knowledge: Knowledge, numbers: Iterator[int], facts: bool
) -> Iterator[str]:
    yield f"symbol {position}: {symbol.symbol}, {symbol.start:.2f}-{symbol.end:.2f} s"
    if symbol.syllable:
        yield from _candidate(symbol.syllable, knowledge, numbers, facts)
    yield _word(symbol.word, knowledge)
    others = ", ".join(f"{name} {share:.2f}" for name, share in symbol.alternatives[:2])
    decided = f"  decided {symbol.symbol}, confidence {symbol.confidence:.2f}"
    yield decided + (others and f"; next {others}")
    yield ""


def _heading(word: Word | None, candidate: Candidate) -> str:
    times = seconds(candidate.start, candidate.end)
    if not word:
        return f"rival, not chosen: {times} s"
    return f"{f'part of {word.phrase}' if word.phrase else word.became}: {word.word}, {times} s"


def trace_lines(result: Result, knowledge: Knowledge, facts: bool) -> Iterator[str]:
    """The words in order, the stretches that lost, the phrases, and what a constraint changed."""
    numbers = count(1)
    for position, word, candidate in examined(result):
        if position:
            yield from symbol_lines(
                result.symbols[position - 1], position, knowledge, numbers, facts
            )
            continue
        yield _heading(word, candidate)
        yield from _candidate(candidate, knowledge, numbers, facts)
        yield from [_word(word.word, knowledge), ""] if word else [""]
    yield from phrase_lines(result, numbers)
    for start, end, heard, chosen, cost in result.overruled:
        change = f"heard {heard or 'nothing'}, chose {chosen or 'nothing'}"
        where = f"at {start:.2f}-{end:.2f} s"
        yield f"constraint overruled the acoustics {where}: {change} ({cost} log odds worse)"
    if result.status == "no-match":
        yield "no match: nothing that was heard is close enough to an allowed code"
