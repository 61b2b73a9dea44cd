"""Place the words of a known transcript in a window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..language.knowledge import Knowledge
from ..language.lexicon import Pronunciation, Word
from ..language.statements import OTHER
from ..language.transcript import is_other
from .grammar import reading_of, syllables_in
from .network import list_states
from .viterbi import align_chains
from .window import Window

# A long recording is aligned a piece at a time, or memory would grow as its length times its words.
PIECE = 2000  # steps
SETTLED = 1400  # of those; the words that end later are aligned again with what follows
PIECE_WORDS = 250


class Placed(NamedTuple):
    word: str  # as the transcript has it
    said: Pronunciation
    start: int  # step of the window
    states: list[int]  # for each step, counted along the pronunciation's chain
    score: float  # log odds against a pause

    @property
    def end(self) -> int:
        return self.start + len(self.states)


def pronunciations_of(word: str, knowledge: Knowledge) -> list[Pronunciation]:
    """The ways in which a symbol, or a [word], may have been said."""
    if is_other(word):
        names = {word, word[1:-1]}
    else:
        symbols = {word, *(said for said, meant in knowledge.stand_ins.items() if meant == word)}
        meanings = ((w.name, w.values) for w in knowledge.words.values() if w.kind == Word.SYMBOL)
        names = {name for name, values in meanings if len(values) == 1 and values[0] in symbols}
    own = [said for said in knowledge.pronunciations if said.name in names]
    return own or [said for said in knowledge.pronunciations if said.name == OTHER]


def align(window: Window, words: Sequence[str]) -> list[Placed] | None:
    """Return the best placing of `words`, or None if they do not fit; set `word_spans`."""
    place = _place_in_syllables if window.network.knowledge.grammar else _place
    placed = place(window, words)
    known = (word for word in placed or () if word.said.label != OTHER)
    window.word_spans = tuple((window.get_time(x.start), window.get_time(x.end)) for x in known)
    return placed


def _place_in_syllables(window: Window, words: Sequence[str]) -> list[Placed] | None:
    """A syllable of the grammar for each word. Its states share the onset and the rhyme evenly."""
    knowledge, syllables, placed = window.network.knowledge, syllables_in(window), []
    if (spans := reading_of(syllables, len(words))) is None:
        return None
    for word, span in zip(words, spans):
        if not (ways := pronunciations_of(word, knowledge)):
            return None
        own, said = syllables[span], min(ways, key=lambda way: way.cost)
        start, end = max(window.get_frame_index(own.start), 0), window.get_frame_index(own.end)
        kinds = [state.sound.kind for state in list_states(knowledge, said.sounds)]
        onset = kinds.index("vowel")
        vowel = max(window.get_frame_index(own.vowel.start), start) if onset else start
        edges = np.interp(range(len(kinds) + 1), (0, onset, len(kinds)), (start, vowel, end))
        least = np.arange(len(edges))  # each state has a step
        steps = np.maximum.accumulate(edges.round().astype(int) - least) + least
        states = np.arange(len(kinds)).repeat(np.diff(steps)).tolist()
        placed.append(Placed(word, said, start, states, -own.production.cost))
    return placed


def _place(window: Window, words: Sequence[str]) -> list[Placed] | None:
    steps, placed = window.frame_count, list[Placed]()
    choices = {word: pronunciations_of(word, window.network.knowledge) for word in set(words)}
    if not all(choices.values()):
        return None
    start = 0
    while waiting := words[len(placed) :]:
        last = start + PIECE >= steps
        waiting = waiting if last else waiting[:PIECE_WORDS]
        if len(waiting) > steps - start:
            return None
        found = _piece(window, start, [(word, choices[word]) for word in waiting], last)
        if found is None:
            return None
        placed += [word for word in found if last or word.end <= start + SETTLED] or found[:1]
        start = max(placed[-1].end if found else start + SETTLED, start)
    return placed


def _piece(
    window: Window, start: int, words: Sequence[tuple[str, list[Pronunciation]]], whole: bool
) -> list[Placed] | None:
    """The words from a step on: all of them if `whole`, or else as many as fit best."""
    settings = window.network.knowledge.settings
    options = [(number, said) for number, (_, own) in enumerate(words) for said in own]
    network = window.network.with_shapes([said.sounds for _, said in options])
    bonus, sources = np.float32(settings.alignment_bonus), np.array([n for n, _ in options])
    scores = network.score_states(window.frame_scores[start : start + PIECE]) + bonus
    costs = np.array([said.cost for _, said in options], np.float32)
    aligned = align_chains(scores, network.chains, costs, sources, whole)
    if aligned is None:
        return None
    return [
        Placed(word, options[chain][1], start + first, states, float(score - bonus * len(states)))
        for (word, _), (chain, first, states, score) in zip(words, aligned)
    ]
