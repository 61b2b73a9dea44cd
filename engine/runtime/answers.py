"""A call: live audio in which each answer ends by itself, and the next one follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from typing import Literal, Protocol

import numpy as np

from ..errors import UsageError
from ..inputs.chunks import Chunk as AudioChunk
from ..inputs.samples import Converter
from ..language.knowledge import Knowledge
from ..phrases.interpreter import Interpreter
from ..results import Result, Symbol, refuse_result
from ..rules.trace import Candidate
from ..scoring.lattice import Lattice
from ..signal.landmarks import MS
from .stream_decoder import MIN_INTERVAL_MS, PREVIEW, Chunk, StreamDecoder, WindowRecognizer

VERIFY_S = 0.6  # of pause, after which an answer that seems unfinished is decoded as a file is
PACE_FACTOR = 1.5  # minimum wait after a complete code, relative to its median pause
BLOCK_S = 0.01
Scored = tuple[Lattice, list[Candidate]]  # of one chunk
Reason = Literal["complete", "pause", "incomplete", "no-speech", "longest", "ended", "interrupted"]


class Asker(WindowRecognizer, Protocol):
    """What a call needs of a `Recognizer`."""

    @property
    def knowledge(self) -> Knowledge: ...
    @property
    def interpreter(self) -> Interpreter: ...
    @property
    def channel(self) -> int | None: ...
    @property
    def trace(self) -> bool: ...


@dataclass(frozen=True)
class Waits:
    """Seconds of audio after which an answer ends; `math.inf` is never."""

    complete: float = 0.4  # of pause, when the code is complete and cannot go on
    pause: float = 1.5  # when it could end here, but could also go on
    incomplete: float = 4.0  # when more is needed
    no_speech: float = 8.0  # with nothing said
    longest: float = 120.0  # in all

    def __post_init__(self) -> None:
        for field in fields(self):
            seconds = getattr(self, field.name)
            if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
                raise UsageError(f"the wait '{field.name}' must be over 0 seconds, not {seconds!r}")


@dataclass(frozen=True)
class Partial:
    """The answer so far."""

    text: str = ""  # the best guess, under the constraint if there is one
    symbols: tuple[Symbol, ...] = ()  # those that are settled, as they were heard
    taken_back: int = 0  # symbols at the end of the previous `Partial` that no longer stand


@dataclass(frozen=True)
class Answer:
    result: Result
    reason: Reason
    time: float  # seconds into the call at which it ended


class Call:
    """The preview gives partial results and finds the pauses. Before a pause ends an answer, the
    answer's audio is decoded as a file is, and that result decides whether it ends."""

    partial: Partial
    _final_chunks: list[Scored]  # of the present answer
    _chunks: list[Scored]  # the best that is known of it

    def __init__(self, recognizer: Asker, rate: int, waits: Waits | None = None) -> None:
        self._converter = Converter(rate, recognizer.channel, BLOCK_S)
        self._recognizer, self._waits = recognizer, waits or Waits()
        self._preview = StreamDecoder(recognizer, PREVIEW)
        self._finished = False
        self._begin_answer(0, np.zeros(0, np.float32))

    @property
    def next_look(self) -> float:
        """Seconds into the call. Until its audio gets there, `feed` returns nothing."""
        return self._preview.next_window_ms / 1000

    def feed(self, samples: AudioChunk) -> tuple[Partial | Answer, ...]:
        """Take a chunk of any size; return what came of it, in order."""
        self._check_open()
        return tuple(self._decode_samples(self._converter.feed(samples)))

    def ask(self, recognizer: Asker, waits: Waits | None = None) -> None:
        """Hear the present answer and the later ones with other options. The waits start again."""
        self._check_open()
        has_words = any(candidates for _, candidates in (*self._chunks, *self._final_chunks))
        if has_words and recognizer.knowledge.labels != self._recognizer.knowledge.labels:
            raise UsageError("this answer began with other words; call end_answer() before ask()")
        self._preview.recognizer = self._final.recognizer = self._recognizer = recognizer
        self._waits, self._is_verified = waits or self._waits, False
        if not has_words:
            self._chunks, self._final_chunks = [], []
        self._restart_decider(self._chunks)
        self._restart_waits()

    def end_answer(self) -> Answer:
        """End the present answer now. The call goes on."""
        self._check_open()
        return self._end_answer("ended", self._decode_final())

    def finish(self) -> tuple[Partial | Answer, ...]:
        """End the audio. The last event is the answer that was under way, even if it is empty."""
        self._check_open()
        events = list(self._decode_samples(self._converter.finish()))
        end_ms = self._decode_final()
        events += self._split_answer()
        self._finished = True
        return *events, self._end_answer("ended", end_ms)

    def interrupt(self) -> tuple[Partial | Answer, ...]:
        """Like `finish`, for audio that was cut off, whose last answer may be part of a code."""
        *events, last = self.finish()
        assert isinstance(last, Answer)
        result = last.result
        if result.status == "ok":
            result = refuse_result(result, "low-confidence")
        return *events, Answer(result, "interrupted", last.time)

    @property
    def _now_ms(self) -> int:
        return self._preview.sample_count // MS

    def _check_open(self) -> None:
        if self._finished:
            raise UsageError("this stream is finished; start another")

    def _begin_answer(self, start_ms: int, samples: np.ndarray) -> None:
        """`samples` are those from `start_ms` to now."""
        self._final = StreamDecoder(self._recognizer, start_ms=start_ms)
        self._final_chunks = list(map(self._score_chunk, self._final.feed(samples)))
        self._start_ms, self.partial, self._is_verified = start_ms, Partial(), False
        self._preview.skip_to(start_ms)
        self._restart_decider([])
        self._restart_waits()

    def _restart_waits(self) -> None:
        self._asked_ms = self._now_ms
        first_wait = min(self._waits.no_speech, self._waits.longest)
        self._preview.schedule_by(self._asked_ms + 1000 * first_wait)

    def _restart_decider(self, chunks: list[Scored]) -> None:
        self._chunks = chunks
        self._decider = self._recognizer.interpreter.start(self._recognizer.trace)
        for lattice, candidates in chunks:
            self._decider.add(lattice, candidates)

    def _score_chunk(self, chunk: Chunk) -> Scored:
        return self._recognizer.lattice(chunk.candidates), chunk.candidates

    def _decode_samples(self, samples: np.ndarray) -> Iterator[Partial | Answer]:
        while len(samples):
            # Only up to the next window, since the answer may end there.
            count = self._preview.next_window_ms * MS - self._preview.sample_count
            block, samples = samples[:count], samples[count:]
            self._final_chunks += map(self._score_chunk, self._final.feed(block))
            for chunk in self._preview.feed(block):
                yield from self._handle_preview(chunk)

    def _handle_preview(self, chunk: Chunk) -> Iterator[Partial | Answer]:
        now = self._now_ms
        self._add_preview(chunk)
        due, reason = self._find_pause_end()
        if chunk.pending and not chunk.ends_in_word and reason == "complete" and due <= now:
            # What holds up a complete code is more often a breath than a word, so it is decided
            # as soon as it is over.
            self._add_preview(chunk := self._preview.commit(self._preview.decode_rest()))
        if self._update_partial(chunk.end):
            yield self.partial
        if self._asked_ms + 1000 * self._waits.longest <= now:
            # A word that is under way goes to the next answer.
            end_ms = max(chunk.end, self._final.decided_ms) if chunk.pending else now
            yield self._end_answer("longest", self._decode_final(end_ms))
            return
        self._preview.schedule_by(self._asked_ms + 1000 * self._waits.longest)
        due, reason = self._find_pause_end()
        if chunk.pending:
            if reason == "complete":
                self._preview.schedule_by(max(due, now + MIN_INTERVAL_MS))
            return
        if min(due, self._find_verification_time()) <= now:
            end_ms = self._decode_final()
            yield from self._split_answer()
            due, reason = self._find_pause_end()
            if due <= now:
                yield self._end_answer(reason, end_ms)
                return
        self._preview.schedule_by(min(due, self._find_verification_time()))

    def _split_answer(self) -> Iterator[Answer]:
        """If the final words are no code but several with pauses between, end all but the last."""
        is_code = True
        while is_code and (split_ms := self._decider.find_split()) > self._final.decided_ms:
            self._decode_final(split_ms)
            if is_code := self._decider.outlook().complete:
                yield replace(self._end_answer("pause", split_ms), time=split_ms / 1000)
            self._decode_final()

    def _add_preview(self, chunk: Chunk) -> None:
        if chunk.candidates:
            self._chunks.append(self._score_chunk(chunk))
            self._decider.add(*self._chunks[-1])
            self._is_verified = False

    def _update_partial(self, decided_ms: int) -> bool:
        """Bring `partial` up to date, and return whether it has changed."""
        if not self._chunks:
            return False
        self._decider.settle(decided_ms)
        text, symbols = self._decider.outlook().text, tuple(self._decider.settled)
        withdrawn = taken_back(self.partial.symbols, symbols)
        if (
            text == self.partial.text
            and not withdrawn
            and len(symbols) == len(self.partial.symbols)
        ):
            return False
        self.partial = Partial(text, symbols, withdrawn)
        return True

    def _find_pause_end(self) -> tuple[float, Reason]:
        """Return when, in ms, the answer will end if nothing follows its settled words, and why."""
        waits, outlook = self._waits, self._decider.outlook()
        if not outlook.speech:
            return self._asked_ms + 1000 * waits.no_speech, "no-speech"
        if not outlook.complete:
            return outlook.last_ms + 1000 * waits.incomplete, "incomplete"
        if outlook.can_go_on:
            wait = max(waits.pause, waits.incomplete) if outlook.is_short else waits.pause
            return outlook.last_ms + 1000 * wait, "pause"
        # One symbol too many would come at the caller's own pace.
        paced = min(PACE_FACTOR * outlook.usual_pause_ms / 1000, waits.pause)
        return outlook.last_ms + 1000 * max(waits.complete, paced), "complete"

    def _find_verification_time(self) -> float:
        """Return when, in ms, to check whether the preview has misheard a finished answer."""
        outlook = self._decider.outlook()
        if self._is_verified or outlook.complete or not outlook.speech:
            return inf
        wait = min(self._waits.pause, VERIFY_S) if outlook.can_go_on else 0
        return outlook.last_ms + 1000 * max(wait, self._waits.complete)

    def _decode_final(self, end_ms: int | None = None) -> int:
        """Replace the preview's words by those that the answer's audio, up to `end_ms` or else up
        to now, gives as a file. Return that end."""
        last = self._final.decode_rest(end_ms)
        self._restart_decider([*self._final_chunks, self._score_chunk(last)])
        self._preview.skip_to(last.elapsed_ms)
        self._is_verified = True
        return last.elapsed_ms

    def _end_answer(self, reason: Reason, end_ms: int) -> Answer:
        result = replace(self._decider.result(), duration=(end_ms - self._start_ms) / 1000)
        self._begin_answer(end_ms, self._final.get_samples(end_ms))
        return Answer(result, reason, self._now_ms / 1000)


def taken_back(before: Sequence[Symbol], after: Sequence[Symbol]) -> int:
    """How many symbols must come off the end of `before` to leave the start of `after`."""
    differing = (n for n, (old, new) in enumerate(zip(before, after)) if old.symbol != new.symbol)
    return len(before) - next(differing, min(len(before), len(after)))
