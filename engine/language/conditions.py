"""Preconditions in the paper's notation: `A B` directly, `A * B` later, `A + B` either.

To those we add `A and B`, `not A`, `D is long`, `DOUBT place` and `UNSETTLED place`.
"""

from .statements import DOUBT, UNSETTLED, Condition, Step, doubt, name_unsettled_fact
from .tokens import Tokens, is_name

MAX_NESTING = 32
MAX_BRANCHES = 256  # once the brackets are multiplied out
MAX_STEPS = 12  # facts in one branch

Branches = list[tuple[Step, ...]]


def parse_condition(tokens: Tokens) -> Condition:
    start = tokens.at
    branches = _either(tokens, 0)
    return Condition(tokens.since(start), tuple(dict.fromkeys(branches)))


def _limit(tokens: Tokens, count: int) -> None:
    if count > MAX_BRANCHES:
        tokens.fail(f"this expands to more than the limit of {MAX_BRANCHES} alternatives; split it")


def _either(tokens: Tokens, depth: int) -> Branches:
    branches = _both(tokens, depth)
    while tokens.accept("+"):
        branches += _both(tokens, depth)
        _limit(tokens, len(branches))
    return branches


def _joined(
    tokens: Tokens, earlier: Branches, later: Branches, directly: bool, ordered: bool
) -> Branches:
    _limit(tokens, len(earlier) * len(later))
    if ordered and any(a[-1].absent or b[0].absent for a in earlier for b in later):
        tokens.fail("an absent fact has no place in time; join it with 'and'")
    linked = [(b[0]._replace(directly=directly, ordered=ordered), *b[1:]) for b in later]
    branches = [(*a, *b) for a in earlier for b in linked]
    if max(map(len, branches)) > MAX_STEPS:
        tokens.fail(f"a sequence is longer than the limit of {MAX_STEPS} facts")
    return branches


def _both(tokens: Tokens, depth: int) -> Branches:
    branches = _sequence(tokens, depth)
    while tokens.accept("and"):
        branches = _joined(tokens, branches, _sequence(tokens, depth), False, ordered=False)
    return branches


def _sequence(tokens: Tokens, depth: int) -> Branches:
    branches = _fact(tokens, depth)
    while tokens.next in ("*", "(") or (is_name(tokens.next) and tokens.next not in ("for", "and")):
        directly = not tokens.accept("*")
        branches = _joined(tokens, branches, _fact(tokens, depth), directly, ordered=True)
    return branches


def _step(tokens: Tokens) -> Step:
    absent = tokens.accept("not")
    if tokens.accept(DOUBT):
        return Step(doubt(tokens.name("what is in doubt, such as place")), absent=absent)
    name = tokens.name("a cue or fact")
    if name == UNSETTLED and tokens.next[:1].islower() and tokens.next not in ("and", "for"):
        return Step(name_unsettled_fact(tokens.name("a dimension")), absent=absent)
    if not tokens.accept("is"):
        return Step(name, absent=absent)
    return Step(name, absent=absent, fuzzy_set=tokens.name("a fuzzy set, such as 'long'"))


def _fact(tokens: Tokens, depth: int) -> Branches:
    if not tokens.accept("("):
        return [(_step(tokens),)]
    if depth == MAX_NESTING:
        tokens.fail(f"brackets are nested deeper than the limit of {MAX_NESTING}")
    branches = _either(tokens, depth + 1)
    tokens.require(")")
    return branches
