"""From each stretch's lattice of words to its meanings: those of single words, and of phrases."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..language.phrases import Phrase
from ..language.statements import OTHER
from ..results import Meaning, PhraseFiring, Token, Value
from ..scoring.lattice import Lattice, Order, Readings
from .attention import Item, Memory
from .engine import borrowed, word_fact
from .lexicon import Lexicon
from .vocabulary import kinds_of

LONGEST_PHRASE = 8000  # ms
MAX_FIRINGS = 40  # for each word, so that unclear speech or a rule that feeds itself ends
MAX_VALUES = 100  # of one phrase


class Beams(NamedTuple):
    """Log odds behind the best reading."""

    word: float  # within which a word or phrase is given a meaning
    key: float  # within which a word such as "double" is declared


class Understanding:
    """Follows one recording. A phrase may start in one stretch and end in a later one."""

    def __init__(self, knowledge: Knowledge, lexicon: Lexicon, beams: Beams, trace: bool) -> None:
        self._knowledge, self._settings, self._lexicon = knowledge, knowledge.settings, lexicon
        self._beams, self._trace = beams, trace
        # A word that cannot stand alone must not prune the words that can.
        dependent = {x.name for x in knowledge.words.values() if x.kind in lexicon.dependent_kinds}
        self._is_independent = np.array([label not in dependent for label in knowledge.labels])
        self._candidates = self._places = 0  # so far
        self._best = 0.0  # the score of the best words so far
        self._recent: list[Item] = []
        self.firings: list[PhraseFiring] = []

    def add(self, lattice: Lattice) -> list[Meaning]:
        """The meanings that end in this stretch and can stand in a reading, by their ends."""
        place, words = self._places, list(self._words(lattice))
        self._candidates += len(lattice.spans)
        near = [item for item in words if item.slack <= self._settings.partner_beam]
        phrases = self._phrases(self._recent, near, place)
        horizon = self._places - ph.MAX_CONDITIONS
        self._recent = [item for item in (*self._recent, *near, *phrases) if item.last >= horizon]
        meanings = [x.meaning for x in (*words, *phrases) if x.meaning.kind in ph.FINAL_KINDS]
        # Talk may stand only before or after a code, so inside one it is a filler.
        cost = self._settings.inner_talk_cost
        meanings += [
            item.meaning._replace(kind=ph.FILLER, score=item.meaning.score - cost)
            for item in (*words, *phrases)
            if item.meaning.kind == ph.TALK and item.slack + cost <= self._beams.word
        ]
        return sorted(meanings, key=lambda meaning: meaning.span[1])

    def _words(self, lattice: Lattice) -> Iterator[Item]:
        senses, names = self._lexicon.senses, self._lexicon.names
        peaks = lattice.scores[:, self._is_independent].max(axis=1)
        forward = Order(lattice.spans)
        backward = Order([(-end, -start) for start, end in lattice.spans])
        ahead, behind = (order.totals(peaks.tolist(), max) for order in (forward, backward))
        best = Readings(lattice.spans).best(peaks)
        ends = [lattice.spans[number][1] for number in best]
        earlier, self._best = self._best, self._best + ahead[-1]
        place, self._places = self._places, self._places + len(best)
        for number, (span, scores) in enumerate(zip(lattice.spans, lattice.scores)):
            before = earlier + ahead[forward.before[number]]
            after = behind[backward.before[number]] - self._best
            least = -self._beams.word - before - after
            if peaks[number] < least:
                continue
            start, end = lattice.times[number]
            first, last = (
                place + bisect_right(ends, (3 * a + b) / 4) for a, b in (span, span[::-1])
            )
            unknown = stray = float(scores[-1])
            for label in np.flatnonzero(scores[:-1] >= least).tolist():
                word, score = lattice.labels[label], float(scores[label])
                token = Token(self._candidates + number, word, start, end, score - max(unknown, 0))
                for sense, its_names in zip(senses.get(word, ()), names.get(word, ())):
                    values = tuple([Value(symbol, token) for symbol in sense.symbols])
                    meaning = Meaning(span, score - sense.cost, sense.kind, values, (token,))
                    yield Item(meaning, its_names, before, after, first, last)
                    if sense.kind not in (*ph.FINAL_KINDS, *self._lexicon.dependent_kinds):
                        stray = max(stray, score - self._settings.stray_word_cost)
            token = Token(self._candidates + number, OTHER, start, end, 0.0)
            for kind, score in ((ph.UNKNOWN, stray), (ph.WORD, float(peaks[number]))):
                if score >= least:
                    meaning = Meaning(span, score, kind, (), (token,))
                    yield Item(meaning, frozenset((kind,)), before, after, first, last)

    def _phrases(self, old: list[Item], new: list[Item], place: int) -> list[Item]:
        """Let the rules fire on the words of this stretch, which starts at `place`."""
        items, attention = [*old, *new], self._lexicon.attention
        keys = attention.keys(items, place, self._beams.key)
        if not keys:
            return []
        memory = Memory(attention, items)
        best: dict[object, Item] = {}

        def facts(named: Iterable[tuple[int, str]]) -> list[Any]:
            return [word_fact(name, number, items[number]) for number, name in named]

        def conclude(rule: Phrase, slots: dict[int, int]) -> None:
            if rule.name not in self._lexicon.rules or max(slots.values()) < len(old):
                return  # its symbols are not allowed, or it fired in an earlier stretch
            item = self._concluded(rule, {slot: items[n] for slot, n in slots.items()})
            meaning = item.meaning
            if self._trace:
                matched = tuple(items[number].meaning for number in slots.values())
                self.firings.append(
                    PhraseFiring(rule.name, rule.place, rule.text, matched, meaning)
                )
            key = meaning.span, meaning.kind, tuple((v.symbol, v.case) for v in meaning.values)
            is_better = key not in best or meaning.score > best[key].meaning.score
            is_short = meaning.span[1] - meaning.span[0] <= LONGEST_PHRASE
            is_short &= len(meaning.values) <= MAX_VALUES
            if is_better and is_short and item.slack <= self._beams.word and memory.is_likely(item):
                best[key] = item
                engine.declare(facts(memory.add(item)))

        with borrowed(self._knowledge) as engine:
            engine.run(
                facts(memory.around(keys)), conclude, MAX_FIRINGS * (self._places - place + 1)
            )
        return list(best.values())

    def _concluded(self, rule: Phrase, slots: dict[int, Item]) -> Item:
        items = list(slots.values())
        parts = [item.meaning for item in items]
        pauses = (b.tokens[0].start - a.tokens[-1].end for a, b in pairwise(parts))
        overdue = sum(max(0, pause - rule.within) for pause in pauses) / 1000
        score = sum(part.score for part in parts) - rule.cost - overdue * self._settings.pause_cost
        kind, values = str(rule.kind), _values(rule, slots)
        if kind in (ph.UPPER, ph.LOWER):
            kind, values = ph.SYMBOL, [value._replace(case=kind) for value in values]
        if kind == ph.SYMBOL and not values:  # its variables were bound to words with no value
            kind = ph.FILLER
        span = parts[0].span[0], parts[-1].span[1]
        tokens = tuple(token for part in parts for token in part.tokens)
        meaning = Meaning(span, score, kind, tuple(values), tokens, str(rule.name))
        names = frozenset((ph.PHRASE, *kinds_of(kind, meaning.symbols)))
        return Item(
            meaning, names, items[0].before, items[-1].after, items[0].first, items[-1].last
        )


def _values(rule: Phrase, slots: dict[int, Item]) -> Sequence[Value]:
    """A variable's symbols come from the first word that it is bound to, the rule's own symbols
    from the last word of its first condition."""
    bound: dict[str, tuple[Value, ...]] = {}
    for slot, item in slots.items():
        bound.setdefault(rule.slots[slot].variable, item.meaning.values)
    source = next(iter(slots.values())).meaning.tokens[-1]
    values: list[Value] = []
    for name in rule.values:
        values += bound[name] if ph.is_variable(name) else [Value(str(name), source)]
    return values
