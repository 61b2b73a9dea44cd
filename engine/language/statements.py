"""The statements of the knowledge language, as records that keep their text and position."""

from typing import NamedTuple

from ..errors import Place
from ..signal.record import Record

OTHER = "?"  # speech that is no symbol
ANY_VALUE = "_"  # a slot of a description rule that accepts everything
DIFFERENCE = "difference"  # the sets line that serves every `(a - b)` of one unit
HALT = "halt"  # the action that ends the work on a syllable
DETECTOR = "PE19"  # the operator that reads the acoustic model's opinion of a dimension
UNSETTLED = "UNSETTLED"  # `UNSETTLED place`: the written rules have left place in doubt
SILENCE_NAME = "silence"  # in place of a phone, in an adaptation
DOUBT = "DOUBT"  # `DOUBT place` is the fact that the live rivals differ in place


class Term(NamedTuple):
    """`long D`, `not long D` or `low (burst.high - vowel.high)`."""

    fuzzy_set: str
    measure: str
    minus: str = ""
    negated: bool = False

    @property
    def subject(self) -> str:
        return f"({self.measure} - {self.minus})" if self.minus else self.measure

    def __str__(self) -> str:
        return f"{'not ' * self.negated}{self.fuzzy_set} {self.subject}"


class Clause(NamedTuple):
    """The maximum over its terms, with a weight."""

    weight: float
    terms: tuple[Term, ...]
    pinned: bool = False
    place: Place = Place("", 0)
    reason: str = ""  # its comment

    @property
    def text(self) -> str:
        return " | ".join(map(str, self.terms))


class Body(NamedTuple):
    """What a relation or phase says: log odds = prior + gain * sum(weight * (membership - 1/2))."""

    clauses: tuple[Clause, ...] = ()
    prior: float = 0.0
    gain: float = 1.0
    evidence: tuple[int, int] | None = None  # examples for and against


class Corners(NamedTuple):
    """A trapezoid; an open side has both of its corners at infinity."""

    rise_from: float
    rise_to: float
    fall_from: float
    fall_to: float


class Test(NamedTuple):
    """A crisp comparison, such as `length >= 60`."""

    measure: str
    comparison: str
    limit: float


class Step(NamedTuple):
    """A fact that a precondition needs, and how it stands to the one before."""

    fact: str  # with a `fuzzy_set`, the measure whose value must lie in it
    directly: bool = False
    ordered: bool = True  # false after `and`, which asks for no order in time
    absent: bool = False
    fuzzy_set: str = ""


class Condition(NamedTuple):
    """A precondition: any one of its branches, each a sequence of facts in time."""

    text: str
    branches: tuple[tuple[Step, ...], ...]

    @property
    def facts(self) -> tuple[str, ...]:
        steps = (step for branch in self.branches for step in branch)
        return tuple(dict.fromkeys(step.fact for step in steps if not step.fuzzy_set))

    @property
    def terms(self) -> tuple[Term, ...]:
        """The values that it tests."""
        steps = (step for branch in self.branches for step in branch)
        return tuple(dict.fromkeys(Term(s.fuzzy_set, s.fact) for s in steps if s.fuzzy_set))


ALWAYS = Condition("SYLLABLE", ((Step("SYLLABLE"),),))  # of a rule with no `when`


class Statement(Record):
    place: Place
    text: str  # the first line, without its comment
    source: str  # every line as written, down to the next statement
    pinned: bool

    @property
    def comment(self) -> str:
        return self.source.partition("\n")[0].partition("#")[2].strip()


class Format(Statement):
    version: int


class Setting(Statement):
    name: str
    values: tuple[float, ...]


class Tract(Statement):
    """A kind of 10 ms frame. A dip belongs to the syllable after it."""

    name: str
    is_dip: bool
    tests: tuple[Test, ...]


class Cue(Statement):
    """A Primary Acoustic Cue: a run of frames of one tract."""

    name: str
    tract: str
    tests: tuple[Test, ...]


class Describe(Statement):
    """One value of one slot of the description, such as LST for `step`."""

    slot: str
    name: str
    tests: tuple[Test, ...]


class Grades(Statement):
    """Values of a slot in rising order; neighbours agree by `credit`."""

    names: tuple[str, ...]
    credit: float


class Sound(Statement):
    """A broad sound. With `any`, each phase is the best phase of any sound of its kind."""

    name: str
    kind: str  # vowel, consonant or pause
    phases: int
    is_any: bool


class Neighbours(Statement):
    """Sounds that colour the sound beside them alike."""

    name: str
    sounds: tuple[str, ...]


class Phone(Statement):
    """A broad sound, and the features that tell this phone from others."""

    name: str
    sound: str
    features: tuple[str, ...]


class Dimension(Statement):
    """Features that answer one question, such as place."""

    name: str
    features: tuple[str, ...]
    exclusive: bool  # a sound has just one of them, so their rules compete


class Variant(NamedTuple):
    phones: tuple[str, ...]
    cost: float


class WordLine(Statement):
    name: str
    variants: tuple[Variant, ...]
    meaning: tuple[str, ...]  # symbols, or a kind and its values


class Kind(Statement):
    """Words that phrase rules give a meaning to, such as TENS."""

    name: str
    cost: float


class Plain(Statement):
    """Words that are just the names of their symbols."""

    words: tuple[str, ...]


class Addend(NamedTuple):
    factor: float
    measure: str  # or a range of bands, such as `burst.600Hz..1600Hz`


class Definition(Statement):
    """A measure made of others: a sum, perhaps over another, where the tests pass."""

    name: str
    unit: str
    numerator: tuple[Addend, ...]
    denominator: tuple[Addend, ...]
    tests: tuple[Test, ...]


class Shape(Statement):
    """A word given by its broad sounds alone, and examined as one syllable."""

    symbol: str  # or `?`, or a [word] that is no symbol
    sounds: tuple[str, ...]

    @property
    def label(self) -> str:
        return OTHER if self.symbol.startswith("[") else self.symbol


class Names(Statement):
    """Words that mean a symbol in a transcript."""

    symbol: str
    words: tuple[str, ...]


class StandIn(Statement):
    """`spoken` is also said for `symbol`, as "oh" is for zero."""

    symbol: str
    spoken: str


class Vocabulary(Statement):
    name: str
    symbols: tuple[str, ...]


class Facts(Statement):
    """Names that rules may assert."""

    names: tuple[str, ...]


class Rule(Statement):
    name: str
    condition: Condition
    action: str  # an operator to run, a fact to assert, or `HALT`
    degree: float = 1.0  # of that fact, if the condition holds fully


class Sets(Statement):
    """The fuzzy sets of one measure. `clauses.parse_corners` reads their corners."""

    measure: str
    unit: str


class Description(Statement):
    """A description rule: for each slot, the values that it accepts (none for any)."""

    symbol: str
    slots: tuple[tuple[str, ...], ...]
    when: Condition
    evidence: tuple[int, int] | None


class Odds(Statement):
    """What a symbol's description index is worth: log odds = prior + gain * (index - 1/2)."""

    symbol: str
    gain: float
    prior: float


class Adaptation(Statement):
    """What `adapt` adds to the acoustic model's output layer for one phone."""

    phone: str
    checksum: int  # of the model that it was fitted to
    weights: tuple[float, ...]


class Block(Statement):
    """A statement with indented clauses, which `clauses.parse_body` reads."""

    inline: tuple[Clause, ...]  # clauses on the first line, as the paper prints them


class Relation(Block):
    """A fuzzy relation: the rule that judges a feature, or one that speaks for a single word."""

    symbol: str  # the feature, word or symbol
    when: Condition


class Phase(Block):
    name: str  # as `phase_name` writes it


def phase_name(number: int, sounds: tuple[str, ...], position: int | None = None) -> str:
    """`2 of nasal` for a sound anywhere; `2 of front-mid-vowel (nasal)` for it in one shape."""
    if position is not None:
        sounds = (*sounds[:position], f"({sounds[position]})", *sounds[position + 1 :])
    return f"{number} of {' '.join(sounds)}"


def doubt(dimension: str) -> str:
    """The name of the fact that the live rivals differ in a dimension."""
    return f"{DOUBT} {dimension}"


def name_unsettled_fact(dimension: str) -> str:
    return f"{UNSETTLED} {dimension}"
