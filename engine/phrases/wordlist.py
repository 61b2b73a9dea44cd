"""Lists of allowed entries, matched without regard to case, accents, spaces or punctuation."""

import os
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError

_CUTOFFS = (0.25, 0.4, 0.5)  # shares of an entry that may differ; a wider search takes longer
_IGNORED = bytes(set(range(128)) - set((string.ascii_letters + string.digits + "\n").encode()))


def _in_ascii(entry: str) -> str:
    from anyascii import anyascii

    return anyascii(entry)


def _format_entry(entry: object) -> str:
    if isinstance(entry, bool) or not isinstance(entry, str | int | np.integer):
        raise InputError(f"the list: an entry must be a string or an integer, not {entry!r}")
    return str(entry)


def spellings(entries: Iterable[str]) -> list[str]:
    """The letters and digits of each entry, in capitals."""
    plain = "\n".join((e if e.isascii() else _in_ascii(e)).replace("\n", "") for e in entries)
    return plain.encode().translate(None, _IGNORED).decode().upper().split("\n")


def _outlines(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The length of each text, and a bit for each character that it has. Some share a bit."""
    codes = np.frombuffer("\0".join(["", *texts]).encode(), np.uint8)
    starts = np.flatnonzero(codes == 0)
    bits = (codes > 0).astype(np.uint32) << codes % 32
    lengths = np.diff(starts, append=len(codes)) - 1
    return lengths.astype(np.int32), np.bitwise_or.reduceat(bits, starts)


class WordList:
    """From a file, some strings, or strings with their weights."""

    def __init__(self, entries: Entries, column: str | None = None) -> None:
        """`column` is the heading of the entries, if `entries` is the path of a table."""
        name = "the list"
        if isinstance(entries, str | os.PathLike):
            from ..inputs.lists import read_list

            name, rows = str(entries), read_list(Path(entries), column)
        elif isinstance(entries, WordList):
            rows = list(entries.weights().items())
        elif isinstance(entries, Mapping):
            rows = [(_format_entry(entry), weight) for entry, weight in entries.items()]
        else:
            rows = [(_format_entry(entry), 1.0) for entry in entries]
        self._rows: dict[str, list[tuple[str, float]]] = {}  # by their spelling
        for spelling, row in zip(spellings(entry for entry, _ in rows), rows):
            if spelling and row[1] > 0:
                self._rows.setdefault(spelling, []).append(row)
        if not self._rows:
            raise InputError(f"{name}: no entry has a letter or digit")
        self.spellings = sorted(self._rows)

    def has_prefix(self, prefix: str) -> bool:
        return self._starts(bisect_left(self.spellings, prefix), prefix)

    def goes_on(self, prefix: str) -> bool:
        """Whether a longer entry starts with it."""
        return self._starts(bisect_right(self.spellings, prefix), prefix)

    def _starts(self, at: int, prefix: str) -> bool:
        return at < len(self.spellings) and self.spellings[at].startswith(prefix)

    def find(self, spelling: str) -> list[tuple[str, float]]:
        """The entries that are spelled so, as they were written, with their weights.

        Of those that differ only in case, the heaviest and then the first stands for all.
        """
        found: dict[str, tuple[str, float]] = {}
        for row in sorted(self._rows.get(spelling, ()), key=lambda row: -row[1]):
            found.setdefault(row[0].lower(), row)
        return list(found.values())

    def nearest(self, spelling: str, count: int) -> list[str]:
        """The entries that need the fewest changes, and keep at least half of their symbols."""
        from rapidfuzz.distance.Levenshtein import normalized_distance
        from rapidfuzz.process import extract

        if not spelling:
            return []
        least = self._least_distances(spelling)
        for cutoff in _CUTOFFS:
            close = [self.spellings[n] for n in np.flatnonzero(least <= cutoff + 1e-6).tolist()]
            near = extract(
                spelling, close, scorer=normalized_distance, limit=count, score_cutoff=cutoff
            )
            if len(near) == count:
                break
        return [entry for found, _, _ in near for entry, _ in self.find(found)]

    @cached_property
    def _outlines(self) -> tuple[np.ndarray, np.ndarray]:
        return _outlines(self.spellings)

    def _least_distances(self, spelling: str) -> np.ndarray:
        """For each entry, a share of it that must differ: a character of one that the other lacks
        cannot be kept. That rules out nearly all of a long list at little cost."""
        (lengths, bits), ((length,), (own,)) = self._outlines, _outlines([spelling])
        kept = np.minimum(
            lengths - np.bitwise_count(bits & ~own), length - np.bitwise_count(own & ~bits)
        )
        return 1 - np.divide(kept, np.maximum(lengths, length), dtype=np.float32)

    def weights(self) -> dict[str, float]:
        """The entries, in a form that makes the same list again."""
        return dict(row for spelling in self._rows for row in self.find(spelling))


Entries = str | os.PathLike[str] | Iterable[str | int] | Mapping[str, float] | WordList
