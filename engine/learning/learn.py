"""`learn`: fit the numbers of the rules afresh, from recordings and transcripts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..language.knowledge import Knowledge
from ..recognizer import Recognizer
from ..scoring.scorer import Scorer
from .augment import ANY_VOICE, SAME_VOICE
from .calibration import fit_calibration
from .corners import with_corners
from .corpus import Recording, Report, speech_seconds
from .descriptions import with_descriptions
from .preconditions import learn_conditions, learnable, unconditional, with_conditions
from .readings import ReadingLoss
from .syllables import Examined
from .times import with_times
from .validation import errors_on, held_aside
from .weights import Fit
from .workers import Supply, align_all, make_syllables, make_takes

# Audio made for the rules: so many times the speech recorded, within these limits in seconds.
COPIES, LEAST_S, MOST_S = 5.0, 600, 24_000
HARD_ROOMS = ANY_VOICE._replace(rooms=0.7, empty=0, pairs=1)
# Audio of the speakers held aside: each kind, and its amount relative to that for the rules.
CALIBRATION_MIXTURE = ((HARD_ROOMS, 0.7), (SAME_VOICE, 0.5))
RIDGE = 3.0  # the pull of a rule's weights toward 0
MOST_MEMBERSHIPS = 100_000_000  # held while the rules are fitted


@dataclass(frozen=True)
class Options:
    report: Report
    noises: Sequence[np.ndarray] = ()
    times: Path | None = None  # word and phone times, in place of an alignment
    plan: bool = False  # learn the preconditions too
    unweighted: bool = False  # give the clauses of a relation one weight, as the paper does
    effort: float = 1.0  # scales how much audio is made
    log: Report | None = None  # told of each belief that goes IN or OUT

    def supply(self, recordings: Sequence[Recording]) -> Supply:
        seconds = min(max(COPIES * speech_seconds(recordings), LEAST_S), MOST_S)
        return Supply(recordings, self.noises, ANY_VOICE, self.effort * seconds)


def fit_rules(knowledge: Knowledge, examined: Sequence[Examined], options: Options) -> Knowledge:
    """The weights and the corners in turn, since each is best only given the other."""
    if not any(any(take.said) for take in examined):
        raise InputError("no word was found in the recordings, so there is nothing to learn from")
    # Relations about single words are many, so fewer takes fit in memory.
    syllables = sum(len(take.candidates) for take in examined)
    about_words = [relation.symbol not in knowledge.features for relation in knowledge.relations]
    size = syllables * int(knowledge.relation_table.sizes[about_words].sum())
    loss = ReadingLoss(Scorer(knowledge), examined[:: 1 + size // MOST_MEMBERSHIPS])
    for iterations in (25, 20, 20):
        options.report("the rules' weights and corners")
        fit = Fit(loss, knowledge, RIDGE, unweighted=options.unweighted)
        fit.run(iterations)
        knowledge = with_corners(fit)
    fit = Fit(loss, knowledge, RIDGE, unweighted=options.unweighted)
    fit.run(50)
    return fit.written()


def learn_plan(knowledge: Knowledge, supply: Supply, options: Options) -> Knowledge:
    """A precondition for which nothing comes to be believed stays as it was."""
    options.report("running every operator, to see where each is worth it")
    eager, rules = unconditional(knowledge), learnable(knowledge)
    examined = make_syllables(supply._replace(seconds=supply.seconds / 2, described=True), eager)
    conditions = learn_conditions(rules, fit_rules(eager, examined, options), examined, options.log)
    if kept := [rule.name for rule in rules if rule.name not in conditions]:
        options.report(f"nothing is believed of {' '.join(kept)}; left as written")
    return with_conditions(knowledge, conditions)


def learn_rules(knowledge: Knowledge, aligned: Sequence[Recording], options: Options) -> Knowledge:
    supply = options.supply(aligned)
    if knowledge.grammar and not options.noises:  # in a noisy room it finds few true syllables
        supply = supply._replace(variety=SAME_VOICE)
    if options.plan:
        knowledge = learn_plan(knowledge, supply, options)
    options.report("running the plan")
    examined = make_syllables(supply, knowledge)
    if knowledge.settings.description_rules:
        options.report("description rules")
        knowledge, examined = with_descriptions(knowledge, examined, options.log)
    return fit_rules(knowledge, examined, options)


def _aligned(
    start: Knowledge, recordings: Sequence[Recording], options: Options
) -> list[Recording]:
    """A recording that `options.times` covers takes those times as they are."""
    timed = with_times(recordings, options.times, start) if options.times else []
    covered = {recording.entry for recording in timed}
    recordings = [recording for recording in recordings if recording.entry not in covered]
    if timed and not recordings:
        return timed
    options.report(f"aligning {len(recordings)} recordings")
    return timed + align_all(recordings, start, options.report)


def learn(start: Knowledge, recordings: Sequence[Recording], options: Options) -> Knowledge:
    """Fit the numbers of the rules of `start`. Its acoustic model stays as it is."""
    recordings, aside = held_aside(recordings, start)
    aligned = _aligned(start, recordings, options)
    heard = {token.label for recording in aligned for token in recording.tokens}
    if unheard := [
        word.name for word in start.words.values() if word.plain and word.name not in heard
    ]:
        options.report(f"no examples of {' '.join(unheard)}; `spellplan adapt` would keep them")
    knowledge = learn_rules(start, aligned, options)
    if aside and knowledge.settings.calibration:
        options.report("calibrating confidence on the speakers held aside")
        supply = options.supply(_aligned(knowledge, aside, replace(options, times=None)))
        supplies = (
            supply._replace(variety=variety, seconds=supply.seconds * fraction)
            for variety, fraction in CALIBRATION_MIXTURE
        )
        takes = [take for source in supplies for take in make_takes(source, knowledge)]
        knowledge = fit_calibration(knowledge, takes)
    # In a transcript, [bravo] names a word to learn from, but an evaluation wants no symbol for it.
    named = {f"[{name}]" for name in knowledge.words}
    spelled = [x for x in aside if named.isdisjoint(x.words) and not x.is_talk]
    if spelled:
        errors, symbols = errors_on(Recognizer(knowledge), spelled)
        count = len({recording.speaker for recording in spelled})
        options.report(f"{count} speakers held aside: {errors} errors in {symbols} symbols")
    return knowledge
