"""Where syllables may lie: the best reading of the recording, and its close rivals."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from .proposals import Span
from .viterbi import Sweep

MARGIN = 3  # steps of pause given to a syllable, so that a longer shape has room
SNAP = 2  # steps by which a rival's edge may move inward to share a cut
LONG_PAUSE = 10  # steps between the spans of two syllables
LONE = 3  # syllables, at most, that a slow symbol falls into
MAX_RIVALS = 3  # for each syllable of the best reading, or each second without one


def best_path(search: Sweep) -> list[tuple[int, int, int]]:
    """(shape, start, end) of each shape in the best reading, in order."""
    best, path = search.junctions[:, 0].tolist(), []
    time = len(best) - 1
    while time:
        if best[time] > best[time - 1]:
            shape = int(search.exits[time].argmax())
            path.append((shape, search.start(time, shape), time))
            time = path[-1][1]
        else:
            time -= 1
    return path[::-1]


def _arcs(search: Sweep, margin: float) -> list[tuple[float, int, int]]:
    """(slack, start, end) of shapes on paths that score within `margin` of the best."""
    best = search.junctions[:, 0]
    deficits = best[:, None] - search.exits
    places = np.flatnonzero(deficits <= margin)
    times, chains = np.divmod(places, deficits.shape[1])
    near = list(zip(times.tolist(), chains.tolist(), deficits.take(places).tolist()))
    gains = np.diff(best).tolist()  # what is lost by pausing through a step
    slack = [*[margin + 1] * len(gains), 0.0]
    arcs = []
    for time in range(len(gains), 0, -1):
        slack[time - 1] = min(slack[time - 1], slack[time] + gains[time - 1])
        while near and near[-1][0] == time:
            _, chain, deficit = near.pop()
            if slack[time] + deficit <= margin:
                start = search.start(time, chain)
                arcs.append((slack[time] + deficit, start, time))
                slack[start] = min(slack[start], slack[time] + deficit)
    return sorted(arcs)


def _alike(one: Span, other: Span) -> bool:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared >= 0.75 * (max(one[1], other[1]) - min(one[0], other[0]))


def find_spans(search: Sweep, margin: float, join_margin: float) -> tuple[list[Span], list[Span]]:
    """The best reading's spans in order, and rival spans that share its cuts where they can.

    A rival that joins syllables of the best reading may be `join_margin` behind it.
    """
    arcs, steps = _arcs(search, max(margin, join_margin)), search.steps
    tight = [(start, end) for _, start, end in best_path(search)]
    best = []
    for number, (start, end) in enumerate(tight):
        low = (tight[number - 1][1] + start) // 2 if number else 0
        high = (end + tight[number + 1][0]) // 2 if number + 1 < len(tight) else steps
        best.append((max(start - MARGIN, low), min(end + MARGIN, high)))

    cuts = {cut for span in best for cut in span}
    outward = sorted(range(-SNAP, 2 * MARGIN + 1), key=lambda step: abs(step - 1))
    rivals: list[Span] = []
    seen = set(tight)
    starts, ends = [start for start, _ in tight], [end for _, end in tight]
    for slack, start, end in arcs:
        if len(rivals) >= MAX_RIVALS * max(len(best), steps // 50):
            break
        if (start, end) in seen:
            continue
        seen.add((start, end))
        if slack > margin and bisect_left(starts, end - SNAP) - bisect(ends, start + SNAP) < 2:
            continue
        span = (
            next((start - step for step in outward if start - step in cuts), start),
            next((end + step for step in outward if end + step in cuts), end),
        )
        # A span that differs a little from the best reading's adds nothing, unless its cuts exist.
        known = rivals if cuts.issuperset(span) else [*rivals, *best]
        if (
            span[1] - span[0] > 2 * SNAP
            and span not in best
            and not any(_alike(span, k) for k in known)
        ):
            rivals.append(span)
            cuts.update(span)
    if join_margin:
        over = steps - SNAP if search.unfinished else steps
        rivals += [span for span in _lone_joins(best, over) if span not in rivals]
    return best, rivals


def _lone_joins(best: list[Span], over: int) -> Iterator[Span]:
    """A few syllables between long pauses may be one slow symbol, however well they fit.

    Those that end after the step `over` are still being said, so no pause has followed them.
    """
    breaks = [n for n in range(1, len(best)) if best[n][0] - best[n - 1][1] > LONG_PAUSE]
    for first, last in pairwise([0, *breaks, len(best)]):
        if 0 < last - first <= LONE and best[last - 1][1] <= over:
            yield from ((a[0], b[1]) for a, b in combinations(best[first:last], 2))
