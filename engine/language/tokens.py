"""One line of knowledge as a sequence of words, with faults that point into it."""

import re
from functools import lru_cache
from itertools import islice
from typing import NoReturn

from ..errors import Fault, KnowledgeError, Place

MAX_LINE = 4000  # characters
MAX_NUMBER = 1e9
_TOKEN = re.compile(r'"[^"]*"|:=|->|[<>]=?|[()|*+:=]|(?:[^\s()|*+:=<>-]+|-(?!>))+')
_NUMBER = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE]-?[0-9]+)?")
_NAME = re.compile(r"[^\W\d][\w.-]*")
_MARKS = frozenset(("", ":=", "->", "(", ")", "|", "=", ":"))


class Word(str):
    """A name that remembers where it stood, so that a fault can point at it."""

    __slots__ = ("line", "number")
    line: str
    number: int  # among the line's words


def column_of(line: str, number: int) -> int:
    """Where a line's word starts; past the last word, where the line ends."""
    starts = (match.start() for match in _TOKEN.finditer(line, 0, MAX_LINE))
    return next(islice(starts, number, None), len(line)) + 1


@lru_cache(4096)
def is_name(word: str) -> bool:
    return _NAME.fullmatch(word) is not None


class Tokens:
    def __init__(self, line: str, place: Place, until: int = MAX_LINE) -> None:
        """Only the words before the character `until` are read."""
        text, _, comment = line.partition("#")
        self.text, self.comment = text.rstrip(), comment.strip()
        self.place = place
        self.words: list[str] = _TOKEN.findall(self.text, 0, until)
        every = _TOKEN.findall(self.text) if self.text.endswith("pinned") else []
        self.pinned = len(every) > 1 and every[-1] == "pinned"
        if self.pinned and until >= len(self.text):
            self.words.pop()
        self.go_to(0)
        if len(self.text) > MAX_LINE:
            self.fail(f"the line is longer than the limit of {MAX_LINE} characters")

    def go_to(self, number: int) -> None:
        """`next` is then the word at hand, or "" at the end of the line."""
        self.at = number
        self.next = self.words[number] if number < len(self.words) else ""

    def since(self, start: int) -> str:
        """The text from word number `start` up to the word at hand, with single spaces."""
        matches = list(_TOKEN.finditer(self.text))
        return " ".join(self.text[matches[start].start() : matches[self.at - 1].end()].split())

    def fault(self, message: str, number: int) -> Fault:
        return Fault(self.place._replace(column=column_of(self.text, number)), message)

    def fail(self, message: str) -> NoReturn:
        raise KnowledgeError([self.fault(message, self.at)])

    def expected(self, what: str) -> NoReturn:
        if any(dash in self.next for dash in "−–—"):
            self.fail(f"{self.next} has a typographic minus; type a plain -")
        if re.search(r"\d,\d", self.next):
            self.fail(f"{self.next} has a decimal comma; write {self.next.replace(',', '.')}")
        self.fail(
            f"expected {what}, found {repr(self.next) if self.next else 'the end of the line'}"
        )

    def take(self, what: str) -> Word:
        if (text := self.next) in _MARKS:
            self.expected(what)
        word = Word(text)
        word.line, word.number = self.text, self.at
        self.go_to(self.at + 1)
        return word

    def name(self, what: str) -> Word:
        if not is_name(self.next):
            self.expected(what)
        return self.take(what)

    def accept(self, word: str) -> bool:
        if found := self.next == word:
            self.go_to(self.at + 1)
        return found

    def require(self, *choices: str) -> str:
        word = self.next
        if word not in choices:
            self.expected(" or ".join(map(repr, choices)))
        self.go_to(self.at + 1)
        return word

    def number(self, what: str = "a number", prefix: str = "", suffix: str = "") -> float:
        digits = self.next.removeprefix(prefix).removesuffix(suffix)
        if not _NUMBER.fullmatch(digits):
            self.expected(what)
        if abs(value := float(digits)) > MAX_NUMBER:
            self.fail(f"{digits} is past the limit of {MAX_NUMBER:,.0f}")
        self.go_to(self.at + 1)
        return value

    def count(self, what: str, least: int = 0, most: float = MAX_NUMBER) -> int:
        value = self.number(what)
        if value != int(value) or not least <= value <= most:
            self.go_to(self.at - 1)
            self.fail(f"{what} must be a whole number from {least} to {most:,.0f}")
        return int(value)

    def rest(self, what: str, until: str = "") -> tuple[Word, ...]:
        """One or more words, up to `until` or the end."""
        words = [self.take(what)]
        while self.next not in ("", until):
            words.append(self.take(what))
        return tuple(words)

    def end(self) -> None:
        if self.next:
            self.expected("the end of the line")
