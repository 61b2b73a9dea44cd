"""Lattices made by hand, so that a test can say just what was heard."""

import numpy as np
from spellplan.phrases.interpreter import Interpreter
from spellplan.scoring.lattice import Lattice

CLEAR = 20.0  # log odds
WORD_MS, PAUSE_MS = 400, 600


def rows_of(knowledge, said):
    """(start, end, {word: score}) for each word. A symbol stands for its name, a comma for a pause,
    and `bee/dee:2` for "bee" with a rival that is 2 behind it."""
    names = {word.values[0]: word.name for word in knowledge.words.values() if word.plain}
    rows, time = [], 0
    for item in said.replace(",", " , ").split():
        if item != ",":
            rivals = (rival.partition(":") for rival in item.split("/"))
            scores = {names.get(word, word): CLEAR - float(loss or 0) for word, _, loss in rivals}
            rows.append((time, time + WORD_MS, scores))
        time += PAUSE_MS if item == "," else WORD_MS
    return rows


def lattice_of(knowledge, rows):
    scores = np.full((len(rows), len(knowledge.labels)), -30.0)
    for number, (_, _, own) in enumerate(rows):
        for word, score in own.items():
            scores[number, knowledge.labels.index(word)] = score
    spans = tuple(row[:2] for row in rows)
    return Lattice(knowledge.labels, spans, spans, scores)


def decider_of(knowledge, said, trace=False, **options):
    """`said` is a wording, or rows."""
    decider = Interpreter(knowledge, **options).start(trace)
    decider.add(lattice_of(knowledge, rows_of(knowledge, said) if isinstance(said, str) else said))
    return decider


def hear(knowledge, said, **options):
    return decider_of(knowledge, said, **options).result()
