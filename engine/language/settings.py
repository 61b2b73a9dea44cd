"""The `setting` lines of a knowledge base, and what they may be."""

from dataclasses import dataclass

from ..signal.settings import SignalSettings, within
from .decision_settings import DecisionSettings

# Formats 1 and 2 may state these. They are read, and have no effect.
RETIRED_SETTINGS = (
    *("closure", "clear-pause", "talk-share", "sentence-words", "short-code-gain", "misfit-doubt"),
    *("usual-clarity", "clarity-rate", "clarity-weight", "most-trust"),
)
RUN_ON_FRACTION = 0.6  # of their `run-on-bonus`, which is given to every word


@dataclass(frozen=True, kw_only=True, init=False, eq=False, repr=False)
class Settings(SignalSettings, DecisionSettings):
    """Each is explained at its line in the shipped knowledge."""

    shortest_cue: float = within(0, 200)
    symbol_cost: float = within(-10, 100)
    longest_symbol: float = within(100, 60000)
    alignment_bonus: float = within(0, 10, default=0)
    other_speech_cost: float = within(0, 100, default=0)
    rival_margin: float = within(0, 50)
    segmenter_weight: float = within(0, 10)
    match_rival_margin: float = within(0, 50)
    other_speech_share: float = within(0.01, 100)
    belief_ratio: float = within(0, 100)
    belief_examples: float = within(1, 1000)
    description_rules: float = within(0, 24, default=0)
    prior_scale: float = within(0, 1, default=0)
    settled_margin: float = within(0, 100, default=0)
    detector_weight: float = within(0, 10, default=1)
    usual_symbol: float = within(0, 2000, default=0)  # formats 1 and 2
    run_on_bonus: float = within(0, 50, default=0)
    join_margin: float = within(0, 50, default=0)
    doubt_margin: float = within(0, 1000, default=0)
    match_doubt_margin: float = within(0, 1000, default=0)
    syllable_gain: float = within(0, 100, default=0)
    unknown_cost: float = within(-10, 100, default=0)
    word_cost: float = within(-10, 100, default=0)

    def __init__(self, **stated: object) -> None:
        """The defaults are the class's attributes. Generating this would slow every start."""
        vars(self).update(stated)

    @property
    def shape_cost(self) -> float:
        """Log odds charged for each word. Formats 1 and 2 state part of it as `run-on-bonus`."""
        return self.symbol_cost - self.run_on_bonus * RUN_ON_FRACTION
