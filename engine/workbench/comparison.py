"""What an edit of the knowledge fixed and broke, and what did most to bring that about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..inputs.manifest import Entry
from ..results import Word
from .bench import Side
from .contributions import ROUNDING, Contribution, Hypothesis
from .hearing import Hearing, overlap
from .sources import times_ms
from .stretches import SEGMENTER


class Shift(NamedTuple):
    """A recording whose text changed."""

    entry: Entry
    before: str
    after: str
    gain: int  # errors fewer
    cause: Contribution | None  # its value is by how much it moved toward the new answer
    start: float  # of the words that differ
    end: float
    is_cause_in_old: bool = False  # whether `cause.place` is a line of the old knowledge


def _unmatched(own: Sequence[Word], other: Sequence[Word]) -> list[Word]:
    def same(one: Word, two: Word) -> bool:
        alike = (one.word, one.became, one.symbols) == (two.word, two.became, two.symbols)
        return alike and two.start <= (one.start + one.end) / 2 <= two.end

    return [word for word in own if not any(same(word, rival) for rival in other)]


def _placed(hearing: Hearing, words: Sequence[Word]) -> Iterator[Hypothesis]:
    """Each word on the candidate nearest to it in time, which may be of the other side."""
    for word in words:
        start, end = times_ms(word.start, word.end)
        near = (c for c in hearing.candidates if overlap((c.start, c.end), (start, end)))
        candidate = min(near, key=lambda c: abs(c.start - start) + abs(c.end - end), default=None)
        if candidate and (found := hearing.best(candidate, [word.word])):
            yield found


def _cause(
    old: Hearing, new: Hearing, came: Sequence[Word], went: Sequence[Word]
) -> tuple[Contribution | None, bool]:
    """A word that only one side knows, or else what moved most toward the words that came.

    The flag is true if the contribution's source location refers to the `old` knowledge.
    """
    for words, own, other, verb in ((came, new, old, "is new"), (went, old, new, "is gone")):
        for word in words:
            known = own.contraster.knowledge.words.get(word.word)
            if known and word.word not in other.contraster.knowledge.words:
                score = own.contraster.score(list(_placed(own, [word])))
                text = f"the word {verb}"
                return Contribution("word", word.word, text, score, known.place), own is old
    sides: dict[tuple[str, str], Hearing] = {}
    moves: dict[tuple[str, str], Contribution] = {}
    for sign, hearing in ((-1, old), (1, new)):
        readings = list(_placed(hearing, came)), list(_placed(hearing, went))
        for reason in hearing.contraster.contrast(*readings):
            for part in reason.parts or [reason]:
                if part.kind == "segmenter":
                    part = part._replace(text="the fit of the broad sounds", name=SEGMENTER)
                elif part.kind == "detector":
                    part = part._replace(text=f"the detector's opinion of {part.name}")
                key = part.name, part.text
                so_far = moves[key].value if key in moves else 0
                moves[key] = part._replace(value=so_far + sign * part.value)
                sides[key] = hearing
    cause = max(moves.values(), key=lambda part: part.value, default=None)
    if not cause or cause.value <= 100 * ROUNDING:
        return None, False
    return cause, sides[cause.name, cause.text] is old


def shifts(old: Side, new: Side) -> list[Shift]:
    """Of the recordings that both could read."""
    found = []
    for entry, after in new.results.items():
        before = old.results.get(entry, after)
        if before.text == after.text:
            continue
        errors, errors_now = (sum(not p.right for p in side.pairs[entry]) for side in (old, new))
        came, went = _unmatched(after.words, before.words), _unmatched(before.words, after.words)
        cause, is_cause_in_old = _cause(old.hearing(entry), new.hearing(entry), came, went)
        start = min((word.start for word in (*came, *went)), default=0)
        end = max((word.end for word in (*came, *went)), default=after.duration)
        gain = errors - errors_now
        found.append(
            Shift(entry, before.text, after.text, gain, cause, start, end, is_cause_in_old)
        )
    return found
