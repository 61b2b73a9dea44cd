"""Warnings: knowledge that runs, but cannot be doing what its author meant."""

from collections import Counter
from collections.abc import Collection, Iterator

from ..acoustics.phone_model import open_encoder
from ..errors import Fault, KnowledgeError, Place, suggestion
from ..language import statements as st
from ..language.clauses import MAX_CLAUSES, parse_body
from ..language.knowledge import CONSONANT, REQUESTED, SYLLABLE, VOWEL, Knowledge
from ..language.lexicon import WORD_END, WORD_START
from ..language.scales import at
from ..phrases.phrasebook import phrase_warnings

MAX_RELATIONS = 6  # of one word


def _needs(knowledge: Knowledge, measure: str) -> frozenset[str]:
    """The operators that a measure waits for."""
    catalogue = knowledge.catalogue
    return (
        catalogue.needs[catalogue.column[measure]] if measure in catalogue.column else frozenset()
    )


def _lacks(knowledge: Knowledge, condition: st.Condition, facts: Collection[str]) -> list[str]:
    """What no branch of a condition can do without; nothing if one of them can hold.

    An unknown name is an error already, and gets no warning besides.
    """
    lacks = []
    for branch in condition.branches:
        steps = (step for step in branch if not step.absent)
        needed = (_needs(knowledge, s.fact) if s.fuzzy_set else {s.fact} for s in steps)
        lacks.append([x for own in needed for x in sorted(own & knowledge.facts) if x not in facts])
    return list(dict.fromkeys(x for lack in lacks for x in lack)) if all(lacks) else []


def _shadowed(knowledge: Knowledge) -> dict[st.Cue | st.Describe | st.Tract, Place]:
    """Lines that come after one with no tests, which takes everything first."""
    lines: list[tuple[st.Cue | st.Describe | st.Tract, str]] = []
    lines += [(line, "") for line in knowledge.all(st.Tract)]
    lines += [(line, "cue " + line.tract) for line in knowledge.all(st.Cue)]
    lines += [(line, "slot " + line.slot) for line in knowledge.all(st.Describe)]
    closed: dict[str, Place] = {}
    hidden = {}
    for line, group in lines:
        if group in closed:
            hidden[line] = closed[group]
        elif not line.tests:
            closed[group] = line.place
    return hidden


def _spoken(knowledge: Knowledge) -> Iterator[tuple[st.Statement, tuple[str, ...]]]:
    """The broad sounds of each shape and pronunciation. The knowledge may have faults."""
    yield from ((shape, shape.sounds) for shape in knowledge.all(st.Shape))
    for line in knowledge.all(st.WordLine):
        for variant in line.variants:
            phones = (knowledge.phones[name] for name in variant.phones if name in knowledge.phones)
            yield line, tuple(phone.sound for phone in phones)


def reachable(knowledge: Knowledge, *asked: str) -> set[str]:
    """Every fact that some syllable could come to have."""
    hidden, slots = _shadowed(knowledge), knowledge.all(st.Describe)
    facts = {SYLLABLE, VOWEL, CONSONANT, *asked}
    facts |= {
        name for name in knowledge.facts if name.startswith((st.doubt(""), st.UNSETTLED + " "))
    }
    facts |= {sound for _, sounds in _spoken(knowledge) for sound in sounds}
    facts |= {item.name for production in knowledge.grammar for item in production.items}
    facts |= {cue.name for cue in knowledge.all(st.Cue) if cue not in hidden}
    rules = [(rule.condition, rule.action) for rule in knowledge.all(st.Rule)]
    rules += [(when, feature) for when, feature, _ in knowledge.invocations if feature]
    while True:
        new = {action for condition, action in rules if not _lacks(knowledge, condition, facts)}
        unread = {d.slot for d in slots for t in d.tests if _needs(knowledge, t.measure) - facts}
        new |= {line.name for line in slots if line.slot not in unread and line not in hidden}
        if new <= facts:
            return facts
        facts |= new


def _clause_warnings(knowledge: Knowledge, block: st.Relation, facts: set[str]) -> Iterator[Fault]:
    seen: dict[str, Place] = {}
    idle: dict[str, list[st.Clause]] = {}
    clauses, is_feature = parse_body(block, []).clauses, block.symbol in knowledge.features
    if is_feature and len(clauses) > MAX_CLAUSES:
        message = f"{len(clauses)} clauses are more than {MAX_CLAUSES}; drop the lightest"
        yield Fault(block.place, message)
    for clause in clauses:
        if seen.setdefault(clause.text, clause.place) != clause.place:
            earlier = seen[clause.text]
            yield Fault(clause.place, f"duplicate of the clause at {earlier}; add their weights")
        if is_feature and not (clause.reason or (clause in block.inline and block.comment)):
            yield Fault(clause.place, f"'{clause.text}' has no reason; give it in a comment")
        names = (name for term in clause.terms for name in (term.measure, term.minus))
        for operator in sorted({x for name in names for x in _needs(knowledge, name)} - facts):
            idle.setdefault(operator, []).append(clause)
    for operator, (first, *others) in idle.items():
        subject = f"'{first.text}'" + f" and {len(others)} more clause(s)" * bool(others)
        advice = f"no rule runs {operator}; add one to plan.kb, or remove the clause"
        yield Fault(first.place, f"{subject} will always be not measured: {advice}")


def _rule_warnings(knowledge: Knowledge) -> Iterator[Fault]:
    facts, on_request = reachable(knowledge), reachable(knowledge, REQUESTED)
    for rule in knowledge.all(st.Rule):
        if lacks := _lacks(knowledge, rule.condition, on_request):
            cause = f"nothing asserts {' or '.join(lacks)}; add a rule that does"
            yield Fault(rule.place, f"{rule.name} can never fire: {cause}")
    names = {*knowledge.features, *(x for own in knowledge.labels for x in knowledge.names_of(own))}
    judging: list[st.Relation | st.Description]
    judging = [*knowledge.relations, *knowledge.all(st.Description)]
    for s in judging:
        if s.symbol not in names:
            hint = suggestion(s.symbol, names)
            yield Fault(s.place, f"{s.symbol} is no feature or word, so this is unused{hint}")
        if _lacks(knowledge, s.when, facts):
            advice = "add one to plan.kb"
            yield Fault(s.place, f"never invoked: no rule leads to {s.when.text}; {advice}")
    counts: Counter[str] = Counter()
    for relation in knowledge.relations:
        yield from _clause_warnings(knowledge, relation, facts)
        counts[name := relation.symbol] += 1
        if name in knowledge.features and counts[name] == 2:
            yield Fault(relation.place, f"{name} has a rule already, and both count; merge them")
        elif counts[name] == MAX_RELATIONS + 1:
            many = f"{name} has more than {MAX_RELATIONS} relations"
            yield Fault(relation.place, f"{many}; merge two of them")


def _feature_warnings(knowledge: Knowledge) -> Iterator[Fault]:
    judged = {relation.symbol for relation in knowledge.relations}
    borne = {WORD_START, WORD_END, *(x for own in knowledge.phones.values() for x in own.features)}
    lines: list[st.Dimension | st.Phone] = [*knowledge.all(st.Dimension), *knowledge.all(st.Phone)]
    places = {name: at(line.place, name) for line in reversed(lines) for name in line.features}
    for name, place in places.items():
        if name not in borne:
            yield Fault(place, f"no phone has the feature {name}{suggestion(name, borne)}")
        elif name not in judged:
            yield Fault(place, f"no rule judges {name}; add '{name} := when ...' with its clauses")


def _word_warnings(knowledge: Knowledge) -> Iterator[Fault]:
    phases = {phase.name for phase in knowledge.phases}
    for line, sounds in (
        () if knowledge.grammar or knowledge.needs_model_file else _spoken(knowledge)
    ):
        for position, sound in enumerate(map(knowledge.sounds.get, sounds)):
            names = {st.phase_name(1, sounds, position), st.phase_name(1, (sounds[position],))}
            if sound and not sound.is_any and not names & phases:
                cause = f"{sound.name} has no phases"
                yield Fault(line.place, f"this can never be heard: {cause}")
    for plain in knowledge.all(st.Plain):
        for name in plain.words:
            if name not in knowledge.words:
                hint = suggestion(name, knowledge.words)
                yield Fault(at(plain.place, name), f"there is no word {name}{hint}")
            elif not knowledge.words[name].plain or not knowledge.words[name].values:
                yield Fault(at(plain.place, name), f"{name} stands for no symbol, so is not plain")
    if knowledge.all(st.WordLine):
        yield from phrase_warnings(knowledge)


def _duplicates(knowledge: Knowledge) -> Iterator[Fault]:
    keys: list[tuple[st.Statement, object]] = []
    keys += [(s, (s.condition.branches, s.action)) for s in knowledge.all(st.Rule)]
    keys += [(s, (s.symbol, s.sounds)) for s in knowledge.all(st.Shape)]
    keys += [(s, (s.symbol, s.slots, s.when.branches)) for s in knowledge.all(st.Description)]
    first: dict[object, Place] = {}
    for s, key in keys:
        if first.setdefault(key, s.place) != s.place:
            yield Fault(s.place, f"duplicate of {first[key]}; remove one")


def warnings(knowledge: Knowledge) -> Iterator[Fault]:
    for line, first in _shadowed(knowledge).items():
        advice = f"{first} has no tests and comes first; move this above it"
        yield Fault(line.place, f"never reached: {advice}")
    for found in (_rule_warnings, _feature_warnings, _word_warnings, _duplicates):
        yield from found(knowledge)


def check(knowledge: Knowledge) -> tuple[list[Fault], list[Fault]]:
    """Return the faults that stop a run, and the warnings, of knowledge that need not be strict."""
    faults = knowledge.faults
    if knowledge.needs_model_file and not faults:
        try:
            open_encoder(knowledge)
        except KnowledgeError as error:
            faults = list(error.faults)
    return sorted(set(faults)), sorted(set(warnings(knowledge)))
