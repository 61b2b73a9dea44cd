"""Phrase rules and named patterns. docs/phrases.md explains them.

phrase     = "phrase" NAME "=" condition {condition} "->" conclusion {option}
condition  = names ["?"] [variable] ["except" names]
names      = NAME | "(" NAME {"|" NAME} ")"
conclusion = KIND {variable | symbol} | (variable | symbol) {variable | symbol}
option     = ("cost" | "gain" | "within") NUMBER
pattern    = "pattern" NAME ["always"] ":=" '"' REGEX '"'
"""

import re
from math import inf, prod
from typing import NamedTuple

from ..errors import Place
from .statements import Statement
from .tokens import Tokens, is_name

MAX_CONDITIONS = 8
MAX_BRANCHES = 64  # of one rule, once its alternatives and optional words are written out

# The kinds that mean something with no further rule.
SYMBOL, UPPER, LOWER = "SYMBOL", "UPPER", "LOWER"
FILLER, TALK, UNKNOWN, WITHDRAWN, RESTART = "FILLER", "TALK", "UNKNOWN", "WITHDRAWN", "RESTART"
SYMBOL_KINDS = frozenset((SYMBOL, UPPER, LOWER))
FINAL_KINDS = SYMBOL_KINDS | {FILLER, TALK, UNKNOWN, WITHDRAWN, RESTART}
ANSWER = "ANSWER"  # a word that is a symbol only when it is asked for
# What else a condition may name: any symbols, one letter, one digit, a plain word, any word.
CODE, LETTER, DIGIT, PLAIN, WORD = "CODE", "LETTER", "DIGIT", "PLAIN", "WORD"
PHRASE = "PHRASE"  # and whatever a rule has concluded
BUILT_IN = FINAL_KINDS | {CODE, LETTER, DIGIT, PLAIN, WORD, PHRASE}

_OPTIONS = ("cost", "gain", "within")


class Slot(NamedTuple):
    """One condition of a phrase: a word, or a phrase that another rule has concluded."""

    names: tuple[str, ...]  # words and kinds, any of which will do
    optional: bool
    variable: str  # or ""
    barred: tuple[str, ...]


class Phrase(Statement):
    name: str
    slots: tuple[Slot, ...]
    kind: str
    values: tuple[str, ...]  # variables and symbols
    cost: float  # log odds; a gain is negative
    within: float  # ms of pause between its words that cost nothing


class NamedPattern(Statement):
    name: str
    expression: str
    always: bool  # a code that fits is written in this form even if no pattern was given


def is_variable(word: str) -> bool:
    return len(word) == 1 and word.islower()


def _name(tokens: Tokens) -> str:
    if not is_name(tokens.next.removesuffix("?")) or is_variable(tokens.next):
        tokens.expected("a word or a kind")
    return tokens.take("a word or a kind")


def _names(tokens: Tokens) -> tuple[tuple[str, ...], bool]:
    """The alternatives, and whether a `?` follows them."""
    if not tokens.accept("("):
        name = _name(tokens)
        if tokens.next == "|":
            tokens.fail("put brackets round alternatives")
        return ((name[:-1],), True) if name.endswith("?") else ((name,), tokens.accept("?"))
    names = [tokens.name("a word or a kind")]
    while tokens.accept("|"):
        names.append(tokens.name("a word or a kind"))
    tokens.require(")")
    return tuple(names), tokens.accept("?")


def _slot(tokens: Tokens) -> Slot:
    names, optional = _names(tokens)
    if optional and is_variable(tokens.next):
        tokens.fail("a word that may be left out cannot have a variable")
    variable = tokens.take("a variable") if is_variable(tokens.next) else ""
    barred = _names(tokens)[0] if tokens.accept("except") else ()
    return Slot(names, optional, variable, barred)


def _slots(tokens: Tokens) -> tuple[Slot, ...]:
    slots = [_slot(tokens)]
    while tokens.next not in ("", "->"):
        slots.append(_slot(tokens))
    if all(slot.optional for slot in slots):
        tokens.fail("a phrase needs a word that cannot be left out")
    if len(slots) > MAX_CONDITIONS:
        tokens.fail(f"the phrase has more than the limit of {MAX_CONDITIONS} conditions")
    if prod(len(slot.names) + slot.optional for slot in slots) > MAX_BRANCHES:
        tokens.fail(f"the phrase expands to more than the limit of {MAX_BRANCHES} alternatives")
    return tuple(slots)


def _conclusion(tokens: Tokens, bound: set[str]) -> tuple[str, tuple[str, ...]]:
    has_kind = len(tokens.next) > 1 and tokens.next.isupper()
    kind = tokens.name("a kind") if has_kind else SYMBOL
    values = []
    while tokens.next not in ("", *_OPTIONS):
        if is_variable(tokens.next) and tokens.next not in bound:
            tokens.fail(f"no condition has the variable {tokens.next}; a letter is a capital")
        values.append(tokens.take("a symbol or a variable"))
    if kind in SYMBOL_KINDS and not values:
        tokens.expected("a symbol, a variable or a kind such as FILLER")
    return kind, tuple(values)


def parse_phrase(tokens: Tokens, common: tuple[Place, str, str, bool]) -> Phrase:
    name = tokens.name("the name of a phrase")
    tokens.require("=")
    slots = _slots(tokens)
    tokens.require("->")
    kind, values = _conclusion(tokens, {slot.variable for slot in slots})
    options = {}
    while tokens.next:
        option = tokens.require(*_OPTIONS)
        options[option] = tokens.count("a pause in ms") if option == "within" else tokens.number()
    cost = options.get("cost", 0) - options.get("gain", 0)
    return Phrase(*common, name, slots, kind, values, cost, options.get("within", inf))


def parse_pattern(tokens: Tokens, common: tuple[Place, str, str, bool]) -> NamedPattern:
    name = tokens.name("the name of a pattern")
    always = tokens.accept("always")
    tokens.require(":=")
    if not re.fullmatch('".+"', tokens.next):
        tokens.expected("a regular expression in double quotes")
    try:
        re.compile(tokens.next[1:-1])
    except (re.error, OverflowError, RecursionError) as error:
        tokens.fail(f"the pattern cannot be read: {error}")
    return NamedPattern(*common, name, tokens.take("a pattern")[1:-1], always)
