"""What differs between two readings. Every value is read from the scorer that decided."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from math import exp, tanh
from typing import NamedTuple

import numpy as np

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..rules.compiler import HOLDS
from ..rules.judging import VIEWS, bears_on
from ..rules.trace import Candidate, Detection, Findings
from ..scoring.descriptions import NOT_INVOKED
from ..scoring.scorer import Evidence, Scorer, Slot, syllables_of
from ..segmenter.proposals import Proposal
from ..segmenter.window import Window
from . import wording
from .contributions import ROUNDING, Clauses, Contribution, Hypothesis, by_size, netted
from .stretches import SEGMENTER, differing_stretches

Reading = Sequence[Hypothesis]  # in time order; with none, it is a pause
_AGREES = 0.01  # log odds within which a path that is found again is the one that was scored


class Judgement(NamedTuple):
    """A relation, judged of one part of one syllable."""

    findings: Findings
    slot: Slot
    view: int  # in `VIEWS`
    row: int  # in `Knowledge.relations`
    log_odds: float
    competition: float  # taken off them, in an exclusive dimension


def _fit(proposal: Proposal) -> float:
    return float(proposal.evidence.max())


class Contraster:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.knowledge: Knowledge = scorer.knowledge
        self._clauses, self._seen = Clauses(self.knowledge.scales), bears_on(self.knowledge)
        self.evidence = lru_cache(256)(self._evidence)

    def _evidence(self, candidate: Candidate) -> Evidence:
        return Evidence(*(part[0] for part in self.scorer.evidence([candidate])))

    def score(self, reading: Reading) -> float:
        return float(sum(self.evidence(word.candidate).scores[word.number] for word in reading))

    def judgements(self, word: Hypothesis) -> Iterator[Judgement]:
        """Those that speak for a word."""
        for _, slot, findings in syllables_of([word.candidate]):
            borne = (
                self.scorer.bearers(slot)[:, :, word.number] * self.scorer.invoked([findings])[0]
            )
            if borne.any():
                judged = np.concatenate(self.scorer.judged([findings]))
                for view, row in np.argwhere(borne).tolist():
                    yield Judgement(findings, slot, view, row, *judged[:, view, row].tolist())

    def contrast(
        self, ours: Reading, theirs: Reading, window: Window | None = None, opened: bool = False
    ) -> tuple[Contribution, ...]:
        """They add up to the lead of `ours`, largest first.

        With the `window`, the segmenter's part is told by stretches, and if `opened` by sounds.
        """
        found = [*self._segmenter(ours, theirs, window, opened), *self._relations(ours, theirs)]
        found += self._compare_detections(ours, theirs)
        for about_a_word in (self._cost, self._description):
            found += netted(
                part.scaled(sign)
                for sign, reading in ((1, ours), (-1, theirs))
                for word in reading
                for part in about_a_word(word)
            )
        return by_size(found)

    def _segmenter(
        self, ours: Reading, theirs: Reading, window: Window | None, opened: bool
    ) -> list[Contribution]:
        settings = self.knowledge.settings
        one, other = (
            sum(float(self.evidence(word.candidate).segmenter[word.number]) for word in reading)
            for reading in (ours, theirs)
        )
        if abs(one - other) <= ROUNDING:
            return []
        if window and not self.knowledge.grammar:
            found = list(differing_stretches(window, ours, theirs, opened))
            if charge := (len(theirs) - len(ours)) * settings.shape_cost:
                line = next(s for s in self.knowledge.all(st.Setting) if s.name == "symbol-cost")
                text = f"{SEGMENTER}: each word " + (
                    "has a cost" if settings.shape_cost > 0 else "has a bonus"
                )
                found.append(Contribution("segmenter", SEGMENTER, text, charge, line.place))
            found = [part.scaled(settings.segmenter_weight) for part in found]
            rounding = one - other - sum(part.value for part in found)
            if found and abs(rounding) < _AGREES:
                return [found[0]._replace(value=found[0].value + rounding), *found[1:]]
        better, worse = (ours, theirs) if one > other else (theirs, ours)
        text = f"{SEGMENTER}: the sounds fit {self.named(better)} better than {self.named(worse)}"
        place = (*better, *worse)[0].said.place
        form = min((word.candidate.proposal for word in worse), key=_fit, default=None)
        if self.knowledge.grammar and form and form.parses:  # a bench keeps no parses
            guide = form.parses[0].guide
            text = f"{SEGMENTER}: the grammar charges for a {guide.name} syllable"
            place = guide.place
        return [Contribution("segmenter", SEGMENTER, text, one - other, place)]

    def named(self, reading: Reading) -> str:
        names = (wording.word_in_words(self.knowledge, word.said.label) for word in reading)
        return " ".join(names) or wording.PAUSE

    def _relations(self, ours: Reading, theirs: Reading) -> Iterator[Contribution]:
        """One for each feature that only one side has. Relations about the words themselves are
        set against each other, one for each `when`."""
        one, two = ({j: x for x in own for j in self.judgements(x)} for own in (ours, theirs))
        about_words: dict[st.Condition, list[Contribution]] = {}
        for sign, own, other in ((1, one, two), (-1, two, one)):
            unopposed = set(self._unopposed(own, other))
            for judgement, word in own.items():
                if judgement in other:
                    continue
                relation = self.knowledge.relations[judgement.row]
                name, values = str(relation.symbol), judgement.findings.measures[:, None]
                parts = by_size(
                    self._clauses.of(name, relation, values, self._seen[judgement.view])
                )
                whole = Contribution(
                    "relation", name, "", judgement.log_odds, relation.place, parts=parts
                ).scaled(sign)
                if name in self.knowledge.features:
                    if judgement in unopposed:
                        whole = self._less_competition(whole, sign * judgement.competition)
                    yield self._feature(whole, judgement, word, [*ours, *theirs])
                else:
                    about_words.setdefault(relation.when, []).append(whole)
        for when, wholes in about_words.items():
            names = wording.listed(dict.fromkeys(whole.name for whole in wholes))
            text = f"the relation{'s' * (len(wholes) > 1)} of {names}, "
            if parts := by_size(netted(part for whole in wholes for part in whole.parts)):
                yield by_size(wholes)[0]._replace(
                    text=text + wording.condition_in_words(when),
                    value=sum(whole.value for whole in wholes),
                    parts=parts,
                )

    def _unopposed(
        self, own: Collection[Judgement], others: Collection[Judgement]
    ) -> Iterator[Judgement]:
        """Those whose competition does not cancel with that of a feature of the other reading."""

        def contest(judgement: Judgement) -> object:
            choices = self.scorer.choices[judgement.row]
            return judgement.findings, judgement.view, choices.tobytes()

        left = Counter(contest(other) for other in others if other not in own)
        for judgement in own:
            if judgement.competition and judgement not in others:
                left[contest(judgement)] -= 1
                if left[contest(judgement)] < 0:
                    yield judgement

    def _less_competition(self, whole: Contribution, amount: float) -> Contribution:
        text = f"less the mean of the rules for {self.knowledge.features[whole.name]}"
        part = Contribution("competition", whole.name, text, -amount, whole.place)
        return whole._replace(value=whole.value - amount, parts=by_size((*whole.parts, part)))

    def _feature(
        self, whole: Contribution, judgement: Judgement, word: Hypothesis, words: Reading
    ) -> Contribution:
        """If all the words have one and the same consonant there, it is named: "the stop"."""
        count, number, _ = judgement.slot
        part = VIEWS[judgement.view]
        subject = part or "syllable"
        if part and all(len(other.said.syllables) == count for other in words):
            sounds = {wording.sounds_of_part(self.knowledge, x.said, number, part) for x in words}
            if len(sounds) == 1 and len(shared := sounds.pop()) == 1:
                subject = shared[0].rpartition("-")[2]
        if count > 1:
            subject += f" of syllable {number + 1}"
        if any(other.candidate is not word.candidate for other in words) or count > 1:
            subject += f" of {self.named([word])}"
        degree = (1 + tanh(judgement.log_odds / 2)) / 2
        text = f"the {subject} is {'not ' * (degree < HOLDS)}{whole.name}"
        segments = judgement.findings.segments
        times = (max(segments[0].start, 0), segments[-1].end) if segments else None
        return whole._replace(kind="feature", text=text, degree=degree, times=times)

    def _compare_detections(self, ours: Reading, theirs: Reading) -> Iterator[Contribution]:
        """Yield one contribution for each run of the detector that tells the readings apart."""
        scores: dict[tuple[Findings, Detection], list[tuple[int, float, str]]] = {}
        for sign, word in (*((1, x) for x in ours), *((-1, x) for x in theirs)):
            for _, slot, findings in syllables_of([word.candidate]):
                for detection in findings.detections:
                    value = float(self.scorer.score_detection(slot, detection)[word.number])
                    answer = self._describe_answer(word, slot, detection)
                    scores.setdefault((findings, detection), []).append((sign, value, answer))
        for (findings, detection), own in scores.items():
            if abs(total := sum(sign * value for sign, value, _ in own)) > ROUNDING:
                rule = next(x for x in self.knowledge.all(st.Rule) if x.action == st.DETECTOR)
                answers = " against ".join(filter(None, (answer for _, _, answer in own)))
                text = f"detector, on {detection.dimension} in the {detection.part}: {answers}"
                segments = findings.segments
                times = (max(segments[0].start, 0), segments[-1].end) if segments else None
                yield Contribution(
                    "detector", detection.dimension, text, total, rule.place, times=times
                )

    def _describe_answer(self, word: Hypothesis, slot: Slot, detection: Detection) -> str:
        """Return the features of `word` that `detection` is about, each with its probability."""
        counts = self.scorer.get_phone_counts(slot.syllables, slot.number, detection.part)
        phones, answers = list(self.knowledge.phones.values()), []
        for index in np.flatnonzero(counts[:, word.number]):
            own = [
                x
                for x in phones[index].features
                if self.knowledge.features[x] == detection.dimension
            ]
            if own or detection.log_probabilities[index] < -ROUNDING:
                name = " and ".join(own) or phones[index].name
                answers.append(f"{name} ({exp(detection.log_probabilities[index]):.2f})")
        return ", ".join(answers)

    def _cost(self, word: Hypothesis) -> Iterator[Contribution]:
        said = word.said
        effect = "has a cost" if said.cost > 0 else "gains by its number of syllables"
        text = f'"{said.name}", said as {" ".join(said.phones)}, {effect}'
        yield Contribution("cost", said.name, text, -said.cost, said.place)

    def _description(self, word: Hypothesis) -> Iterator[Contribution]:
        """The word's most similar description rule."""
        descriptions = self.scorer.descriptions
        owns = descriptions.owns[self.scorer.label_of[word.number]]
        similarities = np.where(
            owns, descriptions.similarities([word.candidate.findings])[0], NOT_INVOKED
        )
        if similarities.max(initial=NOT_INVOKED) > NOT_INVOKED:
            rule = descriptions.rules[similarities.argmax()]
            slots = " ".join("|".join(slot) or st.ANY_VALUE for slot in rule.slots)
            value = float(self.evidence(word.candidate).descriptions[word.number])
            text, degree = f"{rule.symbol} is described as {slots}", float(similarities.max())
            yield Contribution("description", str(rule.symbol), text, value, rule.place, degree)
