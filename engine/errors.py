"""The errors that users are meant to see."""

from collections.abc import Iterable
from typing import NamedTuple


class SpellplanError(Exception):
    """A problem that the message alone explains."""


class InputError(SpellplanError):
    """A recording, manifest or list that cannot be used."""


class UsageError(SpellplanError):
    """An option that makes no sense."""


class Place(NamedTuple):
    """A position in a knowledge file; `file` is relative to the knowledge folder."""

    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Fault(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}:{self.place.column}: {self.message}"


class KnowledgeError(SpellplanError):
    """Broken knowledge, with every fault that was found."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(sorted(set(faults)))
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def suggestion(word: str, known: Iterable[str]) -> str:
    """'; did you mean X?' for the known word nearest to a wrong one, or nothing."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), sorted(by_folded), 1, 0.5)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""
