"""New takes from aligned ones: symbols cut out, spliced, drawn out or shifted in voice."""

from collections.abc import Sequence

import numpy as np
import soxr

from ..signal.landmarks import MS
from ..signal.spectrum import RATE, faded
from .corpus import Take

_HOP = 16 * MS  # of the overlap-add
_SEEK = 6 * MS  # half the longest pitch period
_WINDOW = np.hanning(2 * _HOP + 1)[:-1].astype(np.float32)


def _moved(take: Take, samples: np.ndarray, old: Sequence[float], new: Sequence[float]) -> Take:
    """New samples, with the tokens' edges carried along a map from old times to new."""
    moves = np.subtract(new, old)
    edges = (t.edges + np.interp(t.edges, old, moves).astype(int) for t in take.tokens)
    return Take(samples, tuple(t._replace(edges=e) for t, e in zip(take.tokens, edges)))


def cut(take: Take, number: int, before: int, after: int, count: int = 1) -> Take:
    """`count` tokens from `number` on, with up to so many samples of the pause on each side."""
    tokens, later = take.tokens[number:][:count], take.tokens[number + count :]
    first, last = tokens[0].edges[0], tokens[-1].edges[-1]
    start = max(
        first - before, (take.tokens[number - 1].edges[-1] + first) // 2 if number else 0, 0
    )
    end = min(last + after, len(take.samples), *(token.edges[0] for token in later[:1]))
    samples = take.samples[start:end]
    samples = faded(samples - samples.mean())
    return Take(samples, tuple(token._replace(edges=token.edges - start) for token in tokens))


def trimmed(take: Take, depth_db: float) -> Take:
    """One token without the weak ends that a trimmer set to this depth would take off."""
    size, (token,) = 10 * MS, take.tokens
    power = np.resize(take.samples, (max(1, len(take.samples) // size), size)).var(axis=1)
    start, end = np.flatnonzero(power >= power.max() * 10 ** (-depth_db / 10))[[0, -1]] * size
    edges = token.edges - start
    # What was taken off is squeezed into the moment just outside the recording.
    length, room = end + size - start, 40 * MS
    old = min(edges[0], -room), 0, length, max(edges[-1], length + room)
    edges = np.interp(edges, old, (-room, 0, length, length + room)).astype(int)
    return Take(take.samples[start : end + size], (token._replace(edges=edges),))


def joined(pieces: Sequence[Take], gaps: np.ndarray) -> Take:
    """The pieces end to end, with a silence before each and one after the last."""
    parts, tokens, at = [], [], 0
    for gap, piece in zip(gaps, pieces):
        parts += [np.zeros(gap, np.float32), piece.samples]
        tokens += [token._replace(edges=token.edges + at + gap) for token in piece.tokens]
        at += gap + len(piece.samples)
    return Take(np.concatenate([*parts, np.zeros(gaps[-1], np.float32)]), tuple(tokens))


def shifted(take: Take, ratio: float) -> Take:
    """Pitch and formants raised by a ratio, as when a tape runs fast."""
    samples = soxr.resample(take.samples, RATE * ratio, RATE, "MQ")
    return _moved(take, samples, (0, len(take.samples)), (0, len(samples)))


def stretched(take: Take, factors: Sequence[np.ndarray], gaps: float = 1) -> Take:
    """Each state longer by its factor, at the same pitch (waveform-similarity overlap-add).

    `factors` has a row for each token. `gaps` is the factor between the tokens.
    """
    old, rates = [0], list[float]()
    for token, own in zip(take.tokens, factors):
        old += token.edges.clip(0, len(take.samples)).tolist()
        rates += [gaps if rates else 1.0, *own]
    old.append(len(take.samples))
    old = np.maximum.accumulate(old).tolist()
    new = np.concatenate(([0], np.cumsum(np.diff(old) * np.array([*rates, 1.0])))).tolist()
    length, pad = int(new[-1]), 4 * _HOP
    source, result = np.pad(take.samples, (pad, 2 * pad)), np.zeros(length + pad, np.float32)
    at = pad - 2 * _HOP
    targets = np.arange(0, length + _HOP, _HOP)
    for target, near in zip(targets, np.interp(targets, new, old).astype(int) + pad - _HOP):
        at += _HOP
        if abs(at - near) > _SEEK:  # the natural continuation has drifted too far
            region = source[near - _SEEK : near + _SEEK + 2 * _HOP]
            at = near - _SEEK + int(np.correlate(region, source[at : at + 2 * _HOP]).argmax())
        result[target : target + 2 * _HOP] += _WINDOW * source[at : at + 2 * _HOP]
    return _moved(take, result[_HOP : _HOP + length], old, new)
