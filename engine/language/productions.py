"""The grammar over the string of Primary Acoustic Cues: `string` and `syllable` lines.

`A B` is A and then B, `A + B` is either, `A?` is A or nothing, and `A...` is any number of A.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Fault, Place, suggestion
from . import statements as st
from .tokens import Tokens, is_name

if TYPE_CHECKING:
    from .knowledge import Knowledge

MAX_STRINGS = 64
MAX_ITEMS = 12  # in one sequence
OPTIONAL, REPEATED = "?", "..."

Common = tuple[Place, str, str, bool]


class Item(NamedTuple):
    name: str  # a cue, or a string that is defined above
    mark: str = ""  # OPTIONAL or REPEATED


class CueString(st.Statement):
    """A nonterminal. One that has the name of a sound is translated into a segment."""

    name: str
    alternatives: tuple[tuple[Item, ...], ...]


class Production(st.Statement):
    """One form of a syllable. What stands before and after its sounds is only context."""

    name: str
    items: tuple[Item, ...]
    cost: float  # log odds; with any, its syllables are only rivals of the best reading


def _item(tokens: Tokens) -> Item:
    mark = next((mark for mark in (OPTIONAL, REPEATED) if tokens.next.endswith(mark)), "")
    if not is_name(tokens.next.removesuffix(mark)):
        tokens.expected("a cue or a string, as in LPK, noise? or tail...")
    return Item(tokens.take("a cue").removesuffix(mark), mark)


def _sequence(tokens: Tokens) -> tuple[Item, ...]:
    items = [_item(tokens)]
    while tokens.next not in ("", "+", "cost"):
        if len(items) == MAX_ITEMS:
            tokens.fail(f"a sequence is longer than the limit of {MAX_ITEMS} items")
        items.append(_item(tokens))
    return tuple(items)


def parse_string(tokens: Tokens, common: Common) -> CueString:
    name = tokens.name("the name of a string")
    tokens.require(":=")
    alternatives = [_sequence(tokens)]
    while tokens.accept("+"):
        alternatives.append(_sequence(tokens))
    return CueString(*common, name, tuple(alternatives))


def parse_production(tokens: Tokens, common: Common) -> Production:
    name = tokens.name("a name for this form of syllable")
    tokens.require(":=")
    items = _sequence(tokens)
    return Production(*common, name, items, tokens.number() if tokens.accept("cost") else 0.0)


def _unknown(line: st.Statement, items: tuple[Item, ...], known: set[str]) -> Iterator[Fault]:
    for name in (item.name for item in items if item.name not in known):
        hint = suggestion(name, known) or "; define a string above the lines that use it"
        yield Fault(line.place, f"unknown cue or string {name}{hint}")


def grammar_faults(knowledge: Knowledge) -> Iterator[Fault]:
    known, sounds = {cue.name for cue in knowledge.all(st.Cue)}, knowledge.sounds
    for count, line in enumerate(knowledge.all(CueString)):
        if count == MAX_STRINGS:
            yield Fault(line.place, f"the grammar is past the limit of {MAX_STRINGS} strings")
        for items in line.alternatives:
            yield from _unknown(line, items, known)
        if line.name in known:
            yield Fault(line.place, f"duplicate: {line.name} is already a cue or a string")
        known.add(line.name)
    for production in knowledge.grammar:
        yield from _unknown(production, production.items, known)
        vowels = [
            x for x in production.items if x.name in sounds and sounds[x.name].kind == "vowel"
        ]
        if [item.mark for item in vowels] != [""]:
            yield Fault(production.place, "a syllable needs one string that is named for a vowel")
    phases = knowledge.all(st.Phase)
    if knowledge.grammar and phases:
        message = "a grammar takes the place of the phases; remove one or the other"
        yield Fault(phases[0].place, message)
    vowel_phones = {
        name
        for name, phone in knowledge.phones.items()
        if phone.sound in sounds and sounds[phone.sound].kind == "vowel"
    }
    for word in knowledge.all(st.WordLine) if knowledge.grammar else ():
        if any(sum(x in vowel_phones for x in way.phones) > 1 for way in word.variants):
            yield Fault(word.place, "a grammar finds single syllables; give the word one vowel")
