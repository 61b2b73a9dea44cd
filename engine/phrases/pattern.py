"""Regular expressions as automata, so that a search can follow one a symbol at a time."""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, NoReturn

from ..errors import UsageError

MAX_LENGTH = 2000  # characters
MAX_NESTING = 32
MAX_STATES = 10_000  # once the repeats are written out
MAX_REMEMBERED = 50_000  # positions, in all the steps from state to state that are kept
_ALPHABET = frozenset(string.ascii_uppercase + string.digits + string.punctuation + " ")
# Nobody has to say the space or hyphen of a code, but without its "at" an address is not one.
_SEPARATORS = frozenset(string.punctuation + " ") - {"@"}
_ATOM = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\[dDwWsS\W_]|[^\\\[*+?{]")
_START = re.compile(r"(?:^|\|)(?:\(\?i\)|\((?:\?:)?|\^)*$")  # the text before a `^`
_END = re.compile(r"[)$]*(?:$|\|)")  # the text after a `$`
_LAYOUT = " -"  # signs that only lay a code out, and that nobody says
_REPEAT = re.compile(r"(?:[*+?]|\{(\d{1,9})\}|\{(\d{0,9}),(\d{0,9})\})\??")


class Atom(NamedTuple):
    """One character of a code."""

    forms: dict[str, str]  # how each that it reads is written; "" if the pattern has either case
    supplied: str = ""  # what is written here if nothing is said


class Character(NamedTuple):
    """One that was said."""

    text: str  # in the case that it has unless the pattern has another
    is_cased: bool = False  # whether its case was said too


class Repeat(NamedTuple):
    body: Node
    least: int
    most: int | None


# An atom, a repeat, or alternatives that are each a sequence.
Node = Atom | Repeat | list[list["Node"]]
_NOTHING = Atom({})


class _Thread(NamedTuple):
    """One way through the expression, and the code as it has been written on that way."""

    position: int
    signs: tuple[int, ...]  # how many characters had been said before each supplied sign
    text: str


@lru_cache(256)
def _atom(text: str) -> Atom:
    exact, caseless = re.compile(text), re.compile(text, re.IGNORECASE)
    forms = {}
    for character in sorted(filter(caseless.fullmatch, _ALPHABET)):
        cases = [x for x in (character, character.lower()) if exact.fullmatch(x)]
        forms[character] = cases[0] if len(cases) == 1 else ""
    return Atom(forms, min(forms) if forms and forms.keys() <= _SEPARATORS else "")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def fail(self, message: str) -> NoReturn:
        raise UsageError(f"pattern, column {self.at + 1}: {message}")

    def accept(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def alternatives(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            self.fail(f"groups are nested deeper than the limit of {MAX_NESTING}")
        branches: list[list[Node]] = [[]]
        while self.at < len(self.text) and self.text[self.at] != ")":
            if self.accept("|"):
                branches.append([])
            elif self.text[self.at] in "^$":
                self.skip_anchor()
            elif not self.accept("(?i)"):
                branches[-1].append(self.repeated(self.atom(depth)))
        return branches

    def skip_anchor(self) -> None:
        """Pass a `^` or `$` that changes nothing, since a pattern matches a whole code."""
        before, anchor, after = self.text[: self.at], self.text[self.at], self.text[self.at + 1 :]
        if not (_START.search(before) if anchor == "^" else _END.match(after)):
            self.fail(f"{anchor} is inside the pattern, where nothing can match it")
        self.at += 1

    def atom(self, depth: int) -> Node:
        if self.accept("("):
            if not self.accept("?:") and self.text.startswith("?", self.at):
                self.fail("only plain groups are supported, with no names, flags or look-around")
            group = self.alternatives(depth + 1)
            if not self.accept(")"):
                self.fail("a group is not closed")
            return group
        match = _ATOM.match(self.text, self.at)
        if not match:
            self.fail("expected a letter, a digit, a [class], a group, \\d or \\w")
        if re.search(r"\[[:\[]|--|&&|~~|\|\|", match[0]):
            self.fail("write the class as plain ranges, such as [A-Z0-9]")
        try:
            atom = _atom(match[0])
        except re.error as error:
            self.fail(error.msg)
        if not atom.forms:
            self.fail(f"{match[0]} matches no letter or digit that can be spelled")
        self.at = match.end()
        return atom

    def repeated(self, body: Node) -> Node:
        match = _REPEAT.match(self.text, self.at)
        if not match:
            return body
        simple = {"*": (0, None), "+": (1, None), "?": (0, 1)}
        low, high = match[1] or match[2], match[1] or match[3]
        least, most = simple.get(match[0][0]) or (int(low or 0), int(high) if high else None)
        if most is not None and most < least:
            self.fail("the repeat's limits are out of order")
        self.at = match.end()
        return Repeat(body, least, most)


class Pattern:
    """A state is the set of positions in the expression that the text so far could reach."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise UsageError(f"the pattern is longer than the limit of {MAX_LENGTH} characters")
        parser = _Parser(text)
        tree = parser.alternatives(0)
        if parser.at < len(text):
            parser.fail("a group is closed that was not opened")
        self.text = text
        self._atoms: list[Atom] = []
        self._next: list[list[int]] = []  # the likelier first
        self._end = self._position(_NOTHING, [])
        self._first = self._build(tree, self._end)
        self.start = self._closure([self._first])
        self.supplies_signs = any(atom.supplied.strip() for atom in self._atoms)
        self._steps: dict[tuple[frozenset[int], str], frozenset[int]] = {}
        self._remembered = 0

    def _position(self, atom: Atom, following: list[int]) -> int:
        if len(self._atoms) == MAX_STATES:
            raise UsageError(f"the pattern's repeats expand past the limit of {MAX_STATES} states")
        self._atoms.append(atom)
        self._next.append(following)
        return len(self._atoms) - 1

    def _build(self, node: Node, after: int, is_optional: bool = False) -> int:
        """The position from which `node` is read on the way to `after`.

        Where it `is_optional`, a sign such as `/` starts another part, and must be said.
        """
        if isinstance(node, Atom):
            if is_optional and node.supplied not in _LAYOUT:
                node = node._replace(supplied="")
            return self._position(node, [after])
        if isinstance(node, list):
            starts = []
            for sequence in node:
                starts.append(after)
                for item in reversed(sequence):
                    starts[-1] = self._build(item, starts[-1], is_optional)
            return self._position(_NOTHING, starts)
        start, is_optional = after, is_optional or node.least != node.most
        if node.most is None:
            start = self._position(_NOTHING, [after])
            self._next[start].insert(0, self._build(node.body, start, is_optional))
        for _ in range((node.most or 0) - node.least):
            start = self._position(_NOTHING, [self._build(node.body, start, is_optional), after])
        for _ in range(node.least):
            start = self._build(node.body, start, is_optional)
        return start

    def _is_silent(self, position: int) -> bool:
        """Whether it can be passed with nothing said."""
        return not self._atoms[position].forms or bool(self._atoms[position].supplied)

    def _closure(self, positions: Iterable[int]) -> frozenset[int]:
        waiting = list(positions)
        seen = set(waiting)
        for position in waiting:
            if self._is_silent(position):
                waiting += [n for n in self._next[position] if n not in seen]
                seen.update(self._next[position])
        return frozenset(n for n in seen if self._atoms[n].forms or n == self._end)

    def step(self, state: frozenset[int], text: str) -> frozenset[int]:
        """The state after some more text, in capitals; empty if nothing can match any more."""
        for character in text:
            after = self._steps.get((state, character))
            if after is None:
                read = (self._next[n][0] for n in state if character in self._atoms[n].forms)
                after = self._closure(read)
                if self._remembered < MAX_REMEMBERED:
                    self._remembered += len(state) + len(after)
                    self._steps[state, character] = after
            state = after
        return state

    def accepts(self, state: frozenset[int]) -> bool:
        return self._end in state

    def next_characters(self, state: frozenset[int]) -> set[str]:
        return {character for position in state for character in self._atoms[position].forms}

    def written(self, said: Sequence[Character]) -> str | None:
        """With the pattern's case and spaces, and as few unsaid signs as will do.

        None if it does not match, or if the pattern leaves in doubt where such a sign belongs.
        """
        threads = self._spread([_Thread(self._first, (), "")], 0)
        for count, (text, is_cased) in enumerate(said, 1):
            moved = []
            for position, signs, so_far in threads:
                form = self._atoms[position].forms.get(text.upper())
                if form is not None:
                    longer = so_far + (text if is_cased or not form else form)
                    moved.append(_Thread(self._next[position][0], signs, longer))
            threads = self._spread(moved, count)
        whole = [thread.text for thread in threads if thread.position == self._end]
        return whole[0].strip() if len(whole) == 1 else None

    def _spread(self, threads: list[_Thread], count: int) -> list[_Thread]:
        """Go on with nothing said. A position keeps the first two ways with the fewest signs."""
        kept: dict[int, list[_Thread]] = {}
        waiting = threads[::-1]
        while waiting:
            position, signs, text = thread = waiting.pop()
            rivals = [x for x in kept.get(position, ()) if len(x.signs) <= len(signs)]
            if len(rivals) == 2 or any(
                x.signs == signs or len(x.signs) < len(signs) for x in rivals
            ):
                continue
            kept[position] = [*rivals, thread]
            if self._is_silent(position):
                supplied = self._atoms[position].supplied
                signs += (count,) if supplied.strip() else ()
                waiting += [_Thread(n, signs, text + supplied) for n in self._next[position][::-1]]
        return [thread for own in kept.values() for thread in own]
