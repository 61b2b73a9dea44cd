"""Transcripts as people type them: "K 7 B", "k7b", "k seven b", "[enter] 6 2"."""

import re

from ..errors import InputError
from . import statements as st
from .knowledge import Knowledge

_WORD = re.compile(r"\[[^\[\]]*\]|[^\s\[]+|\[")
_PART = re.compile(r"[^\W_]+|.")
_SEPARATORS = frozenset(",.;:-/_'\"")


class Transcriber:
    def __init__(self, knowledge: Knowledge) -> None:
        names = knowledge.all(st.Names)
        self._known = {word.casefold(): str(line.symbol) for line in names for word in line.words}
        for word in knowledge.words.values():  # any other word may be spelled, as MIKE is
            if word.plain and "".join(word.values).isdigit():
                self._known[word.name.casefold()] = word.values[0]
        self._known |= {symbol.casefold(): symbol for symbol in knowledge.symbols}

    def words(self, text: str, where: str) -> tuple[str, ...]:
        """Symbols, and [words] that are none. A letter or digit need not be a known symbol.

        The marks in "K-7-B." only separate. One that stands alone or in an address is a symbol.
        """
        words: list[str] = []
        for word in _WORD.findall(text.casefold()):
            if len(word) > 1 and word.startswith("["):
                words += [f"[{part}]" for part in word[1:-1].split()]
                continue
            parts = [word] if word in self._known else _PART.findall(word)
            if len(parts) > 1 and "@" not in parts:
                parts = [part for part in parts if part not in _SEPARATORS]
            for part in parts:
                for piece in [part] if part in self._known else part:
                    if piece in self._known or piece.isalnum():
                        words.append(self._known.get(piece, piece.upper()))
                    elif piece not in _SEPARATORS:
                        hint = "put a word that is no symbol in [brackets]"
                        raise InputError(f"{where}: {piece!r} is not a symbol; {hint}")
        return tuple(words)


def is_other(word: str) -> bool:
    return word.startswith("[")
