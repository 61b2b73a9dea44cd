"""Why a rule of the plan did not fire."""

from collections.abc import Iterator
from math import isnan
from typing import NamedTuple

from ..errors import Place
from ..language import statements as st
from ..language.knowledge import REQUESTED, Knowledge
from ..language.table import membership
from ..rules.compiler import HOLDS
from ..rules.trace import Findings


class Unfired(NamedTuple):
    rule: str
    condition: str
    place: Place
    reason: str


def _lack(step: st.Step, knowledge: Knowledge, findings: Findings) -> str:
    """How a step fails, if it does."""
    if step.fuzzy_set:
        column, _, corners = knowledge.scales.resolve(st.Term(step.fuzzy_set, step.fact))
        value, name = float(findings.measures[column]), f"{step.fuzzy_set} {step.fact}"
        there = not isnan(value) and membership(corners, value) >= HOLDS
    else:
        name = step.fact
        there = any(fact.name == name and fact.degree >= HOLDS for fact in findings.facts)
    if there != step.absent:
        return ""
    return f"the absence of {name}" if step.absent else name


def _reason(condition: st.Condition, knowledge: Knowledge, findings: Findings) -> str:
    """What the branches that came nearest lacked."""
    lacks = [
        tuple(filter(None, (_lack(step, knowledge, findings) for step in branch)))
        for branch in condition.branches
    ]
    if fewest := min(map(len, lacks)):
        options = dict.fromkeys(" and ".join(lack) for lack in lacks if len(lack) == fewest)
        return "missing " + ", or ".join(options)
    first, *later = condition.branches[lacks.index(())]
    links = (
        " and " if not s.ordered else ", directly then " if s.directly else ", then " for s in later
    )
    order = "".join(link + step.fact for link, step in zip(links, later))
    return f"the facts are there, but not in the order {first.fact}{order}"


def unfired(knowledge: Knowledge, findings: Findings) -> Iterator[Unfired]:
    """The plan's rules that did not fire on a syllable, those aside that wait for a request."""
    fired = {firing.rule for firing in findings.firings}
    for rule in knowledge.all(st.Rule):
        if rule.name not in fired and rule.condition.facts != (REQUESTED,):
            reason = _reason(rule.condition, knowledge, findings)
            yield Unfired(rule.name, rule.condition.text, rule.place, reason)
