"""Words, and their pronunciations as syllables of broad sounds and features."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..errors import Place
from ..signal.record import Record
from ..signal.syllable import CODA, NUCLEUS, ONSET
from . import statements as st
from .settings import Settings

# The features of a word's first onset and its last coda, whether or not a consonant is there.
WORD_START, WORD_END = "word-start", "word-end"

Sounds = tuple[str, ...]
Features = frozenset[tuple[str, str]]  # a part of a syllable, and a feature that it has


class Word(Record):
    SYMBOL = "SYMBOL"  # the kind of a word that stands for its values

    name: str
    kind: str  # "" if it has no meaning of its own
    values: tuple[str, ...]
    plain: bool
    place: Place


class Pronunciation(NamedTuple):
    label: str  # the word, or `?`
    name: str  # the word, or the `?` or [word] of a shape line
    sounds: Sounds
    syllables: tuple[range, ...]  # positions in `sounds`
    features: tuple[Features, ...]  # of each syllable
    cost: float  # log odds
    place: Place
    phones: tuple[str, ...] = ()


def words(statements: Sequence[st.Statement]) -> dict[str, Word]:
    """By name, in the order of the alphabet."""
    kinds = {s.name for s in statements if isinstance(s, st.Kind)}
    plain = {name for s in statements if isinstance(s, st.Plain) for name in s.words}
    found: dict[str, Word] = {}
    for s in statements:
        if isinstance(s, st.WordLine):
            name, meaning = str(s.name), tuple(map(str, s.meaning))
            if meaning and meaning[0] in kinds:
                found[name] = Word(name, meaning[0], meaning[1:], False, s.place)
            else:
                kind = Word.SYMBOL if meaning else ""
                found[name] = Word(name, kind, meaning, name in plain, s.place)
        elif isinstance(s, st.Shape) and s.label != st.OTHER:
            name = str(s.label)
            found.setdefault(name, Word(name, Word.SYMBOL, (name,), True, s.place))
    return dict(sorted(found.items()))


def syllables(vowels: Sequence[bool]) -> tuple[range, ...]:
    """One for each vowel. The consonant just before a vowel starts its syllable."""
    later = [at for at, is_vowel in enumerate(vowels) if is_vowel][1:]
    starts = [at if vowels[at - 1] else at - 1 for at in later]
    return tuple(range(start, end) for start, end in pairwise([0, *starts, len(vowels)]))


def part_of(position: int, vowels: Sequence[bool], syllable: range) -> str:
    nucleus = vowels.index(True, syllable.start, syllable.stop)
    return ONSET if position < nucleus else CODA if position > nucleus else NUCLEUS


def _features(phones: Sequence[st.Phone], vowels: Sequence[bool], span: range) -> Features:
    found = set()
    for at in span:
        part = part_of(at, vowels, span)
        found.update([(part, str(name)) for name in phones[at].features])
    if span.start == 0:
        found.add((ONSET, WORD_START))
    if span.stop == len(phones):
        found.add((CODA, WORD_END))
    return frozenset(found)


def pronunciations(
    statements: Sequence[st.Statement], known: Mapping[str, Word], settings: Settings
) -> tuple[Pronunciation, ...]:
    """Those of each word in turn, then those of `?`."""
    phones = {s.name: s for s in statements if isinstance(s, st.Phone)}
    is_vowel = {s.name: s.kind == "vowel" for s in statements if isinstance(s, st.Sound)}
    kind_costs = {s.name: s.cost for s in statements if isinstance(s, st.Kind)}

    def of_word(word: Word, variant: st.Variant) -> Pronunciation:
        own = [phones[name] for name in variant.phones]
        sounds = tuple(str(phone.sound) for phone in own)
        vowels = [is_vowel[sound] for sound in sounds]
        spans = syllables(vowels)
        features = tuple(_features(own, vowels, span) for span in spans)
        cost = (
            variant.cost + kind_costs.get(word.kind, 0) + (0 if word.plain else settings.word_cost)
        )
        cost -= settings.syllable_gain * (len(spans) - 1)
        names = tuple(map(str, variant.phones))
        return Pronunciation(word.name, word.name, sounds, spans, features, cost, word.place, names)

    def of_shape(s: st.Shape) -> Pronunciation:
        sounds, whole = tuple(map(str, s.sounds)), (range(len(s.sounds)),)
        label, cost = str(s.label), settings.unknown_cost if s.label == st.OTHER else 0
        return Pronunciation(label, str(s.symbol), sounds, whole, (frozenset(),), cost, s.place)

    found = [of_shape(s) for s in statements if isinstance(s, st.Shape)]
    for s in statements:
        if isinstance(s, st.WordLine):
            found += [of_word(known[s.name], variant) for variant in s.variants]
    return tuple(sorted(found, key=lambda said: (said.label == st.OTHER, said.label)))
