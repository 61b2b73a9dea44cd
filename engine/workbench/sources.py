"""Which examined stretch each word of a traced result was heard in."""

from ..results import Result
from ..rules.trace import Candidate
from ..segmenter.proposals import Span


def times_ms(start: float, end: float) -> Span:
    return round(1000 * start), round(1000 * end)


def candidates_of(result: Result) -> list[Candidate]:
    """Each once, those that gave a symbol first."""
    won = (symbol.syllable for symbol in result.symbols if symbol.syllable)
    return list(dict.fromkeys((*won, *result.rivals)))


def word_sources(result: Result) -> list[Candidate]:
    """One for each of `Result.words`; none without a trace.

    Candidates that differ only in their pauses have the same times, and the first stands for all.
    """
    by_times = {(c.start, c.end): c for c in reversed(candidates_of(result))}
    return [by_times[times_ms(word.start, word.end)] for word in result.words if by_times]
