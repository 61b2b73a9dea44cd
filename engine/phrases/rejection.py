"""Where in a reading a code lies, if anywhere. Some words of ordinary talk sound like symbols.

A word's log-likelihood ratio is against unknown speech, which is a free loop of phones. A word of
talk that is taken for a symbol has about `talk-rate` of it for each second, and a symbol has more.
"""

from collections.abc import Sequence
from itertools import accumulate, product
from math import inf
from typing import NamedTuple

from ..language import phrases as ph
from ..language.decision_settings import DecisionSettings
from ..language.statements import OTHER
from ..results import Meaning
from .reading import unknown_ms

EXAMPLE_MS = 600
MAX_TALK_COUNT = 40  # symbols on each side that may be taken for talk


class CodeSpan(NamedTuple):
    """The hypothesis that `reading[start:stop]` is a code, and that the rest is talk."""

    log_odds: float  # against all of the reading being talk
    start: int
    stop: int


def score_meaning(meaning: Meaning, settings: DecisionSettings, talk_rate: float) -> float:
    """Return the log odds that `meaning` is part of a code and not of talk.

    Known words of talk count for neither. Unknown speech counts against a code, but for the length
    of one example in a phrase such as "K for kangaroo".
    """
    unknown_length_ms = unknown_ms([meaning])
    if meaning.kind != ph.SYMBOL:
        return -settings.unknown_rate * unknown_length_ms / 1000
    words = [token for token in meaning.tokens if token.word != OTHER]
    score = sum(x.log_likelihood_ratio - talk_rate * (x.end - x.start) / 1000 for x in words)
    return score - settings.unknown_rate * max(unknown_length_ms - EXAMPLE_MS, 0) / 1000


def find_code_spans(
    reading: Sequence[Meaning], settings: DecisionSettings, talk_rate: float
) -> list[CodeSpan]:
    """Return the spans from a symbol to a symbol that may be the code, likeliest first."""
    symbols = [index for index, meaning in enumerate(reading) if meaning.kind == ph.SYMBOL]
    if not symbols:
        return []
    totals = [0.0, *accumulate(score_meaning(meaning, settings, talk_rate) for meaning in reading)]

    def score_talk(start: int, stop: int, boundary: int) -> float:
        """Return the log odds of `reading[start:stop]` as talk, meeting a code at `boundary`."""
        score = -settings.code_in_talk_cost
        if not any(meaning.kind == ph.SYMBOL for meaning in reading[start:stop]):
            return max(score, totals[stop] - totals[start])  # it may be a symbol, misheard
        earlier, later = reading[boundary - 1 : boundary + 1]
        has_pause = later.tokens[0].start - earlier.tokens[-1].end >= settings.pause_before_talk
        return score if has_pause or earlier.kind != later.kind else -inf

    starts = {index: score_talk(0, index, index) for index in symbols[:MAX_TALK_COUNT]}
    stops = {n + 1: score_talk(n + 1, len(reading), n + 1) for n in symbols[-MAX_TALK_COUNT:]}
    spans = (
        CodeSpan(settings.code_gain + totals[stop] - totals[start] + before + after, start, stop)
        for (start, before), (stop, after) in product(starts.items(), stops.items())
        if start < stop and before + after > -inf
    )
    return sorted(spans, reverse=True)


def mark_as_talk(meanings: Sequence[Meaning]) -> list[Meaning]:
    kinds = (ph.SYMBOL, ph.UNKNOWN)
    return [m._replace(kind=ph.TALK, values=()) if m.kind in kinds else m for m in meanings]


def remove_talk(
    reading: Sequence[Meaning], settings: DecisionSettings
) -> tuple[list[Meaning], float]:
    """Return `reading` with the symbols outside its likeliest code marked as talk, and the log
    odds that there is a code. If those are negative, all of it is marked."""
    if not settings.talk_rate:
        return list(reading), inf
    spans = find_code_spans(reading, settings, settings.talk_rate)
    if not spans or spans[0].log_odds < 0:
        return mark_as_talk(reading), spans[0].log_odds if spans else -inf
    log_odds, start, stop = spans[0]
    before, after = (
        mark_as_talk(side) if any(meaning.kind == ph.SYMBOL for meaning in side) else side
        for side in (reading[:start], reading[stop:])
    )
    return [*before, *reading[start:stop], *after], log_odds
