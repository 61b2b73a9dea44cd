"""The string of Primary Acoustic Cues (PAC), and each syllable's share of it."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.measures import COMPARISONS
from ..signal.contour import CUE_MEASURES, FRAME_MEASURES, contour
from ..signal.measure import Measure
from ..signal.tracks import FRAME_MS, Tracks
from .proposals import Segment

REACH_MS = 100  # how far before a syllable its dip may end


def _by_name(measures: tuple[Measure, ...], rows: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
    return {measure.name: row for measure, row in zip(measures, rows)}


def _passing(tests: tuple[st.Test, ...], values: dict[str, np.ndarray], among: Any) -> Any:
    for test in tests:
        among = among & COMPARISONS[test.comparison](values[test.measure], test.limit)
    return among


def _changes(kinds: np.ndarray) -> np.ndarray:
    """The places at which a run starts."""
    return np.concatenate(([True], kinds[1:] != kinds[:-1])).nonzero()[0]


def _lengths_ms(starts: np.ndarray, end: int) -> np.ndarray:
    return (np.concatenate((starts[1:], [end])) - starts) * FRAME_MS


def find_cues(tracks: Tracks, knowledge: Knowledge, origin_ms: int) -> list[Segment]:
    """Give each frame the first tract that fits, and each run of frames the first cue."""
    frames, tracts = _by_name(FRAME_MEASURES, contour(tracks)), knowledge.all(st.Tract)
    names = [tract.name for tract in tracts]
    kinds = np.full(len(tracks.loudness), -1)
    for tract in reversed(tracts):
        kinds[_passing(tract.tests, frames, True)] = names.index(tract.name)

    starts = _changes(kinds)
    lasting = _lengths_ms(starts, len(kinds)) >= knowledge.settings.shortest_cue
    lasting[0] = True
    starts = starts[lasting]  # a run that is too short joins the one before
    starts = starts[_changes(kinds[starts])]
    runs = np.array(
        (
            _lengths_ms(starts, len(kinds)),
            np.maximum.reduceat(tracks.loudness, starts),
            np.minimum.reduceat(tracks.loudness, starts),
            np.maximum.reduceat(tracks.crossings, starts),
        )
    )
    cues, chosen = knowledge.all(st.Cue), np.full(len(starts), -1)
    measured, kinds = _by_name(CUE_MEASURES, runs), kinds[starts]
    for number, cue in reversed(list(enumerate(cues))):
        chosen[_passing(cue.tests, measured, kinds == names.index(cue.tract))] = number
    titles, units = [m.name for m in CUE_MEASURES[1:]], [m.unit for m in CUE_MEASURES[1:]]
    return [
        Segment(cues[number].name, start, start + int(length), tuple(zip(titles, values, units)))
        for number, start, (length, *values) in zip(
            chosen.tolist(), (origin_ms + starts * FRAME_MS).tolist(), runs.T.tolist()
        )
        if number >= 0
    ]


def dip_names(knowledge: Knowledge) -> frozenset[str]:
    dips = {tract.name for tract in knowledge.all(st.Tract) if tract.is_dip}
    return frozenset(cue.name for cue in knowledge.all(st.Cue) if cue.tract in dips)


def syllable_cues(cues: list[Segment], dips: frozenset[str], start: int, end: int) -> list[Segment]:
    """The cues that lie mostly in a syllable or fill most of it, from the dip before it."""

    def belongs(cue: Segment) -> bool:
        overlap = min(cue.end, end) - max(cue.start, start)
        return 2 * overlap >= min(cue.end - cue.start, end - start)

    near = range(*(bisect_right(cues, t, key=lambda cue: cue.end) for t in (start, end)))
    own = [n for n in (*near, near.stop) if n < len(cues) and belongs(cues[n])]
    while own and cues[own[-1]].name in dips:
        own.pop()
    if not own:
        return []
    first = own[0]
    for number in range(first, -1, -1):
        if cues[number].end < start - REACH_MS:
            break
        if cues[number].name in dips:
            first = number
            break
    return cues[first : own[-1] + 1]
