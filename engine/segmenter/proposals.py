"""What a segmenter hands to the rules: stretches that may be a word, and their syllables."""

from typing import NamedTuple

import numpy as np

from ..language.lexicon import Pronunciation
from ..signal.record import Record

Span = tuple[int, int]


class Segment(NamedTuple):
    """A broad sound, or a Primary Acoustic Cue. Times are ms."""

    name: str
    start: int
    end: int
    attributes: tuple[tuple[str, float, str], ...] = ()  # name, value, unit


class Parse(NamedTuple):
    """One way to cut a stretch into syllables. It serves every word with that many."""

    guide: Pronunciation  # the likeliest of them, whose sounds these are
    segments: tuple[Segment, ...]


class Proposal(Record):
    span: Span  # ms, with some pause included; the spans of one reading do not overlap
    evidence: np.ndarray  # log odds of each of `Knowledge.pronunciations` against a pause
    live: tuple[int, ...]  # the pronunciations that are still rivals, likeliest first
    parses: tuple[Parse, ...]  # likeliest first
    contested: bool  # a pause, or another way of cutting the speech, is a live rival too
