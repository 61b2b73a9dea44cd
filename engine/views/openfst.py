"""A recording's readings in OpenFst's text form, for users' own language models."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..language.phrases import RESTART
from ..language.statements import OTHER
from ..phrases.graph import BEFORE, MOVES, STAGES, Graph, log_sum
from ..phrases.reading import values_of
from ..results import Result

EPSILON = "<eps>"

# A cut and a stage; and, between the symbols of one phrase, which meaning and how far into it.
State = tuple[int, int, int, int]


def symbol_table(symbols: Sequence[str]) -> str:
    return "".join(f"{label}\t{n}\n" for n, label in enumerate((EPSILON, *symbols, OTHER)))


def _arcs(graph: Graph, cuts: list[int]) -> Iterator[tuple[State, State, str, float]]:
    for start, end in pairwise(cuts):
        yield from (((start, stage, 0, 0), (end, stage, 0, 0), EPSILON, 0.0) for stage in STAGES)
    for number, meaning in enumerate(graph.meanings, 1):
        start, end = meaning.span
        if meaning.kind == RESTART:  # all that came before it is in its weight
            score = log_sum(graph.forward[graph.sources[number - 1]]) + meaning.score
            yield (cuts[0], BEFORE, 0, 0), (end, BEFORE, 0, 0), EPSILON, -score
            continue
        labels = [value.symbol for value in values_of([meaning])] or [EPSILON]
        for stage, after in MOVES[meaning.kind].items():
            inner = ((start, stage, number, n) for n in range(1, len(labels)))
            states = pairwise([(start, stage, 0, 0), *inner, (end, after, 0, 0)])
            for n, ((source, target), label) in enumerate(zip(states, labels)):
                yield source, target, label, 0.0 if n else -meaning.score


def fst_text(result: Result) -> str:
    """States are in time order. A path's weights add up to minus its log probability."""
    graph = Graph(result.meanings)
    cuts = sorted({cut for meaning in result.meanings for cut in meaning.span}) or [0]
    final = cuts[-1] + 1, BEFORE, 0, 0
    arcs = [*_arcs(graph, cuts), *(((cuts[-1], s, 0, 0), final, EPSILON, 0.0) for s in STAGES)]
    reached, kept = {(cuts[0], BEFORE, 0, 0)}, []
    for arc in sorted(arcs, key=lambda arc: arc[0]):
        if arc[0] in reached:
            reached.add(arc[1])
            kept.append(arc)
    number = {state: n for n, state in enumerate(sorted(reached))}
    lines = [f"{number[a]}\t{number[b]}\t{x}\t{x}\t{weight:.4f}" for a, b, x, weight in kept]
    return "\n".join([*lines, f"{number[final]}\t{graph.total:.4f}", ""])
