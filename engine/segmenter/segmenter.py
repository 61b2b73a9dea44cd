"""Propose where the words of some audio lie, and which words each stretch could be."""

from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from ..acoustics.model import AcousticModel
from ..language.knowledge import Knowledge
from ..language.lexicon import Pronunciation
from ..language.statements import OTHER
from .network import Network, list_states
from .proposals import Parse, Proposal, Segment, Span
from .rivals import best_path, find_spans
from .viterbi import IMPOSSIBLE, Fits, Sweep, sweep
from .window import Extent, Window

PARSES = 2  # numbers of syllables, at most, for which one stretch is examined


class Segmenter:
    def __init__(
        self, knowledge: Knowledge, model: AcousticModel, words: Collection[str], margin: float = 0
    ) -> None:
        """Only `words`, and speech that is no word, are looked for.

        A `margin` is given where a weaker rival may be needed. It may widen the knowledge's margin
        for rival spans, and words are then live within `match-doubt-margin`.
        """
        self.knowledge, settings = knowledge, knowledge.settings
        every = knowledge.pronunciations
        wanted = [said for said in every if said.label in words or said.label == OTHER]
        shapes = {sounds: n for n, sounds in enumerate(sorted({said.sounds for said in wanted}))}
        self.network = Network(knowledge, model, list(shapes))
        self._margins = max(margin, settings.rival_margin), settings.join_margin
        self._doubt = max(settings.doubt_margin, settings.match_doubt_margin if margin else 0)
        self._wanted = np.array([said.label in words or said.label == OTHER for said in every])
        self._is_word = np.array([said.label != OTHER for said in every])
        self._shape_of = np.array([shapes.get(said.sounds, 0) for said in every])
        # A word's cost is on the scale of the final score, to which the evidence adds only a share.
        self._costs = np.array([said.cost for said in every], np.float32)
        self._costs /= settings.segmenter_weight or 1
        self._shape_costs = np.full(len(shapes), np.inf, np.float32)
        np.minimum.at(self._shape_costs, self._shape_of[self._wanted], self._costs[self._wanted])
        self._shape_costs += settings.shape_cost
        self._word_shapes = {shapes[said.sounds] for said in wanted if said.label != OTHER}
        long = (said for said in wanted if said.label != OTHER and len(said.syllables) > 1)
        self._long_shapes = np.array([shapes[said.sounds] for said in long], np.intp)

    def hear(
        self, samples: np.ndarray, extent: Extent | None = None
    ) -> tuple[Window, list[Span], list[Span]]:
        """Return the window and, in its frames, the best reading's words and their rivals."""
        window = Window.of(self.network, samples, extent)
        window.word_spans, unfinished = window.extent.earlier, window.extent.unfinished
        if window.is_silent_preview:
            return window, [], []
        search = sweep(
            window.state_scores, self.network.chains, self._shape_costs, None, unfinished
        )
        window.word_spans += tuple(
            (window.get_time(start), window.get_time(end))
            for shape, start, end in best_path(search)
            if shape in self._word_shapes and not (unfinished and end == search.steps)
        )
        best, rivals = find_spans(search, *self._margins)
        return window, best, rivals + self._begun(search) if unfinished else rivals

    def _begun(self, search: Sweep) -> list[Span]:
        """Long words that may still be being said. Their spans end beyond the window."""
        behind = search.junctions[-1, 0] - search.exits[-1, self._long_shapes]
        near = self._long_shapes[behind <= self.knowledge.settings.join_margin]
        starts = sorted({search.start(search.steps, shape) for shape in near.tolist()})
        return [(start, search.steps + 1) for start in starts]

    def propose(self, window: Window, spans: Sequence[Span]) -> list[Proposal]:
        """Fit every word to each span, in time order. A span too short for any is left out."""
        if not spans:
            return []
        spans, settings = sorted(spans), self.knowledge.settings
        fits = Fits(window.state_scores, spans, self.network.chains)
        evidence = fits.evidence[:, self._shape_of] - settings.shape_cost
        lengths = window.frame_ms * np.diff(np.reshape(spans, (-1, 2)))
        drawn_out = (lengths > settings.longest_symbol) & self._is_word
        evidence[drawn_out | ~self._wanted] = IMPOSSIBLE
        proposals = []
        for number, (span, own) in enumerate(zip(spans, evidence)):
            likelihood = own - self._costs
            if np.isinf(best := likelihood.max()):
                continue
            live = self._live(likelihood)
            guides = {len(self.knowledge.pronunciations[n].syllables): n for n in reversed(live)}
            chosen = [n for n in live if n in guides.values() and self._is_word[n]] or live[:1]
            parses = tuple(
                self.parse(
                    window,
                    self.knowledge.pronunciations[n],
                    *fits.path(number, int(self._shape_of[n])),
                )
                for n in chosen[:PARSES]
            )
            overlapped = sum(a < span[1] and span[0] < b for a, b in spans) > 1
            contested = overlapped or best < self._doubt
            cuts = window.get_time(span[0]), window.get_time(span[1])
            proposals.append(Proposal(cuts, own, live, parses, bool(contested)))
        return proposals

    def _live(self, likelihood: np.ndarray) -> tuple[int, ...]:
        """The pronunciations near the likeliest, words first. The likeliest word always is."""
        near = likelihood >= likelihood.max() - self._doubt
        best_word = np.where(self._is_word, likelihood, IMPOSSIBLE).argmax()
        near[best_word] = np.isfinite(likelihood[best_word])
        live = np.flatnonzero(near)
        return tuple(live[np.lexsort((-likelihood[live], ~self._is_word[live]))].tolist())

    def parse(self, window: Window, said: Pronunciation, step: int, path: list[int]) -> Parse:
        """The sounds of a pronunciation, on a path of its states that starts at `step`."""
        states, segments = list_states(self.knowledge, said.sounds), []
        for position, run in groupby(states[state].position for state in path):
            start, step = step, step + len(list(run))
            segments.append(
                Segment(said.sounds[position], window.get_time(start), window.get_time(step))
            )
        return Parse(said, tuple(segments))
