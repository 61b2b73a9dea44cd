"""PE15: formant transitions from the voice onset into the vowel."""

import numpy as np

from .formants import formants
from .measure import Measure, per_band
from .spectrum import BANDS, ZONES, centre_of_gravity, merged
from .syllable import Syllable
from .tracks import FRAME_MS

MEASURES = (
    *(Measure(f"F{n}.onset", "Hz", f"formant {n} at the voice onset") for n in (1, 2, 3)),
    *(Measure(f"F{n}.target", "Hz", f"formant {n} 80 ms into the vowel") for n in (1, 2, 3)),
    *(
        Measure(f"F{n}.slope", "Hz/ms", f"slope of formant {n} from onset to target")
        for n in (1, 2, 3)
    ),
    Measure("onset.centre", "Hz", "centre of gravity from 1200 to 3600 Hz at the voice onset"),
    Measure("onset.move", "Hz", "how far onset.centre moves on the way to the target"),
    Measure("onset.pitch", "semitones", "pitch after the voice onset against that at the target"),
    *per_band("onset", BANDS, "level in the first 20 ms of the voice"),
    *per_band("transition", ZONES, "level 20 to 40 ms into the voice"),
    *per_band("opening", ZONES, "gain in level from the voice onset to the target"),
)


def measure(syllable: Syllable) -> tuple[np.ndarray, int, int]:
    tracks, voice = syllable.tracks, syllable.landmarks.voice
    target = max(voice + 30, min(voice + 70, syllable.vowel_end * FRAME_MS - 30))
    spectra = syllable.spectra((voice, voice + 20, target), 20)
    levels = tracks.levels_of(spectra, syllable.vowel_start)
    first, last = formants(spectra[::2], syllable.turn)
    centres = centre_of_gravity(levels, 1200, 3600)
    bend = 12 * np.log2(tracks.pitch[voice // FRAME_MS + 2] / tracks.pitch[target // FRAME_MS + 1])
    result = np.concatenate(
        (
            first,
            last,
            (last - first) / (target - voice),
            (centres[0], centres[2] - centres[0], bend),
            levels[0],
            merged(levels[1], 2),
            merged(levels[2] - levels[0], 2),
        )
    )
    return result, voice, target + 20
