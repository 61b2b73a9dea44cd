"""What the rules did, as typed data. Times are ms."""

from typing import NamedTuple

import numpy as np

from ..errors import Place
from ..language.statements import Condition
from ..segmenter.proposals import Proposal, Segment, Span
from ..signal.record import Record
from ..signal.syllable import CODA, ONSET

CONSONANT_PARTS = (ONSET, CODA)
WHOLE = ""  # in place of a part of the syllable


class Fact(NamedTuple):
    """Something known of a stretch of the recording."""

    name: str
    start: int
    end: int
    attributes: tuple[tuple[str, float, str], ...] = ()  # name, value, unit
    part: str = WHOLE  # of the syllable
    degree: float = 1.0  # to which it holds, from 0 to 1


class Firing(NamedTuple):
    """A rule that experta fired. It runs an operator, concludes a fact, or judges a feature."""

    rule: str
    place: Place
    condition: Condition
    matched: tuple[Fact, ...]
    operator: str | None
    asserted: tuple[Fact, ...]
    invoked: int  # how many relations and description rules about single words it called up
    agenda: tuple[str, ...]  # the rules still waiting, next first


class Detection(NamedTuple):
    """What the detector found of one dimension, in the onset or the coda."""

    part: str
    dimension: str
    log_probabilities: tuple[float, ...]  # for each phone, of its features given its broad sound


class Findings(Record):
    """The working memory that the rules left for one syllable, and how it got there."""

    facts: tuple[Fact, ...]
    firings: tuple[Firing, ...]
    measures: np.ndarray  # `Knowledge.catalogue.measures`; NaN where not measured
    invoked: tuple[tuple[int, str], ...]  # positions in `Knowledge.invocations`, and for which part
    cues: tuple[Segment, ...] = ()  # the syllable's share of the PAC string
    segments: tuple[Segment, ...] = ()  # its broad sounds
    detections: tuple[Detection, ...] = ()
    posteriors: np.ndarray | None = None  # the detector's input: `CONSONANT_PARTS` x phones


class Candidate(Record):
    """A stretch that may be one word, with all that the rules found there."""

    proposal: Proposal
    start: int  # of the speech in it
    end: int
    parses: tuple[tuple[Findings, ...], ...]  # for each of the proposal's, each syllable's

    @property
    def span(self) -> Span:
        return self.proposal.span

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.proposal.parses[0].segments

    @property
    def findings(self) -> Findings:
        """Of the first syllable, in the likeliest parse."""
        return self.parses[0][0]

    @property
    def cues(self) -> tuple[Segment, ...]:
        return tuple(dict.fromkeys(cue for syllable in self.parses[0] for cue in syllable.cues))

    @property
    def firings(self) -> tuple[Firing, ...]:
        """Of every syllable of every parse."""
        return tuple(x for parse in self.parses for syllable in parse for x in syllable.firings)

    def syllables(self, count: int) -> tuple[Findings, ...]:
        """The findings that serve words of so many syllables; none if no such word was live."""
        return next((parse for parse in self.parses if len(parse) == count), ())
