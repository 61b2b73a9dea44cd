"""Words that a speaker never said, concatenated from half-phones of that speaker's sentences.

The corpora have almost no real NATO or number words, and no South Asian spelling. Without these
the model takes any slow, isolated speech for a letter or digit in an American accent.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..acoustics.features import compute_power_spectrum
from ..acoustics.inventory import PhoneInventory
from .augmentation import convert_decibels
from .dataset import Phones, Utterance

VOWEL_INITIALS = "aeiou"  # in ARPAbet
WORD_EDGE = "#"  # the neighbour of a word's first and last phones
LAX_VOWELS = ("ih", "eh", "ah", "uh", "ax")
VOWEL_LEVEL = 4.0  # mel power of a stressed vowel, in an utterance whose peak is 0.5
# Frames at a moderate tempo.
CONSONANT_LENGTH, LAX_VOWEL_LENGTH, VOWEL_LENGTH = 4.2, 5.0, 8.0


class PhoneToken(NamedTuple):
    """Frames `start` to `end` of an utterance, which hold one phone."""

    utterance: Utterance
    start: int
    end: int


# From two adjacent phones, one of which may be `WORD_EDGE`, to their tokens in one speaker's words.
# A key of one phone has every token of that phone.
PhoneBank = dict[Phones, list[tuple[PhoneToken, ...]]]


def list_words(
    utterance: Utterance, inventory: PhoneInventory
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the phones of each aligned word, and the frames at their edges."""
    assert utterance.alignment
    names = list(inventory.state_counts)
    for start, end in utterance.alignment.word_spans:
        indices = inventory.phone_indices[utterance.alignment.labels[start:end]]
        edges = [0, *(np.flatnonzero(np.diff(indices)) + 1).tolist(), end - start]
        yield [names[indices[edge]] for edge in edges[:-1]], [start + edge for edge in edges]


def build_phone_bank(utterances: Iterable[Utterance], inventory: PhoneInventory) -> PhoneBank:
    bank: PhoneBank = defaultdict(list)
    for utterance in utterances:
        for phones, edges in list_words(utterance, inventory):
            tokens = [PhoneToken(utterance, *span) for span in pairwise(edges)]
            bank[WORD_EDGE, phones[0]].append((tokens[0],))
            bank[phones[-1], WORD_EDGE].append((tokens[-1],))
            for phone, token in zip(phones, tokens):
                bank[phone,].append((token,))
            for pair, own in zip(pairwise(phones), pairwise(tokens)):
                bank[pair].append(own)
    return dict(bank)


def choose_halves(
    phones: Phones, banks: Sequence[PhoneBank], rng: np.random.Generator
) -> list[PhoneToken] | None:
    """Return the tokens that give the first and the second half of each of `phones`.

    The halves on the two sides of a boundary come from one word, if the first of `banks` has that
    pair of phones. A phone that it lacks altogether comes from the later banks.
    """

    def choose(choices: Sequence[tuple[PhoneToken, ...]]) -> tuple[PhoneToken, ...]:
        drawn = (choices[index] for index in rng.integers(len(choices), size=3).tolist())
        return max(drawn, key=lambda tokens: min(x.end - x.start for x in tokens))  # least reduced

    halves: list[PhoneToken] = []
    for pair in pairwise((WORD_EDGE, *phones, WORD_EDGE)):
        singles = [(phone,) for phone in pair if phone != WORD_EDGE]
        for key in [pair] if pair in banks[0] else singles:
            if not (choices := next((bank[key] for bank in banks if key in bank), None)):
                return None
            halves += choose(choices)
    return halves


def sample_lengths(
    phones: Phones, inventory: PhoneInventory, rng: np.random.Generator
) -> list[int]:
    """Return a length in frames for each of `phones`, as in a word that is said on its own."""
    vowels = [index for index, phone in enumerate(phones) if phone[0] in VOWEL_INITIALS]
    tempo, final_stretch = np.exp(rng.normal(0, 0.2)), rng.uniform(1.1, 2.1)
    lengths = []
    for index, phone in enumerate(phones):
        length = LAX_VOWEL_LENGTH if phone in LAX_VOWELS else VOWEL_LENGTH
        length = length if index in vowels else CONSONANT_LENGTH + inventory.state_counts[phone] - 2
        length *= tempo * np.exp(rng.normal(0, 0.2)) * (final_stretch if index >= vowels[-1] else 1)
        lengths.append(max(round(length), inventory.state_counts[phone]))
    return lengths


def render_word(
    phones: Phones,
    halves: Sequence[PhoneToken],
    inventory: PhoneInventory,
    filters: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mel power (hops x bands) and the frame labels of a word made from `halves`."""
    pieces, labels = [], []
    for index, length in enumerate(sample_lengths(phones, inventory, rng)):
        log_powers = []
        for offset, (utterance, start, end) in zip((0, 0.5), halves[2 * index : 2 * index + 2]):
            power = compute_power_spectrum(utterance.get_audio(start, end)) @ filters
            positions = offset + (np.arange(length) + 0.5) / (2 * length)
            log_powers.append(
                np.log(power[(positions * len(power)).astype(int)] + np.float32(1e-14))
            )
        if phones[index][0] in VOWEL_INITIALS:
            # Spread the jump in spectrum over the vowel, and even out its level.
            jump = uniform_filter1d(log_powers[1][0] - log_powers[0][-1], 5) / 2
            ramp = np.linspace(0, 1, length, dtype=np.float32)[:, None]
            vowel = np.concatenate((log_powers[0] + ramp * jump, log_powers[1] - ramp[::-1] * jump))
            excess = np.log(np.exp(vowel).sum(axis=1).mean() / np.float32(VOWEL_LEVEL))
            log_powers = [vowel - np.float32(0.75) * excess]
        pieces += log_powers
        classes = inventory.get_classes(phones[index], index == 0, index == len(phones) - 1)
        labels += [classes[int((frame + 0.5) * len(classes) / length)] for frame in range(length)]
    power = uniform_filter1d(np.exp(np.concatenate(pieces)), 2, axis=0).clip(1e-14)
    fade = power[-rng.integers(4, 14) :]
    fade *= convert_decibels(-np.linspace(0, rng.uniform(6, 22), len(fade)))[:, None]
    return power, np.array(labels)
