"""What the knowledge calls things, for the pages: each name's meaning, the plan and the sets."""

from collections.abc import Iterator
from math import isinf

from ..errors import Place
from ..language import statements as st
from ..language.knowledge import CONSONANT, REQUESTED, SYLLABLE, VOWEL, Knowledge
from ..signal.operators import OPERATORS
from .records import Record

_FROM_SEGMENTER = {
    SYLLABLE: "the syllable that is being examined",
    VOWEL: "a vowel that the segmenter found",
    CONSONANT: "a consonant that the segmenter found",
}
Term = tuple[str, str, str, Place | None]  # name, kind, meaning and where it is defined


def _terms(knowledge: Knowledge) -> Iterator[Term]:
    """A line's comment is its meaning. Where two things have one name, the first is meant."""

    def stated(kind: str, name: str, line: st.Statement, otherwise: str = "") -> Term:
        return name, kind, line.comment or otherwise or line.text.partition(":=")[2], line.place

    for relation in knowledge.relations:
        if dimension := knowledge.features.get(relation.symbol):
            yield stated("feature", relation.symbol, relation, f"a feature of {dimension}")
    for dimension in dict.fromkeys(knowledge.features.values()):
        yield st.doubt(dimension), "fact", f"the likely words differ in {dimension}", None
        meaning = f"the written rules have left {dimension} in doubt"
        yield st.name_unsettled_fact(dimension), "fact", meaning, None
    for feature in knowledge.features:
        yield st.doubt(feature), "fact", f"only some of the likely words are {feature}", None
    yield st.DETECTOR, "operator", "detector: the acoustic model's opinion of a dimension", None
    yield from (stated("PAC cue", line.name, line) for line in knowledge.all(st.Cue))
    yield from (stated("description", line.name, line) for line in knowledge.all(st.Describe))
    yield from (stated("rule", rule.name, rule, rule.text) for rule in knowledge.all(st.Rule))
    yield from ((name, "operator", operator.title, None) for name, operator in OPERATORS.items())
    yield from ((name, "fact", meaning, None) for name, meaning in _FROM_SEGMENTER.items())
    for line in knowledge.all(st.Facts):
        yield from ((name, "fact", line.comment, line.place) for name in line.names)
    for sound in knowledge.sounds.values():
        examples = f", as in {sound.comment}" if sound.comment else ""
        yield sound.name, "broad sound", f"a {sound.kind}{examples}", sound.place
    defined = {line.name: line.place for line in knowledge.all(st.Definition)}
    for measure in sorted(knowledge.catalogue.measures, key=lambda m: m.name not in defined):
        yield measure.name, "cue", measure.meaning, defined.get(measure.name)
    for phone in knowledge.phones.values():
        yield phone.name, "phone", phone.text.partition(":=")[2], phone.place


def _sets(knowledge: Knowledge) -> Iterator[tuple[str, Record]]:
    scales = knowledge.scales
    for (cue, unit), line in scales.lines.items():
        corners = {
            name: [None if isinf(corner) else corner for corner in own]
            for name, own in scales.sets[cue, unit].items()
        }
        name = f"{cue} in {unit}" if cue == st.DIFFERENCE else cue
        yield name, {"unit": unit, "source": str(line.place), "corners": corners}


def reference(knowledge: Knowledge) -> Record:
    terms: Record = {}
    for name, kind, meaning, place in _terms(knowledge):
        entry = {"kind": kind, "meaning": meaning.strip(), "source": str(place or "")}
        terms.setdefault(name, entry)
    for measure in knowledge.catalogue.measures:
        terms[measure.name]["unit"] = measure.unit
    plan = [
        {"name": rule.name, "facts": rule.condition.facts, "action": rule.action}
        for rule in knowledge.all(st.Rule)
        if rule.condition.facts != (REQUESTED,)
    ]
    return {"terms": terms, "plan": plan, "sets": dict(_sets(knowledge))}
