"""The named knowledge bases and lists in memory. A client's name is only ever looked up here."""

from collections.abc import Mapping
from typing import Any

from ..errors import KnowledgeError, UsageError
from ..language.knowledge import load_knowledge
from ..phrases.wordlist import WordList
from ..recognizer import Recognizer
from .options import Question
from .sources import Sources


def _named[T](kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        choices = f"choose from {', '.join(known)}" if known else "there is none"
        raise UsageError(f"no {kind} of that name was loaded with 'serve --{kind}'; {choices}")
    return known[name]


class Library:
    def __init__(self, sources: Sources) -> None:
        self._recognizers = {}
        for name, folder in sources.knowledge.items():
            try:
                self._recognizers[name] = Recognizer(load_knowledge(folder))
            except KnowledgeError as error:  # there may be several, so say which is broken
                raise KnowledgeError(
                    fault._replace(place=fault.place._replace(file=str(folder / fault.place.file)))
                    for fault in error.faults
                ) from None
        self._lists = {
            name: WordList(path, sources.columns.get(name)) for name, path in sources.lists.items()
        }

    def base(self, question: Question) -> Recognizer:
        """The recogniser of the knowledge that is asked for, with no other option."""
        name = question.knowledge or next(iter(self._recognizers))
        return _named("knowledge", name, self._recognizers)

    def recognizer(self, question: Question, **others: Any) -> Recognizer:
        options = {
            "vocabulary": question.vocabulary,
            "words": question.words,
            "pattern": question.pattern,
            "entries": _named("list", question.list, self._lists) if question.list else None,
            "checksum": question.checksum,
            "nbest": question.nbest,
            "min_confidence": question.min_confidence,
        }
        return self.base(question).asking(**options | others)
