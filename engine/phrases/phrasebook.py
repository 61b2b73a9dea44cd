"""Which phrase rules can fire, and which words they need."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from ..errors import Fault, suggestion
from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..language.phrases import Phrase
from ..language.scales import at


def names_in(rules: Iterable[Phrase]) -> set[str]:
    return {name for rule in rules for slot in rule.slots for name in slot.names}


def literals(rule: Phrase) -> list[str]:
    return [value for value in rule.values if not ph.is_variable(value)]


def possible(
    rules: Sequence[Phrase], names: Collection[str], symbol_kinds: Collection[str]
) -> list[Phrase]:
    """The rules for whose every condition there is a word among `names`, or a conclusion.

    `symbol_kinds` are the kinds that a conclusion of symbols may have.
    """
    present, found = set(names), list[Phrase]()
    while more := [rule for rule in rules if rule not in found and _is_met(rule, present)]:
        found += more
        for rule in more:
            present.update(
                symbol_kinds if rule.kind in ph.SYMBOL_KINDS else [rule.kind], [ph.PHRASE]
            )
    return found


def _is_met(rule: Phrase, present: set[str]) -> bool:
    return all(slot.optional or not present.isdisjoint(slot.names) for slot in rule.slots)


def useful(rules: Sequence[Phrase]) -> list[Phrase]:
    """The rules whose conclusions lead to something that can stand in a reading."""
    wanted, found = set(ph.FINAL_KINDS), list[Phrase]()
    while more := [rule for rule in rules if rule not in found and rule.kind in wanted]:
        found += more
        wanted |= names_in(more)
    return found


def phrase_warnings(knowledge: Knowledge) -> Iterator[Fault]:
    """What keeps a rule from ever counting. None of it stops a run."""
    rules, words = knowledge.all(Phrase), knowledge.words
    known = {*words, *ph.BUILT_IN, *(x.kind for x in words.values()), *(x.kind for x in rules)}
    symbols = {*knowledge.symbols, *(value for word in words.values() for value in word.values)}
    used = useful(rules)
    for rule in rules:
        for name in (name for slot in rule.slots for name in (*slot.names, *slot.barred)):
            if name not in known:
                message = f"there is no word or kind {name}{suggestion(name, known)}"
                yield Fault(at(rule.place, name), message)
        for symbol in literals(rule):
            if symbol not in symbols:
                yield Fault(at(rule.place, symbol), f"no word stands for the symbol {symbol}")
        if rule not in used:
            yield Fault(at(rule.place, rule.kind), f"no phrase makes symbols of a {rule.kind}")
