"""Put examples for and against one concept through the truth-maintenance network."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ..language.settings import Settings
from .corpus import Report
from .tms import Language, Network, Node

CAPACITY = 24  # nodes for each concept
EXAMPLES = 400  # for and against together


def in_turns[C](positives: Sequence[C], negatives: Sequence[C]) -> list[tuple[C, bool]]:
    """Examples for and against alternate, so that how common a concept is does not count."""
    random = np.random.default_rng(0)
    pairs = zip(*(random.permutation(len(side))[:EXAMPLES] for side in (positives, negatives)))
    return [x for yes, no in pairs for x in ((positives[yes], True), (negatives[no], False))]


def believed_rules[C: Hashable](
    language: Language[C],
    examples: Sequence[tuple[C, bool]],
    settings: Settings,
    write: Callable[[C], str],
    log: Report | None,
) -> list[Node[C]]:
    """The characteristic rule of the first examples, each marked as for it or against."""

    def changed(node: Node[C]) -> None:
        if log and node.concept == "yes":
            evidence = f"for {node.positive} against {node.negative}"
            log(f"{'IN ' if node.is_in else 'OUT'}  {write(node.conjunction)}   {evidence}")

    network = Network(language, settings.belief_ratio, settings.belief_examples, CAPACITY, changed)
    for example, holds in examples[:EXAMPLES]:
        network.learn(example, "yes" if holds else "no")
    return network.characteristic_rule("yes")
