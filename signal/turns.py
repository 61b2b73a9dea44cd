"""Turns: stretches between pauses in which one speaker talks over one line."""

from typing import NamedTuple

import numpy as np

from .channel import BLOCK, BLOCK_MS, Channel, background, core_power, in_blocks, spread
from .settings import SignalSettings
from .spectrum import TINY, decibels, filterbank, median, merged, power_of

_NEARBY = 8  # blocks on either side, whose loudest a vowel is compared with


class Turn(NamedTuple):
    start: int  # frame
    pitch: float  # Hz, the median
    warp: float  # formants are this many times those of the reference voice
    bank: np.ndarray  # bins x bands, for this voice
    channel: Channel


def voice_of(
    strength: np.ndarray, pitch: np.ndarray, periodic: np.ndarray, settings: SignalSettings
) -> tuple[float, float]:
    """The median pitch of one speaker's vowels, and the warp that goes with it."""
    strength = periodic * strength
    voiced = pitch[strength > strength.max() * power_of(-settings.vowel_db)]
    usual = median(voiced) if len(voiced) else settings.reference_pitch
    ratio = max(usual / settings.reference_pitch, 0.5)
    return usual, round(min(ratio**settings.warp_exponent, 1.4), 2)


def bank_for(pitch: float, warp: float, settings: SignalSettings) -> np.ndarray:
    """The harmonics of a high voice lie further apart than the low bands, which are widened."""
    return filterbank(warp, 20 * round(pitch / 20) if pitch > settings.high_voice else 0)


def find_changes(
    bands: np.ndarray, pitch: np.ndarray, periodic: np.ndarray, settings: SignalSettings
) -> np.ndarray:
    """The frames, each in the middle of a pause, at which another speaker or line takes over."""
    blocks = in_blocks(bands)
    loudness = core_power(blocks) + TINY
    near = loudness > background(loudness, loudness, settings) * power_of(settings.near_voice)
    strong = loudness > spread(loudness, _NEARBY) * power_of(-settings.vowel_db)
    vowels = np.flatnonzero(near & strong & (in_blocks(periodic) > 0.5))
    later = 1 + np.flatnonzero((vowels[1:] - vowels[:-1]) * BLOCK_MS > settings.turn_pause)
    if not len(later):
        return later
    level = decibels(loudness[vowels])
    colour = merged(decibels(blocks[vowels]), 4) - level[:, None]
    pitches = np.sort(pitch[vowels[:, None] * BLOCK + np.arange(BLOCK)])[:, BLOCK // 2]
    traits = (
        12 * np.log2(pitches) / settings.turn_pitch,
        level / settings.turn_level,
        colour / settings.turn_colour,
    )
    firsts = _join_alike(np.column_stack(traits), np.append(0, later), settings)[1:]
    return (vowels[firsts - 1] + 1 + vowels[firsts]) // 2 * BLOCK


def _join_alike(traits: np.ndarray, firsts: np.ndarray, settings: SignalSettings) -> np.ndarray:
    """Ward's clustering of neighbouring groups of rows, each given by its first row."""
    sums, counts = np.add.reduceat(traits, firsts), np.diff(firsts, append=len(traits))
    while len(firsts) > 1:
        distances = (np.diff(sums / counts[:, None], axis=0) ** 2).sum(axis=1)
        evidence = distances / (1 / counts[1:] + 1 / counts[:-1]) * BLOCK_MS / 1000
        long = np.minimum(counts[1:], counts[:-1]) * BLOCK_MS >= settings.shortest_turn
        apart = long & (evidence > settings.turn_evidence)
        if apart.all():
            break
        weakest = int(np.where(apart, np.inf, evidence).argmin())
        sums[weakest] += sums[weakest + 1]
        counts[weakest] += counts[weakest + 1]
        sums, counts, firsts = (np.delete(x, weakest + 1, 0) for x in (sums, counts, firsts))
    return firsts
