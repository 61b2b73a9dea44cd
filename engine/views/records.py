"""Results as JSON records."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import count
from operator import attrgetter
from typing import Any

from ..results import Meaning, PhraseFiring, Result, Symbol, Word
from ..rules.trace import Candidate, Fact, Firing
from ..segmenter.proposals import Segment
from ..workbench.sources import candidates_of, word_sources

Record = dict[str, Any]


def symbol_record(symbol: Symbol) -> Record:
    return {
        "symbol": symbol.symbol,
        "word": symbol.word,
        "start": symbol.start,
        "end": symbol.end,
        "confidence": symbol.confidence,
        "alternatives": [alternative._asdict() for alternative in symbol.alternatives],
    }


def fact_record(fact: Fact | Segment) -> Record:
    values: Record = {name: round(value, 2) for name, value, _ in fact.attributes}
    if isinstance(fact, Fact) and (fact.part or fact.degree < 1):
        values |= {"part": fact.part, "degree": round(fact.degree, 4)}
    return {"name": fact.name, "start": fact.start / 1000, "end": fact.end / 1000, **values}


def firing_record(firing: Firing) -> Record:
    return {
        "rule": firing.rule,
        "source": str(firing.place),
        "condition": firing.condition.text,
        "matched": list(map(fact_record, firing.matched)),
        "operator": firing.operator,
        "asserted": list(map(fact_record, firing.asserted)),
        "invoked": firing.invoked,
    }


def _meaning_record(meaning: Meaning) -> Record:
    return {
        "name": meaning.kind if meaning.phrase else meaning.tokens[0].word,
        "start": meaning.tokens[0].start / 1000,
        "end": meaning.tokens[-1].end / 1000,
        "symbols": " ".join(meaning.symbols),
        "score": round(meaning.score, 2),
    }


def phrase_record(firing: PhraseFiring) -> Record:
    """It has the keys of `firing_record`, so that one reader serves both."""
    return {
        "rule": firing.rule,
        "source": str(firing.place),
        "condition": firing.text.partition("=")[2].partition("->")[0].strip(),
        "matched": list(map(_meaning_record, firing.matched)),
        "operator": None,
        "asserted": [_meaning_record(firing.concluded)],
        "invoked": 0,
        "phrase": True,
        "chosen": firing.chosen,
    }


def examined(result: Result) -> Iterator[tuple[int | None, Word | None, Candidate]]:
    """The stretch of each word, with the position of its first symbol; then those that lost."""
    positions = {s.syllable: n for n, s in reversed(list(enumerate(result.symbols, 1)))}
    words = dict(zip(word_sources(result), result.words))
    for candidate in dict.fromkeys((*words, *candidates_of(result))):
        yield positions.get(candidate), words.get(candidate), candidate


def _trace(result: Result, facts: bool) -> Iterator[Record]:
    numbers = count(1)
    for position, _, candidate in examined(result):
        for firing in candidate.firings:
            record = {"number": next(numbers), "symbol": position, **firing_record(firing)}
            yield record | {"agenda": firing.agenda} if facts else record
    for phrase in result.firings:
        start = phrase.concluded.tokens[0].start / 1000
        first = bisect_left(result.symbols, start, key=attrgetter("start"))
        gave = phrase.chosen and first < len(result.symbols) and phrase.concluded.values
        yield {"number": next(numbers), "symbol": first + 1 if gave else None} | phrase_record(
            phrase
        )


def result_record(path: str, result: Result, trace: bool = False, facts: bool = False) -> Record:
    symbols = list(map(symbol_record, result.symbols))
    record: Record = {
        "path": path,
        "status": result.status,
        "text": result.text,
        "value": result.value,
        "confidence": result.confidence,
        "symbols": symbols,
        "words": [word._asdict() for word in result.words],
        "doubtful": list(result.doubtful),
        "read_back": result.read_back,
    }
    if result.rejection:
        record["rejection"] = result.rejection
    if code := result.candidate:
        lists = {"doubtful": list(code.doubtful), "symbols": list(map(symbol_record, code.symbols))}
        record["candidate"] = vars(code) | lists
    if result.error:
        record["error"] = result.error
    if result.heard != result.text:
        record["heard"] = result.heard
    if result.nearest:
        record["nearest"] = list(result.nearest)
    if result.nbest:
        record["nbest"] = [reading._asdict() for reading in result.nbest]
    if result.overruled:
        record["overruled"] = [place._asdict() for place in result.overruled]
    if trace:
        record["trace"] = list(_trace(result, facts))
    for written, symbol in zip(symbols, result.symbols):
        if facts and symbol.syllable:
            written["facts"] = [
                fact_record(x) for own in symbol.syllable.parses[0] for x in own.facts
            ]
    return record
