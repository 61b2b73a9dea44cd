"""The paper's segmenter: a written grammar over the cues says where the syllables lie."""

from bisect import bisect, bisect_left
from collections.abc import Sequence

import numpy as np

from ..language.lexicon import Pronunciation
from ..language.statements import OTHER
from .proposals import Parse, Proposal, Span
from .segmenter import Segmenter
from .translation import Derivation, translate
from .window import Extent, Window


def syllables_in(window: Window, margin: float = np.inf) -> dict[Span, Derivation]:
    """By their spans in steps, cheapest first. Those of the window's context are left out."""
    found: dict[Span, Derivation] = {}
    derivations = translate(window.cues, window.network.knowledge)
    for own in sorted(derivations, key=lambda own: own.production.cost):
        span = (
            max(window.get_frame_index(own.room[0]), 0),
            min(window.get_frame_index(own.room[1]), window.frame_count),
        )
        is_new = own.vowel.start + own.vowel.end > 2 * window.get_time(0)
        if is_new and span[0] < span[1] and own.production.cost <= margin:
            found.setdefault(span, own)
    return found


def best_reading(syllables: dict[Span, Derivation]) -> list[Span]:
    """The syllables that cost nothing, in time order. Of two that overlap, the first stays."""
    best: list[Span] = []
    for span, own in syllables.items():
        at = bisect(best, span)
        if own.production.cost <= 0 and not any(
            _shared(span, x) for x in best[max(at - 1, 0) : at + 1]
        ):
            best.insert(at, span)
    return best


def reading_of(syllables: dict[Span, Derivation], count: int) -> list[Span] | None:
    """The cheapest reading with just so many syllables; of equals, that with the longest vowels."""
    spans = sorted(syllables, key=lambda span: span[1])
    ends = [end for _, end in spans]
    before = [bisect(ends, start) for start, _ in spans]
    if count > len(spans):
        return None
    totals = np.full((len(spans) + 1, count + 1), -np.inf)  # of the first n spans x syllables
    totals[:, 0] = 0
    for number, span in enumerate(spans):
        production, vowel = syllables[span].production, syllables[span].vowel
        worth = (vowel.end - vowel.start) / 1000 - production.cost
        totals[number + 1, 1:] = np.maximum(totals[number, 1:], totals[before[number], :-1] + worth)
    if np.isinf(totals[-1, count]):
        return None
    reading, used = [], len(spans)
    for left in range(count, 0, -1):
        last = bisect_left(totals[: used + 1, left], totals[used, left]) - 1
        reading.append(spans[last])
        used = before[last]
    return reading[::-1]


def _shared(one: Span, other: Span) -> int:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))


def _parse(own: Derivation) -> Parse:
    """Guided by no word, but by the production."""
    sounds = tuple(segment.name for segment in own.segments)
    line, whole = own.production, (range(len(sounds)),)
    guide = Pronunciation(OTHER, line.name, sounds, whole, (frozenset(),), line.cost, line.place)
    return Parse(guide, own.segments)


class Grammar(Segmenter):
    """It knows no word: every syllable may be any of them, and only the rules choose."""

    def hear(
        self, samples: np.ndarray, extent: Extent | None = None
    ) -> tuple[Window, list[Span], list[Span]]:
        window = Window.of(self.network, samples, extent)
        window.word_spans = window.extent.earlier
        if window.is_silent_preview:
            return window, [], []
        syllables = syllables_in(window, self._margins[0])
        best = best_reading(syllables)
        times = [(syllables[span].start, syllables[span].end) for span in best]
        window.word_spans += tuple(times)
        return window, best, sorted(syllables.keys() - set(best))

    def propose(self, window: Window, spans: Sequence[Span]) -> list[Proposal]:
        """A span that is no syllable's own takes one that lies mostly in it, or is left out."""
        settings, syllables, proposals = self.knowledge.settings, syllables_in(window), []
        for span in sorted(spans):
            inside = (x for own, x in syllables.items() if 2 * _shared(own, span) > own[1] - own[0])
            if not (own := syllables.get(span) or next(inside, None)):
                continue
            allowed = self._wanted & ~(
                self._is_word & (own.end - own.start > settings.longest_symbol)
            )
            evidence = np.where(allowed, -settings.symbol_cost - own.production.cost, -np.inf)
            live = tuple(np.flatnonzero(allowed).tolist())
            contested = sum(_shared(span, other) > 0 for other in spans) > 1
            cuts = window.get_time(span[0]), window.get_time(span[1])
            if live:
                proposals.append(Proposal(cuts, evidence, live, (_parse(own),), contested))
        return proposals
