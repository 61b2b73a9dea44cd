"""All that is settled before a recording starts: what may be said, and how it is written."""

import re

from ..errors import UsageError
from ..language.knowledge import Knowledge
from .constraint import Constraint, allows_only, checksum_of, pattern_of
from .decider import Decider, Question
from .lexicon import lexicon_of
from .pattern import Pattern
from .vocabulary import allowed_symbols, answers, list_spelling_words
from .wordlist import Entries, WordList
from .writing import Writer

MAX_NBEST = 1000


class Interpreter:
    """Turns lattices of words into results. It never changes, so threads may share it."""

    def __init__(
        self,
        knowledge: Knowledge,
        vocabulary: str = "all",
        *,
        words: str = "all",
        pattern: str | None = None,
        entries: Entries | None = None,
        checksum: str | None = None,
        nbest: int = 0,
        min_confidence: float = 0.0,
    ) -> None:
        if not 0 <= min_confidence <= 1:
            raise UsageError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")
        if not 0 <= nbest <= MAX_NBEST:
            raise UsageError(f"nbest must be from 0 to {MAX_NBEST}, not {nbest}")
        if words not in ("all", "plain"):
            raise UsageError(f"words must be all or plain, not {words}")
        symbols = allowed_symbols(knowledge, vocabulary)
        form = None if pattern is None else pattern_of(knowledge, pattern)
        check = None if checksum is None else checksum_of(checksum)
        listed = entries if entries is None or isinstance(entries, WordList) else WordList(entries)

        # A yes-or-no question can be asked by its vocabulary, by its pattern or by its list.
        known = answers(knowledge)
        if words == "all" and allows_only(form, listed, [answer.upper() for answer in known]):
            symbols = known
        elif not form and set(symbols) <= set(known):
            form = Pattern("|".join(map(re.escape, symbols)))

        self.constrained = bool(form or listed or check)
        self.symbols, self.nbest, self.min_confidence = symbols, nbest, min_confidence
        writer = Writer(knowledge, symbols)
        lexicon = lexicon_of(knowledge, symbols, words == "plain", False)
        self._question = Question(knowledge, lexicon, None, writer, nbest, min_confidence)
        if self.constrained:
            constraint = Constraint(
                form, listed, check, writer.spelled, list_spelling_words(knowledge)
            )
            lexicon = lexicon_of(knowledge, symbols, words == "plain", True)
            free = self._question._replace(nbest=0, min_confidence=0.0)
            self._question = Question(
                knowledge, lexicon, constraint, writer, nbest, min_confidence, free
            )
        self.words = tuple(lexicon.senses)  # those that are worth listening for
        # Whether the best segmentation may well have no allowed reading. That of the tables of
        # formats 1 and 2 is often wrong, so there a constraint gets more to choose from.
        self.needs_weak_rivals = bool(lexicon.dependent_kinds) or (
            self.constrained and not knowledge.needs_model_file
        )

    def start(self, trace: bool = False) -> Decider:
        """For one recording, or one answer in a call."""
        return Decider(self._question, trace)
