"""Put what the segmenter proposed to the rules, a syllable at a time."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import replace
from functools import lru_cache

import numpy as np

from ..language import statements as st
from ..language.knowledge import A_WORD, CONSONANT, SYLLABLE, VOWEL, Knowledge
from ..segmenter.cues import dip_names, syllable_cues
from ..segmenter.proposals import Parse, Proposal, Segment
from ..segmenter.window import Window
from ..signal.operators import OPERATORS
from ..signal.syllable import CODA, NUCLEUS, ONSET, Syllable
from ..signal.tracks import FRAME_MS
from .planner import Planner, productions
from .trace import Candidate, Fact, Findings

TRANSITION_MS = 40  # of the vowel, which the detector reads with a consonant

Doubts = tuple[tuple[str, str], ...]  # a part of a syllable, and what is in doubt there


class Examiner:
    """Safe to share between threads: each gets its own experta engine."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self._dips = dip_names(knowledge)
        self._asked = {name for rule in productions(knowledge) for name in rule.condition.facts}
        # Whether a dimension is settled depends on which of its features are in doubt.
        self._asked |= {
            st.doubt(feature)
            for feature, dimension in knowledge.features.items()
            if st.name_unsettled_fact(dimension) in self._asked
        }
        self._has_detector = any(rule.action == st.DETECTOR for rule in knowledge.all(st.Rule))
        about_words = {
            m.symbol for own in knowledge.invocations if not own.feature for m in own.members
        }
        self._always = (
            (SYLLABLE, st.doubt(A_WORD))
            if about_words - {st.OTHER} and st.doubt(A_WORD) in self._asked
            else (SYLLABLE,)
        )
        # Whether a syllable with nothing in doubt can have no score from the rules.
        self._scores_only_doubts = all(
            any(step.fact.startswith(st.DOUBT) and not step.absent for step in branch)
            for invocation in knowledge.invocations
            for branch in invocation.when.branches
        ) and self._always == (SYLLABLE,)
        self._unmeasured = np.full(len(knowledge.catalogue.measures), np.nan, np.float32)
        self._local = threading.local()
        self._doubts = lru_cache(4096)(self._differences)

    @property
    def planner(self) -> Planner:
        if not hasattr(self._local, "planner"):
            self._local.planner = Planner(self.knowledge)
        return self._local.planner

    def examine(
        self, window: Window, proposal: Proposal, extra: Sequence[str] = (), lazy: bool = False
    ) -> Candidate:
        """Let the rules fire on each syllable of each parse. `extra` facts are asserted of each.

        If `lazy`, a syllable on which they could change no score is passed over.
        """
        parses = tuple(
            tuple(self._parse(window, proposal, x, extra, lazy)) for x in proposal.parses
        )
        segments = proposal.parses[0].segments
        start, end = max(segments[0].start, 0), min(segments[-1].end, window.end_ms)
        return Candidate(proposal, start, end, parses)

    def _parse(
        self, window: Window, proposal: Proposal, parse: Parse, extra: Sequence[str], lazy: bool
    ) -> Iterator[Findings]:
        spans = parse.guide.syllables
        doubts = self._doubts(frozenset(proposal.live), len(spans), proposal.contested)
        for span, own in zip(spans, doubts):
            segments = parse.segments[span.start : span.stop]
            if lazy and self._scores_only_doubts and not own:
                yield Findings((), (), self._unmeasured, (), segments=segments)
            else:
                yield self._syllable(window, segments, own, extra)

    def _differences(self, live: frozenset[int], count: int, contested: bool) -> list[Doubts]:
        """For each of `count` syllables, what the live rivals differ in, as far as any rule asks.

        That is each feature that not all of them have, the part of the syllable where it lies, and
        a dimension if they have several of its features there. A rival with another number of
        syllables shares no feature, and nor does a pause.
        """
        rivals = [self.knowledge.pronunciations[number].features for number in live]
        alike = [features for features in rivals if len(features) == count]
        dimensions, doubts = self.knowledge.features, []
        for number in range(count):
            bundles = [features[number] for features in alike] or [frozenset()]
            differing = frozenset.union(*bundles)
            if not contested and len(alike) == len(rivals):
                differing -= frozenset.intersection(*bundles)
            answers = Counter((part, dimensions.get(name, name)) for part, name in differing)
            found = {*differing, *((part, part) for part, _ in differing)}
            found.update(question for question, several in answers.items() if several > 1)
            doubts.append(tuple(sorted(x for x in found if st.doubt(x[1]) in self._asked)))
        return doubts

    def _syllable(
        self, window: Window, segments: tuple[Segment, ...], doubts: Doubts, extra: Sequence[str]
    ) -> Findings:
        is_vowel = [self.knowledge.sounds[segment.name].kind == "vowel" for segment in segments]
        nucleus = is_vowel.index(True)
        vowel, start, end = segments[nucleus], segments[0].start, segments[-1].end
        parts = [ONSET] * nucleus + [NUCLEUS] + [CODA] * len(segments)
        extents = {ONSET: (start, vowel.start), NUCLEUS: vowel[1:3], CODA: (vowel.end, end)}
        cues = tuple(syllable_cues(window.cues, self._dips, start, end))
        facts = [Fact(name, start, end) for name in (*self._always, *extra)]
        facts += [Fact(*cue) for cue in cues]
        for segment, own, part in zip(segments, is_vowel, parts):
            facts.append(Fact(VOWEL if own else CONSONANT, segment.start, segment.end, (), part))
        facts += [Fact(*segment, part) for segment, part in zip(segments, parts)]
        facts += [Fact(st.doubt(name), *extents[part], (), part) for part, name in doubts]

        origin = window.origin_ms
        first, onset, offset, last = ((t - origin) // FRAME_MS for t in (start, *vowel[1:3], end))
        offset = max(offset, onset + 2)  # a short step may hold only one frame
        company = window.measure_word_length(start, end)
        syllable = Syllable(window.tracks, first, onset, offset, max(offset, last), company)

        def operate(name: str) -> tuple[np.ndarray, int, int]:
            values, start, end = OPERATORS[name].run(syllable)
            return values, origin + start, origin + end

        posteriors = _sum_posteriors(window, start, vowel, end) if self._has_detector else None
        return replace(self.planner.run(facts, operate, posteriors), cues=cues, segments=segments)


def _sum_posteriors(window: Window, start: int, vowel: Segment, end: int) -> np.ndarray | None:
    """Return the acoustic model's opinion of a syllable's onset and coda, as 2 x phones."""
    spans = (start, vowel.start + TRANSITION_MS), (vowel.end - TRANSITION_MS, end)
    frames = (slice(*(max(window.get_frame_index(x), 0) for x in span)) for span in spans)
    sums = [window.network.model.sum_phone_posteriors(window.frame_scores[x]) for x in frames]
    return None if sums[0] is None else np.array(sums)
