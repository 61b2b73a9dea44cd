"""The rows of `spellplan measure`: each syllable, with what was heard and what was said there."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..evaluation import Pair, line_up
from ..inputs.audio import read_audio
from ..inputs.textgrid import labelled_intervals
from ..recognizer import Recognizer
from ..rules.trace import Candidate, Findings
from .contrast import Contraster
from .hearing import Hearing, gap_at
from .phonetics import measured_in_full, requested


class Row(NamedTuple):
    start: float  # s
    end: float
    symbol: str  # all that its word gave
    findings: Findings | None
    word: str = ""
    syllable: int = 0  # of the word, from 1
    said: str = ""


def labelled_rows(recognizer: Recognizer, path: str, tier: str) -> Iterator[Row]:
    """One for each interval of a tier, in the TextGrid beside a recording."""
    samples = read_audio(path, channel=recognizer.channel)
    intervals = labelled_intervals(Path(path), tier)
    for interval, candidate in zip(intervals, requested(recognizer, samples, intervals)):
        yield Row(*interval, candidate.findings if candidate else None)


def heard_rows(recognizer: Recognizer, path: str, said: Sequence[str] | None) -> list[Row]:
    """A symbol of the transcript that was not heard has a row too, with no measures."""
    result = measured_in_full(recognizer, path)
    hearing, rows = Hearing(Contraster(recognizer.scorer), result), []
    pairs = line_up(said or (), result.symbols, recognizer.knowledge.stand_ins, result.words)
    given: dict[Candidate | None, list[Pair]] = {}
    for number, pair in enumerate(pairs):
        if pair.heard:
            given.setdefault(pair.heard.syllable, []).append(pair)
        elif pair.said and not pair.right:
            start, end = gap_at(pairs, number, result)
            rows.append(Row(start / 1000, end / 1000, "", None, said=pair.said))
    for index, word in enumerate(result.words):
        candidate, _, heard = hearing.word(index)
        own = given.get(candidate, [])
        symbols = " ".join(pair.heard.symbol for pair in own if pair.heard)
        meant = " ".join(pair.said for pair in own if pair.said)
        syllables = candidate.syllables(len(heard.syllables)) or candidate.parses[0]
        for number, findings in enumerate(syllables, 1):
            start = max(findings.segments[0].start, candidate.start)
            end = min(findings.segments[-1].end, candidate.end)
            rows.append(Row(start / 1000, end / 1000, symbols, findings, word.word, number, meant))
    return sorted(rows, key=lambda row: row.start)
