"""What a measure is called, its unit and its meaning."""

from collections.abc import Iterable
from typing import NamedTuple


class Measure(NamedTuple):
    name: str
    unit: str
    meaning: str
    circumstance: bool = False  # of the line, voice or tempo: it may excuse another measure
    comparable: bool = False  # a level that learning may weigh against another, as (a - b)


def level(name: str, meaning: str) -> Measure:
    return Measure(name, "dB", meaning, comparable=True)


def per_band(prefix: str, centres_hz: Iterable[int], meaning: str) -> tuple[Measure, ...]:
    """One level for each band, such as `burst.2600Hz`."""
    return tuple(level(f"{prefix}.{hz}Hz", f"{meaning}, near {hz} Hz") for hz in centres_hz)
