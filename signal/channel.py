"""What belongs to the line and the speaker, not the speech: level, noise, colour, bandwidth."""

import numpy as np

from .record import Record
from .settings import SignalSettings
from .spectrum import CENTRES, FRAME_MS, RIPPLES, TINY, decibels, mean, median, power_of, runs

BLOCK = 6  # frames averaged before level and noise are read, so that a click sets neither
BLOCK_MS = BLOCK * FRAME_MS
CORE = slice(*np.searchsorted(CENTRES, (300, 3000)))  # the bands that every line carries
_CREST = 9  # dB by which the loudest speech exceeds average speech
_SYLLABLE = 4  # blocks that a syllable reaches to either side of its peak
_RESIDUE = 0.05  # the least share of a band that noise removal leaves
_ORDERS = np.arange(len(CENTRES))
_CORE_SHARES = mean(np.eye(len(CENTRES), dtype=np.float32)[CORE])


class Channel(Record):
    noise: np.ndarray  # power of the background in each band
    colour: np.ndarray  # power of average speech in each band, as a share of the level
    source: np.ndarray  # for each band, itself or the nearest band that the line carries
    settings: SignalSettings

    def levels(self, bands: np.ndarray, level: np.ndarray) -> np.ndarray:
        """Band powers as dB above this speaker's average speech, with the noise taken out."""
        clean = np.maximum(bands - self.settings.noise_removal * self.noise, _RESIDUE * bands)
        relative = clean / (self.colour * level[..., None])
        return decibels(relative + power_of(self.settings.spectrum_floor))[..., self.source]

    def loudness(self, powers: np.ndarray) -> np.ndarray:
        """In dB against the loudest speech, from band powers as shares of average speech."""
        return decibels(self._weighted(powers)) - _CREST

    def noise_level(self, level: np.ndarray) -> np.ndarray:
        """The background under each speech level, on the scale of `loudness`."""
        return decibels(self._weighted(self.noise / self.colour) / level + 1e-5) - _CREST

    def _per_frame(
        self, level: np.ndarray, power: np.ndarray, periodic: np.ndarray, recorded: slice
    ) -> np.ndarray:
        middles = recorded.start + BLOCK * (np.arange(len(level)) + 0.5)
        per_frame = np.interp(np.arange(len(power)), middles, level)
        noise = float(core_power(self.noise))
        _follow_soft_syllables(per_frame, power, periodic, noise, self.settings)
        return per_frame.astype(np.float32)

    def _weighted(self, powers: np.ndarray) -> np.ndarray:
        # Half the usual fall with frequency is left in, so that E is about as loud as R.
        weights = np.sqrt(self.colour[CORE])
        return powers[..., CORE] @ weights / weights.sum()

    @property
    def bandwidth_hz(self) -> float:
        return float(CENTRES[self.source[-1]])


def core_power(bands: np.ndarray) -> np.ndarray:
    """The mean of the `CORE` bands, which lie along the last axis."""
    return bands @ _CORE_SHARES


def in_blocks(track: np.ndarray) -> np.ndarray:
    """The mean of every `BLOCK` frames."""
    if len(track) < BLOCK:
        return track.mean(axis=0, keepdims=True)
    whole = track[: len(track) // BLOCK * BLOCK]
    return mean(whole.reshape(-1, BLOCK, *track.shape[1:]).swapaxes(0, 1))


def spread(values: np.ndarray, reach: int) -> np.ndarray:
    """The highest value within `reach` places of each."""
    places = np.arange(-reach, reach + 1)[:, None] + np.arange(len(values))
    return values.take(places, mode="clip").max(axis=0)


def background(blocks: np.ndarray, loudness: np.ndarray, settings: SignalSettings) -> np.ndarray:
    """The power of the noise in each column of `blocks`."""
    # Digital silence is not noise.
    live = np.sort(blocks[loudness >= 1e-9 * loudness.max()], axis=0)
    quiet = int(settings.noise_share * len(live))
    noise = mean(live[quiet // 2 : quiet + 1])  # the very quietest may be a fade
    return np.minimum(noise, live[-1] * power_of(settings.noise_ceiling))


def _carried(excess: np.ndarray, settings: SignalSettings) -> np.ndarray:
    """Map bands outside the line's pass band to its edge, given each band's peak in dB."""
    present = excess > median(excess[CORE]) - settings.missing_band
    present[CORE] = True
    low, high = np.flatnonzero(present)[[0, -1]]
    return _ORDERS.clip(low, high)


def _speech_level(loudness: np.ndarray, noise: float, settings: SignalSettings) -> np.ndarray:
    """The power of the loudest speech around each block."""
    loudest = loudness.max()
    # Valleys are filled, while a lasting change of level stays a step.
    reach = round(settings.level_hold / BLOCK_MS)
    level = -spread(-spread(loudness, reach), reach)
    # Neither distant talk nor the dying end of a word sets it: there a near peak's level holds.
    lowest = min(loudest, noise * power_of(settings.level_above_noise))
    peaks = np.flatnonzero((level >= lowest) & (loudness == spread(loudness, _SYLLABLE)))
    nearest = peaks[np.searchsorted((peaks[1:] + peaks[:-1]) / 2, np.arange(len(level)))]
    held = level[nearest] * power_of(-settings.level_sag)
    return np.maximum(np.maximum(level, held), max(lowest, 1e-6 * loudest))


def _follow_soft_syllables(
    level: np.ndarray,
    loudness: np.ndarray,
    periodic: np.ndarray,
    noise: float,
    settings: SignalSettings,
) -> None:
    """Lower the level, in place, around each syllable that is far softer than the rest."""
    dip = np.maximum(
        level * power_of(settings.spectrum_floor), noise * power_of(settings.above_noise)
    )
    ceiling = loudness * power_of(settings.soft_syllable)
    audible = loudness > dip
    soft = [
        (start, end)
        for start, end in runs(audible, settings.shortest_syllable / FRAME_MS)
        if (loudness[start:end] < level[start:end] * power_of(-settings.soft_drop)).all()
        and loudness[start:end].max() > noise * power_of(settings.near_voice)
        and periodic[start:end].mean() > settings.voiced_share
    ]
    if 2 * sum(end - start for start, end in soft) > audible.sum():
        return  # so much of it is someone else's talk
    reach = round(settings.consonant_reach / FRAME_MS)
    for start, end in soft:
        own = slice(max(0, start - reach), end + reach)
        level[own] = np.minimum(level[own], np.maximum(ceiling[own], ceiling[start:end].max()))


def estimate_channel(
    bands: np.ndarray, periodic: np.ndarray, recorded: slice, settings: SignalSettings
) -> tuple[Channel, np.ndarray]:
    """The channel of band powers (frames x bands), and the speech level at each frame.

    The frames outside `recorded` are padding.
    """
    blocks = in_blocks(bands[recorded])
    loudness = core_power(blocks) + TINY
    noise = background(blocks, loudness, settings)
    quietest = float(core_power(noise))
    level = _speech_level(loudness, quietest, settings)

    # Distant talk and echo may pass for weak speech, so the colour is read from the vowels.
    speech = loudness >= level * power_of(-settings.speech_range)
    vowels = loudness >= level * power_of(-settings.vowel_db)
    # A room is seldom at its quietest, so where there are pauses, their median is the background.
    between = np.sort(blocks[~spread(vowels, _SYLLABLE // 2)], axis=0)
    if len(between) * BLOCK_MS > settings.shortest_pause:
        noise = np.maximum(noise, between[len(between) // 2])
    spectra = np.maximum(blocks - noise, 0.1 * blocks) / level[:, None]
    usual = np.array(settings.speech_spectrum)
    source = _carried(decibels(spectra[speech].max(axis=0)) - usual, settings)
    average = decibels(mean(np.cbrt(spectra[vowels])) ** 3) - settings.vowel_lift
    departure = (average - usual)[source].clip(-60, 60)
    # A few vowels say little about a line, and least about its fine ripples.
    seconds = vowels.sum() * BLOCK_MS / 1000
    belief = seconds / (seconds + settings.channel_doubt * (1 + _ORDERS / 2))
    colour = 10 ** ((usual + (belief * (RIPPLES @ departure)) @ RIPPLES) / 10)

    # Where noise buries the speech, what is left of the noise must not be raised to its level.
    colour = np.maximum(colour, settings.noise_guard * noise / median(level))

    # Talk comes and goes, so it lies well above the noise, and is read from the pauses.
    pauses = np.sort((blocks / level[:, None])[~spread(vowels, _SYLLABLE)], axis=0)
    if len(pauses) > 2 * _SYLLABLE:
        colour = np.maximum(colour, settings.talk_guard * pauses[len(pauses) // 2])

    channel = Channel(noise, colour.astype(np.float32), source, settings)
    return channel, channel._per_frame(level, core_power(bands), periodic, recorded)
