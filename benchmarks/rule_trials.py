"""Measurements of the rules themselves: the plan's work, each feature's truth, and new words."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import replace
from typing import Any
from unittest.mock import patch

import numpy as np
from spellplan import Recognizer
from spellplan.inputs.manifest import Entry
from spellplan.language.knowledge import REQUESTED, Knowledge
from spellplan.language.lexicon import Features
from spellplan.learning.corpus import recordings_of
from spellplan.rules.judging import VIEWS, log_odds
from spellplan.segmenter.alignment import align
from spellplan.segmenter.proposals import Proposal
from spellplan.segmenter.window import Window
from spellplan.signal.operators import OPERATORS, Operator

# The commonest words of an4/dev-words that the knowledge lacks, as the CMU dictionary has them.
NEW_WORDS = (
    "word enter := eh n t er | eh n er -> enter",
    "word rubout := r ah b aw t -> rubout",
    "word erase := ih r ey s -> erase",
    "word stop := s t aa p -> stop",
    "word help := hh eh l p -> help",
    "word repeat := r ih p iy t | r iy p iy t -> repeat",
    "word go := g ow -> go",
)


def times_heard(knowledge: Knowledge, word: str, entries: Iterable[Entry]) -> tuple[int, int]:
    """How often a word was said, and how often it was heard in those recordings."""
    recognizer, said, heard = Recognizer(knowledge), 0, 0
    for entry in entries:
        if count := entry.text.count(f"[{word}]"):
            said += count
            heard += min(count, recognizer.recognize(entry.path).text.split().count(word))
    return said, heard


def operator_work(knowledge: Knowledge, entries: Iterable[Entry]) -> tuple[float, float, float]:
    """For each syllable examined: operators run, seconds spent in them, and rules fired."""
    times = []

    def timed(operator: Operator) -> Operator:
        def run(syllable: Any) -> Any:
            began = time.process_time()
            measured = operator.run(syllable)
            times.append(time.process_time() - began)
            return measured

        return replace(operator, run=run)

    recognizer = Recognizer(knowledge)
    with patch.dict(OPERATORS, {name: timed(operator) for name, operator in OPERATORS.items()}):
        firings = [
            len(findings.firings)
            for entry in entries
            for chunk in recognizer.decode_chunks(entry.path)
            for candidate in chunk.candidates
            for parse in candidate.parses
            for findings in parse
        ]
    return len(times) / len(firings), sum(times) / len(firings), float(np.mean(firings))


def _said_syllables(
    knowledge: Knowledge, entries: Iterable[Entry]
) -> Iterator[tuple[Features, np.ndarray]]:
    """The features of each syllable that the transcripts have, and all its measures."""
    recognizer = Recognizer(knowledge)
    segmenter = recognizer.segmenter
    for recording in recordings_of(entries, knowledge):
        window = Window.of(segmenter.network, recording.read())
        for word in align(window, recording.words) or ():
            parse = segmenter.parse(window, word.said, word.start, word.states)
            proposal = Proposal((0, 0), np.zeros(0), (), (parse,), False)
            (syllables,) = recognizer.examiner.examine(window, proposal, [REQUESTED]).parses
            yield from zip(word.said.features, (findings.measures for findings in syllables))


def feature_verdicts(
    knowledge: Knowledge, entries: Iterable[Entry]
) -> dict[str, tuple[list[bool], list[bool]]]:
    """Whether each feature's rule says yes: of the sounds that have it, and of the others.

    The others are those with another feature of its dimension, in a part of the syllable where this
    one can be. The segmenter only places the syllables of the transcript.
    """
    places = {x for said in knowledge.pronunciations for own in said.features for x in own}
    verdicts: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for features, measures in _said_syllables(knowledge, entries):
        (odds,) = log_odds(knowledge, measures[None])
        asked = {(part, knowledge.features[x]) for part, x in features if x in knowledge.features}
        for row, relation in enumerate(knowledge.relations):
            name = relation.symbol
            for view, part in enumerate(VIEWS):
                if (part, name) in places and (part, knowledge.features[name]) in asked:
                    verdicts[name][(part, name) not in features].append(bool(odds[view, row] > 0))
    order = (relation.symbol for relation in knowledge.relations)
    return {name: verdicts[name] for name in order if all(verdicts[name])}
