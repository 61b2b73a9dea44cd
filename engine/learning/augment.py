"""An endless supply of varied takes from some aligned recordings."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..inputs.audio import read_audio
from ..language.knowledge import Knowledge
from ..language.statements import OTHER
from ..segmenter.network import list_states
from ..signal.landmarks import MS
from ..signal.spectrum import RATE
from .corpus import Recording, Take, Token
from .rooms import Random, breath, in_a_room, no_speech
from .timing import cut, joined, shifted, stretched, trimmed
from .tokens import TokenPool, drawn, recording_odds
from .voices import higher, revoiced


class Variety(NamedTuple):
    """How far made takes may stray from the recordings."""

    rooms: float  # share that get another room and line
    shift: float  # largest change of pitch and formants, as a log ratio
    accent: float  # usual change of one formant alone, as a log ratio
    fastest: float  # smallest stretch of a string
    slowest: float  # largest stretch of a single word
    empty: float  # share with no speech at all
    children: float  # share that get a child's pitch and formants
    pairs: float = 1  # how much oftener words are cut out that share their broad sounds


# The rules read fine cues, which more echo or a more shifted voice would blur.
ANY_VOICE = Variety(0.45, 0.15, 0.07, fastest=0.58, slowest=2.2, empty=0.06, children=0.06, pairs=4)
SAME_VOICE = Variety(0.0, 0.03, 0.02, fastest=0.85, slowest=1.3, empty=0.0, children=0.0)
# Shares of the takes. The rest are spliced from single words.
WHOLE, SINGLE, TALK = 0.36, 0.38, 0.08
SHORTEST_S = 0.19  # the usual word of a string is not hurried to less than this
BACKWARDS = 0.05  # share of the takes that are a word played backwards, if any are `empty`


def unknown(take: Take) -> Take:
    """With each word that the knowledge lacks to be heard as `?`, not by its own sounds."""
    tokens = (Token(OTHER, (), t.edges[[0, -1]]) if t.label == OTHER else t for t in take.tokens)
    return Take(take.samples, tuple(tokens))


class Augmenter:
    def __init__(
        self,
        recordings: Sequence[Recording],
        noises: Sequence[np.ndarray],
        knowledge: Knowledge,
        variety: Variety,
    ) -> None:
        self._noises, self._knowledge, self._variety = noises, knowledge, variety
        self._read = cache(read_audio)
        self._spelled = [recording for recording in recordings if not recording.is_talk]
        self._talk = [recording for recording in recordings if recording.is_talk]
        self._odds = recording_odds(self._spelled)
        self._pool = TokenPool(recordings, knowledge, variety.pairs)
        strings = [recording for recording in self._spelled if len(recording.tokens) > 1]
        chatter = self._talk[:: 1 + len(self._talk) // 60] + strings[:: 1 + len(strings) // 30]
        self._chatter = [self._read(recording.entry.path) for recording in chatter if variety.rooms]

    def takes(self, seconds: float, random: Random) -> Iterator[Take]:
        while seconds > 0:
            take = self._take(random)
            seconds -= len(take.samples) / RATE
            yield take

    def _loaded(self, recording: Recording) -> Take:
        return Take(self._read(recording.entry.path), recording.tokens)

    def _take(self, random: Random) -> Take:
        variety = self._variety
        if random.random() < variety.empty:
            return Take(in_a_room(no_speech(self._noises, random), (), self._noises, random))
        take = self._speech(random)
        if random.random() < 0.5:
            take = unknown(take)
        if random.random() < 0.6:
            take = Take(revoiced(take.samples, variety.accent, random), take.tokens)
        if random.random() < variety.children:
            pitch = random.uniform(1.25, 1.75)
            take = self._slower(take, pitch, random, rhyme_only=False)
            take = higher(take, pitch, formants=random.uniform(1.1, 1.35))
        else:
            take = shifted(take, float(np.exp(random.triangular(-1, 0, 1) * variety.shift * 1.3)))
        if random.random() < variety.rooms:
            return Take(in_a_room(take.samples, self._chatter, self._noises, random), take.tokens)
        return take

    def _speech(self, random: Random) -> Take:
        kind = random.random()
        if self._spelled and (kind < WHOLE or not self._pool.places):
            return self._whole(random)
        if self._variety.empty and random.random() < BACKWARDS:
            return self._backwards(random)
        if kind < WHOLE + SINGLE:
            return self._single(random.random() < 0.35, random)
        if self._talk and kind < WHOLE + SINGLE + TALK:
            return self._phrase(random)
        return self._spliced(random)

    def _exponents(self, token: Token) -> np.ndarray:
        """For each state: people draw out a word's onset less than the rest."""
        if not token.sounds:
            return np.ones(1)
        vowels = [
            state.sound.kind == "vowel" for state in list_states(self._knowledge, token.sounds)
        ]
        return np.where(np.maximum.accumulate(vowels), 1, 0.6)

    def _slower(self, take: Take, factor: float, random: Random, rhyme_only: bool = True) -> Take:
        """Each state by its own factor."""
        factors = []
        for token in take.tokens:
            exponents = self._exponents(token)
            uneven = np.exp(random.normal(0, 3 * self._variety.accent, len(exponents)))
            own = (factor * uneven) ** exponents if rhyme_only else np.full(len(uneven), factor)
            factors.append(own)
        return stretched(take, factors, 1 if rhyme_only else factor)

    def _hurried(self, take: Take, random: Random) -> Take:
        """Faster, some words more than others, and each running into the next."""
        variety, usual = self._variety, float(np.median([t.seconds for t in take.tokens]))
        pace, factors = random.uniform(min(max(variety.fastest, SHORTEST_S / usual), 1), 1.1), []
        for token in take.tokens:
            own = (pace * np.exp(random.normal(0, 2.5 * variety.accent))) ** self._exponents(token)
            for edge in (0, -1) if token.sounds else ():
                if list_states(self._knowledge, token.sounds)[edge].sound.kind == "vowel":
                    own[edge] *= random.uniform(variety.fastest**2, 1)
            factors.append(own)
        return stretched(take, factors, random.uniform(variety.fastest**4, 1) ** 2)

    def _some_words(self, take: Take, most: int, random: Random) -> Take:
        first = int(random.integers(max(1, len(take.tokens) - most + 1)))
        before, after = (random.integers(40, 300, 2) * MS).tolist()
        return cut(take, first, before, after, most)

    def _whole(self, random: Random) -> Take:
        take = self._loaded(self._spelled[drawn(self._odds, random)])
        if take.tokens and random.random() < 0.75:
            take = self._some_words(take, int(random.integers(5, 12)), random)
        if len(take.tokens) > 2 and random.random() < 0.35:
            return self._hurried(take, random)
        if random.random() < 0.35:  # mostly faster: single words are mostly made slower
            return self._slower(take, random.uniform(self._variety.fastest, 1.3), random)
        if len(take.tokens) > 2 and random.random() < 0.3:  # slow, yet with no pauses
            return self._drawn_out(take, 1.1, random, 0.55)
        return take

    def _phrase(self, random: Random) -> Take:
        """Some words of talk: as they were said, to be heard as `?`, or slowed, by their sounds."""
        talk = self._loaded(self._talk[random.integers(len(self._talk))])
        take = joined(
            [self._some_words(talk, int(random.integers(3, 9)), random)],
            random.integers(1, 300, 2) * MS,
        )
        if random.random() < 0.35:
            return unknown(take)
        return self._slower(take, random.uniform(1, 1.5), random)

    def _cut_out(self, number: int, margins: np.ndarray, random: Random) -> Take:
        recording, position = self._pool.places[number]
        take = cut(self._loaded(recording), position, *margins * MS)
        if recording.is_talk:  # a word that ran into the next would end abruptly
            tail = take.samples[-int(random.integers(20, 80)) * MS :]
            tail *= np.linspace(1, 0, len(tail), dtype=np.float32)
        return take

    def _drawn_out(self, take: Take, least: float, random: Random, longest_s: float = 0.85) -> Take:
        usual = float(np.median([token.seconds for token in take.tokens]))
        slowest = min(self._variety.slowest, max(1.1, longest_s / usual))
        return self._slower(take, random.uniform(least, slowest), random)

    def _single(self, tight: bool, random: Random) -> Take:
        margins = random.integers(0, 30, 2) if tight else random.integers(30, 300, 2)
        odds = self._pool.careful_odds
        if tight:  # a recording that someone has trimmed to one word is seldom of a stray word
            odds = np.where(self._pool.unknown, 0.2 * odds, odds)
        take = self._drawn_out(self._cut_out(drawn(odds, random), margins, random), 0.8, random)
        if tight:
            return trimmed(take, random.uniform(17, 45))
        take = joined([take], random.integers(1, 400, 2) * MS + (0, 150 * MS))
        if random.random() < 0.2:  # a drawn-out letter often ends in a sigh
            tail = take.samples[take.tokens[0].edges[-1] :][: random.integers(80, 300) * MS]
            level = np.abs(take.samples).max() * 10 ** (-random.uniform(20, 45) / 20)
            tail += level * breath(len(tail), random)
        return take

    def _backwards(self, random: Random) -> Take:
        """A word played backwards is speech but no word, unless it is a single sound."""
        take = self._single(False, random)
        (token,) = take.tokens
        if len(token.sounds) < 2:
            return take
        edges = len(take.samples) - token.edges[[-1, 0]]
        take = Take(take.samples[::-1], (Token(OTHER, (), edges),))
        if random.random() < 0.4:  # higher and slower than speech, like a baby or a cat
            take = shifted(
                self._slower(take, random.uniform(1.5, 3), random), random.uniform(1, 1.8)
            )
        return take

    def _spliced(self, random: Random) -> Take:
        """One speaker's words: run together, or slow and apart as people spell to a machine."""
        slow = random.random() < 0.55
        odds = self._pool.careful_odds if slow else self._pool.odds
        chosen = [drawn(odds, random)]
        own = self._pool.by_speaker[self._pool.places[chosen[0]][0].speaker]
        # A speaker of talk has few words that are known, and they are what is wanted.
        own_odds = np.where(self._pool.unknown[own], 0.3, 1) * odds[own]
        for _ in range(random.integers(1, 6)):
            chosen.append(chosen[-1] if random.random() < 0.15 else own[drawn(own_odds, random)])
        pieces = [self._cut_out(n, random.integers(0, 60, 2), random) for n in chosen]
        gaps = random.integers(0, random.choice((200, 500) if slow else (30, 100)), len(pieces) + 1)
        gaps[[0, -1]] = random.integers(20, 300, 2)
        take = joined(pieces, gaps * MS)
        if slow:
            return self._drawn_out(take, 0.9, random)
        if random.random() < 0.4:
            return self._hurried(take, random)
        return self._slower(take, random.uniform(0.8, 1.2), random)
