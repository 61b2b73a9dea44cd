"""Best paths through chains of states. Scores are against a pause, so a pause scores nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

IMPOSSIBLE = np.float32(-np.inf)


class Chains(NamedTuple):
    """States that lie end to end, chain after chain."""

    firsts: np.ndarray
    lasts: np.ndarray

    @classmethod
    def of(cls, lengths: Sequence[int]) -> Chains:
        ends = np.cumsum(lengths)
        return cls(ends - lengths, ends - 1)


def advance(
    before: np.ndarray,
    firsts: np.ndarray,
    entering: np.ndarray | float,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """One step of Viterbi's search: the best score on arriving in each state (the last axis).

    A path stays in its state or comes from the one before. It enters a chain with `entering`.
    """
    arriving = np.empty_like(before) if out is None else out
    if before.ndim == 1:  # twice as fast as with an ellipsis
        arriving[1:] = before[:-1]
        arriving[firsts] = entering
    else:
        arriving[..., 1:] = before[..., :-1]
        arriving[..., firsts] = entering
    return np.maximum(arriving, before, out=arriving)


class Sweep(NamedTuple):
    """Times count steps from 0; row t is about paths that have used t steps."""

    states: np.ndarray  # times x states: the best score of a path that is there
    exits: np.ndarray  # times x chains: the best score on leaving a chain
    junctions: np.ndarray  # times x junctions: the best score on arriving there
    chains: Chains
    costs: np.ndarray  # of entering each chain
    sources: np.ndarray | None
    unfinished: bool  # at the last time, a chain may be left from any state

    @property
    def steps(self) -> int:
        return len(self.states) - 1

    def start(self, time: int, chain: int) -> int:
        """When the best path that leaves a chain at this time had entered it."""
        first, last = self.chains.firsts.item(chain), self.chains.lasts.item(chain)
        score, state = self.states.item, last
        if self.unfinished and time == self.steps:
            state -= int(self.states[time, first : last + 1][::-1].argmax())
        while time and state > first:
            time -= 1
            state -= score(time, state - 1) > score(time, state)
        junction = 0 if self.sources is None else self.sources.item(chain)
        time, cost = time - 1, self.costs[chain]
        while time > 0 and self.junctions[time, junction] - cost <= score(time, first):
            time -= 1
        return max(time, 0)


def sweep(
    scores: np.ndarray,
    chains: Chains,
    costs: np.ndarray,
    sources: np.ndarray | None = None,
    unfinished: bool = False,
) -> Sweep:
    """Search any chains in any order, each at its cost, with pauses between them.

    With `sources`, which are sorted, each chain instead leads from that junction to the next.
    If the audio is `unfinished`, so may the last chain be.
    """
    (steps, size), (firsts, lasts) = scores.shape, chains
    groups = np.arange(0) if sources is None else np.flatnonzero(np.diff(sources, prepend=-1))
    states = np.empty((steps + 1, size), np.float32)
    exits = np.empty((steps + 1, len(firsts)), np.float32)
    junctions = np.full((steps + 1, len(groups) + 1), IMPOSSIBLE)
    states[0] = exits[0] = IMPOSSIBLE
    junctions[:, 0] = 0
    current = states[0]
    for time in range(steps):
        entering = junctions[time, 0 if sources is None else sources] - costs
        current = advance(current, firsts, entering, states[time + 1])
        current += scores[time]
        if unfinished and time == steps - 1:
            exits[time + 1] = leaving = np.maximum.reduceat(current, firsts)
        else:
            exits[time + 1] = leaving = current[lasts]
        if sources is None:
            junctions[time + 1, 0] = max(junctions[time, 0], leaving[leaving.argmax()])
        else:
            best = np.maximum.reduceat(leaving, groups)
            junctions[time + 1, 1:] = np.maximum(junctions[time, 1:], best)
    return Sweep(states, exits, junctions, chains, costs, sources, unfinished)


class Fits:
    """How well every chain fits each of some spans, with a pause allowed on either side."""

    def __init__(self, scores: np.ndarray, spans: Sequence[tuple[int, int]], chains: Chains):
        self._chains, self._spans = chains, spans
        starts, ends = np.array(spans, np.intp).reshape(-1, 2).T
        order = np.argsort(starts - ends, kind="stable")  # longest first, so the live ones lead
        self._rank = np.argsort(order)
        starts, lengths = starts[order], (ends - starts)[order]
        self._history: list[np.ndarray] = []
        # The spans' states lie end to end, which is faster than a row for each.
        size, count = scores.shape[1], len(chains.firsts)
        firsts, lasts = ((size * np.arange(len(spans))[:, None] + x).ravel() for x in chains)
        best, current = np.full(len(firsts), IMPOSSIBLE), np.full(len(spans) * size, IMPOSSIBLE)
        times = np.arange(lengths.max(initial=0))[:, None]
        for live, steps in zip((lengths > times).sum(axis=1).tolist(), starts + times):
            current = advance(current[: live * size], firsts[: live * count], 0)
            current += scores.take(steps[:live], 0).ravel()
            own = best[: live * count]
            np.maximum(own, current[lasts[: live * count]], out=own)
            self._history.append(current)
        self._size, self.evidence = size, best.reshape(-1, count)[self._rank]  # spans x chains

    def path(self, span: int, chain: int) -> tuple[int, list[int]]:
        """The step at which a chain starts in a span, and which of its states each step is in."""
        (start, end), offset = self._spans[span], self._rank.item(span) * self._size
        first, last = (offset + states.item(chain) for states in self._chains)
        grid = [scores[first : last + 1].tolist() for scores in self._history[: end - start]]
        time = max(range(len(grid)), key=lambda t: grid[t][-1])
        states = [last - first]
        while time:
            before, state = grid[time - 1], states[-1]
            if before[state] <= (before[state - 1] if state else 0):
                if not state:
                    break
                state -= 1
            states.append(state)
            time -= 1
        return start + time, states[::-1]


class AlignedChain(NamedTuple):
    chain: int
    start: int  # frame index
    states: list[int]  # for each frame from `start` on, the state's position in the chain
    score: float


def align_chains(
    scores: np.ndarray, chains: Chains, costs: np.ndarray, sources: np.ndarray, whole: bool = True
) -> list[AlignedChain] | None:
    """Force-align a sequence of words to `scores` (frames x states), with optional pauses.

    `sources` is sorted, and holds the index of the word that each chain pronounces. Unless `whole`,
    only the best-scoring prefix of the words is aligned. Return None if there are too few frames.
    """
    search = sweep(scores, chains, costs, sources)
    word_count = int(sources[-1] + 1 if whole else search.junctions[-1].argmax())
    if np.isinf(search.junctions[-1, word_count]):
        return None
    start, aligned = len(scores), []
    for word_index in reversed(range(word_count)):
        choices = np.flatnonzero(sources == word_index)
        exits = search.exits[: start + 1, choices]
        end, choice = map(int, np.unravel_index(exits.argmax(), exits.shape))
        chain = int(choices[choice])
        start = search.start(end, chain)
        own_scores = scores[start:end, chains.firsts[chain] : chains.lasts[chain] + 1]
        fit = Fits(own_scores, [(0, end - start)], Chains.of([own_scores.shape[1]]))
        offset, states = fit.path(0, 0)
        aligned.append(AlignedChain(chain, start + offset, states, float(fit.evidence[0, 0])))
    return aligned[::-1]
