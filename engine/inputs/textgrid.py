"""The labelled intervals of a Praat TextGrid, in the long or the short text format."""

import re
from collections.abc import Iterator
from math import isfinite
from pathlib import Path

from ..errors import InputError
from .folders import find_sidecar
from .text import read_text

Interval = tuple[float, float, str]

# Praat reads only quoted strings and free-standing numbers. Other words, such as `xmin =` and
# `[1]`, are comments, and so is the rest of a line after `!`. That covers both formats.
_TOKEN = re.compile(r'"((?:[^"]|"")*)"|!.*|([-+]?\.?\d\S*)|[^\s"=]+')


def _values(text: str) -> Iterator[str]:
    return (token[token.lastindex] for token in _TOKEN.finditer(text) if token.lastindex)


def _time(value: str) -> float:
    if not isfinite(seconds := float(value)):
        raise ValueError(value)
    return seconds


def _interval_tiers(text: str) -> list[tuple[str, list[Interval]]]:
    """Raises ValueError or StopIteration if the text is no whole TextGrid."""
    values, tiers = _values(text), []
    file_type, object_class, _, _ = [next(values) for _ in range(4)]
    if not file_type.startswith("ooTextFile") or object_class != "TextGrid":
        raise ValueError(object_class)
    for _ in range(int(next(values, "0"))):
        kind, name, _, _, size = [next(values) for _ in range(5)]
        times = 2 if kind == "IntervalTier" else 1
        rows = [[next(values) for _ in range(times + 1)] for _ in range(int(size))]
        if kind == "IntervalTier":
            intervals = [(_time(a), _time(b), x.replace('""', '"').strip()) for a, b, x in rows]
            tiers.append((name.replace('""', '"'), intervals))
    if next(values, None) is not None:
        raise ValueError("more entries than the sizes say")
    return tiers


def labelled_intervals(audio: Path, tier: str) -> list[Interval]:
    """Start, end and label of a tier's labelled intervals, from the TextGrid beside a recording."""
    path = find_sidecar(audio, ".TextGrid")
    try:
        tiers = _interval_tiers(read_text(path))
    except ValueError, StopIteration:
        raise InputError(f"{path}: not a whole TextGrid in one of Praat's text formats") from None
    found = [intervals for name, intervals in tiers if name == tier]
    found = found or [intervals for name, intervals in tiers if name.casefold() == tier.casefold()]
    if not found:
        names = ", ".join(name for name, _ in tiers) or "none"
        raise InputError(f"{path}: no interval tier {tier}; it has {names}")
    if len(found) > 1:
        raise InputError(f"{path}: {len(found)} tiers are called {tier}; rename all but one")
    return [interval for interval in found[0] if interval[2]]
