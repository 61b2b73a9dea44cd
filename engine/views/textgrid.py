"""Results as Praat TextGrids."""

from collections.abc import Iterable
from typing import Any

from praatio.utilities import textgrid_io

from ..results import Result
from ..rules.trace import Fact
from ..segmenter.proposals import Segment
from ..workbench.sources import times_ms


def _tier(name: str, facts: Iterable[Fact | Segment], duration: float) -> dict[str, Any]:
    intervals, reached = [], 0.0
    for fact in facts:
        start, end = max(fact.start / 1000, reached), min(fact.end / 1000, duration)
        if start < end:
            intervals.append((start, end, str(fact.name)))
            reached = end
    return {
        "class": "IntervalTier",
        "name": name,
        "xmin": 0,
        "xmax": duration,
        "entries": intervals,
    }


def textgrid_text(result: Result) -> str:
    """Tiers for symbols, segments, PAC, and `vot` from the release to the voice onset."""
    syllables = [(symbol.symbol, symbol.syllable) for symbol in result.symbols if symbol.syllable]
    delays = (
        Fact(symbol, fact.start, fact.end)
        for symbol, syllable in syllables
        for findings in syllable.parses[0]
        for fact in findings.facts
        if fact.name == "PE13"
    )
    tiers: dict[str, Iterable[Fact | Segment]] = {
        "symbols": [Fact(x.symbol, *times_ms(x.start, x.end)) for x in result.symbols],
        "segments": [segment for _, syllable in syllables for segment in syllable.segments],
        "PAC": list(result.cues),
        "vot": list(delays),
    }
    duration = max(result.duration, 0.001)
    listed = [_tier(name, facts, duration) for name, facts in tiers.items()]
    grid = {"xmin": 0, "xmax": duration, "tiers": listed}
    return textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True)
