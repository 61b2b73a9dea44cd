"""Recordings with transcripts, on which one edit of the knowledge after another is tried."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..evaluation import Evaluation, Pair
from ..inputs.manifest import Entry
from ..language.knowledge import Knowledge
from ..learning.syllables import slimmed
from ..recognizer import Recognizer
from ..results import Result
from ..rules.trace import Candidate
from ..segmenter.proposals import Span
from .contrast import Contraster
from .hearing import Hearing
from .measured import Measured, measure_all, plan_key, rescore_candidate
from .phonetics import examined_in_full

PLANS = 3  # under which the measures are kept in memory
Stamp = tuple[Path, int, int]  # a file, its size and when it last changed


def _stamp(path: Path) -> Stamp:
    with suppress(OSError):
        return path, path.stat().st_size, path.stat().st_mtime_ns
    return path, -1, -1


def _new_store(key: bytes) -> dict[Stamp, Any]:
    """For what was measured under one `plan_key`."""
    return {}


class Side:
    """One knowledge base's results. Their candidates have measures, but no firings."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.recognizer, self.knowledge = recognizer, recognizer.knowledge
        self.key = plan_key(recognizer)
        self.contraster = Contraster(recognizer.scorer)
        self.evaluation = Evaluation(recognizer.knowledge)
        self.results: dict[Entry, Result] = {}
        self.pairs: dict[Entry, list[Pair]] = {}
        self.unread: dict[Entry, str] = {}

    def add(self, entry: Entry, result: Result) -> None:
        if result.error:
            self.unread[entry] = result.error
        else:
            self.results[entry], self.pairs[entry] = result, self.evaluation.add(entry, result)

    def hearing(self, entry: Entry) -> Hearing:
        return Hearing(self.contraster, self.results[entry])


def _decided(recognizer: Recognizer, measured: Measured) -> Result:
    if isinstance(measured, str):
        return Result("error", "", error=measured)
    decider, (duration, stretches) = recognizer.interpreter.start(trace=True), measured
    for stretch in stretches:
        candidates = [
            rescore_candidate(x, recognizer.knowledge, recognizer.examiner.planner) for x in stretch
        ]
        decider.add(recognizer.lattice(candidates), candidates)
    return replace(decider.result(), duration=duration)


class Bench:
    """The audio is read again only when an edit may change what the plan measures.

    `options` are those of a `Recognizer`. With more than one job, processes are started.
    """

    def __init__(self, entries: Iterable[Entry], jobs: int = 1, **options: Any) -> None:
        self.entries = list(entries)
        self._jobs, self._options = jobs, options
        self._lock = threading.Lock()
        self._kept = lru_cache(PLANS)(_new_store)
        self._kept_in_full = lru_cache(1)(_new_store)
        self._last: tuple[object, Side] | None = None

    def score(self, knowledge: Knowledge) -> Side:
        entries = list(self.entries)
        stamps = [_stamp(entry.path) for entry in entries]
        asked = knowledge, entries, stamps
        if (last := self._last) and last[0] == asked:
            return last[1]
        side = Side(Recognizer(knowledge, **self._options, trace=True))
        with self._lock:
            kept: dict[Stamp, Measured] = self._kept(side.key)
            if new := [stamp for stamp in dict.fromkeys(stamps) if stamp not in kept]:
                paths = [path for path, _, _ in new]
                kept.update(zip(new, measure_all(side.recognizer, side.key, paths, self._jobs)))
        for entry, stamp in zip(entries, stamps):
            side.add(entry, _decided(side.recognizer, kept[stamp]))
        self._last = asked, side
        return side

    def in_full(self, side: Side, entry: Entry) -> dict[Span, Candidate]:
        """A recording's candidates by their spans, with the measures of every operator."""
        with self._lock:
            kept: dict[Stamp, dict[Span, Candidate]] = self._kept_in_full(side.key)
            if (stamp := _stamp(entry.path)) not in kept:
                stretches = examined_in_full(side.recognizer, entry.path)
                kept[stamp] = {c.span: slimmed(c, False) for _, own in stretches for c in own}
        return kept[stamp]
