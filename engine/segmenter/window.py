"""Some seconds of a recording, with the acoustic model's score for each state at each frame."""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from ..acoustics.model import FRAME_MS, AudioWindow
from ..signal.landmarks import MS
from ..signal.tracks import FRAME_MS as HOP_MS
from ..signal.tracks import PAD, Tracks
from .cues import find_cues
from .network import Network
from .proposals import Segment, Span

CONTEXT_WORD_COUNT = 16  # on each side, which a syllable's length is compared with
OVERHANG_MS = 40  # searched beyond each end, for a recording cut tight against its speech


class Extent(NamedTuple):
    """All that a window is made from, besides the samples. Times are ms."""

    origin: int = 0
    skip: int = 0  # at its start, and only context
    samples: int = 0
    earlier: tuple[Span, ...] = ()  # the last words before it
    unfinished: bool = False  # the recording goes on
    min_level: float = 0.0  # as in `AudioWindow`
    is_preview: bool = False


@dataclass(eq=False)
class Window:
    network: Network
    audio: AudioWindow
    extent: Extent
    word_spans: tuple[Span, ...] = ()  # ms; the words in and before it, once searched

    @classmethod
    def of(cls, network: Network, samples: np.ndarray, extent: Extent | None = None) -> Window:
        extent = (extent or Extent())._replace(samples=len(samples))
        settings = network.knowledge.settings
        return cls(
            network, AudioWindow(samples, settings, extent.min_level, extent.is_preview), extent
        )

    @property
    def tracks(self) -> Tracks:
        return self.audio.tracks

    @property
    def origin_ms(self) -> int:
        """The time of the first frame of `tracks`."""
        return self.extent.origin - PAD * HOP_MS

    @property
    def end_ms(self) -> int:
        return self.extent.origin + self.extent.samples // MS

    @property
    def frame_ms(self) -> int:
        return self.network.model.frame_ms

    @property
    def _search_start_ms(self) -> int:
        """From the start of `audio`."""
        return self.extent.skip or -OVERHANG_MS

    @property
    def frame_count(self) -> int:
        """The number of frames that are searched."""
        length_ms = FRAME_MS * max(1, -(-self.extent.samples // (FRAME_MS * MS)))
        length_ms += 0 if self.extent.unfinished else OVERHANG_MS
        return (length_ms - self._search_start_ms) // self.frame_ms

    @property
    def is_silent_preview(self) -> bool:
        """Whether it need not be searched."""
        first_frame = self.extent.skip // FRAME_MS
        return self.extent.is_preview and not self.audio.active_frames[first_frame:].any()

    @cached_property
    def frame_scores(self) -> np.ndarray:
        return self.network.model.score_frames(self.audio, self._search_start_ms, self.frame_count)

    @cached_property
    def state_scores(self) -> np.ndarray:
        return self.network.score_states(self.frame_scores)

    @cached_property
    def cues(self) -> list[Segment]:
        return find_cues(self.tracks, self.network.knowledge, self.origin_ms)

    def get_time(self, frame_index: int) -> int:
        """Return the start of a searched frame, in ms of the recording, to a frame of `tracks`."""
        hop_count = (frame_index * self.frame_ms + HOP_MS // 2) // HOP_MS
        return self.extent.origin + self._search_start_ms + hop_count * HOP_MS

    def get_frame_index(self, time_ms: int) -> int:
        """Return the last searched frame that starts at or before `time_ms`."""
        hop_count = (time_ms - self.get_time(0)) // HOP_MS
        return (hop_count * HOP_MS + HOP_MS // 2 - 1) // self.frame_ms

    def measure_word_length(self, start: int, end: int) -> float:
        """Return the mean ms of the words around a span; with none, the span's own length."""
        index = bisect(self.word_spans, (start, end))
        near = self.word_spans[max(0, index - CONTEXT_WORD_COUNT) : index + CONTEXT_WORD_COUNT]
        others = [(a, b) for a, b in near if min(b, end) - max(a, start) < (b - a) / 4]
        return geometric_mean(max(b - a, HOP_MS) for a, b in others or [(start, end)])
