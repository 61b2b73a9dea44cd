"""What frication and codas have in common: the description of a stretch of consonant."""

import numpy as np

from .measure import Measure, per_band
from .spectrum import REGIONS, ZONES, centre_of_gravity, mean, merged
from .syllable import parts
from .tracks import FRAME_MS, Tracks


def consonant_measures(prefix: str) -> tuple[Measure, ...]:
    return (
        Measure(f"{prefix}.length", "ms", f"length of the {prefix}"),
        Measure(f"{prefix}.centre", "Hz", f"the {prefix}'s centre of gravity"),
        Measure(f"{prefix}.crossings", "1/ms", f"the {prefix}'s zero crossings"),
        Measure(f"{prefix}.periodicity", "ratio", f"the {prefix}'s mean periodicity"),
        Measure(f"{prefix}.quietest", "dB", f"the {prefix}'s lowest loudness"),
        Measure(f"{prefix}.loudest", "dB", f"the {prefix}'s highest loudness"),
        Measure(f"{prefix}.hiss", "dB", f"the {prefix}'s highest level over 3000 Hz"),
        Measure(f"{prefix}.gap", "dB", f"the {prefix}'s lowest level over 3000 Hz"),
        Measure(f"{prefix}.abruptness", "dB", f"the {prefix}'s largest gain over 3000 Hz in 20 ms"),
        *per_band(prefix, ZONES, f"mean level of the {prefix}"),
        *per_band(f"{prefix}.early", REGIONS, f"level in the first third of the {prefix}"),
        *per_band(f"{prefix}.middle", REGIONS, f"level in the middle third of the {prefix}"),
        *per_band(f"{prefix}.late", REGIONS, f"level in the last third of the {prefix}"),
    )


def describe_consonant(tracks: Tracks, first: int, last: int) -> np.ndarray:
    """The `consonant_measures` of the frames from `first` up to `last`."""
    thirds = parts(tracks.levels, first, last, 3)
    whole = mean(thirds)
    hiss = merged(tracks.levels[first - 2 : last], 8)[:, 2]
    loudness = tracks.loudness[first:last]
    values = (
        (last - first) * FRAME_MS,
        centre_of_gravity(whole, 200, 8000),
        mean(tracks.crossings[first:last]),
        mean(tracks.periodicity[first:last]),
        loudness.min(),
        loudness.max(),
        hiss[2:].max(),
        hiss[2:].min(),
        (hiss[2:] - hiss[:-2]).max(),
    )
    return np.concatenate((np.array(values), merged(whole, 2), merged(thirds, 4).ravel()))
