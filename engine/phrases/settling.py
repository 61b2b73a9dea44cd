"""The symbols of a stream, given as they come and taken back when later words change them."""

from typing import NamedTuple

from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..results import Meaning, Symbol
from .choice import Choices, shares_at
from .confidence import CONTEXT_COUNT, calibrate_posteriors
from .graph import Graph
from .reading import Placed, resolved, symbols_in
from .search import Link


class Change(NamedTuple):
    """Take `withdrawn` off the end of the symbols that were given, then append `added`."""

    withdrawn: tuple[Symbol, ...]
    added: tuple[Symbol, ...]


def is_open(meaning: Meaning, knowledge: Knowledge) -> bool:
    """Whether it may be the start of a phrase, as "double" or "twenty" may."""
    word = knowledge.words.get(meaning.tokens[-1].word)
    if meaning.kind == ph.SYMBOL and word:
        return word.kind not in (ph.SYMBOL, ph.ANSWER)
    return meaning.kind == ph.UNKNOWN


class Settler:
    """Each step takes time for what has changed, and none for all that came before."""

    def __init__(self, knowledge: Knowledge, graph: Graph, choices: Choices) -> None:
        self._knowledge, self._graph, self._choices = knowledge, graph, choices
        self._links: list[Link] = []  # the reading that is being followed
        self._placed: list[Placed] = []  # its symbols
        self.symbols: list[Symbol] = []  # as they were given

    def follow(self, best: Link | None, until: int | None) -> Change:
        """Move to the reading that ends in `best`, less any open words just before `until` ms."""
        settings, links = self._knowledge.settings, self._links
        while best and until is not None and is_open(best.meaning, self._knowledge):
            if until - best.meaning.tokens[-1].end >= settings.longest_hold:
                break
            best = best.before
        fresh = []
        while best and not (best.depth < len(links) and links[best.depth] is best):
            fresh.append(best)
            best = best.before
        shared = best.depth + 1 if best else 0
        if not fresh and shared == len(links):
            return Change((), ())
        restarts = any(link.meaning.kind == ph.RESTART for link in (*links[shared:], *fresh))
        links[shared:] = fresh[::-1]
        # Unknown speech since the last symbol that both readings have may now be talk, or not.
        first = 0 if restarts else max(shared - 1, 0)
        while first and links[first].meaning.kind != ph.SYMBOL:
            first -= 1
        tail = [link.meaning for link in links[first:]]
        kept = len(self._placed) if first else 0
        while kept and self._placed[kept - 1].meaning.span[0] >= tail[0].span[0]:
            kept -= 1
        return self._revise(kept, symbols_in(resolved(tail, settings.shortest_talk)))

    def _revise(self, kept: int, symbols: list[Placed]) -> Change:
        """These now follow the first `kept`. One that has not changed is not given again."""
        same = kept
        for old, new in zip(self._placed[kept:], symbols):
            if old.value.symbol != new.value.symbol:
                break
            same += 1
        self._placed[kept:] = symbols
        fresh = self._placed[same:]
        probabilities = self._graph.probabilities(fresh[0].meaning.span[0]) if fresh else ()
        shares = shares_at(fresh, probabilities)
        context = self._placed[max(0, same - CONTEXT_COUNT) : same]
        rows = [*({} for _ in context), *shares]
        rows = calibrate_posteriors([*context, *fresh], rows, self._knowledge.settings)
        added = tuple(map(self._choices.symbol, fresh, rows[len(context) :]))
        change = Change(tuple(self.symbols[same:]), added)
        self.symbols[same:] = added
        return change
