"""Which word was really said in each stretch, as far as a transcript and a result show it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..evaluation import Pair
from ..inputs.manifest import Entry
from ..language.statements import OTHER
from ..rules.trace import Candidate
from .bench import Side
from .contributions import Hypothesis
from .hearing import gap_at, overlap, words_for
from .wording import symbol_of


class Spoken(NamedTuple):
    said: str  # as the transcript has it; for a word that gave no symbol, its name
    word: Hypothesis | None  # None if no examined stretch can be told to hold it


def spoken_words(side: Side, entry: Entry) -> Iterator[Spoken]:
    """A word that gave no error is taken to be what it was heard as."""
    hearing, pairs, knowledge = side.hearing(entry), side.pairs[entry], side.knowledge
    found = []
    for number, pair in enumerate(pairs):
        if pair.said and not pair.heard and not pair.right:
            start, end = gap_at(pairs, number, hearing.result)
            inside = (c for c in hearing.candidates if start <= c.start and c.end <= end)
            words = filter(None, (hearing.best(c, words_for(knowledge, pair.said)) for c in inside))
            best = max(words, key=lambda word: side.contraster.score([word]), default=None)
            found.append(Spoken(pair.said, best))
    yield from found
    taken = [word.candidate.span for _, word in found if word]
    given: dict[Candidate | None, list[Pair]] = {}
    for pair in pairs:
        given.setdefault(pair.heard.syllable if pair.heard else None, []).append(pair)
    for word in map(hearing.word, range(len(hearing.result.words))):
        own, label = given.get(word.candidate, []), word.said.label
        said = " ".join(pair.said for pair in own if pair.said)
        if any(overlap(word.candidate.span, span) for span in taken) or (own and not said):
            continue
        if all(pair.right for pair in own):
            yield Spoken(said or label, word)
        elif len(own) == 1 and (label == OTHER or symbol_of(knowledge, label)):
            yield Spoken(said, hearing.best(word.candidate, words_for(knowledge, said)))
        else:
            yield Spoken(said, None)  # a phrase was misheard, and its wording is not known
