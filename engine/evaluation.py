"""Compare what was recognised with what was said."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from .inputs.manifest import Entry
from .language.knowledge import Knowledge
from .language.statements import OTHER
from .language.transcript import Transcriber, is_other
from .results import Result, Symbol, Word


class Pair(NamedTuple):
    """A word of the transcript and the symbol lined up with it; either may be missing."""

    said: str | None
    heard: Symbol | None
    right: bool


def line_up(
    said: Sequence[str],
    heard: Sequence[Symbol],
    stand_ins: Mapping[str, str],
    words: Sequence[Word] = (),
) -> list[Pair]:
    """The alignment with the fewest errors.

    This is not a plain edit distance: a [word] is rightly heard as `?`, as several or as nothing,
    and a stand-in as the symbol that it stands for. A [word] that is among the `words` heard is
    also rightly heard as the symbols that it gave.
    """
    names = np.array([symbol.symbol for symbol in heard], str)
    costs = np.zeros((len(said) + 1, len(heard) + 1), np.int32)
    costs[0] = np.arange(len(heard) + 1)

    starts, ends = np.reshape([(symbol.start, symbol.end) for symbol in heard], (-1, 2)).T

    @cache
    def wrong(word: str) -> np.ndarray:
        if not is_other(word):
            return (names != word) & (names != stand_ins.get(word, word))
        rightly = names == OTHER
        for spoken in words:
            if f"[{spoken.word.casefold()}]" == word:
                rightly |= (starts < spoken.end) & (spoken.start < ends)
        return ~rightly

    def extra(word: str) -> np.ndarray:
        return wrong(word) if is_other(word) else np.ones(len(heard), bool)

    for row, word in enumerate(said, 1):
        costs[row] = costs[row - 1] + (not is_other(word))
        np.minimum(costs[row, 1:], costs[row - 1, :-1] + wrong(word), out=costs[row, 1:])
        ramp = np.concatenate(([0], np.cumsum(extra(word))))
        costs[row] = np.minimum.accumulate(costs[row] - ramp) + ramp

    pairs, row, column = [], len(said), len(heard)
    while row or column:
        word, cost = said[row - 1] if row else "", costs[row, column]
        if row and column and cost == costs[row - 1, column - 1] + wrong(word)[column - 1]:
            pairs.append(Pair(word, heard[column - 1], not wrong(word)[column - 1]))
            row, column = row - 1, column - 1
        elif row and cost == costs[row - 1, column] + (not is_other(word)):
            pairs.append(Pair(word, None, is_other(word)))
            row -= 1
        else:
            pairs.append(Pair(None, heard[column - 1], not extra(word)[column - 1]))
            column -= 1
    return pairs[::-1]


@dataclass
class Tally:
    """Errors over some recordings. A symbol heard for a [word] is an insertion."""

    symbols: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    strings: int = 0
    strings_right: int = 0
    other_words: int = 0
    other_words_rejected: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)  # "" for nothing

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def error_percent(self) -> float:
        return 100 * self.errors / max(self.symbols, 1)

    def add(self, pairs: Sequence[Pair]) -> None:
        """Count one recording."""
        self.strings += 1
        self.strings_right += all(pair.right for pair in pairs)
        for said, heard, right in pairs:
            other = said is not None and is_other(said)
            self.symbols += said is not None and not other
            self.other_words += other
            self.other_words_rejected += other and right
            if not right:
                self.confusions[said or "", heard.symbol if heard else ""] += 1
                if said is None or other:
                    self.insertions += 1
                elif heard is None:
                    self.deletions += 1
                else:
                    self.substitutions += 1


class Evaluation:
    """Recordings lined up with their transcripts."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self._transcriber = knowledge, Transcriber(knowledge)
        self.recordings: list[tuple[Entry, list[Pair]]] = []
        self.total = Tally()
        self.speakers: dict[str, Tally] = defaultdict(Tally)

    def add(self, entry: Entry, result: Result) -> list[Pair]:
        said = self._transcriber.words(entry.text, entry.where)
        pairs = line_up(said, result.symbols, self._knowledge.stand_ins, result.words)
        self.recordings.append((entry, pairs))
        self.total.add(pairs)
        self.speakers[entry.speaker].add(pairs)
        return pairs

    @property
    def pairs(self) -> list[Pair]:
        return [pair for _, pairs in self.recordings for pair in pairs]

    def top_percent(self, count: int) -> float:
        """How often the symbol said is among the first `count` offered. A deleted one is not."""
        hits = sum(
            right or any(other.symbol == said for other in heard.alternatives[: count - 1])
            for said, heard, right in self.pairs
            if said and heard and not is_other(said)
        )
        return 100 * hits / max(self.total.symbols, 1)

    def confidences(self) -> tuple[np.ndarray, np.ndarray]:
        """The confidence of each symbol given, `?` aside, and whether it was right."""
        given = [
            (p.heard.confidence, p.right) for p in self.pairs if p.heard and p.heard.symbol != OTHER
        ]
        confidence, right = np.reshape(given, (-1, 2)).T
        return confidence, right

    def calibration_error(self) -> float:
        """The expected calibration error, over ten bins of equal width."""
        confidence, right = self.confidences()
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
        return float(np.abs(gaps).sum() / max(len(right), 1))
