"""The settings by which words become a code."""

from dataclasses import dataclass
from math import inf

from ..signal.settings import within


# Its fields are part of `Settings`, which has the methods.
@dataclass(kw_only=True, frozen=True, init=False, repr=False, eq=False)
class DecisionSettings:
    """Each is explained at its line in english/decision.kb. One that is left out does nothing."""

    match_margin: float = within(0, 100)
    match_margin_per_symbol: float = within(0, 20)
    checksum_margin: float = within(-100, 100)
    stand_in_cost: float = within(0, 100)
    deletion_cost: float = within(0, 100, default=0)
    insertion_cost: float = within(0, 100, default=0)
    spelling_word_cost: float = within(0, 100, default=0)
    stray_word_cost: float = within(0, 100, default=0)
    inner_talk_cost: float = within(0, 100, default=0)
    shortest_talk: float = within(0, 60000, default=inf)
    longest_hold: float = within(0, 5000, default=0)
    pause_cost: float = within(0, 1000, default=0)
    longest_pause: float = within(0, 5000, default=0)
    key_beam: float = within(0, 20, default=0)
    partner_beam: float = within(0, 20, default=0)
    talk_rate: float = within(0, 100, default=0)
    talk_clarity: float = within(0, 100, default=0)  # format 2: `talk_rate`, under constraints only
    unknown_rate: float = within(0, 100, default=0)
    code_gain: float = within(-100, 100, default=3)
    calibration: tuple[float, ...] = within(-100, 100, default=())
    code_in_talk_cost: float = within(0, 100, default=0)
    pause_before_talk: float = within(0, 5000, default=0)
    least_confidence: float = within(0, 1, default=0)
    ask_below: float = within(0, 1, default=0)
