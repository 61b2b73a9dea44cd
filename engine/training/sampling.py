"""Training batches: chunks of every length, spliced from aligned utterances and then degraded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..acoustics.features import BAND_COUNT, compute_power_spectrum, get_mel_filters, measure_levels
from ..acoustics.inventory import SILENCE
from .augmentation import ChannelSimulator, convert_decibels
from .concatenation import (
    VOWEL_INITIALS,
    PhoneBank,
    build_phone_bank,
    choose_halves,
    list_words,
    render_word,
)
from .dataset import IGNORED, SENTENCE_CORPORA, Dataset, Phones, Utterance

# Relative frequency of chunks, by corpus and by the unit that a chunk is spliced from. A syllable
# is a part of a sentence that has the phones of a letter or digit, such as the start of "beach".
UTTERANCE, WORD, SYLLABLE, CONCATENATED = "utterance", "word", "syllable", "concatenated"
Mixture = Mapping[str, Mapping[str, float]]
# A keyword is a word of a sentence that sounds like a word for a symbol, such as "forty" or "see".
KEYWORD = "keyword"
MIXTURE: Mixture = {
    "common-voice": {UTTERANCE: 11, WORD: 7, KEYWORD: 4, SYLLABLE: 2, CONCATENATED: 4},
    "common-voice-accents": {UTTERANCE: 3, WORD: 2, KEYWORD: 1, SYLLABLE: 1, CONCATENATED: 1.5},
    "common-voice-south-asia": {UTTERANCE: 4, WORD: 3, KEYWORD: 1, SYLLABLE: 2, CONCATENATED: 2},
    "readers": {UTTERANCE: 1, WORD: 1, KEYWORD: 0.5},
    "learners": {UTTERANCE: 7, WORD: 6, KEYWORD: 1.5, SYLLABLE: 1.5, CONCATENATED: 2},
    "an4": {UTTERANCE: 8, WORD: 9},
    "synthetic": {UTTERANCE: 2, WORD: 5},
    "synthetic-words": {WORD: 6},
    "audiomnist": {WORD: 5},
    "commands": {WORD: 6},
}
# Excerpts of one keyword in a corpus; without a limit, "I" and "to" would be most of them.
MAX_KEYWORD_COUNT = 150
MIN_KEYWORD_FRAME_COUNT = 10
MAX_TRIMMED_FRAME_COUNT = 32  # a chunk up to this long may be one word, with no pause around it
# Of a concatenated word being a letter or digit, another word for a symbol, or any word.
TARGET_PROBABILITIES = (0.3, 0.55, 0.15)
MIN_BANK_UTTERANCE_COUNT = 4  # of a speaker whose phones are concatenated
NOISE_ONLY_PROBABILITY = 0.02
SOFT_EXCERPT_PROBABILITY = 0.025
BATCH_FRAME_COUNT = 1600  # 32 s
# Relative frequency of batches, by chunk length in frames.
CHUNK_LENGTHS = {16: 1.5, 22: 3, 32: 4, 50: 7, 80: 9, 132: 18, 200: 26, 320: 22, 532: 9, 800: 3}
MIN_VOWEL_FRAME_COUNT = 6  # in a syllable; a shorter vowel is too reduced to pass for spelling


class Excerpt(NamedTuple):
    """Frames `start` to `end` of an utterance. `labels`, if given, replace the alignment's."""

    utterance: Utterance
    start: int
    end: int
    labels: np.ndarray | None = None


def find_syllables(utterance: Utterance, dataset: Dataset) -> Iterator[Excerpt]:
    """Yield the parts of words that sound like a letter or digit, labelled as whole words."""
    assert utterance.alignment
    inventory, labels = dataset.inventory, utterance.alignment.labels
    targets = set(dataset.symbol_pronunciations)
    for phones, edges in list_words(utterance, inventory):
        for first in range(len(phones)):
            # After a consonant, a stop loses its aspiration and a vowel has a transition.
            if first and phones[first - 1][0] not in VOWEL_INITIALS:
                continue
            for last in range(first + 1, min(first + 4, len(phones)) + 1):
                if tuple(phones[first:last]) not in targets:
                    continue
                vowels = [n for n in range(first, last) if phones[n][0] in VOWEL_INITIALS]
                if edges[vowels[0] + 1] - edges[vowels[0]] < MIN_VOWEL_FRAME_COUNT:
                    continue
                own = labels[edges[first] : edges[last]].copy()
                opening, closing = (phones[first], phones[last - 1])
                for phone, state in ((opening, 0), (closing, -1)):
                    inner = inventory.get_classes(phone, False, False)[state]
                    own[own == inner] = inventory.get_classes(phone, True, True)[state]
                yield Excerpt(utterance, edges[first], edges[last], own)


def find_keywords(utterances: Iterable[Utterance], dataset: Dataset) -> Iterator[Excerpt]:
    """Yield the longest excerpts of each keyword in each corpus of sentences."""
    targets = {*dataset.symbol_pronunciations, *dataset.word_pronunciations}
    by_keyword: dict[tuple[str, Phones], list[Excerpt]] = defaultdict(list)
    for utterance in utterances:
        if utterance.alignment and utterance.corpus in SENTENCE_CORPORA:
            for phones, edges in list_words(utterance, dataset.inventory):
                if tuple(phones) in targets and edges[-1] - edges[0] >= MIN_KEYWORD_FRAME_COUNT:
                    excerpt = Excerpt(utterance, edges[0], edges[-1])
                    by_keyword[utterance.corpus, tuple(phones)].append(excerpt)
    for excerpts in by_keyword.values():
        yield from sorted(excerpts, key=lambda x: x.start - x.end)[:MAX_KEYWORD_COUNT]


def trim_pauses(
    power: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the speech of a chunk, less up to two frames at each end, stretched to fill it."""
    speech = np.flatnonzero(labels != SILENCE)
    if len(speech) < 0.6 * len(labels):
        return power, labels
    start, end = speech[0] + rng.integers(3), speech[-1] + 1 - rng.integers(3)
    hops = np.linspace(2 * start, 2 * end, len(power), endpoint=False).astype(int)
    return power[hops], labels[hops[1::2] // 2]


class ChunkSampler:
    """Draws chunks from the aligned utterances among `utterances`."""

    def __init__(self, dataset: Dataset, utterances: Sequence[Utterance], mixture: Mixture) -> None:
        self._dataset = dataset
        self._channel = ChannelSimulator([noise.get_audio() for noise in dataset.noises])
        inventory = dataset.inventory
        is_vowel = np.array([phone[0] in VOWEL_INITIALS for phone in inventory.state_counts])
        self._is_vowel = np.append(is_vowel, False)[inventory.phone_indices]
        pools: dict[tuple[str, str], dict[str, list[Excerpt]]] = defaultdict(dict)
        for utterance in utterances:
            for unit in mixture.get(utterance.corpus, ()) if utterance.alignment else ():
                if excerpts := list(self._find_excerpts(utterance, unit, dataset)):
                    pools[utterance.corpus, unit].setdefault(utterance.speaker, []).extend(excerpts)
        for excerpt in find_keywords(utterances, dataset):
            corpus, speaker = excerpt.utterance.corpus, excerpt.utterance.speaker
            if KEYWORD in mixture.get(corpus, ()):
                pools[corpus, KEYWORD].setdefault(speaker, []).append(excerpt)
        self._pools: dict[tuple[str, str], list[list[Excerpt]]] = {}
        self._banks: dict[str, dict[str, PhoneBank]] = defaultdict(dict)  # by corpus and speaker
        for (corpus, unit), speakers in sorted(pools.items()):
            if unit == CONCATENATED:
                speakers = {k: v for k, v in speakers.items() if len(v) >= MIN_BANK_UTTERANCE_COUNT}
                for speaker, excerpts in speakers.items():
                    own = (excerpt.utterance for excerpt in excerpts)
                    self._banks[corpus][speaker] = build_phone_bank(own, inventory)
            if speakers:
                self._pools[corpus, unit] = list(speakers.values())
        self.sources = list(self._pools)
        any_words = [variants[0] for variants in dataset.lexicon.values()]
        any_words = [x for x in any_words if len(x) <= 8 and any(p[0] in VOWEL_INITIALS for p in x)]
        self._targets = dataset.symbol_pronunciations, dataset.word_pronunciations, any_words
        # A speaker with many excerpts is drawn more often, but not in proportion.
        self._speaker_weights = {
            source: normalise_weights([len(excerpts) ** 0.5 for excerpts in speakers])
            for source, speakers in self._pools.items()
        }
        self._source_weights = normalise_weights([mixture[c][unit] for c, unit in self.sources])
        self._talk_sources = [source for source in self.sources if source[1] == UTTERANCE]

    @staticmethod
    def _find_excerpts(utterance: Utterance, unit: str, dataset: Dataset) -> Iterator[Excerpt]:
        assert utterance.alignment
        spans, frame_count = utterance.alignment.word_spans, len(utterance.alignment.labels)
        if unit == SYLLABLE:
            yield from find_syllables(utterance, dataset)
        elif unit == WORD:
            min_length = 13 if utterance.corpus in SENTENCE_CORPORA else 5
            yield from (Excerpt(utterance, a, b) for a, b in spans if b - a >= min_length)
        elif spans and unit != KEYWORD:
            yield Excerpt(utterance, max(spans[0][0] - 8, 0), min(spans[-1][1] + 8, frame_count))

    def sample_batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return features (chunks x hops x bands) and labels (chunks x frames)."""
        length = int(rng.choice(list(CHUNK_LENGTHS), p=normalise_weights(CHUNK_LENGTHS.values())))
        indices = rng.choice(len(self.sources), BATCH_FRAME_COUNT // length, p=self._source_weights)
        chunks = [self.sample_chunk(self.sources[index], length, rng) for index in indices]
        return np.stack([x for x, _ in chunks]), np.stack([labels for _, labels in chunks])

    def sample_chunk(
        self, source: tuple[str, str], frame_count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the features and labels of `frame_count` frames of one (corpus, unit)."""
        if rng.random() < NOISE_ONLY_PROBABILITY:
            noise = self._channel.sample_noise(2 * frame_count, rng)
            return self._channel.transmit(noise, rng), np.full(frame_count, SILENCE)

        def sample_talk() -> np.ndarray:
            talk_source = self._talk_sources[rng.integers(len(self._talk_sources))]
            return self._splice(talk_source, frame_count, rng)[0]

        power, labels = self._splice(source, frame_count, rng)
        if frame_count <= MAX_TRIMMED_FRAME_COUNT and rng.random() < 0.6:
            power, labels = trim_pauses(power, labels, rng)
        if rng.random() < 0.04:  # a burst of static in the longest pause
            is_pause = np.pad(labels == SILENCE, 1)
            starts, ends = 2 * np.flatnonzero(np.diff(is_pause)).reshape(-1, 2).T
            if len(starts):
                pause = power[starts[(ends - starts).argmax()] + 4 : ends[(ends - starts).argmax()]]
                burst = pause[: rng.integers(5, 60)]
                level = measure_levels(power).max() * convert_decibels(-rng.uniform(0, 20))
                burst += self._channel.sample_noise(len(burst), rng) * level if len(burst) else 0
        return self._channel.degrade(power, sample_talk, rng), labels

    def _splice(
        self, source: tuple[str, str], frame_count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the mel power and labels of excerpts that are joined with pauses."""
        speakers, weights = self._pools[source], self._speaker_weights[source]
        excerpts = speakers[rng.choice(len(speakers), p=weights)]
        is_whole = source[1] == UTTERANCE
        warp = rng.uniform(1.1, 1.44) if rng.random() < 0.2 else rng.normal(1.01, 0.06)
        filters = get_mel_filters(round(float(np.clip(warp, 0.83, 1.44)), 2))
        stretch = np.exp(rng.normal(0, 0.12))
        vowel_stretch = 1.0 if rng.random() < (0.7 if is_whole else 0.4) else rng.uniform(1, 2.2)
        if source[0] in SENTENCE_CORPORA and not is_whole:
            vowel_stretch = rng.uniform(1.1, 2.4)  # spelling is slower than reading
        mean_pause = rng.choice((0.5, 4, 10, 18, 35), p=(0.15, 0.25, 0.3, 0.2, 0.1))

        power = np.zeros((2 * frame_count, BAND_COUNT), np.float32)
        labels, background = np.full(frame_count, SILENCE), None
        offset = int(rng.integers(min(15, frame_count // 5))) if rng.random() < 0.8 else 0
        failure_count = 0
        while offset < frame_count and failure_count < (2 if labels.any() else 8):
            if rng.random() < (0.6 if len(excerpts) < 6 and source[1] != CONCATENATED else 0.03):
                excerpts = speakers[rng.choice(len(speakers), p=weights)]
            excerpt, room = excerpts[rng.integers(len(excerpts))], frame_count - offset
            if is_whole and (excess := excerpt.end - excerpt.start - int(room / stretch)) > 0:
                start = excerpt.start + (0 if labels.any() else int(rng.integers(excess + 1)))
                excerpt = excerpt._replace(
                    start=start, end=excerpt.end - excess + start - excerpt.start + 1
                )
            piece, piece_labels = (
                source[1] == CONCATENATED and self._concatenate(excerpt.utterance, filters, rng)
            ) or self._render(excerpt, filters, stretch, vowel_stretch, rng)
            if len(piece_labels) > room and not is_whole and failure_count < 7:
                failure_count += 1
                vowel_stretch = vowel_stretch if labels.any() else 1.0
                continue
            length = min(len(piece_labels), room)
            if labels.any() and rng.random() < SOFT_EXCERPT_PROBABILITY:
                piece *= convert_decibels(-rng.uniform(6, 22))
            power[2 * offset : 2 * (offset + length)] = piece[: 2 * length]
            labels[offset : offset + length] = piece_labels[:length]
            offset += length + int(rng.gamma(3, mean_pause / 3))
            if background is None:
                background = measure_background(excerpt.utterance, filters)
        if background is not None and rng.random() < 0.85:
            fill = background * self._channel.sample_white_noise(len(power), rng)
            power = np.where(power > 0, power, fill)
        return power, labels

    def _concatenate(
        self, utterance: Utterance, filters: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Return a random word in the voice of `utterance`, or None if its phones are lacking."""
        targets = self._targets[rng.choice(len(self._targets), p=TARGET_PROBABILITIES)]
        phones, speakers = targets[rng.integers(len(targets))], self._banks[utterance.corpus]
        banks = list(speakers.values())
        banks = [speakers[utterance.speaker], *(banks[n] for n in rng.integers(len(banks), size=8))]
        halves = choose_halves(phones, banks, rng)
        return (
            render_word(phones, halves, self._dataset.inventory, filters, rng) if halves else None
        )

    def _render(
        self,
        excerpt: Excerpt,
        filters: np.ndarray,
        stretch: float,
        vowel_stretch: float,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the mel power and labels of `excerpt`, slowed down by the two factors."""
        utterance, start, end, labels = excerpt
        assert utterance.alignment
        all_labels = utterance.alignment.labels
        end = min(end, len(all_labels))
        margins = [0, 0]  # frames of the adjacent pauses, which hold the word's faint edges
        if labels is None:
            sides = all_labels[:start][::-1][: rng.integers(5)], all_labels[end:][: rng.integers(9)]
            margins = [int(np.cumprod(side == SILENCE).sum()) for side in sides]
            start, end = start - margins[0], end + margins[1]
            labels = all_labels[start:end]
        samples = utterance.get_audio(start, end)
        if rng.random() < 0.04:  # an overdriven microphone
            limit = np.abs(samples).max() * rng.uniform(0.15, 0.6)
            samples = samples.clip(-limit, limit)
        power = compute_power_spectrum(samples) @ filters + np.float32(1e-14)

        is_vowel = self._is_vowel[np.where(labels == IGNORED, SILENCE, labels)]
        durations = np.where(is_vowel, vowel_stretch, vowel_stretch**0.3).repeat(2) * stretch
        centres = np.cumsum(durations) - durations / 2
        hop_count = 2 * max(round(durations.sum() / 2), 1)
        positions = np.interp(np.arange(hop_count) + 0.5, centres, np.arange(len(power)))
        lower, fraction = positions.astype(int), (positions % 1).astype(np.float32)[:, None]
        upper = np.minimum(lower + 1, len(power) - 1)
        power = power[lower] ** (1 - fraction) * power[upper] ** fraction
        # Where the cut is inside speech, fade as a word before or after a pause does.
        if end < len(all_labels) and all_labels[end] != SILENCE and not margins[1]:
            fade = power[-rng.integers(2, 12) :]
            fade *= convert_decibels(-np.linspace(0, rng.uniform(5, 25), len(fade)))[:, None]
        if start and all_labels[start - 1] != SILENCE and not margins[0]:
            power[:2] *= convert_decibels(-rng.uniform(0, 8) * np.array([[2], [1]]))
        frame_positions = (positions.reshape(-1, 2).mean(axis=1) + 0.5) // 2
        return power * convert_decibels(rng.normal(0, 2.5)), labels[frame_positions.astype(int)]


def measure_background(utterance: Utterance, filters: np.ndarray) -> np.ndarray:
    """Return the mel power of the pause before the first word, or zeros if there is none."""
    assert utterance.alignment
    end = utterance.alignment.word_spans[0][0] - 2
    if end < 2:
        return np.zeros(BAND_COUNT, np.float32)
    power = compute_power_spectrum(utterance.get_audio(max(end - 8, 0), end)) @ filters
    return np.median(power, axis=0)


def normalise_weights(weights: Iterable[float]) -> np.ndarray:
    """Return `weights` scaled to a sum of 1."""
    array = np.fromiter(weights, float)
    return array / array.sum()
