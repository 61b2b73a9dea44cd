"""A code as a form wants it, and as it is read back to the caller."""

from collections.abc import Sequence

from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..language.statements import OTHER
from ..results import Value
from .constraint import compiled
from .pattern import Character, Pattern
from .vocabulary import spellings_of, spoken_names


class Writer:
    def __init__(self, knowledge: Knowledge, symbols: Sequence[str]) -> None:
        self.spelled = spellings_of(knowledge, symbols)
        self._names = spoken_names(knowledge)
        self._forms = [compiled(line) for line in knowledge.all(ph.NamedPattern) if line.always]
        self._answers = set(symbols) - set(knowledge.symbols)

    def _characters(self, values: Sequence[Value]) -> list[Character]:
        """Letters are capitals, unless the caller has said which ones are."""
        usual = ph.LOWER if any(value.case == ph.UPPER for value in values) else ph.UPPER
        characters = []
        for symbol, _, case in values:
            text = self.spelled.get(symbol, OTHER)
            if (case or usual) == ph.LOWER or symbol in self._answers:
                text = text.lower()
            characters += [Character(character, bool(case)) for character in text]
        return characters

    def in_form(self, values: Sequence[Value], pattern: Pattern) -> str | None:
        return pattern.written(self._characters(values))

    def plainly(self, values: Sequence[Value]) -> str:
        """With no sign that was not said."""
        characters = self._characters(values)
        text = "".join(character.text for character in characters)
        for form in self._forms:
            if form.accepts(form.step(form.start, text.upper())):
                written = form.written(characters) or ""
                if written.replace(" ", "").upper() == text.upper():
                    return written
        return text

    def read_back(self, values: Sequence[Value]) -> str:
        said = (name for symbol, _, case in values for name in (case, symbol) if name)
        return " ".join(self._names.get(name, name) for name in said)
