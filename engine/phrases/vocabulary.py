"""The symbols that are allowed, and what each word may mean among them."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..errors import UsageError, suggestion
from ..language import phrases as ph
from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.lexicon import Word


class Sense(NamedTuple):
    kind: str
    symbols: tuple[str, ...]
    cost: float = 0.0


def answers(knowledge: Knowledge) -> tuple[str, ...]:
    """Such as yes and no: symbols only when they are asked for."""
    words = knowledge.words.values()
    return tuple(dict.fromkeys(x for word in words if word.kind == ph.ANSWER for x in word.values))


def allowed_symbols(knowledge: Knowledge, choice: str) -> tuple[str, ...]:
    """The symbols of `all`, of named vocabularies, or of a list such as `BDP` or `digits,dash`."""
    symbols = (*knowledge.symbols, *answers(knowledge))
    groups = {line.name.casefold(): line.symbols for line in knowledge.all(st.Vocabulary)}
    groups["all"] = knowledge.symbols
    known = {w.name.casefold(): w.values for w in knowledge.words.values() if _names_a_sign(w)}
    known |= {symbol.casefold(): (symbol,) for symbol in symbols} | groups
    wanted: set[str] = set()
    for item in choice.replace(",", " ").split():
        name = item.casefold()
        if name in known:
            wanted.update(known[name])
            continue
        if not item.isupper() and (meant := _misspelt(name, groups)):
            hint = f"did you mean {meant}? To list symbols, write them in capitals"
            raise UsageError(f"there is no vocabulary {item}; {hint}")
        for character in name:
            if character not in known:
                hint = suggestion(item, groups)
                raise UsageError(f"vocabulary {choice}: no symbol {character.upper()}{hint}")
            wanted.update(known[character])
    if wanted.isdisjoint(symbols):
        raise UsageError(f"vocabulary {choice!r} has no symbol that the knowledge knows")
    return tuple(symbol for symbol in symbols if symbol in wanted)


def _names_a_sign(word: Word) -> bool:
    return word.kind == ph.SYMBOL and not "".join(word.values).isalnum()


def _misspelt(name: str, groups: Collection[str]) -> str:
    """The vocabulary that a string of symbols looks too much like, if any."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, sorted(groups), 1, 0.7)), "")


def senses(
    knowledge: Knowledge, word: Word, symbols: Collection[str], constrained: bool
) -> Iterator[Sense]:
    """None for a word that stands for a symbol that is not allowed."""
    allowed = all(value in symbols for value in word.values)
    if word.kind == ph.ANSWER:
        yield Sense(ph.SYMBOL if allowed else ph.ANSWER, word.values)
    elif allowed or any(value not in knowledge.symbols for value in word.values):
        yield Sense(word.kind, word.values)
    # "Oh" may be 0, but "oscar" is always O.
    meant = tuple(knowledge.stand_ins.get(value, "") for value in word.values)
    if word.plain and meant and all(value in symbols for value in meant):
        if not allowed:
            yield Sense(ph.SYMBOL, meant)
        elif constrained:
            yield Sense(ph.SYMBOL, meant, knowledge.settings.stand_in_cost)


def kinds_of(kind: str, symbols: Sequence[str]) -> set[str]:
    """The kinds by which a condition can name a meaning."""
    if kind != ph.SYMBOL:
        return {kind}
    if len(symbols) > 1:
        return {ph.CODE}
    kinds = {ph.CODE, ph.SYMBOL}
    if len(symbols[0]) == 1 and symbols[0].isalnum():
        kinds.add(ph.DIGIT if symbols[0].isdigit() else ph.LETTER)
    return kinds


def spellings_of(knowledge: Knowledge, symbols: Sequence[str]) -> dict[str, str]:
    """What each symbol puts into a code. One like `dash` has its one-character name, if any."""
    names = knowledge.all(st.Names)
    short = {line.symbol: word for line in names for word in line.words if len(word) == 1}
    return {x: (short.get(x, x) if len(x) > 1 else x).upper() for x in symbols}


def spoken_names(knowledge: Knowledge) -> dict[str, str]:
    """The word by which to read each symbol back, and the words for UPPER and LOWER.

    It is the first in the knowledge, but a letter's own name is too easily misheard.
    """
    words = [word for word in knowledge.words.values() if word.kind == ph.SYMBOL]
    names: dict[str, str] = {}
    for word in sorted(words, key=lambda w: (w.plain and w.values[0].isalpha(), w.place)):
        if len(word.values) == 1:
            names.setdefault(word.values[0], word.name)
    for rule in knowledge.all(ph.Phrase):
        if rule.kind in (ph.UPPER, ph.LOWER):
            names.setdefault(str(rule.kind), str(rule.slots[0].names[0]))
    return names


def list_spelling_words(knowledge: Knowledge) -> frozenset[str]:
    """Return the words that stand for a letter and are not its name, such as "sierra"."""
    words = (word for word in knowledge.words.values() if word.kind == ph.SYMBOL and not word.plain)
    return frozenset(word.name for word in words if "".join(word.values).isalpha())
