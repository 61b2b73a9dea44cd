"""The thresholds that the knowledge hands to the signal code."""

from dataclasses import MISSING, dataclass, field
from typing import Any


def within(least: float, most: float, default: Any = MISSING) -> Any:
    """A setting with its range. Knowledge may leave out one that has a default."""
    return field(default=default, metadata={"range": (least, most)})


# Its fields are part of `Settings`, which has the methods.
@dataclass(kw_only=True, frozen=True, init=False, repr=False, eq=False)
class SignalSettings:
    """Each is explained at its `setting` line in the shipped knowledge."""

    speech_spectrum: tuple[float, ...] = within(-100, 40)
    speech_range: float = within(3, 80)
    spectrum_floor: float = within(-100, -5)
    noise_share: float = within(0, 0.9)
    noise_removal: float = within(0, 10)
    noise_ceiling: float = within(-80, 0)
    noise_guard: float = within(0, 100)
    level_hold: float = within(0, 20000)
    level_above_noise: float = within(0, 80)
    channel_doubt: float = within(0, 1000)
    missing_band: float = within(0, 200)
    voiced_periodicity: float = within(0, 1)
    reference_pitch: float = within(50, 500)
    warp_exponent: float = within(0, 0.5)
    voice_drop: float = within(1, 60)
    aspiration_length: float = within(1, 500)
    aspiration_share: float = within(0, 1)
    release_range: float = within(0, 70)
    prevoicing_drop: float = within(0, 70)
    step_drop: float = within(0, 70)
    step_floor: float = within(0, 70)
    burst_drop: float = within(0, 70)
    formant_bandwidth: float = within(50, 5000)
    vowel_range: float = within(0, 80, default=0)
    vowel_lift: tuple[float, ...] = within(-40, 40, default=(0,))
    tone_purity: float = within(0, 1, default=0.75)
    lowest_tone: float = within(100, 4000, default=300)
    shortest_tone: float = within(50, 10000, default=70)
    tone_edge: float = within(0, 100, default=20)
    longest_note: float = within(50, 10000, default=300)
    tone_wavering: float = within(0, 1, default=0.15)
    harmonic_range: float = within(0, 100, default=40)
    harmonic_height: float = within(0, 100, default=35)
    above_noise: float = within(0, 80, default=6)
    near_voice: float = within(0, 80, default=20)
    talk_guard: float = within(0, 100, default=4)
    shortest_pause: float = within(0, 1e6, default=1e6)
    high_voice: float = within(50, 1000, default=1000)
    level_sag: float = within(0, 80, default=5)
    soft_drop: float = within(0, 80, default=13)
    soft_syllable: float = within(0, 80, default=7)
    shortest_syllable: float = within(10, 1000, default=80)
    voiced_share: float = within(0, 1, default=0.25)
    consonant_reach: float = within(0, 1000, default=200)
    turn_pause: float = within(60, 10000, default=300)
    shortest_turn: float = within(0, 1e6, default=550)
    turn_pitch: float = within(0.1, 100, default=2)
    turn_level: float = within(0.1, 100, default=5)
    turn_colour: float = within(0.1, 100, default=12)
    turn_evidence: float = within(0, 1e6, default=2.5)

    @property
    def vowel_db(self) -> float:
        return self.vowel_range or self.speech_range
