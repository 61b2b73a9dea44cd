"""What recognition returns. Times are seconds."""

from dataclasses import dataclass, field, fields, replace
from typing import Literal, NamedTuple

from .errors import Place
from .rules.trace import Candidate
from .scoring.lattice import Lattice
from .segmenter.proposals import Segment
from .segmenter.window import Extent

Status = Literal["ok", "no-speech", "no-match", "error"]
Rejection = Literal["", "not-allowed", "low-confidence", "unknown-speech"]
Fate = Literal["symbols", "filler", "talk", "unknown", "withdrawn"]


class Alternative(NamedTuple):
    symbol: str
    confidence: float


class Reading(NamedTuple):
    text: str
    probability: float


class Overruling(NamedTuple):
    """A place where the constraint chose against the acoustics; "" is no symbol."""

    start: float
    end: float
    heard: str
    chosen: str
    cost: float  # log odds


class Word(NamedTuple):
    """A word that was heard, or `?`, and what became of it."""

    word: str
    start: float
    end: float
    became: Fate
    symbols: str = ""  # all that its phrase stands for
    phrase: str = ""  # the rule that concluded that, if one did


class Token(NamedTuple):
    """One candidate of the lattice, heard as one word. Times are ms."""

    candidate: int
    word: str
    start: int
    end: int
    log_likelihood_ratio: float  # of the word against unknown speech


class Value(NamedTuple):
    symbol: str
    source: Token
    case: str = ""  # UPPER or LOWER, if that was said


class Meaning(NamedTuple):
    """What a word, or a phrase of them, may stand for."""

    span: tuple[int, int]  # ms; the meanings of one reading do not overlap
    score: float  # log odds
    kind: str
    values: tuple[Value, ...]
    tokens: tuple[Token, ...]
    phrase: str = ""  # the rule that concluded it

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(value.symbol for value in self.values)


class PhraseFiring(NamedTuple):
    """A phrase rule that experta fired."""

    rule: str
    place: Place
    text: str  # its line
    matched: tuple[Meaning, ...]
    concluded: Meaning
    chosen: bool = False  # whether the result rests on it


@dataclass(frozen=True)
class Symbol:
    """One recognised symbol, or `?`. Its confidence is a probability."""

    symbol: str
    start: float
    end: float
    confidence: float
    alternatives: tuple[Alternative, ...]  # the next likeliest, best first
    syllable: Candidate | None = field(default=None, compare=False, repr=False)  # with `trace`
    word: str = ""  # the word that it came from


@dataclass(frozen=True)
class RefusedCode:
    """The best code of a `no-match`: not to be used, but worth asking the caller about.

    Its fields mean what those of `Result` do.
    """

    value: str
    text: str
    confidence: float
    doubtful: tuple[int, ...]
    read_back: str
    symbols: tuple[Symbol, ...]


@dataclass(frozen=True)
class Result:
    """What one recording, or one answer in a call, was heard as."""

    status: Status
    text: str
    symbols: tuple[Symbol, ...] = ()
    nbest: tuple[Reading, ...] = ()
    overruled: tuple[Overruling, ...] = ()
    duration: float = 0.0
    error: str = ""  # in a batch, why the status is "error"
    confidence: float = 0.0  # that the whole of `value` is what was said
    value: str = ""  # the text as a form wants it
    words: tuple[Word, ...] = ()
    heard: str = ""  # the text before any constraint
    nearest: tuple[str, ...] = ()  # other values to ask the caller about
    doubtful: tuple[int, ...] = ()  # indexes of the symbols that are worth asking about
    read_back: str = ""
    rejection: Rejection = ""  # why the status is "no-match"
    candidate: RefusedCode | None = None
    lattice: Lattice | None = field(default=None, compare=False, repr=False)
    meanings: tuple[Meaning, ...] = field(default=(), compare=False, repr=False)
    # With `trace`: the phrase rules that fired, the syllables that were examined and lost, the
    # whole PAC string, and the windows that the audio was heard in.
    firings: tuple[PhraseFiring, ...] = field(default=(), compare=False, repr=False)
    rivals: tuple[Candidate, ...] = field(default=(), compare=False, repr=False)
    cues: tuple[Segment, ...] = field(default=(), compare=False, repr=False)
    windows: tuple[Extent, ...] = field(default=(), compare=False, repr=False)


def refuse_result(result: Result, rejection: Rejection) -> Result:
    """Return an `ok` result as a `no-match` for `rejection`, with its code moved to `candidate`."""
    candidate = RefusedCode(*(getattr(result, member.name) for member in fields(RefusedCode)))
    refused = replace(result, status="no-match", rejection=rejection, candidate=candidate)
    return replace(
        refused, text="", value="", confidence=0.0, doubtful=(), read_back="", symbols=(), nbest=()
    )
