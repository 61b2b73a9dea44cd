"""Which words are declared to experta. Plain spelling should cost it nothing.

Each rule has a key: its first condition that plain spelling does not meet, such as "double".
A likely key word is declared, and with it the words nearby that its rule names. So is each
conclusion. Whether they match is left to experta.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..language.phrases import Phrase
from ..results import Meaning

RIVALS = 4  # words of one kind in one place, so that unclear speech takes bounded time


class Item(NamedTuple):
    """A meaning as the rules see it."""

    meaning: Meaning
    names: frozenset[str]
    before: float  # the best score of what may come before it
    after: float  # that of what may come after it in its stretch, less the best of all so far
    first: int  # the places of its first and last word, counted in the best words
    last: int

    @property
    def slack(self) -> float:
        """How far the best reading through it is behind the best of all."""
        return -(self.before + self.meaning.score + self.after)


class Attention:
    def __init__(self, rules: Sequence[Phrase], common: Collection[str]) -> None:
        """`common` are the names that plain spelling has."""
        self._keys: dict[str, int] = {}  # how many conditions may follow each
        # For a name, the others that its rules have, and how many conditions later.
        self.partners: dict[str, dict[tuple[str, int], None]] = {}
        for rule in rules:
            needed = [n for n, slot in enumerate(rule.slots) if not slot.optional]
            rare = [n for n in needed if not any(x in common for x in rule.slots[n].names)]
            key = (rare or needed)[0]
            for name in rule.slots[key].names:
                self._keys[name] = max(self._keys.get(name, 0), len(rule.slots) - 1 - key)
            named = [(n, name) for n, slot in enumerate(rule.slots) for name in slot.names]
            for at, name in named:
                others = {(x, n - at): None for n, x in named if n != at}
                self.partners[name] = self.partners.get(name, {}) | others

    def keys(self, items: Sequence[Item], place: int, beam: float) -> list[tuple[int, str]]:
        """(item, name) of the likely key words whose phrases may reach to a place or beyond."""
        found: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for number, item in enumerate(items):
            if not self._keys.keys().isdisjoint(item.names) and item.slack <= beam:
                names = sorted(item.names & self._keys.keys())
                found[item.first] += [
                    (number, x) for x in names if item.last + self._keys[x] >= place
                ]
        by_slack = (sorted(own, key=lambda key: items[key[0]].slack) for own in found.values())
        return [key for own in by_slack for key in own[:RIVALS]]


class Memory:
    """The items of one run of the rules, and which of them have been declared by which names."""

    def __init__(self, attention: Attention, items: list[Item]) -> None:
        self.items, self._partners = items, attention.partners
        self._declared: set[tuple[int, str]] = set()
        self._starting: dict[tuple[str, int], list[int]] = defaultdict(list)  # by name and place
        self._ending: dict[tuple[str, int], list[int]] = defaultdict(list)
        for number, item in sorted(enumerate(items), key=lambda x: x[1].slack):
            for name in item.names & self._partners.keys():
                self._starting[name, item.first].append(number)
                self._ending[name, item.last].append(number)
        self._slacks: dict[tuple[str, int], list[float]] = defaultdict(list)  # of the conclusions

    def is_likely(self, conclusion: Item) -> bool:
        """Whether it is among the best so far of its kind and place."""
        slacks = self._slacks[conclusion.meaning.kind, conclusion.last]
        return bisect_right(slacks, conclusion.slack) < RIVALS

    def add(self, conclusion: Item) -> list[tuple[int, str]]:
        """What is to be declared with it."""
        insort(self._slacks[conclusion.meaning.kind, conclusion.last], conclusion.slack)
        self.items.append(conclusion)
        names = sorted(conclusion.names & self._partners.keys())
        return self.around([(len(self.items) - 1, name) for name in names])

    def around(self, leading: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
        """These and the items that could be in a phrase with them, if not yet declared."""
        wanted = (x for lead in leading for x in (lead, *self._near(*lead)))
        fresh = [x for x in dict.fromkeys(wanted) if x not in self._declared]
        self._declared.update(fresh)
        return fresh

    def _near(self, number: int, name: str) -> Iterator[tuple[int, str]]:
        own = self.items[number]
        start, end = own.meaning.span
        for other, later in self._partners[name]:
            for step in range(abs(later) + 1):
                if later > 0:
                    near = self._starting.get((other, own.last + step), ())
                    apart = (n for n in near if self.items[n].meaning.span[0] >= end)
                else:
                    near = self._ending.get((other, own.first - step), ())
                    apart = (n for n in near if self.items[n].meaning.span[1] <= start)
                yield from ((n, other) for n in islice(apart, RIVALS))
