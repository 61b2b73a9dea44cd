"""Decode audio of any length a window at a time. Files and live audio share this."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from ..acoustics.model import FRAME_MS
from ..phrases.choice import best_reading
from ..rules.trace import Candidate
from ..scoring.lattice import Lattice
from ..segmenter.proposals import Segment, Span
from ..segmenter.rivals import MARGIN
from ..segmenter.window import Extent, Window
from ..signal.landmarks import MS
from ..signal.tracks import FRAME_MS as HOP_MS

EARLIER_WORD_COUNT = 8  # decided words whose lengths are still context
MAX_UNDECIDED_MS = 3000  # no symbol lasts this long, so nothing stays undecided for longer
MAX_WORD_MS = 1500  # for which a long word that may have begun is waited for
USUAL_WORD_MS = 500  # few words are much longer
FALSE_START_MS = 120  # this much of a pause's end may pass for the closure of a word to come
MIN_INTERVAL_MS = 100  # between two windows
LEVEL_DECAY_DB = 1.0  # each second, of the reference level that one window passes to the next


class Schedule(NamedTuple):
    """When windows are decoded. Times are ms, and multiples of a frame."""

    interval: int  # new audio between one window and the next, at most
    lookahead: int  # the newest audio, about which nothing is decided yet
    context: int  # decided audio at the start of a window
    is_preview: bool


# Every final result comes from this schedule, whether the audio is a file or live.
FINAL = Schedule(interval=10_000, lookahead=1500, context=3000, is_preview=False)
# Partial results, and the pauses that may end an answer.
PREVIEW = Schedule(interval=440, lookahead=100, context=600, is_preview=True)


class Chunk(NamedTuple):
    """Candidates that no later audio will change, and the window that they were found in."""

    window: Window
    candidates: list[Candidate]
    start: int  # ms; the chunks of a recording lie end to end
    end: int
    pending: tuple[Span, ...] = ()  # ms; the words after `end`, which are not yet decided

    @property
    def elapsed_ms(self) -> int:
        return self.window.end_ms

    @property
    def ends_in_word(self) -> bool:
        """Whether the last pending word may go on in the audio to come."""
        return bool(self.pending) and self.pending[-1][1] > self.elapsed_ms - MARGIN * FRAME_MS

    def add_cues(self, cues: list[Segment]) -> None:
        """Extend a recording's PAC string over this chunk."""
        for cue in self.window.cues:
            start, end = max(cue.start, self.start), min(cue.end, self.end, self.elapsed_ms)
            if start < end and cues and (cues[-1].name, cues[-1].end) == (cue.name, start):
                cues[-1] = cues[-1]._replace(end=end)
            elif start < end:
                cues.append(cue._replace(start=start, end=end))


class WindowRecognizer(Protocol):
    """The steps of `Recognizer` that work on one window."""

    def hear(
        self, samples: np.ndarray, extent: Extent | None = None
    ) -> tuple[Window, list[Span], list[Span]]: ...

    def examine(self, window: Window, spans: Sequence[Span]) -> list[Candidate]: ...

    def lattice(self, candidates: Sequence[Candidate]) -> Lattice: ...


class StreamDecoder:
    """Each window fixes the time of the next, so nothing depends on how the audio is cut up."""

    def __init__(
        self, recognizer: WindowRecognizer, schedule: Schedule = FINAL, start_ms: int = 0
    ) -> None:
        self.recognizer, self._schedule = recognizer, schedule
        self.sample_count = start_ms * MS
        self.next_window_ms = start_ms + schedule.interval
        self.decided_ms = self._origin_ms = start_ms
        self._blocks = [np.zeros(0, np.float32)]  # the samples from `_origin_ms` on
        self._previous: Window | None = None

    def feed(self, samples: np.ndarray) -> Iterator[Chunk]:
        """Take mono float32 `samples` at 16 kHz, and yield a chunk for each window that is due."""
        self._blocks.append(samples)
        self.sample_count += len(samples)
        while self.sample_count >= self.next_window_ms * MS:
            yield self.commit(self._decode_window(self.next_window_ms * MS, unfinished=True))

    def schedule_by(self, time_ms: float) -> None:
        """Bring the next window forward to `time_ms`, which is after the last window's end."""
        if time_ms < self.next_window_ms:
            frame_count = ceil((time_ms - self._origin_ms) / FRAME_MS)
            self.next_window_ms = self._origin_ms + frame_count * FRAME_MS

    def decode_rest(self, end_ms: int | None = None) -> Chunk:
        """Decode as if the audio ended now, or at `end_ms`. The decoder's state is unchanged."""
        return self._decode_window(self.sample_count if end_ms is None else end_ms * MS, False)

    def get_samples(self, start_ms: int) -> np.ndarray:
        """Return the audio from `start_ms` on, which must not be before `decided_ms`."""
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0][(start_ms - self._origin_ms) * MS :]

    def skip_to(self, time_ms: int) -> None:
        """Take the audio before `time_ms` as decided, and drop what is not needed as context."""
        self.decided_ms += max(time_ms - self.decided_ms, 0) // HOP_MS * HOP_MS
        origin_ms = max(self._origin_ms, self.decided_ms - self._schedule.context)
        self._blocks, self._origin_ms = [self.get_samples(origin_ms)], origin_ms

    def commit(self, chunk: Chunk) -> Chunk:
        """Advance past `chunk`, and schedule the next window."""
        now, self._previous = chunk.elapsed_ms, chunk.window
        self.skip_to(min(chunk.end, now))
        self.next_window_ms = now + self._schedule.interval
        if self._schedule.is_preview and chunk.pending:
            start, end = chunk.pending[0]
            if end < now or end - start >= USUAL_WORD_MS:  # it has ended, or soon will
                due = end - MARGIN * FRAME_MS + self._schedule.lookahead
                self.schedule_by(max(due, now + 2 * MIN_INTERVAL_MS))
        return chunk

    def _decode_window(self, sample_count: int, unfinished: bool) -> Chunk:
        start, origin, previous = self.decided_ms, self._origin_ms, self._previous
        samples = self.get_samples(origin)[: sample_count - origin * MS]
        extent = Extent(origin, start - origin, len(samples), unfinished=unfinished)
        extent = extent._replace(is_preview=self._schedule.is_preview)
        if previous:
            earlier = [span for span in previous.word_spans if sum(span) < 2 * start]
            decay_db = LEVEL_DECAY_DB * (sample_count // MS - previous.end_ms) / 1000
            level = previous.audio.level * 10 ** (-decay_db / 10)
            extent = extent._replace(earlier=tuple(earlier[-EARLIER_WORD_COUNT:]), min_level=level)
        window, best, rivals = self.recognizer.hear(samples, extent)
        if unfinished:
            cut, candidates = self._settle_words(window, best, rivals)
        else:
            cut, candidates = window.frame_count, self.recognizer.examine(window, best + rivals)
        spans = ((window.get_time(a), window.get_time(b)) for a, b in best if a + b > 2 * cut)
        pending = tuple(span for span in spans if span[0] < window.end_ms - FALSE_START_MS)
        return Chunk(window, candidates, start, max(start, window.get_time(cut)), pending)

    def _settle_words(
        self, window: Window, best: list[Span], rivals: list[Span]
    ) -> tuple[int, list[Candidate]]:
        """Return the frame up to which the words are settled, and their candidates."""
        frame_count = window.frame_count
        limit = window.get_frame_index(window.end_ms - self._schedule.lookahead)
        for start, end in rivals:
            # A long word that is still being said may yet take in the syllables before it.
            if end > frame_count and (frame_count - start) * FRAME_MS < MAX_WORD_MS:
                limit = min(limit, start + MARGIN)
        rivals = [span for span in rivals if span[1] < frame_count]
        cut = _find_cut(best, rivals, limit)
        reach = max((end for start, end in rivals if start < cut < end), default=cut)
        spans = [span for span in best + rivals if span[0] < reach]
        if not any(end <= cut for _, end in spans):
            return cut, []
        candidates = self.recognizer.examine(window, spans)
        if reach > cut:  # the features say whether a word really ends here
            reading = best_reading(self.recognizer.lattice(candidates))
            chosen = (candidates[index].span for index, _ in reading)
            frames = [(window.get_frame_index(a), window.get_frame_index(b)) for a, b in chosen]
            cut = _find_cut(frames, [], min(limit, cut + 2 * MARGIN))
        return cut, [c for c in candidates if c.span[1] <= window.get_time(cut)]


def _find_cut(best: list[Span], rivals: list[Span], limit: int) -> int:
    """Return the last frame before `limit` that is outside every span, or else outside `best`."""
    settled = max((end for _, end in best if end - MARGIN <= limit), default=0)
    pending = [start for start, end in best if end > settled]
    latest = max(settled, min([limit - 2 * MARGIN, *pending]))
    if limit - latest > MAX_UNDECIDED_MS // FRAME_MS:
        return limit
    for cut in range(latest, settled - 1, -1):
        if not any(start < cut < end for start, end in rivals):
            return cut
    return settled
