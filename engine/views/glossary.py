"""Symbols, words, phones, features and cues in plain English, for `spellplan show`."""

from collections.abc import Iterator
from math import isinf
from textwrap import fill

from ..language import statements as st
from ..language.clauses import parse_body
from ..language.editing import number
from ..language.knowledge import Knowledge
from ..language.lexicon import WORD_END, WORD_START, Word
from ..language.phrases import Phrase
from ..signal.operators import OPERATORS
from ..workbench.wording import condition_in_words, listed, sound_in_words, sounds_in_words

STRONGEST = 5  # clauses of a relation about a word, unless all are asked for
EXAMPLES = 12  # words or rules that are named in a list
WIDTH = 100


def set_in_words(corners: st.Corners, unit: str) -> str:
    low, full_from, full_to, high = map(number, corners)
    unit = "" if unit in ("ratio", "count") else f" {unit}"
    if isinf(corners.rise_from):
        return f"fully up to {full_to}{unit}, not at all from {high}"
    if isinf(corners.fall_to):
        return f"fully from {full_from}{unit}, not at all up to {low}"
    return f"fully from {full_from} to {full_to}{unit}, not at all outside {low} to {high}"


def _some(names: list[str]) -> str:
    more = [f"{len(names) - EXAMPLES} more"] * (len(names) > EXAMPLES)
    return listed([*names[:EXAMPLES], *more])


def _relation(knowledge: Knowledge, relation: st.Relation, most: int | None) -> Iterator[str]:
    scales, body = knowledge.scales, parse_body(relation, [])
    clauses = sorted(body.clauses, key=lambda clause: -clause.weight)
    yield f"\nJudged {condition_in_words(relation.when)}, it is likelier if:  ({relation.place})"
    for clause in clauses[:most]:
        for index, term in enumerate(clause.terms):
            column, _, corners = scales.resolve(term)
            lead = "   or" if index else f"{body.gain * clause.weight:5.2f}"
            reason = f": {clause.reason}" * bool(clause.reason and not index)
            meaning = scales.measures[column].meaning + f", less {term.minus}" * bool(term.minus)
            yield f"  {lead}  {term.subject} is {'not ' * term.negated}{term.fuzzy_set}{reason}"
            yield f"           {meaning}"
            yield f"           {term.fuzzy_set}: {set_in_words(corners, scales.unit(term))}"
    if lighter := len(clauses) - len(clauses[:most]):
        yield f"         and {lighter} lighter clauses (--all lists them)"


def _about(knowledge: Knowledge, label: str, everything: bool) -> Iterator[str]:
    """The relations and description rules that speak for one word alone."""
    names = set(knowledge.names_of(label)) - set(knowledge.features)
    for relation in knowledge.relations:
        if relation.symbol in names:
            yield from _relation(knowledge, relation, None if everything else STRONGEST)
    if rules := [rule for rule in knowledge.all(st.Description) if rule.symbol in names]:
        yield "\nIts usual descriptions:"
    for rule in rules:
        slots = zip(knowledge.slots, rule.slots)
        text = ", ".join(f"{slot} {' or '.join(values)}" for slot, values in slots if values)
        yield f"  {condition_in_words(rule.when)}: {text or 'anything'}  ({rule.place})"


def _phone(knowledge: Knowledge, name: str) -> str:
    phone = knowledge.phones[name]
    features = f": {', '.join(phone.features)}" * bool(phone.features)
    return sound_in_words(knowledge.sounds[phone.sound]) + features


def _meaning(knowledge: Knowledge, word: Word) -> Iterator[str]:
    if word.kind == Word.SYMBOL:
        yield f"It stands for {' '.join(word.values)}."
        return
    if word.kind:
        values = f", with the value {' '.join(word.values)}" * bool(word.values)
        yield f"It is of the kind {word.kind}{values}."
    for rule in knowledge.all(Phrase):
        if any({word.name, word.kind} & set(slot.names) for slot in rule.slots):
            yield f"  {' '.join(rule.text.split())}  ({rule.place})"


def word_lines(knowledge: Knowledge, label: str, everything: bool) -> Iterator[str]:
    """A word or `?`. The features of each phone are judged by rules that all words share."""
    phones: dict[str, None] = {}
    for said in (said for said in knowledge.pronunciations if said.label == label):
        cost = f", at a cost of {said.cost:g}" * bool(said.cost)
        if said.phones:
            yield f'"{said.name}" is said as {" ".join(said.phones)}{cost}.  ({said.place})'
            phones |= dict.fromkeys(said.phones)
        else:
            sounds = sounds_in_words(knowledge, said.sounds)
            yield f"{said.name} is said as {sounds}.  ({said.place})"
    for name in phones:
        yield f"  {name:<3} {_phone(knowledge, name)}  ({knowledge.phones[name].place})"
    if phones:
        yield from _meaning(knowledge, knowledge.words[label])
    yield from _about(knowledge, label, everything)


def symbol_lines(knowledge: Knowledge, symbol: str, everything: bool) -> Iterator[str]:
    """Its own name in full and, unless `everything` is asked for, its other words by name."""
    words = [w for w in knowledge.words.values() if (w.kind, w.values) == (Word.SYMBOL, (symbol,))]
    shown = [word for word in words if word.plain or everything] or words[:1]
    for word in shown:
        yield from word_lines(knowledge, word.name, everything)
    if others := [f'"{word.name}"' for word in words if word not in shown]:
        yield f"\n{symbol} is also said as {listed(others)}."
    for spoken, meant in knowledge.stand_ins.items():
        if meant == symbol:
            yield f"The name of {spoken} may stand in for it."


def phone_lines(knowledge: Knowledge, name: str) -> Iterator[str]:
    phone = knowledge.phones[name]
    yield f"{name} is {_phone(knowledge, name)}.  ({phone.place})"
    alike = [x.name for x in knowledge.phones.values() if x.sound == phone.sound and x != phone]
    if alike:
        yield f"The segmenter does not tell it from {listed(alike, 'or')}; its features do."
    words = dict.fromkeys(said.name for said in knowledge.pronunciations if name in said.phones)
    yield fill(f"It is in {_some(list(words)) or 'no word'}.", WIDTH)


def feature_lines(knowledge: Knowledge, name: str) -> Iterator[str]:
    dimension = knowledge.features[name]
    others = [x for x, own in knowledge.features.items() if own == dimension and x != name]
    against = f", as against {listed(others)}" * bool(others)
    yield f"{name} is a feature" + f" of {dimension}" * (dimension != name) + f"{against}."
    if phones := [phone.name for phone in knowledge.phones.values() if name in phone.features]:
        yield fill(f"It belongs to {listed(phones)}.", WIDTH)
    elif name in (WORD_START, WORD_END):
        yield f"It belongs to the {'first onset' if name == WORD_START else 'last coda'} of a word."
    if any(line.exclusive and name in line.features for line in knowledge.all(st.Dimension)):
        yield f"A sound has just one {dimension}, so their rules compete."
    rules = [relation for relation in knowledge.relations if relation.symbol == name]
    for relation in rules:
        yield from _relation(knowledge, relation, None)
    if not rules:
        yield "No rule judges it."


def cue_lines(knowledge: Knowledge, name: str) -> Iterator[str]:
    catalogue = knowledge.catalogue
    column = catalogue.column[name]
    unit = catalogue.measures[column].unit
    yield fill(f"{name}, in {unit}: {catalogue.measures[column].meaning}.", WIDTH)
    for line in knowledge.all(st.Definition):
        if line.name == name:
            yield f"It is {line.text.partition(':=')[2].strip()}.  ({line.place})"
    operators = (f"{x} ({OPERATORS[x].title})" for x in sorted(catalogue.needs[column]))
    yield f"It is measured by {listed(operators)}."
    for set_name, corners in knowledge.scales.sets.get((name, unit), {}).items():
        place = knowledge.scales.lines[name, unit].place
        yield f"  {set_name}: {set_in_words(corners, unit)}  ({place})"
    uses = [
        f"  {relation.symbol}: {clause.weight:g} {clause.text}  ({clause.place})"
        for relation in knowledge.relations
        for clause in parse_body(relation, []).clauses
        if any(name in (term.measure, term.minus) for term in clause.terms)
    ]
    yield "These clauses read it:" if uses else "No clause reads it."
    yield from uses[:EXAMPLES]
    if len(uses) > EXAMPLES:
        yield f"  and {len(uses) - EXAMPLES} more"
