"""Explanations as text and as JSON records."""

from collections.abc import Iterator, Sequence
from math import isnan
from textwrap import fill, wrap

from ..language.table import UNKNOWN
from ..workbench.contributions import Contribution, Finding
from ..workbench.explanation import Explanation
from .records import Record
from .words import quantity

REASONS = 5  # printed, and more until they come to all but `REST` of the margin
REST = 0.2
CUES = 3  # printed for each reason
SLIGHT = 0.05  # log odds, which would be printed as 0.0
WIDTH, SOURCE_AT = 100, 78  # columns


def finding_in_words(finding: Finding) -> str:
    """What is so, whichever way the clause is put: `D is not long (12 ms)`."""
    term = finding.term
    if isnan(finding.measured):
        return f"{term.subject} was not measured"
    inside = (finding.membership >= UNKNOWN) != term.negated
    amount = quantity(finding.measured, finding.unit)
    return f"{term.subject} is {'not ' * (not inside)}{term.fuzzy_set} ({amount})"


def contribution_record(part: Contribution) -> Record:
    record: Record = {
        "kind": part.kind,
        "name": part.name,
        "text": part.text,
        "value": part.value,
        "source": str(part.place),
    }
    if part.degree is not None:
        record["degree"] = round(part.degree, 4)
    if part.times:
        record |= {"start": part.times[0] / 1000, "end": part.times[1] / 1000}
    if finding := part.finding:
        record |= {
            "finding": finding_in_words(finding),
            "comment": finding.reason,
            "term": str(finding.term),
            "cue": finding.term.subject,
            "set": finding.term.fuzzy_set,
            "negated": finding.term.negated,
            "measured": None if isnan(finding.measured) else round(finding.measured, 3),
            "unit": finding.unit,
            "membership": round(finding.membership, 4),
            "weight": round(finding.weight, 6),
        }
    return record | {"parts": list(map(contribution_record, part.parts))} if part.parts else record


def explanation_record(explanation: Explanation) -> Record:
    record = {name: value for name, value in vars(explanation).items() if name != "candidate"}
    return record | {
        "contributions": list(map(contribution_record, explanation.contributions)),
        "rivals": [rival._asdict() for rival in explanation.rivals],
        "unfired": [
            {"source": str(place), "rule": rule, "condition": condition, "reason": reason}
            for rule, condition, place, reason in explanation.unfired
        ],
    }


def printed_reasons(explanation: Explanation) -> Sequence[Contribution]:
    found, count = explanation.contributions, REASONS
    while abs(sum(part.value for part in found[count:])) > REST * abs(explanation.margin):
        count += 1
    return found[:count]


def printed_parts(reason: Contribution) -> Sequence[Contribution]:
    return [part for part in reason.parts[:CUES] if abs(part.value) >= SLIGHT]


def _in_words(part: Contribution) -> str:
    if part.kind == "prior":
        return "the rule's prior"
    if not (finding := part.finding):
        return part.text + (f" ({part.degree:.2f})" if part.degree is not None else "")
    text = finding_in_words(finding)
    if finding.membership < UNKNOWN:
        text += f", but {part.name} expects otherwise"
    return text + (f": {finding.reason}" if finding.reason else "")


def _line(value: float, text: str, source: object, depth: int) -> Iterator[str]:
    lead = f"{'':{6 * depth}}{value:+7.1f}  "
    *lines, last = wrap(text, SOURCE_AT - 1, initial_indent=lead, subsequent_indent=" " * len(lead))
    yield from lines
    yield f"{last:<{SOURCE_AT}}{source}".rstrip()


def _lines(
    parts: Sequence[Contribution], shown: Sequence[Contribution], everything: bool, depth: int = 0
) -> Iterator[str]:
    for part in parts if everything else shown:
        yield from _line(part.value, _in_words(part), part.place, depth)
        yield from _lines(part.parts, printed_parts(part), everything, depth + 1)
    if rest := () if everything else parts[len(shown) :]:
        text = f"{len(rest)} smaller" + ("" if depth else f" reason{'s' * (len(rest) > 1)}")
        if abs(value := sum(part.value for part in rest)) >= SLIGHT:
            yield from _line(value, text, "", depth)


def explanation_lines(explanation: Explanation, everything: bool = False) -> Iterator[str]:
    """With `everything`, each clause and each idle rule of the plan."""
    yield fill(explanation.verdict, WIDTH)
    if not explanation.headline:
        return
    yield fill(explanation.headline, WIDTH) + "\n"
    yield from _lines(explanation.contributions, printed_reasons(explanation), everything)
    one, other = (name or "a pause" for name in (explanation.symbol, explanation.versus))
    sides = f"for {one} and minus for {other}" if one != other else "for the first"
    when = f"{explanation.start:.2f}-{explanation.end:.2f} s"
    yield f"\nThese are log odds, at {when}. Plus speaks {sides}."
    yield from (fill(note, WIDTH) for note in explanation.notes)
    if everything and explanation.unfired:
        yield "\nRules that did not fire:"
        for rule in explanation.unfired:
            yield f"  {rule.rule} = {rule.condition}  ({rule.place}): {rule.reason}"
