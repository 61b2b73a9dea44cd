"""The segmenter's part of a contrast: where two strings of broad sounds differ, and by how much."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ..segmenter.network import list_states
from ..segmenter.viterbi import Fits
from ..segmenter.window import Window
from . import wording
from .contributions import ROUNDING, Contribution, Hypothesis, by_size

SEGMENTER = "segmenter"


class Step(NamedTuple):
    """What one reading has at one step of the window."""

    sound: str = ""  # none in a pause
    token: tuple[int, int] = (-1, -1)  # which word of the reading, and which of its sounds
    score: float = 0.0  # log odds against a pause


Path = defaultdict[int, Step]


def _path(window: Window, reading: Sequence[Hypothesis]) -> Path:
    path: Path = defaultdict(Step)
    for number, (candidate, _, said) in enumerate(reading):
        start, end = map(window.get_frame_index, candidate.span)
        if not 0 <= start < end <= window.frame_count:
            continue
        alone = window.network.with_shapes([said.sounds])
        states = list_states(alone.knowledge, said.sounds)
        scores = alone.score_states(window.frame_scores[start:end])
        first, taken = Fits(scores, [(0, end - start)], alone.chains).path(0, 0)
        for step, state in enumerate(taken, first):
            position, score = states[state].position, float(scores[step, state])
            path[start + step] = Step(said.sounds[position], (number, position), score)
    return path


def _unshared(path: Path, other: Path, steps: range) -> dict[int, Step]:
    """The steps of the sounds that the other reading does not have at any of the same time."""
    shared = {path[step].token for step in steps if path[step].sound == other[step].sound}
    return {
        step: path[step] for step in steps if path[step].sound and path[step].token not in shared
    }


def _sounds(path: Path, unshared: dict[int, Step], run: Sequence[int]) -> list[str]:
    """A reading's own sounds in a run of steps, or else whatever it mostly has there."""
    own = {unshared[step].token: unshared[step].sound for step in run if step in unshared}
    return list(own.values()) or [Counter(path[step].sound for step in run).most_common(1)[0][0]]


def _where(run: Sequence[int], steps: range, times: tuple[int, int]) -> str:
    start, end = times
    if len(run) == len(steps):
        return f"these {end - start} ms"
    if run[0] == steps[0] or run[-1] == steps[-1]:
        return f"the {'first' if run[0] == steps[0] else 'last'} {end - start} ms"
    return f"the {end - start} ms from {start / 1000:.2f} s"


def differing_stretches(
    window: Window, ours: Sequence[Hypothesis], theirs: Sequence[Hypothesis], opened: bool
) -> Iterator[Contribution]:
    """One for each run of sounds that only one reading has, before `segmenter-weight`.

    A sound that both have may be coloured by those that differ, or start at another time. What
    that is worth goes with the nearest run.
    """
    knowledge, paths = window.network.knowledge, (_path(window, ours), _path(window, theirs))
    if not (spoken := [*paths[0], *paths[1]]):
        return
    steps = range(min(spoken), max(spoken) + 1)
    unshared = _unshared(*paths, steps), _unshared(*paths[::-1], steps)
    groups = groupby(steps, lambda step: step in unshared[0] or step in unshared[1])
    runs = [list(run) for differs, run in groups if differs]
    members: dict[int, list[int]] = defaultdict(list)
    for step in steps:
        gaps = [max(run[0] - step, step - run[-1]) for run in runs]
        members[gaps.index(min(gaps)) if runs else 0].append(step)
    for number, own in members.items():
        value = sum(paths[0][step].score - paths[1][step].score for step in own)
        if abs(value) <= ROUNDING:
            continue
        run = runs[number] if runs else own
        times = max(window.get_time(run[0]), 0), window.get_time(run[-1] + 1)
        sounds = [_sounds(path, mine, run) for path, mine in zip(paths, unshared)]
        better, worse = sounds if value > 0 else sounds[::-1]
        text = "the same sounds fit differently where the words are cut differently"
        if runs:
            one, other = (
                wording.sounds_in_words(knowledge, x) if x[0] else wording.PAUSE
                for x in (better, worse)
            )
            fit = "fit" if len(better) > 1 else "fits"
            text = f"{one} {fit} {_where(run, steps, times)} better than {other}"
        named = next((name for name in (*better, *worse) if name), None)
        place = knowledge.sounds[named].place if named else (*ours, *theirs)[0].said.place
        parts = by_size(_list_sound_scores(window, paths, own)) if opened else ()
        yield Contribution(
            "segmenter", SEGMENTER, f"{SEGMENTER}: {text}", value, place, times=times, parts=parts
        )


def _list_sound_scores(
    window: Window, paths: tuple[Path, Path], steps: Sequence[int]
) -> Iterator[Contribution]:
    """Yield the score against a pause of each sound that either reading has in `steps`."""
    for sign, path in zip((1, -1), paths):
        for (sound, _), run in groupby(map(path.__getitem__, steps), itemgetter(0, 1)):
            if sound:
                scores = [step.score for step in run]
                text = f"{sound} for {len(scores) * window.frame_ms} ms, against a pause"
                yield Contribution(
                    "phase",
                    sound,
                    text,
                    sign * sum(scores),
                    window.network.knowledge.sounds[sound].place,
                )
