"""PE10: find the release and the voice onset, from which PE11 to PE15 measure."""

import numpy as np

from .landmarks import refined
from .measure import Measure
from .syllable import Syllable
from .tracks import FRAME_MS

MEASURES = (
    Measure("release.time", "ms", "time from the start of the syllable to the release"),
    Measure("voice.time", "ms", "time from the start of the syllable to the voice onset"),
    Measure("line.noise", "dB", "loudness of the background", True),
    Measure("line.bandwidth", "Hz", "highest band that the line carries", True),
)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    """The syllable keeps the landmarks, for the operators that follow."""
    marks = syllable.landmarks = refined(syllable.landmarks, syllable.settings)
    start, tracks = syllable.start * FRAME_MS, syllable.tracks
    middle = (syllable.vowel_start + syllable.vowel_end) // 2
    values = (
        marks.release - start,
        marks.voice - start,
        tracks.noise_level[middle],
        syllable.turn.channel.bandwidth_hz,
    )
    return np.array(values, np.float32), marks.release, max(marks.voice, marks.release + 1)
