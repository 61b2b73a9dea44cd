"""The words and phrase rules that are in play under one vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..language.lexicon import Word
from .attention import Attention
from .phrasebook import literals, names_in, possible, useful
from .vocabulary import Sense, kinds_of, senses


class Lexicon(NamedTuple):
    senses: dict[str, tuple[Sense, ...]]  # of each word that is worth listening for
    names: dict[str, tuple[frozenset[str], ...]]  # by which a condition can name each sense
    rules: frozenset[str]  # those that can fire, and whose symbols are allowed
    attention: Attention
    # The kinds that are allowed only in a phrase, as TENS is in a vocabulary with no 0.
    dependent_kinds: frozenset[str]


def names_of(word: Word, sense: Sense) -> frozenset[str]:
    """All by which a condition can name a word in one of its senses."""
    plain = [ph.PLAIN] if word.plain else []
    return frozenset((word.name, *plain, *kinds_of(sense.kind, sense.symbols)))


def lexicon_of(
    knowledge: Knowledge, symbols: Sequence[str], plain: bool, constrained: bool
) -> Lexicon:
    """A word is worth listening for if it can stand in a reading, alone or through a rule."""
    words = knowledge.words
    heard = [
        (word, sense)
        for word in words.values()
        for sense in senses(knowledge, word, symbols, constrained)
        if not plain or word.plain or (word.kind, sense.kind) == (ph.ANSWER, ph.SYMBOL)
    ]
    names = {ph.UNKNOWN, ph.WORD}.union(*(names_of(word, sense) for word, sense in heard))
    rules = [rule for rule in knowledge.all(ph.Phrase) if set(literals(rule)) <= set(symbols)]
    symbol_kinds = frozenset().union(*(kinds_of(ph.SYMBOL, [symbol]) for symbol in symbols))
    rules = useful(possible(rules, names, symbol_kinds))
    needed = names_in(rules)
    kept: dict[str, tuple[Sense, ...]] = {}
    for word, sense in heard:
        if sense.kind in ph.FINAL_KINDS or not needed.isdisjoint(names_of(word, sense)):
            kept[word.name] = (*kept.get(word.name, ()), sense)
    if not plain and set(symbols).isdisjoint(knowledge.symbols):
        # With only yes and no to choose from, other speech needs every word to show what it is.
        kept |= {name: (Sense("", ()),) for name in words if name not in kept}
    named = {x: tuple(names_of(words[x], sense) for sense in own) for x, own in kept.items()}
    common = {ph.UNKNOWN, ph.WORD}.union(
        *(x for name in kept if words[name].plain for x in named[name])
    )
    excluded = (x for x in knowledge.all(ph.Phrase) if not set(literals(x)) <= set(symbols))
    standalone = (own for rule in excluded if len(own := names_in([rule])) == 1)
    dependent_kinds = frozenset(words[name].kind for name in kept) & set().union(*standalone)
    rule_names = frozenset(rule.name for rule in rules)
    return Lexicon(kept, named, rule_names, Attention(rules, common), dependent_kinds)
