"""Turn the text of a knowledge file into statements. docs/knowledge.md has the grammar.

A statement starts in the first column; the indented lines under it are its body.
"""

import re
from collections.abc import Callable

from ..errors import Fault, KnowledgeError, Place, suggestion
from . import statements as st
from .clauses import parse_evidence, parse_terms
from .conditions import parse_condition
from .phrases import parse_pattern, parse_phrase
from .productions import parse_production, parse_string
from .tokens import MAX_LINE, Tokens, is_name

MAX_PHASES = 12  # of one sound
MAX_FAULTS = 1000  # a file with more is not knowledge at all
MAX_SOUNDS = 32  # in one shape
_START = re.compile(r"\n(?=[^\s#])")
_CONTENT = re.compile(r"^[^\S\n]*[^\s#]", re.MULTILINE)
_SETS = re.compile(r"\S+\s+in\s+[^\s:]+\s*:(?!=)")
# Half of all statements are phases just as learning writes them, and are read at a glance.
_PHASE = re.compile(r"phase ([1-9] of [a-z][a-z-]*( (after|before) [a-z][a-z-]*)?)(?<! pinned)")

Common = tuple[Place, str, str, bool]  # the fields of every `Statement`


def _tests(tokens: Tokens) -> tuple[st.Test, ...]:
    if tokens.accept("otherwise"):
        return ()
    tests: list[st.Test] = []
    while not tests or tokens.accept("and"):
        measure = tokens.name("a measure")
        tests.append(st.Test(measure, tokens.require("<", "<=", ">", ">="), tokens.number()))
    return tuple(tests)


def _defined(tokens: Tokens, what: str) -> str:
    word = tokens.take(what)
    tokens.require(":=")
    return word


def _when(tokens: Tokens) -> st.Condition:
    return parse_condition(tokens) if tokens.accept("when") else st.ALWAYS


def _setting(tokens: Tokens, common: Common) -> st.Setting:
    name, values = _defined(tokens, "the name of a setting"), [tokens.number()]
    while tokens.next:
        values.append(tokens.number())
    return st.Setting(*common, name, tuple(values))


def _tract(tokens: Tokens, common: Common) -> st.Tract:
    return st.Tract(*common, _defined(tokens, "a name"), tokens.words[0] == "dip", _tests(tokens))


def _cue(tokens: Tokens, common: Common) -> st.Cue:
    name, tract = _defined(tokens, "the name of a cue"), tokens.name("a tract")
    return st.Cue(*common, name, tract, _tests(tokens) if tokens.accept("and") else ())


def _describe(tokens: Tokens, common: Common) -> st.Describe:
    return st.Describe(*common, tokens.name("a slot"), _defined(tokens, "a value"), _tests(tokens))


def _grades(tokens: Tokens, common: Common) -> st.Grades:
    names = tokens.rest("a value of a slot", until="credit")
    tokens.require("credit")
    return st.Grades(*common, names, tokens.number())


def _sound(tokens: Tokens, common: Common) -> st.Sound:
    name, is_any = _defined(tokens, "the name of a sound"), tokens.accept("any")
    kind = tokens.require("vowel", "consonant", "pause")
    if not tokens.next:  # a grammar's sounds have no phases to count
        return st.Sound(*common, name, kind, 1, is_any)
    tokens.require("in")
    phases = tokens.count("the number of phases", 1, MAX_PHASES)
    tokens.require("phases", "phase")
    return st.Sound(*common, name, kind, phases, is_any)


def _shape(tokens: Tokens, common: Common) -> st.Shape:
    shape = st.Shape(*common, _defined(tokens, "a symbol"), tokens.rest("a sound"))
    if len(shape.sounds) > MAX_SOUNDS:
        tokens.fail(f"the shape has more than the limit of {MAX_SOUNDS} sounds")
    return shape


def _cost(tokens: Tokens) -> float:
    return tokens.number("a cost") if tokens.accept("cost") else 0.0


def _word(tokens: Tokens, common: Common) -> st.WordLine:
    name, variants = _defined(tokens, "the name of a word"), list[st.Variant]()
    while not variants or tokens.accept("|"):
        phones = [tokens.name("a phone")]
        while tokens.next not in ("", "|", "->", "cost"):
            phones.append(tokens.name("a phone"))
        if len(phones) > MAX_SOUNDS:
            tokens.fail(f"the word has more than the limit of {MAX_SOUNDS} phones")
        variants.append(st.Variant(tuple(phones), _cost(tokens)))
    meaning = tokens.rest("what the word stands for") if tokens.accept("->") else ()
    return st.WordLine(*common, name, tuple(variants), meaning)


def _phone(tokens: Tokens, common: Common) -> st.Phone:
    name, sound = _defined(tokens, "the name of a phone"), tokens.name("a broad sound")
    return st.Phone(*common, name, sound, tokens.rest("a feature") if tokens.next else ())


def _dimension(tokens: Tokens, common: Common) -> st.Dimension:
    name = _defined(tokens, "a name")
    if exclusive := tokens.accept("one"):
        tokens.require("of")
    return st.Dimension(*common, name, tokens.rest("a feature"), exclusive)


def _sum(tokens: Tokens) -> tuple[st.Addend, ...]:
    """`a - b + 0.5 c`, with or without brackets round it."""
    bracketed, addends, sign = tokens.accept("("), [], 1
    while sign:
        factor = 1.0 if is_name(tokens.next) else tokens.number("a measure")
        addends.append(st.Addend(sign * factor, tokens.name("a measure")))
        sign = 1 if tokens.accept("+") else -1 if tokens.accept("-") else 0
    if bracketed:
        tokens.require(")")
    elif tokens.next == "/" and len(addends) > 1:
        tokens.fail("put brackets round a sum that is divided")
    return tuple(addends)


def _definition(tokens: Tokens, common: Common) -> st.Definition:
    name = tokens.name("the name of a measure")
    tokens.require("in")
    unit, numerator = _defined(tokens, "a unit"), _sum(tokens)
    denominator: tuple[st.Addend, ...] = ()
    if tokens.accept("/"):
        denominator = (
            _sum(tokens) if tokens.next == "(" else (st.Addend(1, tokens.name("a measure")),)
        )
    tests = _tests(tokens) if tokens.accept("when") else ()
    return st.Definition(*common, name, unit, numerator, denominator, tests)


def _phase(tokens: Tokens, common: Common) -> st.Phase:
    number = tokens.count("the number of the phase", 1, MAX_PHASES)
    tokens.require("of")
    if tokens.words[tokens.at + 1 :][:1] in (["after"], ["before"]):
        sound, side = tokens.name("a sound"), tokens.take("after or before")
        name = f"{st.phase_name(number, (sound,))} {side} {tokens.name('a neighbour')}"
        return st.Phase(*common, (), name)
    sounds: list[str] = []
    position = None
    while not sounds or tokens.next:
        if position is None and tokens.accept("("):
            position = len(sounds)
            sounds.append(tokens.name("a sound"))
            tokens.require(")")
        else:
            sounds.append(tokens.name("a sound"))
    if position is None and len(sounds) > 1:
        tokens.fail("put brackets round the sound of the shape that this phase belongs to")
    return st.Phase(*common, (), st.phase_name(number, tuple(sounds), position))


def _odds(tokens: Tokens, common: Common) -> st.Odds:
    symbol = _defined(tokens, "a symbol")
    tokens.require("gain")
    gain = tokens.number()
    tokens.require("prior")
    return st.Odds(*common, symbol, gain, tokens.number())


def _adaptation(tokens: Tokens, common: Common) -> st.Adaptation:
    phone = tokens.name("a phone")
    tokens.require("of")
    if not (model := re.fullmatch(r"model-([0-9]{1,10})", _defined(tokens, "a model"))):
        tokens.fail("name the model by its checksum, as in model-123")
    weights = [tokens.number()]
    while tokens.next:
        weights.append(tokens.number())
    return st.Adaptation(*common, phone, int(model[1]), tuple(weights))


_KEYWORDS: dict[str, Callable[[Tokens, Common], st.Statement]] = {
    "format": lambda t, common: st.Format(*common, t.count("the format version", 1)),
    "setting": _setting,
    "tract": _tract,
    "dip": _tract,
    "cue": _cue,
    "describe": _describe,
    "grades": _grades,
    "sound": _sound,
    "shape": _shape,
    "neighbours": lambda t, common: st.Neighbours(
        *common, _defined(t, "a name"), t.rest("a sound")
    ),
    "phone": _phone,
    "dimension": _dimension,
    "word": _word,
    "kind": lambda t, common: st.Kind(*common, t.name("the name of a kind"), _cost(t)),
    "plain": lambda t, common: st.Plain(*common, t.rest("a word")),
    "measure": _definition,
    "phase": _phase,
    "string": parse_string,
    "syllable": parse_production,
    "odds": _odds,
    "adaptation": _adaptation,
    "phrase": parse_phrase,
    "pattern": parse_pattern,
    "fact": lambda t, common: st.Facts(*common, t.rest("the name of a fact")),
    "name": lambda t, common: st.Names(*common, _defined(t, "a symbol"), t.rest("a word")),
    "stand-in": lambda t, common: st.StandIn(*common, _defined(t, "a symbol"), t.take("a symbol")),
    "vocabulary": lambda t, common: st.Vocabulary(
        *common, _defined(t, "a name"), t.rest("a symbol")
    ),
}


def _rule(tokens: Tokens, common: Common) -> st.Rule:
    name = tokens.name("the name of a rule")
    tokens.require("=")
    condition = parse_condition(tokens)
    if not tokens.next and re.fullmatch("PR[0-9]", name):  # as the paper prints it: PRj guards PE1j
        return st.Rule(*common, name, condition, "PE1" + name[2])
    tokens.require("->")
    action = tokens.name("an operator or a fact")
    degree = 1.0 if tokens.next in ("", "for") else tokens.number("a degree")
    if not 0 <= degree <= 1:
        tokens.go_to(tokens.at - 1)
        tokens.fail("a degree is from 0 to 1")
    if tokens.next == "for":
        parse_evidence(tokens)
    return st.Rule(*common, name, condition, action, degree)


def _description(tokens: Tokens, common: Common, symbol: str) -> st.Description:
    slots = []
    while tokens.next not in ("", "when", "for"):
        values = [tokens.name("a value of a slot")]
        while tokens.accept("|"):
            values.append(tokens.name("a value of a slot"))
        slots.append(() if values == [st.ANY_VALUE] else tuple(values))
    when = _when(tokens)
    evidence = parse_evidence(tokens) if tokens.next == "for" else None
    return st.Description(*common, symbol, tuple(slots), when, evidence)


def _about_symbol(tokens: Tokens, common: Common) -> st.Statement:
    """A description rule starts with a capital, like NOB; a relation with a set, like long."""
    symbol = _defined(tokens, "a symbol")
    if tokens.next[:1].isupper() or tokens.next == st.ANY_VALUE:
        return _description(tokens, common, symbol)
    inline = []
    while tokens.next not in ("", "when"):
        inline.append(st.Clause(1.0, parse_terms(tokens), True, tokens.place))
    return st.Relation(*common, tuple(inline), symbol, _when(tokens))


def _sets(tokens: Tokens, common: Common) -> st.Sets:
    measure = tokens.name("a measure")
    tokens.require("in")
    unit = tokens.take("a unit")
    tokens.require(":")
    return st.Sets(*common, measure, unit)


def _statement(source: str, place: Place) -> st.Statement:
    line = source.partition("\n")[0]
    if len(line) <= MAX_LINE and (phase := _PHASE.fullmatch(line)):
        return st.Phase(place, line, source, False, (), phase[1])
    sets = _SETS.match(line)  # their corners are most of the words, and are read when needed
    tokens = Tokens(line, place, sets.end() if sets else MAX_LINE)
    common = (place, tokens.text, source, tokens.pinned)
    first, second, *_ = *tokens.words, "", ""
    if second == ":=":
        statement = _about_symbol(tokens, common)
    elif second == "=":
        statement = _rule(tokens, common)
    elif first in _KEYWORDS and not sets:
        tokens.go_to(tokens.at + 1)
        statement = _KEYWORDS[first](tokens, common)
    elif second == "in":
        statement = _sets(tokens, common)
    else:
        hint = suggestion(first, _KEYWORDS) or "; indent a clause, or start a comment with #"
        tokens.fail(f"no statement starts like {first!r}{hint}")
    tokens.end()
    return statement


def parse_file(text: str, file: str, faults: list[Fault]) -> list[st.Statement]:
    """The file's statements. Those that cannot be read go to `faults`."""
    statements = []
    line = 0
    for source in _START.split("\n" + text):
        try:
            statement = _statement(source, Place(file, line)) if line else None
            if statement:
                statements.append(statement)
            if not isinstance(statement, st.Block) and "\n" in source:
                stray = _CONTENT.search(source, source.index("\n"))
                if stray:
                    place = Place(file, line + source.count("\n", 0, stray.end()), len(stray[0]))
                    faults.append(Fault(place, "only a relation or a phase has indented lines"))
        except KnowledgeError as error:
            faults += error.faults
        if len(faults) > MAX_FAULTS:
            break
        line += source.count("\n") + 1
    return statements
