"""Learn when each operator is worth running, as a precondition over the cues."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np

from ..language import statements as st
from ..language.editing import Draft
from ..language.knowledge import SYLLABLE, Knowledge
from ..rules.trace import Candidate
from ..scoring.scorer import Scorer
from ..signal.operators import OPERATORS
from .beliefs import EXAMPLES, believed_rules
from .corpus import Report
from .replay import replayed
from .syllables import Examined
from .tms import Language

LONGEST = 4  # cues of a syllable that an example keeps
BRANCHES = 5
_NO_FIT = -1e3  # in place of -inf, so that two scores can be compared

Selector = tuple[frozenset[str], bool]  # any of some cues, and whether it follows directly
Sequent = tuple[Selector, ...]


@cache
def covers(general: Sequent, other: Sequent) -> bool:
    """Whether the selectors can be found in `other`, in order."""

    def found(number: int, at: int) -> bool:
        if number == len(general):
            return True
        names, directly = general[number]
        places = [p for p in range(at, len(other)) if not directly or (p == at and other[p][1])]
        return any(other[p][0] <= names and found(number + 1, p + 1) for p in places)

    return found(0, 0)


def generalise(family: Mapping[str, str], one: Sequent, other: Sequent) -> Sequent | None:
    """The longest common run in time order. Cues of one family widen to either; the rest are
    dropped, and "directly" is kept only where both have it."""

    @cache
    def longest(a: int, b: int) -> tuple[tuple[int, int], ...]:
        if a == len(one) or b == len(other):
            return ()
        if family[min(one[a][0])] == family[min(other[b][0])]:
            return ((a, b), *longest(a + 1, b + 1))
        return max(longest(a + 1, b), longest(a, b + 1), key=len)

    pairs = longest(0, 0)
    return (
        tuple(
            (one[a][0] | other[b][0], (a - 1, b - 1) in pairs and one[a][1] and other[b][1])
            for a, b in pairs
        )
        or None
    )


def sequent(cues: Sequence[str]) -> Sequent:
    return tuple((frozenset([name]), number > 0) for number, name in enumerate(cues))


def text(conjunction: Sequent) -> str:
    words = []
    for number, (names, directly) in enumerate(conjunction):
        either = " + ".join(sorted(names))
        words += ["*"] * (number > 0 and not directly) + [
            f"({either})" if len(names) > 1 else either
        ]
    return " ".join(words)


def learnable(knowledge: Knowledge) -> list[st.Rule]:
    """The rules, not pinned, that run an operator on cues and descriptions alone."""
    acoustic = {cue.name for cue in knowledge.all(st.Cue)}.union(*knowledge.slots.values())
    rules = (
        rule for rule in knowledge.all(st.Rule) if rule.action in OPERATORS and not rule.pinned
    )
    return [r for r in rules if acoustic.issuperset(r.condition.facts) and not r.condition.terms]


def with_conditions(knowledge: Knowledge, conditions: Mapping[str, tuple[str, str]]) -> Knowledge:
    """Give rules, by name, a new precondition and its evidence."""
    draft = Draft(knowledge)
    for rule in knowledge.all(st.Rule):
        if rule.name in conditions:
            condition, evidence = conditions[rule.name]
            draft.replace(rule, f"{rule.name} = {condition} -> {rule.action}   {evidence}".rstrip())
    return draft.knowledge()


def unconditional(knowledge: Knowledge) -> Knowledge:
    """With the learnable rules firing for every syllable."""
    return with_conditions(knowledge, {rule.name: (SYLLABLE, "") for rule in learnable(knowledge)})


def _leads(scorer: Scorer, candidates: Sequence[Candidate], labels: Sequence[int]) -> np.ndarray:
    """By how much the right word of each candidate beats the best of the others."""
    scores, right = np.maximum(scorer.lattice(candidates).scores, _NO_FIT), np.array(labels)
    own = scores[range(len(right)), right]
    scores[range(len(right)), right] = _NO_FIT
    return own - scores.max(axis=1)


def _without(knowledge: Knowledge, operator: str) -> Knowledge:
    draft = Draft(knowledge)
    for rule in knowledge.all(st.Rule):
        if rule.action == operator:
            draft.replace(rule, "")
    return draft.knowledge()


def learn_conditions(
    rules: Sequence[st.Rule], knowledge: Knowledge, examined: Sequence[Examined], log: Report | None
) -> dict[str, tuple[str, str]]:
    """From syllables on which every operator ran: each is for an operator if it widened the right
    word's lead, and against it if not. A rule with no belief is left out."""
    pairs = [
        (candidate, knowledge.labels.index(said))
        for take in examined
        for candidate, said in zip(take.candidates, take.said)
        if said in knowledge.words and candidate.cues
    ]
    if not pairs:
        return {}
    order = np.random.default_rng(0).permutation(len(pairs))[:EXAMPLES]
    candidates, labels = zip(*(pairs[number] for number in order))
    examples = [sequent([cue.name for cue in c.cues[:LONGEST]]) for c in candidates]
    scorer = Scorer(knowledge)
    leads = _leads(scorer, candidates, labels)
    family = {cue.name: cue.tract for cue in knowledge.all(st.Cue)}
    language, conditions = Language(covers, cache(partial(generalise, family))), {}
    for rule in rules:
        blind = replayed(candidates, _without(knowledge, rule.action))
        marked = list(zip(examples, (leads > _leads(scorer, blind, labels)).tolist()))

        def write(conjunction: Sequent, rule: st.Rule = rule) -> str:
            return f"{rule.name} = {text(conjunction)} -> {rule.action}"

        believed = believed_rules(language, marked, knowledge.settings, write, log)
        if nodes := believed[:BRANCHES]:
            helped = [x for own, x in marked if any(covers(n.conjunction, own) for n in nodes)]
            either = " + ".join(text(node.conjunction) for node in nodes)
            conditions[rule.name] = either, f"for {sum(helped)} against {helped.count(False)}"
    return conditions
