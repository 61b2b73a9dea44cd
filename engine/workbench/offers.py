"""Turn a cue that separates two sounds into a clause, and try it."""

from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from ..errors import Place
from ..language import statements as st
from ..language.clauses import parse_body
from ..language.editing import INDENT, sets_line
from ..language.knowledge import Knowledge
from ..language.layout import formatted
from .bench import Bench, Side
from .fitting import fitted
from .separation import FEWEST, Separation, share_above, sounds_named, values_by_relation

DIGITS = 3  # significant, of a set's corners


class Offer(NamedTuple):
    rule: str  # the feature or word that the clause speaks for
    place: Place  # of the clause, in the new knowledge
    clause: str  # its line
    sets: str  # the line that has its fuzzy set
    before: int  # errors on the bench, which the weight was fitted on
    after: int
    knowledge: Knowledge


def _best_rule(side: Side, cue: str, high: set[str], low: set[str]) -> st.Relation | None:
    """Of those that speak for the higher sound alone or for the lower, the one whose own tokens
    the cue tells apart best, wherever the plan has it judged."""
    relations, shares = side.knowledge.relations, {}
    rows = [
        row
        for row, relation in enumerate(relations)
        if relation.symbol in high | low and not (relation.pinned or relation.inline)
    ]
    values = values_by_relation(side, cue, rows)
    for row in rows:
        has, lacks = ([x.value for x in values[row] if x.has_feature == b] for b in (True, False))
        if min(len(has), len(lacks)) >= FEWEST:
            is_high = relations[row].symbol in high
            shares[relations[row]] = share_above(has, lacks) if is_high else share_above(lacks, has)
    return max(shares, key=lambda relation: shares[relation], default=None)


def _with_clause(
    knowledge: Knowledge, relation: st.Relation, line: str, cue: str, sets: str
) -> Knowledge:
    """A cue's first sets go at the end of the file that has most of the others."""
    lines = {name: text.split("\n") for name, text in knowledge.files.items()}
    stated = knowledge.scales.lines
    if old := next((s for (name, _), s in stated.items() if name == cue), None):
        comment = f"   # {old.comment}" * bool(old.comment)
        lines[old.place.file][old.place.line - 1] = sets + "   pinned" * old.pinned + comment
    else:
        homes = [s.place.file for s in stated.values()] or [relation.place.file]
        lines[max(sorted(set(homes)), key=homes.count)] += [sets, ""]
    places = (relation.place, *(clause.place for clause in parse_body(relation, []).clauses))
    lines[relation.place.file].insert(max(place.line for place in places), INDENT + line)
    files = dict(knowledge.files)
    for name, text in knowledge.files.items():
        if (new := "\n".join(lines[name])) != text:
            files[name] = formatted(new) if formatted(text) == text else new
    return knowledge.with_files(files)


def offer(
    bench: Bench, knowledge: Knowledge, one: str, other: str, separation: Separation
) -> Offer | None:
    """None if no rule that parts the two is judged where the cue is measured, or it is no help."""
    side, cue = bench.score(knowledge), separation.cue
    medians = (float(f"{np.median(x):.{DIGITS}g}") for x in (separation.ours, separation.theirs))
    sounds = zip(medians, (one, other), sounds_named(knowledge, one, other))
    (least, low, lower), (most, high, higher) = sorted(sounds, key=lambda sound: sound[0])
    for_high, for_low = set(higher.rules - lower.rules), set(lower.rules - higher.rules)
    if least == most or not (relation := _best_rule(side, cue, for_high, for_low)):
        return None
    if relation.symbol in for_high:
        word, corners = "high", st.Corners(least, most, inf, inf)
        reason = f"higher in {high} than in {low}"
    else:
        word, corners = "low", st.Corners(-inf, -inf, least, most)
        reason = f"lower in {low} than in {high}"
    sets = knowledge.scales.sets.get((cue, separation.unit), {})
    names = (f"{word}-{number}" if number > 1 else word for number in count(1))
    name = next(name for name in names if name not in sets)
    line, text = sets_line(cue, separation.unit, sets | {name: corners}), f"{name} {cue}"
    draft = _with_clause(knowledge, relation, f"0 {text}   # {reason}", cue, line)
    new = fitted(bench.score(draft), lambda _, clause: bool(clause and clause.text == text))
    twin = new.relations[knowledge.relations.index(relation)]
    clause = next(x for x in parse_body(twin, []).clauses if x.text == text)
    if not clause.weight:
        return None
    before, after = (own.evaluation.total.errors for own in (side, bench.score(new)))
    written = f"{clause.weight:g} {text}   # {reason}"
    return Offer(str(relation.symbol), clause.place, written, line, before, after, new)
