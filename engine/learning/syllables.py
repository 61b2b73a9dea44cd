"""Run the segmenter and the plan over takes, and note which candidates were right."""

from collections.abc import Iterable
from copy import replace
from typing import NamedTuple

from ..language.statements import OTHER
from ..rules.examiner import Examiner
from ..rules.trace import Candidate, Fact, Findings
from ..segmenter.segmenter import Segmenter
from ..signal.landmarks import MS
from .corpus import Take


class Examined(NamedTuple):
    """One take's candidates."""

    candidates: list[Candidate]
    said: list[str | None]  # for each, the label of the word that it covers
    free: list[bool]  # whether it lies in a symbol that no candidate covers, so has no right answer

    def strays(self) -> list[bool]:
        """Whether each lies mostly outside the words: it is noise, an echo or distant talk."""
        words = [
            (c.start, c.end) for c, *own in zip(self.candidates, self.said, self.free) if any(own)
        ]
        inside = (
            sum(_shared((c.start, c.end), w) for w in words) / max(c.end - c.start, 1)
            for c in self.candidates
        )
        return [share < 0.4 for share in inside]


def _shared(one: tuple[float, float], other: tuple[float, float]) -> float:
    return max(0.0, min(one[1], other[1]) - max(one[0], other[0]))


def slimmed(candidate: Candidate, described: bool) -> Candidate:
    """Without the trace and the facts' values, which would fill the memory."""

    def slim(findings: Findings) -> Findings:
        facts = tuple(Fact(str(f.name), f.start, f.end, (), f.part) for f in findings.facts)
        cues = tuple(cue._replace(name=str(cue.name)) for cue in findings.cues if described)
        return Findings(
            facts if described else (),
            (),
            findings.measures,
            findings.invoked,
            cues,
            detections=findings.detections,
        )

    parses = tuple(tuple(map(slim, parse)) for parse in candidate.parses)
    return replace(candidate, proposal=replace(candidate.proposal, parses=()), parses=parses)


def labelled(candidates: list[Candidate], words: Iterable[tuple[str, float, float]]) -> Examined:
    """Given the label, start and end (ms) of each word that was said."""
    said: list[str | None] = [None] * len(candidates)
    free = [False] * len(candidates)
    for label, start, end in words:
        word = start, end
        inside = [_shared(word, (c.start, c.end)) / max(c.end - c.start, 1) for c in candidates]
        covered = [_shared(word, c.span) / max(end - start, 1) for c in candidates]
        # Were a word's small pieces taught as `?`, so would the tail of a slow letter be.
        least = 0.45 if label == OTHER else 0.65
        matches = [n for n in range(len(candidates)) if inside[n] > 0.65 and covered[n] > least]
        for number in matches:
            said[number] = label
        if not matches and label != OTHER:
            free = [was or share > 0.3 for was, share in zip(free, inside)]
    return Examined(candidates, said, free)


def examine(
    takes: Iterable[Take], segmenter: Segmenter, examiner: Examiner, described: bool
) -> list[Examined]:
    """Each syllable's cues and facts are kept only if `described`."""
    results = []
    for take in takes:
        window, best, rivals = segmenter.hear(take.samples)
        candidates = [examiner.examine(window, x) for x in segmenter.propose(window, best + rivals)]
        words = [
            (token.label, max(token.edges[0], 0) / MS, min(token.edges[-1], len(take.samples)) / MS)
            for token in take.tokens
        ]
        if candidates:
            results.append(labelled([slimmed(c, described) for c in candidates], words))
    return results
