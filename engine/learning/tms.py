"""The paper's incremental learner: a truth-maintenance network of rules CONJ -> CONC.

Growth is bounded by `capacity` nodes for each concept. When a concept is full, a new node takes
the place of its weakest, and only if the new one has more evidence for it, net of that against.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple


class Language[C: Hashable](NamedTuple):
    """C is a conjunction. An example is the most specific kind."""

    covers: Callable[[C, C], bool]  # whether the first is at least as general as the second
    generalise: Callable[[C, C], C | None]  # one that covers both, if any is worth having


@dataclass(eq=False)
class Node[C: Hashable]:
    conjunction: C
    concept: str
    positive: int = 0  # PE: examples that it covers, of its concept
    negative: int = 0  # NE: those of another concept
    is_in: bool = False
    below: dict[Node[C], None] = field(default_factory=dict, repr=False)  # the less general nodes

    @property
    def merit(self) -> int:
        return self.positive - self.negative


class Network[C: Hashable]:
    def __init__(
        self,
        language: Language[C],
        ratio: float,
        least: float,
        capacity: int,
        on_change: Callable[[Node[C]], None] | None = None,
    ) -> None:
        """P is PE >= `ratio` * NE. A node with fewer than `least` examples is not yet judged."""
        self._language, self._ratio, self._least, self._capacity = language, ratio, least, capacity
        self._on_change = on_change
        self.nodes: dict[tuple[C, str], Node[C]] = {}
        self._examples: Counter[tuple[C, str]] = Counter()

    def judged(self, node: Node[C]) -> bool:
        return node.positive + node.negative >= self._least

    def support_list(self, node: Node[C]) -> tuple[list[Node[C]], list[Node[C]]]:
        """The less general nodes that must be IN (same concept) and OUT (another concept)."""
        judged = list(filter(self.judged, node.below))
        same = [other for other in judged if other.concept == node.concept]
        return same, [other for other in judged if other.concept != node.concept]

    def learn(self, example: C, concept: str) -> None:
        self._examples[example, concept] += 1
        for node in self.nodes.values():
            if self._language.covers(node.conjunction, example):
                node.positive += node.concept == concept
                node.negative += node.concept != concept
        # What a full network turned away is offered again each time the example's count doubles.
        if self._examples[example, concept].bit_count() == 1:
            self._generalise(example, concept)
        self._propagate()

    def characteristic_rule(self, concept: str) -> list[Node[C]]:
        """The disjunction of the concept's IN nodes, less those that another covers; best first."""
        believed = [node for node in self.nodes.values() if node.is_in and node.concept == concept]
        general = (n for n in believed if not any(n in other.below for other in believed))
        return sorted(general, key=lambda node: -node.merit)

    def _generalise(self, example: C, concept: str) -> None:
        waiting, offered = [example], {example}
        for conjunction in waiting:
            if self._admit(conjunction, concept) or conjunction is example:
                for node in [n for n in self.nodes.values() if n.concept == concept]:
                    general = self._language.generalise(conjunction, node.conjunction)
                    if general is not None and general not in offered:
                        offered.add(general)
                        waiting.append(general)

    def _admit(self, conjunction: C, concept: str) -> bool:
        if (conjunction, concept) in self.nodes:
            return False
        covers, node = self._language.covers, Node(conjunction, concept)
        for (example, its_concept), count in self._examples.items():
            if covers(conjunction, example):
                node.positive += count * (its_concept == concept)
                node.negative += count * (its_concept != concept)
        own = [other for other in self.nodes.values() if other.concept == concept]
        if len(own) >= self._capacity:
            weakest = min(own, key=lambda other: other.merit)
            if node.merit <= weakest.merit:
                return False
            self._set(self.nodes.pop((weakest.conjunction, concept)), False)
            for other in self.nodes.values():
                other.below.pop(weakest, None)
        for other in self.nodes.values():
            above = covers(conjunction, other.conjunction)
            under = covers(other.conjunction, conjunction)
            if above and not under:
                node.below[other] = None
            elif under and not above:
                other.below[node] = None
        self.nodes[conjunction, concept] = node
        return True

    def _propagate(self) -> None:
        """A node rests only on less general ones, so one pass upward settles the network."""
        for node in sorted(self.nodes.values(), key=lambda node: len(node.below)):
            believed = self.judged(node) and node.positive >= self._ratio * node.negative
            if believed:
                needs_in, needs_out = self.support_list(node)
                believed = all(n.is_in for n in needs_in) and not any(n.is_in for n in needs_out)
            self._set(node, believed)

    def _set(self, node: Node[C], is_in: bool) -> None:
        if node.is_in != is_in:
            node.is_in = is_in
            if self._on_change:
                self._on_change(node)
