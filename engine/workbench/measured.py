"""Keep what the plan measured, so that an edit of clauses, sets or cues needs no audio."""

import hashlib
import io
import json
from bisect import bisect
from collections.abc import Iterator, Sequence
from copy import replace
from functools import cache
from pathlib import Path

import numpy as np

from ..language import cache as disk
from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.phrases import Phrase
from ..language.table import Table
from ..learning.replay import replay_syllable
from ..recognizer import Recognizer
from ..results import Result
from ..rules.planner import Planner, productions
from ..rules.trace import Candidate, Fact, Findings
from ..runtime.batch import recognize_all
from ..segmenter.proposals import Proposal
from ..signal import operators
from .sources import candidates_of

# These change a score and nothing before it, unless a precondition reads what they define.
_SCORED = (st.Relation, st.Description, st.Odds, st.Sets, st.Grades, st.Definition)
_ELSEWHERE = (st.Phase, st.Names, Phrase)
Stretches = list[list[Candidate]]
Measured = tuple[float, Stretches] | str  # a recording's seconds and candidates, or its error


@cache
def _code() -> list[bytes]:
    package = Path(disk.__file__).parent.parent
    folders = [
        package / name
        for name in ("acoustics", "segmenter", "rules", "runtime", "inputs", "language")
    ]
    paths = (p for f in (*folders, Path(operators.__file__).parent) for p in sorted(f.glob("*.py")))
    return [path.read_bytes() for path in (Path(__file__), *paths)]


def _read_by_the_plan(knowledge: Knowledge) -> Iterator[str]:
    """The sets, cues and features on which it depends whether a rule fires."""
    conditions = [production.condition for production in productions(knowledge)]
    terms = [term for condition in conditions for term in condition.terms]
    yield repr([knowledge.scales.resolve(term)[2] for term in terms])
    facts = {fact for condition in conditions for fact in condition.facts}
    names = {term.measure for term in terms}
    names |= {test.measure for line in knowledge.all(st.Describe) for test in line.tests}
    # What the detector reads is kept, so `rescore_candidate` can fire its rule again.
    others = (
        x for x in productions(knowledge) if not (x.action and x.action.action == st.DETECTOR)
    )
    reads_all = any(name.startswith(st.UNSETTLED) for x in others for name in x.condition.facts)
    if judged := [x for x in knowledge.relations if reads_all or x.symbol in facts]:
        yield from (relation.source for relation in judged)
        yield from (line.text for line in knowledge.all(st.Sets))
    if judged or any(line.name in names for line in knowledge.all(st.Definition)):
        yield from (line.text for line in knowledge.all(st.Definition))


def plan_key(recognizer: Recognizer) -> bytes:
    """A digest of all that the candidates of a recording depend on, but for its audio."""
    knowledge, interpreter = recognizer.knowledge, recognizer.interpreter
    texts = [s.text for s in knowledge.statements if not isinstance(s, _SCORED + _ELSEWHERE)]
    texts += [phase.name for phase in knowledge.phases]
    texts += [f"{feature} {when.text}" for when, feature, _ in knowledge.invocations]
    texts += [repr((interpreter.words, interpreter.constrained, recognizer.channel))]
    text = "\0".join((*texts, *_read_by_the_plan(knowledge))).encode(errors="replace")
    table = [getattr(knowledge.phase_table, name).tobytes() for name in Table.FIELDS]
    return hashlib.sha256(
        b"\0".join((*_code(), text, *table, knowledge.model_content or b""))
    ).digest()


def _stretches(result: Result) -> Stretches:
    """Window by window, as the recognizer had them."""
    starts = [extent.origin + extent.skip for extent in result.windows[1:]]
    stretches: Stretches = [[] for _ in result.windows]
    for candidate in sorted(candidates_of(result), key=lambda c: c.span):
        stretches[bisect(starts, sum(candidate.span) / 2)].append(candidate)
    return stretches


def _packed(results: Iterator[Result], knowledge: Knowledge) -> bytes:
    """As JSON and three arrays, with no trace. Of the facts, only those that a score reads are
    kept, unless the detector may have to run again."""
    described = {value for values in knowledge.slots.values() for value in values}
    evidence, measures, posteriors = [], [], []

    def syllable(findings: Findings) -> object:
        measures.append(findings.measures[: len(operators.MEASURES)])
        may_detect = findings.posteriors is not None and bool(
            findings.invoked or findings.detections
        )
        posteriors.extend([findings.posteriors] * may_detect)
        kept = (fact for fact in findings.facts if may_detect or fact.name in described)
        return [(*fact[:3], (), fact.part) for fact in kept], findings.invoked, may_detect

    def candidate(c: Candidate) -> object:
        evidence.append(c.proposal.evidence)
        parses = [list(map(syllable, parse)) for parse in c.parses]
        return c.span, c.proposal.live, c.proposal.contested, c.start, c.end, parses

    records = [
        result.error or (result.duration, [list(map(candidate, own)) for own in _stretches(result)])
        for result in results
    ]
    stream = io.BytesIO()
    np.save(stream, np.array(evidence))
    np.save(stream, np.array(measures))
    np.save(stream, np.array(posteriors))
    return stream.getvalue() + json.dumps(records).encode()


def _unpacked(data: bytes) -> list[Measured]:
    stream = io.BytesIO(data)
    evidence, measures, posteriors = (iter(np.load(stream, allow_pickle=False)) for _ in range(3))

    def syllable(facts: list[list], invoked: list[list], may_detect: bool) -> Findings:
        own = tuple(Fact(name, start, end, (), part) for name, start, end, _, part in facts)
        inputs = next(posteriors) if may_detect else None
        return Findings(own, (), next(measures), (*map(tuple, invoked),), posteriors=inputs)

    def candidate(record: list) -> Candidate:
        span, live, contested, start, end, parses = record
        proposal = Proposal(tuple(span), next(evidence), tuple(live), (), contested)
        syllables = tuple(tuple(syllable(*own) for own in parse) for parse in parses)
        return Candidate(proposal, start, end, syllables)

    return [
        own if isinstance(own, str) else (own[0], [list(map(candidate, x)) for x in own[1]])
        for own in json.load(stream)
    ]


def measure_all(
    recognizer: Recognizer, key: bytes, paths: Sequence[Path], jobs: int
) -> list[Measured]:
    """With the operators' own measures alone. The recognizer must keep its trace."""

    def measure() -> bytes:
        results = recognize_all(recognizer, list(map(str, paths)), jobs)
        return _packed(results, recognizer.knowledge)

    audio = [part for path in paths for part in (bytes(path), disk.file_digest(path))]
    return _unpacked(disk.cached([key, *audio], measure))


def rescore_candidate(candidate: Candidate, knowledge: Knowledge, planner: Planner) -> Candidate:
    """Compute the measures that `knowledge` defines again, and whether the detector runs."""

    def rescore(findings: Findings) -> Findings:
        findings = replace(findings, measures=knowledge.catalogue.extended(findings.measures))
        return findings if findings.posteriors is None else replay_syllable(findings, planner)

    return replace(candidate, parses=tuple(tuple(map(rescore, x)) for x in candidate.parses))
