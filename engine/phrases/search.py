"""A beam search over meanings for the likeliest strings, carried forward as the audio comes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import NamedTuple

from ..language import phrases as ph
from ..language.statements import OTHER
from ..results import Meaning
from ..scoring.lattice import log_add
from .constraint import Constraint, Progress
from .graph import AFTER, BEFORE, MOVES, log_sum
from .understanding import LONGEST_PHRASE

BEAM = 6.0  # log odds behind the best at which a word or a reading is dropped
WIDTH = 400  # readings kept at each cut, unless more are asked for
ALIKE = 6  # of those, with the same progress


@dataclass(slots=True, eq=False)
class Link:
    """The last meaning of a reading. Readings share the links that they start with."""

    before: Link | None
    meaning: Meaning
    depth: int  # how many links come before it


class Path(NamedTuple):
    total: float  # log odds, summed over the readings that give this text
    best: float  # those of the best of them
    stage: int
    progress: Progress | None
    text: int  # a hash, so that a step takes no longer in a long string
    link: Link | None


Paths = dict[tuple[int, int], Path]  # by text and stage


def unwound(link: Link | None) -> list[Meaning]:
    reading = []
    while link:
        reading.append(link.meaning)
        link = link.before
    return reading[::-1]


def merge(paths: Paths, path: Path) -> None:
    key = path.text, path.stage
    if other := paths.get(key):
        better = other if other.best >= path.best else path
        path = Path(log_add(other.total, path.total), *better[1:])
    paths[key] = path


class Search:
    """With no constraint, unknown speech is written as `?`. Under one, it can only be talk."""

    def __init__(
        self,
        beam: float,
        count: int,
        constraint: Constraint | None = None,
        free: Search | None = None,
    ) -> None:
        """`count` strings are wanted. A search under a constraint follows the `free` one."""
        self._beam, self._alike = beam, max(count, ALIKE)
        self._constraint, self._free = constraint, free or self
        self._moves = MOVES | {ph.UNKNOWN: MOVES[ph.TALK]} if constraint else MOVES
        self._start = Path(0.0, 0.0, BEFORE, constraint.start if constraint else None, 0, None)
        self._cuts: list[float] = [-inf]
        self._paths = [[self._start]]  # at each cut, best first

    def at(self, time: float) -> list[Path]:
        return self._paths[bisect_right(self._cuts, time) - 1]

    def endings(self) -> list[Path]:
        """The readings of all so far, one for each text, best first."""
        paths: Paths = {}
        for path in self._paths[-1]:
            merge(paths, path._replace(stage=AFTER))
        return sorted(paths.values(), key=lambda path: -path.total)

    def advance(self, meanings: list[Meaning], allowance: float = inf) -> None:
        """Take a stretch's meanings. Readings fall `allowance` behind the free ones at most."""
        self._forget(min(meaning.span[0] for meaning in meanings) - LONGEST_PHRASE)
        for end, ending in groupby(meanings, lambda meaning: meaning.span[1]):
            arriving = {(path.text, path.stage): path for path in self._paths[-1]}
            floor = _best_open(self._free.at(end)) - allowance
            floor = max(floor, _best_open(self._paths[-1]) - self._beam)
            for meaning in sorted(ending, key=lambda meaning: -meaning.score):
                floor = self._extend(meaning, floor, arriving)
            self._cuts.append(end)
            self._paths.append(self._pruned(arriving.values(), floor))

    def _forget(self, time: int) -> None:
        """Drop the cuts that no meaning from this time on can leave from."""
        stale = bisect_right(self._cuts, time) - 1
        if stale > 0:
            del self._cuts[:stale], self._paths[:stale]

    def _extend(self, meaning: Meaning, floor: float, arriving: Paths) -> float:
        """Continue the paths that stay above `floor`, which rises with the best of them."""
        moves, constraint = self._moves[meaning.kind], self._constraint
        symbols = meaning.symbols if meaning.kind == ph.SYMBOL else ()
        if meaning.kind == ph.UNKNOWN and not constraint:
            symbols = (OTHER,)
        paths = self.at(meaning.span[0])
        if meaning.kind == ph.RESTART:  # whatever came before it, allowed or not
            earlier = self._free.at(meaning.span[0])
            total = log_sum(path.total for path in earlier)
            paths = [self._start._replace(total=total, best=earlier[0].best, link=earlier[0].link)]
        for total, best, stage, progress, text, link in paths:
            if total + meaning.score < floor:
                break
            if stage not in moves:
                continue
            if constraint and progress and not (progress := constraint.step(progress, symbols)):
                continue
            for symbol in symbols:
                text = hash((text, symbol))
            link = Link(link, meaning, link.depth + 1 if link else 0)
            total, best = total + meaning.score, best + meaning.score
            merge(arriving, Path(total, best, moves[stage], progress, text, link))
            if moves[stage] != AFTER:
                floor = max(floor, total - self._beam)
        return floor

    def _pruned(self, paths: Iterable[Path], floor: float) -> list[Path]:
        # A checksum tells apart readings that have the same progress.
        alike = inf if self._constraint and self._constraint.checksum else self._alike
        seen: Counter[object] = Counter()
        kept: list[Path] = []
        for path in sorted(paths, key=lambda path: -path.total):
            if path.total < floor or len(kept) == max(WIDTH, 2 * self._alike):
                break
            seen[path.progress, path.stage] += 1
            if seen[path.progress, path.stage] <= alike:
                kept.append(path)
        return kept


def _best_open(paths: list[Path]) -> float:
    """The best score among the readings that can go on."""
    return next((path.total for path in paths if path.stage != AFTER), -inf)
