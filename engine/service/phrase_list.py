"""Translate Vosk's `phrase_list` to a vocabulary."""

import string
from collections.abc import Iterable

from ..errors import UsageError
from ..language.knowledge import Knowledge
from ..language.lexicon import Word
from ..language.statements import Names
from ..phrases.vocabulary import allowed_symbols, answers

# Spellings that Vosk's English lexicon has for words of the `english` knowledge.
_SPELLING_VARIANTS = {
    "alpha": "alfa",
    "juliet": "juliett",
    "whisky": "whiskey",
    "xray": "x-ray",
    "zed": "zee",
}


def build_vocabulary(phrases: Iterable[str], vocabulary: str, knowledge: Knowledge) -> str:
    """Return the symbols of `vocabulary` that the words of `phrases` stand for, joined by commas.

    Unknown words are skipped, as Vosk skips them.
    """
    symbols_by_word = _map_words_to_symbols(knowledge)
    words = {word for phrase in phrases for word in _split_words(phrase)} & symbols_by_word.keys()
    stand_ins = _map_words_to_stand_ins(knowledge)
    symbols = {symbol for word in words - stand_ins.keys() for symbol in symbols_by_word[word]}
    has_letters = any(len(symbol) == 1 and symbol.isalpha() for symbol in symbols)
    has_digits = any(symbol.isdigit() for symbol in symbols)
    for word in words & stand_ins.keys():  # "oh" is 0 among digits, and O among letters
        if has_digits:
            symbols.add(stand_ins[word])
        if has_letters or not has_digits:
            symbols.update(symbols_by_word[word])
    if vocabulary == "all":
        allowed = (*knowledge.symbols, *answers(knowledge))
    else:
        allowed = allowed_symbols(knowledge, vocabulary)
    if symbols.isdisjoint(allowed):
        raise UsageError("phrase_list: no word stands for a symbol of the vocabulary")
    return ",".join(symbol for symbol in allowed if symbol in symbols)


def _split_words(phrase: str) -> list[str]:
    """Split at whitespace, and split a numeral such as 105 into its digits."""
    tokens = phrase.casefold().split()
    return [word for token in tokens for word in (token if token.isdigit() else [token])]


def _map_words_to_symbols(knowledge: Knowledge) -> dict[str, tuple[str, ...]]:
    symbols_by_word: dict[str, tuple[str, ...]] = {
        symbol.casefold(): (symbol,) for symbol in knowledge.symbols
    }
    for line in knowledge.all(Names):
        symbols_by_word |= {name.casefold(): (str(line.symbol),) for name in line.words}
    for name, word in knowledge.words.items():
        # The digits of a number word such as "twenty" depend on the phrase that it is in.
        is_number_word = word.kind != Word.SYMBOL and "".join(word.values).isdigit()
        symbols_by_word[name.casefold()] = tuple(string.digits) if is_number_word else word.values
    for variant, name in _SPELLING_VARIANTS.items():
        symbols_by_word.setdefault(variant, symbols_by_word.get(name, ()))
    return symbols_by_word


def _map_words_to_stand_ins(knowledge: Knowledge) -> dict[str, str]:
    """Map each word that may mean a second symbol to that symbol: "oh" and "o" to 0."""
    stand_ins = {symbol.casefold(): other for symbol, other in knowledge.stand_ins.items()}
    for name, word in knowledge.words.items():
        if word.plain and len(word.values) == 1 and word.values[0] in knowledge.stand_ins:
            stand_ins[name.casefold()] = knowledge.stand_ins[word.values[0]]
    return stand_ins
