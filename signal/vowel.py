"""PE16: the vowel's quality, its length, and how it stands among its neighbours."""

import numpy as np

from .formants import formants
from .measure import Measure, level, per_band
from .spectrum import BANDS, REGIONS, ZONES, centre_of_gravity, mean, merged
from .syllable import Syllable, parts
from .tracks import FRAME_MS, PAD

MEASURES = (
    *(Measure(f"F{n}", "Hz", f"formant {n} in the middle of the vowel") for n in (1, 2, 3)),
    Measure("vowel.length", "ms", "length of the vowel"),
    Measure("syllable.length", "ms", "length of the whole symbol"),
    Measure("vowel.share", "ratio", "the vowel's share of the symbol's length"),
    Measure("vowel.loudness", "dB", "highest loudness in the vowel"),
    Measure("vowel.dip", "dB", "deepest valley of loudness between two peaks of the vowel"),
    Measure("vowel.fade", "dB", "loudness of the vowel's last third against its first"),
    Measure("vowel.periodicity", "ratio", "the vowel's mean periodicity"),
    Measure(
        "vowel.unsteadiness", "dB/frame", "mean change of the vowel's bands from frame to frame"
    ),
    Measure("vowel.pitch", "Hz", "pitch in the vowel's middle", True),
    Measure("vowel.stress", "semitones", "distance of the vowel's pitch from the speaker's median"),
    Measure("vowel.height", "Hz", "centre of gravity from 200 to 1000 Hz, which follows F1"),
    Measure("vowel.frontness", "Hz", "centre of gravity from 800 to 2700 Hz, which follows F2"),
    Measure("vowel.height.move", "Hz", "change of vowel.height from first third to last"),
    Measure("vowel.frontness.move", "Hz", "change of vowel.frontness from first third to last"),
    Measure("edge.start", "dB", "lowest loudness within 40 ms of the symbol's start"),
    Measure("edge.end", "dB", "lowest loudness within 40 ms of the symbol's end"),
    Measure("cut.start", "dB", "loudness where the recording starts, if that is near", True),
    Measure("cut.end", "dB", "loudness where the recording ends, if that is near", True),
    Measure("neighbour.before", "dB", "highest loudness in the 150 ms before the symbol"),
    Measure("neighbour.after", "dB", "highest loudness in the 150 ms after the symbol"),
    Measure("company.before", "ms", "how much of the second before the symbol was speech"),
    Measure("company.after", "ms", "how much of the second after the symbol is speech"),
    Measure(
        "company.rate",
        "dB/frame",
        "how fast the spectrum of the speech around the symbol changes",
        True,
    ),
    Measure("vowel.stretch", "ratio", "vowel.length times company.rate: its length at that tempo"),
    Measure("company.length", "ms", "how long the speaker's other symbols are", True),
    Measure("syllable.relative", "ratio", "syllable.length against company.length"),
    Measure("vowel.relative", "ratio", "vowel.length against company.length"),
    Measure("vowel.creak", "ratio", "deepest valley of periodicity inside the vowel"),
    Measure("vowel.jolt", "dB/frame", "fastest change of the bands inside the vowel"),
    Measure("syllable.dip", "dB", "deepest valley of loudness from the vowel to the symbol's end"),
    Measure("joint.start", "dB/frame", "change of the bands across the symbol's start"),
    Measure("joint.end", "dB/frame", "change of the bands across the symbol's end"),
    level("vowel.low", "level under 1000 Hz in mid-vowel"),
    level("vowel.mid", "level from 1000 to 3000 Hz in mid-vowel"),
    level("vowel.high", "level over 3000 Hz in mid-vowel"),
    *per_band("vowel", BANDS, "level in mid-vowel"),
    *per_band("vowel.early", BANDS, "level in the vowel's first third"),
    *per_band("vowel.late", BANDS, "level in the vowel's last third"),
    *per_band("vowel.move", ZONES, "gain in level from the vowel's first third to its last"),
    *per_band("vowel.first", ZONES, "level in the vowel's first 40 ms"),
    *per_band("vowel.last", ZONES, "level in the vowel's last 40 ms"),
    *per_band("approach", REGIONS, "level in the 50 ms before the vowel"),
    *per_band("tail", REGIONS, "level in the 80 ms after the symbol"),
)


def _cut(loudness: float, frames_away: int) -> float:
    """A recording that is still loud at its very edge has probably lost part of a sound."""
    return max(loudness - 2 * max(frames_away, 0), -40)


def _valley(track: np.ndarray) -> float:
    """How far a track sinks between two higher places."""
    rim = np.minimum(np.maximum.accumulate(track), np.maximum.accumulate(track[::-1])[::-1])
    return (rim - track).max()


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    tracks, start, end = syllable.tracks, syllable.start, syllable.end
    first, last = syllable.vowel_start, syllable.vowel_end
    middle, loudness, levels = (first + last) // 2, tracks.loudness, tracks.levels
    thirds = parts(levels, first, last, 3)
    inner = loudness[first:last]
    flux = tracks.flux
    height, frontness = centre_of_gravity(thirds, 200, 1000), centre_of_gravity(thirds, 800, 2700)
    pitch = sorted(tracks.pitch[middle - 2 : middle + 3])[2]
    third = max(1, len(inner) // 3)
    values = (
        (last - first) * FRAME_MS,
        (end - start) * FRAME_MS,
        (last - first) / (end - start),
        inner.max(),
        _valley(inner),
        (inner[-third:].sum() - inner[:third].sum()) / third,
        mean(tracks.periodicity[first:last]),
        mean(np.abs(levels[first + 1 : last] - levels[first : last - 1]).ravel()),
        pitch,
        abs(12 * np.log2(pitch / syllable.turn.pitch)),
        height[1],
        frontness[1],
        height[2] - height[0],
        frontness[2] - frontness[0],
        loudness[start - 4 : start + 4].min(),
        loudness[end - 4 : end + 4].min(),
        _cut(loudness[PAD + 1], start - PAD),
        _cut(loudness[-PAD - 3], len(loudness) - PAD - end),
        loudness[start - 15 : start].max(),
        loudness[end : end + 15].max(),
        tracks.pace[0, start],
        tracks.pace[1, end],
        tracks.pace[2, middle],
        tracks.pace[2, middle] * (last - first),
        syllable.company_ms,
        (end - start) * FRAME_MS / syllable.company_ms,
        (last - first) * FRAME_MS / syllable.company_ms,
        _valley(tracks.periodicity[first:last]),
        flux[min(first + 4, middle) : max(last - 4, middle + 1)].max(),
        _valley(loudness[first:end]),
        flux[start - 2 : start + 3].max(),
        flux[end - 2 : end + 3].max(),
    )
    result = np.concatenate(
        (
            formants(tracks.spectra[middle - 1 : middle + 2].sum(axis=0)[None], syllable.turn)[0],
            np.array(values),
            merged(thirds[1], 8),
            thirds[1],
            thirds[0],
            thirds[2],
            merged(thirds[2] - thirds[0], 2),
            merged(mean(levels[first : first + 4]), 2),
            merged(mean(levels[last - 4 : last]), 2),
            merged(mean(levels[first - 5 : first]), 4),
            merged(mean(levels[end : end + 8]), 4),
        )
    )
    return result, first * FRAME_MS, last * FRAME_MS
