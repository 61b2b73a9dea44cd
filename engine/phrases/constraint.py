"""A pattern, a list and a checksum, any of them, as one thing for the search to follow."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..errors import Fault, KnowledgeError, UsageError, suggestion
from ..language.knowledge import Knowledge
from ..language.phrases import NamedPattern
from .checksums import CHECKSUMS, Checksum
from .pattern import Pattern
from .wordlist import WordList, spellings

# What is likelier to be a mistaken name than a pattern that allows just one code.
_NAME = re.compile(r"[A-Za-z][A-Za-z_ -]+|[a-z][a-z_-]{2,}\d+")


class Progress(NamedTuple):
    """Readings with equal progress can be continued in the same ways."""

    positions: tuple[frozenset[int], ...]  # in each pattern
    prefix: str  # of an entry of the list


def compiled(line: NamedPattern) -> Pattern:
    try:
        return Pattern(line.expression)
    except UsageError as error:
        raise KnowledgeError([Fault(line.place, str(error))]) from None


def pattern_of(knowledge: Knowledge, text: str) -> Pattern:
    """One of the knowledge by its name, or else a regular expression."""
    named = {line.name.casefold(): line for line in knowledge.all(NamedPattern)}
    if text.casefold() in named:
        return compiled(named[text.casefold()])
    if _NAME.fullmatch(text):
        name = re.sub("[_ ]", "-", text.casefold())
        hint = "; use it as a checksum" if name in CHECKSUMS else suggestion(name, named)
        raise UsageError(
            f"there is no pattern named {text}{hint.rstrip('?')}. The names are {', '.join(named)};"
            f" to allow just this text, write ({text})"
        )
    return Pattern(text)


def checksum_of(name: str) -> Checksum:
    if name.lower() not in CHECKSUMS:
        raise UsageError(f"unknown checksum {name}; choose from {', '.join(CHECKSUMS)}")
    return CHECKSUMS[name.lower()]


def allows_only(pattern: Pattern | None, entries: WordList | None, texts: Sequence[str]) -> bool:
    """Whether these, in capitals, are all that the pattern or the list allows."""
    if entries and len(entries.spellings) <= len(texts) and set(entries.spellings) <= set(texts):
        return True
    prefixes = {text[:length] for text in texts for length in range(len(text) + 1)}
    if not pattern or not prefixes:
        return False
    for prefix in prefixes:
        state = pattern.step(pattern.start, prefix)
        if pattern.accepts(state) and prefix not in texts:
            return False
        if any(prefix + more not in prefixes for more in pattern.next_characters(state)):
            return False
    return True


class Constraint:
    """A list and a checksum pay no heed to signs."""

    def __init__(
        self,
        pattern: Pattern | None,
        entries: WordList | None,
        checksum: Checksum | None,
        spelled: Mapping[str, str],
        spelling_words: Collection[str] = (),
    ) -> None:
        """`spelled` is the text that each symbol puts into a code. `spelling_words` are those,
        such as "sierra", that are said so that a letter cannot be mistaken."""
        self.spelling_words = spelling_words
        self.pattern, self.entries, self.checksum = pattern, entries, checksum
        self.is_selective = bool(entries or checksum)  # seldom satisfied by chance
        self._bare = dict(zip(spelled, spellings(spelled.values())))
        self._forms = [(pattern, spelled)] if pattern else []
        if checksum:
            self._forms.append((Pattern(checksum.pattern), self._bare))
        self.start = Progress(tuple(form.start for form, _ in self._forms), "")

    def bare(self, symbols: Sequence[str]) -> str:
        """Their letters and digits."""
        return "".join([self._bare.get(symbol, "") for symbol in symbols])

    def length(self, symbols: Sequence[str]) -> int:
        """How many of them count. To hear a letter as a sign that is ignored is to leave it out."""
        if self.is_selective:
            return sum(self._bare.get(symbol) != "" for symbol in symbols)
        return len(symbols)

    def step(self, progress: Progress, symbols: Sequence[str]) -> Progress | None:
        """None if nothing allowed goes on with these symbols."""
        positions, prefix = progress
        for symbol in symbols:
            if self.entries:
                prefix += self._bare[symbol]
                if not self.entries.has_prefix(prefix):
                    return None
            if positions:
                forms = zip(self._forms, positions)
                positions = tuple([form.step(at, texts[symbol]) for (form, texts), at in forms])
                if not all(positions):
                    return None
        return Progress(positions, prefix)

    def is_whole(self, progress: Progress) -> bool:
        """Whether a code may end here, its check digit aside."""
        forms = zip(self._forms, progress.positions)
        is_entry = not self.entries or bool(self.entries.find(progress.prefix))
        return is_entry and all(form.accepts(state) for (form, _), state in forms)

    def goes_on(self, progress: Progress) -> bool:
        forms = zip(self._forms, progress.positions)
        is_prefix = not self.entries or self.entries.goes_on(progress.prefix)
        return is_prefix and all(form.next_characters(state) for (form, _), state in forms)
