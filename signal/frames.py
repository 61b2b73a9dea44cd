"""What can be said of every 10 ms without knowing the speaker. It is worked out once."""

import numpy as np

from .pitch import pitch_track
from .record import Record
from .settings import SignalSettings
from .spectrum import (
    FRAME_MS,
    HOP,
    VOWEL_BINS,
    faded,
    filterbank,
    framed,
    power_spectra,
    zero_padded,
)
from .tones import find_tones

PAD = 40  # frames of silence on both sides, so that no window falls off an end
_MARGIN = 4  # of those are analysed, since the first and last windows reach into them


class Frames(Record):
    """Each array has a row for each frame; row `PAD` is the first 10 ms of the audio."""

    peak: float  # the amplitude that the samples were divided by
    samples: np.ndarray  # with the tones silenced
    spectra: np.ndarray  # power
    bands: np.ndarray  # power, with no warp
    strength: np.ndarray  # power in `VOWEL_BINS`
    pitch: np.ndarray  # Hz
    periodicity: np.ndarray  # 0 to 1
    crossings: np.ndarray  # zero crossings of the first derivative, per ms

    def __len__(self) -> int:
        return len(self.pitch) - 2 * PAD


def analyse(samples: np.ndarray, settings: SignalSettings) -> Frames:
    """Mono samples at `RATE`."""
    peak, count = 1e-9, max(2, 2 * -(-len(samples) // (2 * HOP)))
    padded = np.zeros((count + 2 * _MARGIN) * HOP, np.float32)
    if len(samples):
        centred = samples - samples.mean(dtype=np.float64)
        peak = max(float(np.abs(centred).max()), peak)
        padded[_MARGIN * HOP :][: len(samples)] = faded(centred / peak)
    spectra = power_spectra(framed(padded))
    for tone in find_tones(padded, spectra, settings):
        sound = padded[tone.start * HOP : tone.stop * HOP]
        sound -= faded(sound.copy())  # the background fades out and in again
        spectra[tone] = 0
    rising = padded[1:] > padded[:-1]
    reversals = zero_padded(rising[1:] != rising[:-1], 1).reshape(-1, HOP)
    crossings = reversals.sum(axis=1, dtype=np.float32) / FRAME_MS
    powers = spectra, spectra @ filterbank(1.0), spectra[:, VOWEL_BINS].sum(axis=1)
    tracks = padded.reshape(-1, HOP), *powers, *pitch_track(spectra), crossings
    rows = np.arange(_MARGIN - PAD, count + _MARGIN + PAD)
    return Frames(peak, *(track.take(rows, 0, mode="clip") for track in tracks))
