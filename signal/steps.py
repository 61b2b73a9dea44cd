"""The measures that the phases of formats 1 and 2 read."""

from itertools import accumulate, chain

import numpy as np

from .measure import Measure, level, per_band
from .spectrum import BANDS, FRAME_MS, REGIONS, RIPPLES, ZONES, centres_of_gravity, mean, merged
from .tracks import Tracks

STEP = 2  # frames in one step of the segmenter
REACH = 32  # frames that a measure looks to either side
_RESONANCES = {"low": (200, 1000), "mid": (800, 2700), "upper": (1800, 3600), "all": (200, 8000)}
_CEPSTRA = {
    "cepstrum": ("", 12),
    "cepstrum.rise": (": its gain from 30 ms before to 30 ms after", 6),
    "cepstrum.before": (", 20 to 80 ms before", 8),
    "cepstrum.after": (", 20 to 80 ms after", 8),
}
_LOUDNESS_AT_MS = (-160, -100, -60, -20, 20, 60, 100, 160)
_VOICING_AT_MS = (-80, -40, 40, 80)


def _around(name: str, unit: str, offsets_ms: tuple[int, ...]) -> tuple[Measure, ...]:
    sides = [(abs(ms), "before" if ms < 0 else "after") for ms in offsets_ms]
    return tuple(
        Measure(f"{name}.{ms}ms-{at}", unit, f"{name} {ms} ms {at}", comparable=unit == "dB")
        for ms, at in sides
    )


MEASURES = (
    *per_band("band", BANDS, "level in a narrow band"),
    *per_band("zone", ZONES, "level in two neighbouring bands"),
    *per_band("region", REGIONS, "level in four neighbouring bands"),
    *per_band("peak", BANDS[1:-1], "how far a band stands above those around it"),
    *per_band("rise", ZONES, "gain in level from 30 ms before to 30 ms after"),
    *per_band("before", ZONES, "level 20 to 60 ms before"),
    *per_band("after", ZONES, "level 20 to 60 ms after"),
    *per_band("earlier", ZONES, "level 70 to 150 ms before"),
    *per_band("later", ZONES, "level 70 to 150 ms after"),
    *per_band("jump", REGIONS, "largest gain in level within 20 ms"),
    level("loudness", "level from 300 to 3000 Hz against the loudest speech nearby"),
    *_around("loudness", "dB", _LOUDNESS_AT_MS),
    level("loudest.before", "highest loudness in the last 300 ms"),
    level("loudest.after", "highest loudness in the next 300 ms"),
    level("quietest.before", "lowest loudness in the last 120 ms"),
    level("quietest.after", "lowest loudness in the next 120 ms"),
    Measure("noise", "dB", "loudness of the background", True, True),
    Measure("periodicity", "ratio", "0 for noise, near 1 for a steady voice"),
    *_around("periodicity", "ratio", _VOICING_AT_MS),
    Measure("periodicity.around", "ratio", "mean periodicity over 300 ms"),
    Measure("flux", "dB/frame", "mean change of the bands from 30 ms before to 30 ms after"),
    Measure("speech.before", "ms", "how much of the last second was speech", True),
    Measure("speech.after", "ms", "how much of the next second is speech", True),
    Measure("speech.rate", "dB/frame", "how fast the spectrum of the speech nearby changes", True),
    Measure("pitch.offset", "semitones", "distance of the pitch from the speaker's median"),
    Measure("pitch.speaker", "Hz", "the speaker's median pitch", True),
    Measure("crossings", "1/ms", "zero crossings of the first derivative"),
    Measure("bandwidth", "Hz", "highest band that the line carries", True),
    *(
        Measure(f"centre.{name}{suffix}", "Hz", f"{what} centre of gravity from {low} to {high} Hz")
        for name, (low, high) in _RESONANCES.items()
        for suffix, what in (("", "the"), (".move", "change over 100 ms of the"))
    ),
    *(
        Measure(f"{name}.{order}", "dB", f"cepstral coefficient {order}{when}")
        for name, (when, count) in _CEPSTRA.items()
        for order in range(1, count + 1)
    ),
)

_RIPPLES = [RIPPLES[1 : count + 1].T.astype(np.float32) for _, count in _CEPSTRA.values()]
_NEIGHBOURS = np.abs(np.subtract.outer(range(len(BANDS)), range(1, len(BANDS) - 1)))
_SURROUND = (_NEIGHBOURS > 0) & (_NEIGHBOURS <= 3)
_PROMINENCE = ((_NEIGHBOURS == 0) - _SURROUND / _SURROUND.sum(axis=0)).astype(np.float32)


def _pairs(offsets_ms: tuple[int, ...]) -> list[tuple[int, int]]:
    return [(ms // FRAME_MS, ms // FRAME_MS + STEP) for ms in offsets_ms]


# The frames, counted from the start of a step, over which the tracks are averaged.
_SPELLS = {
    "now": [(0, STEP)],
    "change": [(-3, 0), (2, 5)],
    "sides": [(-5, -1), (3, 7), (-14, -6), (8, 16)],
    "cepstra": [(-7, -1), (3, 9)],
    "loudness": _pairs(_LOUDNESS_AT_MS),
    "voicing": [*_pairs(_VOICING_AT_MS), (-14, 16)],
    "pitch": [(-1, 3)],
    "move": [(-6, -2), (4, 8)],
}
_STARTS, _STOPS = REACH + np.concatenate(list(_SPELLS.values())).T
_ENDS = list(accumulate(map(len, _SPELLS.values())))
# The columns of the tracks, side by side. The bands and these four are followed by the centres.
_BANDS, _CENTRES = slice(len(BANDS)), slice(len(BANDS) + 4, None)
_LOUDNESS, _PERIODICITY, _CROSSINGS, _PITCH = range(_BANDS.stop, _CENTRES.start)


def _resampled(tracks: Tracks, places: np.ndarray) -> np.ndarray:
    """The tracks between their frames (places x columns), with the pitch as its offset."""
    below, beyond = places.astype(np.intp), (places % 1).astype(np.float32)
    first = below[0]
    singles = tracks.loudness, tracks.periodicity, tracks.crossings, tracks.pitch
    own = np.column_stack([track[first : below[-1] + 2] for track in (tracks.levels, *singles)])
    lower = own.take(below - first, 0)
    near = lower + beyond[:, None] * (own.take(below - first + 1, 0) - lower)
    near[:, _PITCH] = np.abs(12 * np.log2(near[:, _PITCH] / tracks.voice_pitch[below]))
    return np.hstack((near, centres_of_gravity(near[:, _BANDS], *_RESONANCES.values())))


def _means(near: np.ndarray, steps: np.ndarray) -> dict[str, np.ndarray]:
    """For each of `_SPELLS`, its spells x steps x columns."""
    sums = np.zeros((len(near) + 1, near.shape[1]))
    np.cumsum(near, axis=0, dtype=np.float64, out=sums[1:])
    totals = sums.take(_STOPS[:, None] + steps, 0) - sums.take(_STARTS[:, None] + steps, 0)
    means = totals.astype(np.float32) / (_STOPS - _STARTS).astype(np.float32)[:, None, None]
    return {name: means[start:end] for name, start, end in zip(_SPELLS, [0, *_ENDS], _ENDS)}


def step_measures(tracks: Tracks, first: float, count: int, squeeze: float = 1) -> np.ndarray:
    """`MEASURES` (measures x steps) for `count` steps from the frame `first` on.

    The steps, and all the distances that a measure names, are `squeeze` times their usual length.
    """
    places = first + (np.arange(-REACH, STEP * count + REACH) + 0.5) * squeeze - 0.5
    places = places.clip(0, len(tracks.loudness) - 2)
    steps, starts = STEP * np.arange(count), places[REACH:-REACH:STEP].astype(np.intp)
    near = _resampled(tracks, places)
    means = _means(near, steps)
    (now,), (pitch,) = means["now"], means["pitch"]
    bands, change = now[:, _BANDS], (means["change"][1] - means["change"][0])[:, _BANDS]
    moves = (means["move"][1] - means["move"][0])[:, _CENTRES]
    grid = np.arange(2 * REACH + 1)[:, None] + steps  # offsets x steps
    loudness = near[:, _LOUDNESS].take(grid)
    regions = merged(near[:, _BANDS], 4).take(grid[REACH - 1 : REACH + 3], 0)
    pace = tracks.pace.take(starts, 1)
    spectra = bands, change, *means["cepstra"][..., _BANDS]
    singles = (
        now[:, _LOUDNESS],
        *means["loudness"][..., _LOUDNESS],
        loudness[REACH - 30 : REACH : 2].max(axis=0),
        loudness[REACH + 3 : REACH + 32 : 2].max(axis=0),
        loudness[REACH - 12 : REACH].min(axis=0),
        loudness[REACH + 2 : REACH + 14].min(axis=0),
        tracks.noise_level[starts],
        now[:, _PERIODICITY],
        *means["voicing"][..., _PERIODICITY],
        mean(np.abs(change).T),
        *pace[:2],
        pace[2] * squeeze,
        pitch[:, _PITCH],
        tracks.voice_pitch[starts],
        now[:, _CROSSINGS],
        tracks.bandwidth[starts],
        *chain(*zip(now[:, _CENTRES].T, moves.T)),
    )
    columns = (
        bands,
        merged(bands, 2),
        merged(bands, 4),
        bands @ _PROMINENCE,
        merged(change, 2),
        *merged(means["sides"][..., _BANDS], 2),
        np.maximum(*regions[2:] - regions[:2]),
        np.array(singles, np.float32).T,
        *(own @ ripples for own, ripples in zip(spectra, _RIPPLES)),
    )
    return np.ascontiguousarray(np.concatenate(columns, axis=1).T)
