"""Audio in, a code out: the whole flow, and the Python interface to it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from .errors import UsageError
from .inputs.audio import Source, read_blocks
from .language.knowledge import DEFAULT, Knowledge, load_knowledge
from .phrases.interpreter import Interpreter
from .phrases.wordlist import Entries, WordList
from .results import Result
from .rules.examiner import Examiner
from .rules.trace import Candidate
from .runtime.memory import keep_freed_memory
from .runtime.stream_decoder import Chunk, StreamDecoder
from .scoring.lattice import Lattice
from .scoring.scorer import Scorer
from .segmenter.kinds import segmenter_for
from .segmenter.proposals import Segment, Span
from .segmenter.window import Extent, Window

if TYPE_CHECKING:  # a run on a file starts sooner without them
    from .runtime.answers import Call, Waits
    from .runtime.stream import Stream

KEPT = 64  # sets of options whose recognizers `asking` remembers


class Stages:
    """What all the recognizers of one knowledge base share."""

    def __init__(self, knowledge: Knowledge) -> None:
        keep_freed_memory()
        self.knowledge = knowledge
        self.segmenter = lru_cache(KEPT)(partial(segmenter_for, knowledge))
        self.examiner = Examiner(knowledge)
        self.scorer = Scorer(knowledge)
        self.recognizer = lru_cache(KEPT)(partial(Recognizer, self))
        # A list may be large, so a recognizer that has one is kept only while it is in use.
        self.list_recognizers = WeakValueDictionary[tuple[object, ...], Recognizer]()


class Recognizer:
    """Recognises spelled codes. Threads may share one, and it can be pickled."""

    def __init__(
        self,
        knowledge: str | os.PathLike[str] | Knowledge | Stages = DEFAULT,
        vocabulary: str | Iterable[str | int] = "all",
        *,
        words: str = "all",
        pattern: str | re.Pattern[str] | None = None,
        entries: Entries | None = None,
        checksum: str | None = None,
        nbest: int = 0,
        min_confidence: float = 0.0,
        channel: int | None = None,
        trace: bool = False,
        facts: tuple[str, ...] = (),
    ) -> None:
        if channel is not None and channel < 1:
            raise UsageError("channels count from 1")
        stages = knowledge if isinstance(knowledge, Stages) else Stages(load_knowledge(knowledge))
        self._question: dict[str, Any] = {
            "vocabulary": _join_vocabulary(vocabulary),
            "words": words,
            "pattern": _get_pattern_text(pattern),
            "entries": _word_list(entries),
            "checksum": checksum,
            "nbest": nbest,
            "min_confidence": min_confidence,
        }
        self.knowledge, self.channel, self.trace = stages.knowledge, channel, trace
        self.facts = facts  # asserted of every syllable
        self.interpreter = Interpreter(self.knowledge, **self._question)
        margin = self.knowledge.settings.match_rival_margin * self.interpreter.needs_weak_rivals
        self.segmenter = stages.segmenter(frozenset(self.interpreter.words), margin)
        self.examiner, self.scorer, self._stages = stages.examiner, stages.scorer, stages

    # ---- The flow ----

    def recognize(
        self,
        source: Source,
        rate: int | None = None,
        *,
        progress: Callable[[float], None] | None = None,
    ) -> Result:
        """Recognise a file, its bytes, or an array of samples at `rate` Hz.

        `progress` is called every few seconds of audio, with the seconds done so far.
        """
        decider = self.interpreter.start(self.trace)
        duration, cues, extents = 0.0, list[Segment](), list[Extent]()
        for chunk in self.decode_chunks(source, rate):  # audio -> words in doubt -> features
            decider.add(self.lattice(chunk.candidates), chunk.candidates)  # -> words -> phrases
            duration = chunk.elapsed_ms / 1000
            if self.trace:
                chunk.add_cues(cues)
                extents.append(chunk.window.extent)
            if progress:
                progress(duration)
        result = decider.result()  # -> the best code that is allowed
        return replace(result, duration=duration, cues=tuple(cues), windows=tuple(extents))

    def decode_chunks(self, source: Source, rate: int | None = None) -> Iterator[Chunk]:
        """`hear` and `examine` the audio, some seconds at a time."""
        decoder = StreamDecoder(self)
        for block in read_blocks(source, rate, self.channel):
            yield from decoder.feed(block)
        yield decoder.decode_rest()

    def hear(
        self, samples: np.ndarray, extent: Extent | None = None
    ) -> tuple[Window, list[Span], list[Span]]:
        """The segmenter finds where words may lie: the best reading's spans, and their rivals."""
        return self.segmenter.hear(samples, extent)

    def examine(self, window: Window, spans: Sequence[Span]) -> list[Candidate]:
        """It proposes words for each span. Rules then run operators and judge features."""
        proposals = self.segmenter.propose(window, spans)
        lazy = window.extent.is_preview and not self.trace
        return [self.examiner.examine(window, x, self.facts, lazy) for x in proposals]

    def lattice(self, candidates: Sequence[Candidate]) -> Lattice:
        """Each word is scored by its sounds and its features."""
        return self.scorer.lattice(candidates)

    # ---- Other ways in ----

    def stream(self, rate: int) -> Stream:
        """Start recognising live audio at `rate` Hz: see `Stream.feed` and `Stream.finish`."""
        from .runtime.stream import Stream

        return Stream(self, rate)

    def call(self, rate: int, waits: Waits | None = None) -> Call:
        """Start on live audio in which each answer ends by itself: see `Call.feed`."""
        from .runtime.answers import Call

        return Call(self, rate, waits)

    def asking(self, **options: Any) -> Recognizer:
        """A recognizer like this one but for some options. It is quick to make, and remembered."""
        options = self._options() | options
        options["vocabulary"] = _join_vocabulary(options["vocabulary"])
        options["entries"] = _word_list(options["entries"])
        if options["entries"] is None:
            return self._stages.recognizer(**options)
        recognizers, key = self._stages.list_recognizers, tuple(options.items())
        return recognizers.get(key) or recognizers.setdefault(
            key, Recognizer(self._stages, **options)
        )

    def _options(self) -> dict[str, Any]:
        return self._question | {"channel": self.channel, "trace": self.trace, "facts": self.facts}

    def __reduce__(self) -> tuple[Callable[..., Recognizer], tuple[Knowledge]]:
        return partial(Recognizer, **self._options()), (self.knowledge,)


def _join_vocabulary(vocabulary: str | Iterable[str | int]) -> str:
    """Return `vocabulary` as the command line takes it."""
    return vocabulary if isinstance(vocabulary, str) else ",".join(map(str, vocabulary))


def _get_pattern_text(pattern: str | re.Pattern[str] | None) -> str | None:
    """Return the expression of a compiled `pattern`, in a group so that it is never a name."""
    if pattern is None or isinstance(pattern, str):
        return pattern
    if not isinstance(pattern, re.Pattern) or not isinstance(pattern.pattern, str):
        raise UsageError(f"pattern must be a string or a compiled string pattern, not {pattern!r}")
    if pattern.flags & re.VERBOSE:
        raise UsageError(
            "pattern was compiled with re.VERBOSE; write it without spaces and comments"
        )
    return f"({pattern.pattern})"


def _word_list(entries: Entries | None) -> WordList | None:
    """A list is read once, so that it can be used again and sent to other processes."""
    return entries if entries is None or isinstance(entries, WordList) else WordList(entries)
