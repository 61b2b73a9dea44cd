"""Compile a precondition into the left-hand side of an experta rule."""

from collections.abc import Callable
from functools import cache
from inspect import Parameter, Signature
from itertools import product
from operator import eq, le
from typing import Any

from ..language.knowledge import Knowledge
from ..language.statements import Condition, Corners, Step, Term
from ..language.table import membership
from .shell import AND, AS, NOT, OR, TEST, P, Timed

HOLDS = 0.5  # a fact's degree, or a value's membership, from which a condition accepts it
DEGREE = "degree"  # the field of a fact that a rule concluded
_CLASSES: dict[str, type] = {}


def fact_class(name: str) -> type:
    """Each cue or fact name is a class of experta fact, with a start and an end."""
    return _CLASSES.get(name) or _CLASSES.setdefault(name, type(str(name), (Timed,), {}))


def bound_test(check: Callable[..., bool], *names: str) -> Any:
    """The TEST that gives `check` the facts that are bound to these names."""

    def test(**facts: Any) -> bool:
        return check(*[facts[name] for name in names])

    parameters = [Parameter(name, Parameter.KEYWORD_ONLY) for name in names]
    vars(test)["__signature__"] = Signature(parameters)  # how experta learns what to pass
    return TEST(test)


@cache
def _in_order(number: int, directly: bool) -> Any:
    """The test that fact `number` of a branch follows the one before."""
    compare = eq if directly else le
    return bound_test(lambda a, b: compare(a["end"], b["start"]), f"f{number - 1}", f"f{number}")


@cache
def _lies_in(corners: Corners) -> Callable[[float], bool]:
    return lambda value: membership(corners, value) >= HOLDS


def _holds(degree: float) -> bool:
    return degree >= HOLDS


def _patterns(step: Step, knowledge: Knowledge) -> list[tuple[type, dict[str, Any]]]:
    """What a step may match. A value is in the fact of the last operator that it needs."""
    if step.fuzzy_set:
        column, _, corners = knowledge.scales.resolve(Term(step.fuzzy_set, step.fact))
        field = {str(step.fact): P(_lies_in(corners))}
        return [(fact_class(name), field) for name in sorted(knowledge.catalogue.needs[column])]
    return [
        (fact_class(step.fact), {DEGREE: P(_holds)} if step.fact in knowledge.concluded else {})
    ]


def left_hand_side(condition: Condition, knowledge: Knowledge) -> Any:
    """Facts are bound whole, as f1, f2 and so on, so that rules share their alpha nodes."""
    branches = []
    for branch in condition.branches:
        present = [step for step in branch if not step.absent]
        absent = [p for step in branch if step.absent for p in _patterns(step, knowledge)]
        for patterns in product(*(_patterns(step, knowledge) for step in present)):
            elements = []
            for number, (step, (kind, fields)) in enumerate(zip(present, patterns), 1):
                elements.append(getattr(AS, f"f{number}") << kind(**fields))
                if number > 1 and step.ordered:
                    elements.append(_in_order(number, step.directly))
            branches.append(AND(*elements, *(NOT(kind(**fields)) for kind, fields in absent)))
    return OR(*branches) if len(branches) > 1 else branches[0]
