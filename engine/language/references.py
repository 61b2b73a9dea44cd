"""Faults that stop a run: a name that nothing defines, or a statement made twice."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import MISSING, fields
from typing import TYPE_CHECKING

from ..errors import Fault, Place, suggestion
from ..signal import contour, operators, steps
from ..signal.measure import Measure
from ..signal.spectrum import BANDS
from . import statements as st
from .phrases import NamedPattern, Phrase
from .scales import at
from .settings import RETIRED_SETTINGS, Settings

if TYPE_CHECKING:
    from .knowledge import Knowledge

FORMAT = 3
MAX_BRANCHES = 5000  # of all preconditions together
SETTINGS = {field.name.replace("_", "-"): field.metadata["range"] for field in fields(Settings)}
_VALUE_COUNTS = {"speech-spectrum": len(BANDS), "vowel-lift": len(BANDS), "calibration": 4}
_NEEDED = [name for name, field in zip(SETTINGS, fields(Settings)) if field.default is MISSING]


def _known(s: st.Statement, words: Iterable[str], what: str, known: Collection[str]) -> list[Fault]:
    return [
        Fault(at(s.place, word), f"unknown {what} {word}{suggestion(word, known)}")
        for word in words
        if word not in known
    ]


def _tests(s: st.Tract | st.Cue | st.Describe, measures: Iterable[Measure]) -> list[Fault]:
    return _known(s, (test.measure for test in s.tests), "measure", {m.name for m in measures})


def identity(s: st.Statement) -> str | None:
    """What a statement defines, if that may be defined only once."""
    match s:
        case st.Phase():
            return f"phase {s.name}"
        case st.Sets():
            return f"{s.measure} in {s.unit}"
        case st.WordLine():
            return f"word {s.name}"
        case st.Rule() | st.Setting() | st.Sound() | st.Vocabulary():
            return f"{type(s).__name__.lower()} {s.name}"
        case st.Phone() | st.Dimension() | st.Kind() | st.Neighbours():
            return f"{type(s).__name__.lower()} {s.name}"
        case Phrase():
            return f"phrase {s.name}"
        case NamedPattern():
            return f"pattern {s.name}"
        case st.Definition():
            return f"measure {s.name}"
        case st.Adaptation():
            return f"adaptation {s.phone}"
        case st.Odds():
            return f"odds {s.symbol}"
    return None


def _whole(knowledge: Knowledge) -> Iterator[Fault]:
    """What a knowledge base must have somewhere."""
    top = Place("cues.kb", 1)
    if not knowledge.all(st.Format):
        yield Fault(top, f"no format version; add the line 'format {FORMAT}'")
    stated = {setting.name for setting in knowledge.all(st.Setting)}
    for name in _NEEDED:
        if name not in stated:
            yield Fault(top, f"the setting {name} is missing; copy it from 'spellplan init'")
    has_pause = any(s.kind == "pause" and not s.is_any for s in knowledge.all(st.Sound))
    if not (has_pause or knowledge.grammar or knowledge.needs_model_file):
        yield Fault(Place("sounds.kb", 1), "no pause; add 'sound pause := pause in 1 phase'")
    if not knowledge.symbols:
        yield Fault(
            Place("words.kb", 1), "no word stands for a symbol; add 'word bee := b iy -> B'"
        )
    conditions = [rule.condition for rule in knowledge.all(st.Rule)]
    conditions += [invocation.when for invocation in knowledge.invocations]
    if sum(len(condition.branches) for condition in conditions) > MAX_BRANCHES:
        message = f"the preconditions expand to more than the limit of {MAX_BRANCHES} alternatives"
        yield Fault(Place("plan.kb", 1), message)


def _description(s: st.Description, slots: dict[str, tuple[str, ...]]) -> Iterator[Fault]:
    if len(s.slots) != len(slots):
        yield Fault(s.place, f"a description has {len(slots)} slots: {', '.join(slots)}")
        return
    for values, (slot, known) in zip(s.slots, slots.items()):
        yield from _known(s, values, f"{slot} value", known)


def _word(s: st.WordLine, knowledge: Knowledge, vowels: set[str]) -> Iterator[Fault]:
    for variant in s.variants:
        unknown = _known(s, variant.phones, "phone", knowledge.phones)
        yield from unknown
        if not unknown and not vowels & {knowledge.phones[x].sound for x in variant.phones}:
            yield Fault(s.place, "a word needs a vowel")
    if len(s.meaning) > 1 and len(s.meaning[0]) > 1:
        yield from _known(s, s.meaning[:1], "kind", [x.name for x in knowledge.all(st.Kind)])
    if s.name == st.OTHER or any(shape.symbol == s.name for shape in knowledge.all(st.Shape)):
        yield Fault(s.place, f"{s.name} is the name of a shape; give the word another")


def _condition(s: st.Statement, condition: st.Condition, knowledge: Knowledge) -> Iterator[Fault]:
    yield from _known(s, condition.facts, "cue or fact", knowledge.facts)
    for term in condition.terms:
        if problem := knowledge.scales.problem(term):
            yield Fault(at(s.place, problem[0]), problem[1])


def reference_faults(knowledge: Knowledge) -> Iterator[Fault]:
    yield from _whole(knowledge)
    units = {m.name: m.unit for m in (*steps.MEASURES, *knowledge.catalogue.measures)}
    named = {name for line in knowledge.all(st.Facts) for name in line.names}
    described = {line.name for line in knowledge.all(st.Describe)}
    vowels = {name for name, sound in knowledge.sounds.items() if sound.kind == "vowel"}
    first: dict[str, Place] = {}
    for s in knowledge.statements:
        if (name := identity(s)) and first.setdefault(name, s.place) != s.place:
            yield Fault(s.place, f"duplicate: {name} is already at {first[name]}; remove one")
        match s:
            case st.Phase():  # the commonest statements come first
                pass
            case st.Sets() if s.measure != st.DIFFERENCE:
                yield from _known(s, [s.measure], "measure", units)
                if units.get(s.measure, s.unit) != s.unit:
                    yield Fault(at(s.place, s.unit), f"{s.measure} is in {units[s.measure]}")
            case st.WordLine():
                yield from _word(s, knowledge, vowels)
            case st.Format() if s.version > FORMAT:
                yield Fault(s.place, f"format {s.version} needs a newer Spellplan; upgrade it")
            case st.Setting() if s.name not in RETIRED_SETTINGS:
                yield from _known(s, [s.name], "setting", SETTINGS)
                wanted = _VALUE_COUNTS.get(s.name, 1)
                if len(s.values) != wanted:
                    yield Fault(s.place, f"{s.name} takes {wanted} number(s), not {len(s.values)}")
                least, most = SETTINGS.get(s.name, (min(s.values), max(s.values)))
                if not least <= min(s.values) <= max(s.values) <= most:
                    yield Fault(s.place, f"{s.name} must be from {least} to {most}")
            case st.Tract():
                yield from _tests(s, contour.FRAME_MEASURES)
            case st.Cue():
                yield from _tests(s, contour.CUE_MEASURES)
                yield from _known(s, [s.tract], "tract", [t.name for t in knowledge.all(st.Tract)])
            case st.Describe():
                yield from _tests(s, knowledge.catalogue.measures)
            case st.Grades():
                yield from _known(s, s.names, "slot value", described)
            case st.Shape():
                unknown = _known(s, s.sounds, "sound", knowledge.sounds)
                yield from unknown
                if not unknown and vowels.isdisjoint(s.sounds):
                    yield Fault(s.place, "a shape needs a vowel")
            case st.Phone():
                yield from _known(s, [s.sound], "sound", knowledge.sounds)
            case st.Neighbours():
                yield from _known(s, s.sounds, "sound", knowledge.sounds)
            case st.Rule():
                yield from _condition(s, s.condition, knowledge)
                for fault in _known(
                    s, [s.action], "operator", [*operators.OPERATORS, *named, st.DETECTOR, st.HALT]
                ):
                    hint = f" (to assert a fact of that name, add the line 'fact {s.action}')"
                    yield fault._replace(message=fault.message + hint)
            case st.Description():
                yield from _description(s, knowledge.slots)
                yield from _condition(s, s.when, knowledge)
            case st.Relation():
                yield from _condition(s, s.when, knowledge)
