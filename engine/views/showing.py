"""The plan, its rules and the measures, for `spellplan show`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import fill

from ..language import statements as st
from ..language.clauses import parse_body
from ..language.knowledge import Knowledge
from ..rules.compiler import HOLDS
from ..rules.planner import Production
from ..signal import contour, steps
from ..signal.measure import Measure
from ..signal.operators import OPERATORS

_INTRODUCTION = """# Cues and measures

`spellplan show measures` prints this page. Band levels are in dB above the speaker's average
speech in that band, with the background removed. Bands are named by their centres for a voice at
the reference pitch. The paper names LDD, SDD, LPK, SPK and MNS, the values of the five slots, D,
ZQ and ZR. The other cues follow our recollection of the authors' other work, which we could not
check. Every other measure, and every threshold, is ours."""


def plan_edges(knowledge: Knowledge) -> Iterator[tuple[str, str]]:
    """From each fact to the rules that read it, from those to their actions, and on."""
    for rule in knowledge.all(st.Rule):
        yield from ((fact, rule.name) for fact in rule.condition.facts)
        yield rule.name, rule.action
    for when, feature, _ in knowledge.invocations:
        yield from ((fact, feature) for fact in when.facts if feature)
    for name in OPERATORS:
        yield from ((name, value) for value in described_by(knowledge, name))


def _reads(knowledge: Knowledge, operator: str, measures: Iterable[str]) -> bool:
    catalogue = knowledge.catalogue
    return any(operator in catalogue.needs[catalogue.column[name]] for name in measures)


def described_by(knowledge: Knowledge, operator: str) -> list[str]:
    """The values of the slots that read an operator's measures."""
    lines = knowledge.all(st.Describe)
    slots = {d.slot for d in lines if _reads(knowledge, operator, (t.measure for t in d.tests))}
    return [value for slot, values in knowledge.slots.items() if slot in slots for value in values]


def _features_reading(knowledge: Knowledge, operator: str) -> Iterator[str]:
    for relation in knowledge.relations:
        if relation.symbol in knowledge.features:
            terms = (term for clause in parse_body(relation, []).clauses for term in clause.terms)
            if _reads(knowledge, operator, (term.measure for term in terms)):
                yield relation.symbol


def plan_lines(knowledge: Knowledge) -> Iterator[str]:
    rules = knowledge.all(st.Rule)
    for action in dict.fromkeys(rule.action for rule in rules):
        for rule in (rule for rule in rules if rule.action == action):
            yield f"{rule.name} = {rule.condition.text}  ({rule.place})"
        values = described_by(knowledge, action)
        title = (
            f", {OPERATORS[action].title}"
            if action in OPERATORS
            else {st.DETECTOR: ", detector", st.HALT: ""}.get(action, ", a fact")
        )
        yield f"  '--> {action}{title}" + f"; asserts {' '.join(values)}" * bool(values)
        for rule in rules:
            if used := [fact for fact in rule.condition.facts if fact in (action, *values)]:
                yield f"         '--> {rule.name}, through {' '.join(used)}"
        if features := " ".join(_features_reading(knowledge, action)):
            yield fill(f"         '--> cues for {features}", 100, subsequent_indent=" " * 14)
        about_words = (x for x in knowledge.invocations if not x.feature)
        if count := sum(len(x.members) for x in about_words if {action, *values} & {*x.when.facts}):
            yield f"         '--> {count} relations and descriptions"
    judged: dict[str, list[str]] = {}
    for when, feature, _ in knowledge.invocations:
        if feature:
            judged.setdefault(when.text, []).append(feature)
    for text, names in judged.items():
        yield f"when {text}\n  '--> judges {' '.join(names)}"


def plan_dot(knowledge: Knowledge) -> Iterator[str]:
    yield "digraph plan {\n  rankdir=LR"
    yield from (f'  "{rule.name}" [shape=box]' for rule in knowledge.all(st.Rule))
    yield from (f'  "{start}" -> "{end}"' for start, end in plan_edges(knowledge))
    yield "}"


def _pattern(step: st.Step, knowledge: Knowledge) -> str:
    if step.fuzzy_set:
        operators = sorted(knowledge.catalogue.needs[knowledge.catalogue.column[step.fact]])
        field = f'**{{"{step.fact}": P(lambda value: {step.fuzzy_set}(value) >= {HOLDS})}}'
        return " | ".join(f"{name}({field})" for name in operators)
    degree = f"degree=P(lambda degree: degree >= {HOLDS})" * (step.fact in knowledge.concluded)
    return f"{step.fact.replace(' ', '_')}({degree})"


def rule_lines(knowledge: Knowledge, production: Production, salience: int) -> Iterator[str]:
    """The experta rule that a precondition compiles to."""
    name, place, condition, rule, _ = production
    yield f"# {rule.text if rule else f'{name} := when {condition.text}'}  ({place})"
    several = len(condition.branches) > 1
    yield "@Rule(OR(" if several else "@Rule("
    for branch in condition.branches:
        yield "    AND("
        for n, step in enumerate((step for step in branch if not step.absent), 1):
            yield f"        AS.f{n} << {_pattern(step, knowledge)},"
            if n > 1 and step.ordered:
                test = f'f{n - 1}["end"] {"==" if step.directly else "<="} f{n}["start"]'
                yield f"        TEST(lambda f{n - 1}, f{n}: {test}),"
        yield from (f"        NOT({_pattern(step, knowledge)})," for step in branch if step.absent)
        yield "    ),"
    yield f"{'), ' * several}salience={salience})"
    yield f"def {name}(engine):"
    verb = (
        "judge"
        if not rule
        else "run"
        if rule.action in (*OPERATORS, st.DETECTOR, st.HALT)
        else "assert"
    )
    yield f"    ...  # {verb} {rule.action if rule else name}"


def _measure_table(title: str, measures: Iterable[Measure]) -> Iterator[str]:
    yield f"\n## {title}\n\n| Measure | Unit | Meaning |\n|---|---|---|"
    for (unit, meaning), run in groupby(
        measures, lambda m: (m.unit, m.meaning.rsplit(", near ")[0])
    ):
        first, *rest = (m.name for m in run)
        more = " " + " ".join(name.rpartition(".")[2] for name in rest) if rest else ""
        yield f"| `{first}`{more} | {unit} | {meaning} |"


def catalogue(knowledge: Knowledge) -> Iterator[str]:
    """Markdown: the reference page is this text."""

    def table(
        title: str, heading: str, lines: Sequence[st.Tract | st.Cue | st.Describe | st.Definition]
    ) -> Iterator[str]:
        if lines:
            yield f"\n## {title}\n\n| Name | {heading} | Meaning |\n|---|---|---|"
        for line in lines:
            unit = f" ({line.unit})" if isinstance(line, st.Definition) else ""
            body = line.text.partition(":=")[2].strip()
            yield f"| `{line.name}`{unit} | `{body}` | {line.comment} |"

    yield _INTRODUCTION
    yield from table("Cues that the knowledge defines", "Made from", knowledge.all(st.Definition))
    for title, lines in (
        ("Tracts: the kinds of 10 ms frame", knowledge.all(st.Tract)),
        ("Primary Acoustic Cues: runs of one tract", knowledge.all(st.Cue)),
        ("Values of the description's slots", knowledge.all(st.Describe)),
    ):
        yield from table(title, "Holds when", lines)
    for operator in OPERATORS.values():
        yield from _measure_table(f"{operator.name}: {operator.title}", operator.measures)
    yield from _measure_table("For tracts", contour.FRAME_MEASURES)
    yield from _measure_table("For cues", contour.CUE_MEASURES)
    yield from _measure_table("For the phases of formats 1 and 2", steps.MEASURES)
