"""Syntax-directed translation: from the string of Primary Acoustic Cues to syllables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..language.knowledge import Knowledge
from ..language.productions import REPEATED, CueString, Item, Production
from .cues import REACH_MS, dip_names
from .proposals import Segment, Span

MOST_CUES = 24  # that one string may cover, so that the work grows only as the recording does


class Derivation(NamedTuple):
    """A syllable, and the production that found it. Times are ms."""

    production: Production
    segments: tuple[Segment, ...]
    vowel: Segment
    room: Span  # with its share of the dips on both sides

    @property
    def start(self) -> int:
        return self.segments[0].start

    @property
    def end(self) -> int:
        return self.segments[-1].end


class _Matcher:
    """Positions lie between cues. What a string can cover from each is worked out once."""

    def __init__(self, knowledge: Knowledge, cues: Sequence[Segment]) -> None:
        self._strings = {line.name: line.alternatives for line in knowledge.all(CueString)}
        self._names = [cue.name for cue in cues]
        self._known: dict[tuple[str, int], set[int]] = {}

    def _after_one(self, name: str, start: int) -> set[int]:
        if name not in self._strings:
            return {start + 1} if self._names[start : start + 1] == [name] else set()
        if (name, start) not in self._known:
            found: set[int] = set()
            for items in self._strings[name]:
                ends = {start}
                for item in items:
                    ends = self._after(item, ends, start + MOST_CUES)
                found |= ends
            self._known[name, start] = found
        return self._known[name, start]

    def _after(self, item: Item, starts: set[int], limit: int) -> set[int]:
        """Where an item can end, if it begins at any of `starts`."""
        ends = set(starts) if item.mark else set()
        while starts:
            new = {end for at in starts for end in self._after_one(item.name, at) if end <= limit}
            starts = new - ends if item.mark == REPEATED else set()
            ends |= new
        return ends

    def cuts(self, items: Sequence[Item], start: int) -> list[int]:
        """Where each item starts and the last ends; empty if they do not fit.

        Each takes as many cues as it can, and still leave a match for the rest.
        """
        ways = {start: [start]}
        for item in items:
            ways = {
                end: [*way, end]
                for way in sorted(ways.values())
                for end in self._after(item, {way[-1]}, way[-1] + MOST_CUES)
            }
        return max(ways.values(), default=[])


def _derivations(
    production: Production, matcher: _Matcher, knowledge: Knowledge, cues: Sequence[Segment]
) -> Iterator[Derivation]:
    """From left to right, with no cue in the segments of two."""
    taken, dips = 0, dip_names(knowledge)

    def share(number: int) -> int:
        if not 0 <= number < len(cues) or cues[number].name not in dips:
            return 0
        return min((cues[number].end - cues[number].start) // 2, REACH_MS)

    for start in range(len(cues)):
        cuts = matcher.cuts(production.items, start)
        sounds = [
            (item.name, first, last)
            for item, first, last in zip(production.items, cuts, cuts[1:])
            if item.name in knowledge.sounds and first < last
        ]
        segments = [Segment(name, cues[a].start, cues[b - 1].end) for name, a, b in sounds]
        vowels = [x for x in segments if knowledge.sounds[x.name].kind == "vowel"]
        if vowels and sounds[0][1] >= taken:
            taken = sounds[-1][2]
            room = segments[0].start - share(sounds[0][1] - 1), segments[-1].end + share(taken)
            yield Derivation(production, tuple(segments), vowels[0], room)


def translate(cues: Sequence[Segment], knowledge: Knowledge) -> list[Derivation]:
    """What each production finds, in the order of the productions."""
    matcher = _Matcher(knowledge, cues)
    return [
        derivation
        for production in knowledge.grammar
        for derivation in _derivations(production, matcher, knowledge, cues)
    ]
