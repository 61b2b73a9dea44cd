"""A knowledge base: a folder of text files, read, checked and compiled."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import Fault, InputError, KnowledgeError, Place, UsageError
from ..inputs.text import read_text
from ..outputs import MODEL_FILE, has_knowledge_files
from ..signal import measure, operators, steps
from ..signal.syllable import PARTS
from . import statements as st
from .cache import cached_table
from .clauses import parse_body
from .lexicon import Pronunciation, Word, pronunciations, words
from .measures import Catalogue
from .parser import parse_file
from .productions import Production, grammar_faults
from .references import reference_faults
from .scales import Scales
from .settings import Settings
from .table import Table, build_table

SHIPPED = Path(measure.__file__).parent.with_name("knowledge")
DEFAULT = "english"
MAX_STATEMENTS = 20_000
MAX_MODEL_BYTES = 400_000_000
MAX_BYTES = 20_000_000  # of all the files together
# Format 1 found the release with no rule to ask for it.
FORMAT_1_IMPLIES = "PR0 = SYLLABLE -> PE10"
# Facts that the segmenter asserts, and the one that `spellplan measure` does.
SYLLABLE, VOWEL, CONSONANT, REQUESTED = "SYLLABLE", "VOWEL", "CONSONANT", "REQUESTED"
TIMED = "TIMED"  # asserted for a TextGrid, whose voice onset times are wanted even without doubt
A_WORD = "word"  # in doubt wherever there are relations about single words


class Invocation(NamedTuple):
    """What one experta rule has judged when it fires."""

    when: st.Condition
    feature: str  # "" if the members are about words
    members: list[st.Relation | st.Description]


class Knowledge:
    """Built from the text of each file, by name; raises `KnowledgeError` if that is broken.

    Without `strict`, it keeps its `faults` and the statements that could be read, and cannot run.
    """

    def __init__(
        self, files: Mapping[str, str], model_content: bytes | None = None, strict: bool = True
    ) -> None:
        self.model_content = model_content  # of `MODEL_FILE`, which `acoustics` reads
        self.files = dict(sorted(files.items()))
        faults: list[Fault] = []
        self.statements = [
            statement
            for name, text in self.files.items()
            for statement in parse_file(text, name, faults)
        ]
        if any(isinstance(s, st.Format) and s.version == 1 for s in self.statements):
            named = {s.name for s in self.statements if isinstance(s, st.Rule)}
            implied = FORMAT_1_IMPLIES.replace("PR0", "PR0-implied" if "PR0" in named else "PR0")
            self.statements[:0] = parse_file(implied, "format 1", faults)
        self._by_kind: dict[type, list[Any]] = {}
        for statement in self.statements:
            self._by_kind.setdefault(type(statement), []).append(statement)
        if len(self.statements) > MAX_STATEMENTS:
            message = f"the knowledge is past the limit of {MAX_STATEMENTS:,} statements"
            raise KnowledgeError([Fault(self.statements[MAX_STATEMENTS].place, message)])
        self.grammar = self.all(Production)
        self.catalogue = Catalogue(self.all(st.Definition))
        faults += self.catalogue.faults
        faults += reference_faults(self)
        faults += grammar_faults(self)
        self.relations = self.all(st.Relation)
        self.phases = self.all(st.Phase)
        self.relation_table = self._table(self.relations, self.catalogue.measures, faults)
        self.phase_table = self._table(self.phases, steps.MEASURES, faults)
        self.faults = faults
        if faults and strict:
            raise KnowledgeError(faults)

    def __reduce__(self) -> tuple[type[Knowledge], tuple[dict[str, str], bytes | None]]:
        return Knowledge, (self.files, self.model_content)  # another process compiles them again

    def with_files(self, files: Mapping[str, str]) -> Knowledge:
        """Return a copy in which `files` are added or replaced."""
        return Knowledge({**self.files, **files}, self.model_content)

    @property
    def contents(self) -> dict[str, str | bytes]:
        """Every file of the knowledge directory, by name."""
        return {**self.files, **({MODEL_FILE: self.model_content} if self.model_content else {})}

    @property
    def needs_model_file(self) -> bool:
        """Formats 1 and 2 have their model in `phase` statements, and a grammar has none."""
        is_new = any(line.version >= 3 for line in self.all(st.Format))
        return is_new and not (self.all(st.Phase) or self.grammar)

    def all[S: st.Statement](self, kind: type[S]) -> list[S]:
        """The statements of one kind, in the order of files and lines."""
        return self._by_kind.get(kind, [])

    def _table(
        self, blocks: Sequence[st.Block], measures: Sequence[measure.Measure], faults: list[Fault]
    ) -> Table:
        def build() -> Table:
            scales = Scales(measures, self.all(st.Sets))
            bodies = [parse_body(block, scales.faults) for block in blocks]
            for body in bodies:
                for clause in body.clauses:
                    scales.check(clause)
            if scales.faults:
                raise KnowledgeError(scales.faults)
            return build_table(bodies, scales.resolve)

        names = {m.name for m in measures} | {st.DIFFERENCE}
        sets = [line.text for line in self.all(st.Sets) if line.measure in names]
        columns = repr([(m.name, m.unit) for m in measures])  # a name stated twice takes two
        try:
            return cached_table([columns, *sets, *(block.source for block in blocks)], build)
        except KnowledgeError as error:
            faults += error.faults
            return build_table([], Scales((), ()).resolve)

    @cached_property
    def settings(self) -> Settings:
        values: dict[str, Any] = {
            s.name.replace("-", "_"): s.values if len(s.values) > 1 else s.values[0]
            for s in self.all(st.Setting)
        }
        return Settings(**values)

    @cached_property
    def sounds(self) -> dict[str, st.Sound]:
        return {sound.name: sound for sound in self.all(st.Sound)}

    @cached_property
    def phones(self) -> dict[str, st.Phone]:
        return {phone.name: phone for phone in self.all(st.Phone)}

    @cached_property
    def words(self) -> dict[str, Word]:
        return words(self.statements)

    @cached_property
    def pronunciations(self) -> tuple[Pronunciation, ...]:
        """Word by word in the order of `labels`."""
        return pronunciations(self.statements, self.words, self.settings)

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """Whatever a word stands for is a symbol."""
        meanings = (word.values for word in self.words.values() if word.kind == Word.SYMBOL)
        return tuple(sorted({symbol for values in meanings for symbol in values}))

    @cached_property
    def plain_symbols(self) -> tuple[str, ...]:
        """Those that have a plain name: the letters and digits."""
        return tuple(sorted({x for word in self.words.values() if word.plain for x in word.values}))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What a stretch of speech can be heard as: each word, then `?`."""
        return (*self.words, st.OTHER)

    def names_of(self, label: str) -> tuple[str, ...]:
        """What a relation about a word may call it: by its name or, if it is plain, its symbol."""
        word = self.words.get(label)
        return tuple(dict.fromkeys((label, *word.values))) if word and word.plain else (label,)

    @cached_property
    def features(self) -> dict[str, str]:
        """The dimension of each feature; one that no line puts in a dimension is its own."""
        borne = (feature for phone in self.phones.values() for feature in phone.features)
        stated = {name: line.name for line in self.all(st.Dimension) for name in line.features}
        return {feature: feature for feature in borne} | stated

    @cached_property
    def scales(self) -> Scales:
        """The fuzzy sets over the measures of a syllable."""
        return Scales(self.catalogue.measures, self.all(st.Sets))

    @cached_property
    def slots(self) -> dict[str, tuple[str, ...]]:
        """The values of each slot of a description."""
        slots: dict[str, dict[str, None]] = {}
        for line in self.all(st.Describe):
            slots.setdefault(line.slot, {})[line.name] = None
        return {slot: tuple(values) for slot, values in slots.items()}

    @cached_property
    def concluded(self) -> frozenset[str]:
        """The facts that rules conclude, each with a degree."""
        return frozenset(self.features).union(*(line.names for line in self.all(st.Facts)))

    @cached_property
    def facts(self) -> frozenset[str]:
        """Every name that a precondition may use."""
        return frozenset(
            (
                *(SYLLABLE, VOWEL, CONSONANT, REQUESTED, TIMED),
                *operators.OPERATORS,
                st.DETECTOR,
                *map(st.name_unsettled_fact, self.features.values()),
                *self.sounds,
                *self.concluded,
                *map(st.doubt, (*self.features, *self.features.values(), *PARTS, A_WORD)),
                *(cue.name for cue in self.all(st.Cue)),
                *(line.name for line in self.all(st.Describe)),
            )
        )

    @cached_property
    def invocations(self) -> list[Invocation]:
        """Each feature's rule by itself. Relations and description rules about single words are
        too many for that, so those with the same `when` go together."""
        groups: dict[object, Invocation] = {}
        for s in self.statements:
            if isinstance(s, st.Relation) and s.symbol in self.features:
                groups[s] = Invocation(s.when, s.symbol, [s])
            elif isinstance(s, st.Relation | st.Description):
                groups.setdefault(s.when, Invocation(s.when, "", [])).members.append(s)
        return list(groups.values())

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        """From what is said to the symbol that it may also mean."""
        return {line.spoken: line.symbol for line in self.all(st.StandIn)}


def knowledge_folder(source: str | os.PathLike[str]) -> Path:
    """A shipped knowledge base by name, or else a folder by path."""
    shipped = sorted(path.name for path in SHIPPED.iterdir() if has_knowledge_files(path))
    if source in shipped:
        return SHIPPED / source
    if not has_knowledge_files(Path(source)):
        choices = ", ".join(shipped)
        raise UsageError(f"{source}: no .kb files there; give {choices} or a knowledge folder")
    return Path(source)


def _find_visible_paths(directory: Path, pattern: str) -> dict[str, Path]:
    """Return the paths under `directory` that match `pattern` in any letter case, by name."""
    paths = directory.rglob(pattern, case_sensitive=False)
    by_name = {path.relative_to(directory).as_posix(): path for path in paths}
    return {name: path for name, path in sorted(by_name.items()) if "/." not in "/" + name}


def _check_file_names(directory: Path) -> None:
    """Refuse a NAME.kb.txt, as Notepad saves NAME.kb, unless it is a copy of one that exists."""
    faults = [
        Fault(Place(name, 1), f"only .kb files are read; rename it to {path.stem}, or move it out")
        for name, path in _find_visible_paths(directory, "*.kb.txt").items()
        if not path.with_suffix("").exists()
    ]
    if faults:
        raise KnowledgeError(faults)


def read_files(folder: Path) -> dict[str, str]:
    """The text of each .kb file in and under a folder, hidden ones aside."""
    _check_file_names(folder)
    files, size = {}, 0
    for name, path in _find_visible_paths(folder, "*.kb").items():
        if not path.exists():
            raise KnowledgeError([Fault(Place(name, 1), "the symbolic link has no target")])
        if not path.is_file():
            continue
        size += path.stat().st_size
        try:
            if size > MAX_BYTES:
                raise InputError(f"the knowledge is past the limit of {MAX_BYTES // 10**6} MB")
            files[name] = read_text(path)
        except InputError as error:
            raise KnowledgeError([Fault(Place(name, 1), str(error))]) from None
    return files


def read_model_file(directory: Path) -> bytes | None:
    """Return the content of `MODEL_FILE` in `directory`, or None if there is no such file."""
    path = directory / MODEL_FILE
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_MODEL_BYTES:
        message = f"the acoustic model is past the limit of {MAX_MODEL_BYTES // 10**6} MB"
        raise KnowledgeError([Fault(Place(MODEL_FILE, 1), message)])
    return path.read_bytes()


def load_knowledge(source: str | os.PathLike[str] | Knowledge = DEFAULT) -> Knowledge:
    """`english`, `paper` or a folder."""
    if isinstance(source, Knowledge):
        return source
    directory = knowledge_folder(source)
    return Knowledge(read_files(directory), read_model_file(directory))
