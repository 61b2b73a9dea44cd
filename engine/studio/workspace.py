"""What the studio has open, and what the knowledge with unsaved edits makes of one recording."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ..errors import Fault, KnowledgeError, Place, UsageError
from ..inputs.manifest import Entry
from ..language.knowledge import Knowledge, read_model_file
from ..language.statements import OTHER
from ..language.transcript import Transcriber
from ..learning.prompts import prompt_strings
from ..recognizer import Recognizer
from ..views.moments import heard_record, reasons_record
from ..views.pictures import picture
from ..views.records import Record
from ..views.terms import reference
from ..workbench.check import check
from ..workbench.expectations import find_syntax_errors, run_expectations
from ..workbench.explanation import Explainer
from .folder import EXPECTATIONS, KNOWLEDGE, File, Folder
from .kept_lists import Purpose
from .recordings import Recordings
from .trials import Trials

Edits = Mapping[str, str]  # the new text, by file
KEPT = 3  # versions of the knowledge that stay compiled
ROUNDS = 4  # times that each symbol comes in the prompts
MIN_PROMPT_COVERAGE = 0.5  # words recognised in a take, right or wrong, per symbol of its prompt
_CONFLICT_MARKER = re.compile(r"(<{7}|={7}|>{7}|\|{7})(\s|$)")


class UnconfirmedSave(UsageError):
    """The save would leave errors on disk, and the user has not confirmed it."""


def _find_conflict_markers(files: Mapping[str, str]) -> list[Fault]:
    return [
        Fault(Place(name, line_number), "merge conflict marker; keep one version and delete it")
        for name, text in files.items()
        for line_number, line in enumerate(text.split("\n"), 1)
        if _CONFLICT_MARKER.match(line)
    ]


class Workspace:
    def __init__(
        self,
        root: Path,
        entries: Sequence[Entry],
        vocabulary: str = "all",
        words: str = "all",
        channel: int | None = None,
    ) -> None:
        self.folder = Folder(root)
        self.recordings = Recordings(self.folder, entries, channel)
        self.trials = Trials(self.recordings, vocabulary=vocabulary, words=words, channel=channel)
        model = read_model_file(root)
        self._compiled = lru_cache(KEPT)(lambda files: Knowledge(dict(files), model, strict=False))
        self._recognizer = lru_cache(KEPT)(
            lambda knowledge: Recognizer(knowledge, vocabulary, words=words, trace=True)
        )
        self._explainer = lru_cache(1)(self._explain)
        if not self._as_edited({}).faults:  # a wrong option is refused before the page opens
            self._recognizer(self.knowledge({}))

    def _as_edited(self, edits: Edits) -> Knowledge:
        texts = self.folder.texts(edits).items()
        return self._compiled(
            tuple((name, t) for name, t in texts if name.lower().endswith(KNOWLEDGE))
        )

    def knowledge(self, edits: Edits) -> Knowledge:
        knowledge = self._as_edited(edits)
        if knowledge.faults:
            raise KnowledgeError(knowledge.faults)
        return knowledge

    def _get_expectation_files(self, edits: Edits) -> dict[str, str]:
        texts = self.folder.texts(edits)
        return {name: text for name, text in texts.items() if name.lower().endswith(EXPECTATIONS)}

    def _collect_errors(self, edits: Edits, knowledge_errors: Sequence[Fault]) -> list[Fault]:
        """Add the errors of .expect files. A conflict marker replaces the errors on its line."""
        markers = _find_conflict_markers(self.folder.texts(edits))
        marker_lines = {str(marker.place) for marker in markers}
        errors = [*knowledge_errors, *find_syntax_errors(self._get_expectation_files(edits))]
        return markers + [error for error in errors if str(error.place) not in marker_lines]

    def save(self, files: Mapping[str, File], allow_errors: bool) -> dict[str, str]:
        """Write `files` and return their versions. Errors in the result need `allow_errors`."""
        self.folder.check_writable(files)
        edits = {name: file.text for name, file in files.items()}
        if not allow_errors:
            knowledge_errors, _ = check(self._as_edited(edits))
            if errors := self._collect_errors(edits, knowledge_errors):
                raise UnconfirmedSave("\n".join(map(str, errors)))
        return self.folder.save(files)

    def check(self, edits: Edits) -> Record:
        """The faults and warnings. Knowledge that can run has its `reference` as well."""
        knowledge = self._as_edited(edits)
        knowledge_errors, warnings = check(knowledge)
        errors = self._collect_errors(edits, knowledge_errors)
        faults = [
            fault.place._asdict() | {"severity": severity, "message": fault.message}
            for severity, found in (("error", errors), ("warning", warnings))
            for fault in found
        ]
        return {"faults": faults, "reference": None if knowledge_errors else reference(knowledge)}

    def _explain(self, knowledge: Knowledge, key: str) -> Explainer:
        return Explainer(self._recognizer(knowledge), self.recordings.samples(key))

    def picture(self, edits: Edits, key: str) -> Record:
        return picture(self.recordings.samples(key), self.knowledge(edits).settings)

    def hear(self, edits: Edits, key: str) -> Record:
        return heard_record(
            self._explainer(self.knowledge(edits), key), self.recordings.samples(key)
        )

    def reasons(self, edits: Edits, key: str, time: float, versus: str) -> Record:
        knowledge = self.knowledge(edits)
        explainer = self._explainer(knowledge, key)
        explanation = explainer.time(min(time, explainer.result.duration))
        if versus in (rival.name for rival in explanation.rivals):  # an edit may have removed it
            explanation = explainer.time(time, versus)
        return reasons_record(knowledge, explanation)

    def keep(self, edits: Edits, key: str, text: str, purpose: Purpose) -> Path:
        if not text.strip():
            raise UsageError("type what was said; put a word that is no symbol in [brackets]")
        words = Transcriber(self.knowledge(edits)).words(text, "what was said")
        if purpose == "voice":
            self._check_take(edits, key, len(words))
        return self.recordings.keep(key, " ".join(words), purpose)

    def _check_take(self, edits: Edits, key: str, symbol_count: int) -> None:
        """Refuse a take that cannot be a reading of a prompt with `symbol_count` symbols."""
        result = self._explainer(self.knowledge(edits), key).result
        word_count = sum(x.word != OTHER and x.became != "filler" for x in result.words)
        if word_count < MIN_PROMPT_COVERAGE * symbol_count:
            cause = f"only {word_count} word(s) for {symbol_count} symbols"
            raise UsageError(
                f"The take was not kept: it has {cause if word_count else 'no speech'}. "
                "Check the microphone, and read the whole line again."
            )

    def prompts(self, edits: Edits) -> list[Record]:
        done = {entry.text for entry in self.recordings.kept("voice")}
        symbols = self._recognizer(self.knowledge(edits)).interpreter.symbols
        return [{"text": text, "done": text in done} for text in prompt_strings(symbols, ROUNDS)]

    def expectations(self, edits: Edits) -> list[Record]:
        """Run the edited expectations on the edited knowledge."""
        recognizer = self._recognizer(self.knowledge(edits))
        files = self._get_expectation_files(edits)
        try:
            outcomes = list(map(tuple, run_expectations(self.folder.root, recognizer, files)))
        except KnowledgeError as error:
            outcomes = [(place, "cannot be read", message) for place, message in error.faults]
        return [{"source": str(at), "text": text, "failure": why} for at, text, why in outcomes]
