"""Fit the weights of a few clauses on a bench, and leave every other number as it is."""

from collections.abc import Collection
from functools import cache

from ..errors import UsageError, suggestion
from ..language import statements as st
from ..language.clauses import parse_body
from ..language.knowledge import SHIPPED, Knowledge, read_files
from ..language.layout import formatted
from ..language.parser import parse_file
from ..learning.readings import ReadingLoss
from ..learning.syllables import labelled
from ..learning.weights import Fit, Movable
from .bench import Bench, Side
from .spoken import spoken_words

RIDGE = 0.2  # the pull toward the numbers as written, which holds those that no recording tests
INSERTION_BIAS = 1.0  # as in adapting
ITERATIONS = 60
MOST_OWN = 200  # clauses; with more, the knowledge did not start from what is shipped now


@cache
def _shipped_clauses() -> frozenset[tuple[str, str]]:
    """Each with the name of its rule."""
    files = (item for home in SHIPPED.iterdir() for item in read_files(home).items())
    statements = (s for name, text in files for s in parse_file(text, name, []))
    relations = (s for s in statements if isinstance(s, st.Relation))
    return frozenset((s.symbol, c.text) for s in relations for c in parse_body(s, []).clauses)


def own_clauses(knowledge: Knowledge) -> dict[st.Relation, set[str]]:
    """Those that no shipped rule of the same name has."""
    found: dict[st.Relation, set[str]] = {}
    for relation in knowledge.relations:
        for clause in parse_body(relation, []).clauses:
            if (relation.symbol, clause.text) not in _shipped_clauses():
                found.setdefault(relation, set()).add(clause.text)
    return found


def _loss(side: Side) -> ReadingLoss:
    """A recording is left out if one of its words has no stretch."""
    examined = []
    for entry in side.results:
        words = [word for _, word in spoken_words(side, entry)]
        if all(words) and (candidates := side.hearing(entry).candidates):
            times = [(x.said.label, x.candidate.start, x.candidate.end) for x in words if x]
            examined.append(labelled(candidates, times))
    if not examined:
        raise UsageError("no recording could be matched with its transcript, so none can be used")
    return ReadingLoss(side.recognizer.scorer, examined, INSERTION_BIAS)


def fitted(side: Side, movable: Movable) -> Knowledge:
    """A file that had the standard layout keeps it."""
    arithmetic = Fit(_loss(side), side.knowledge, RIDGE, anchored=True, movable=movable)
    arithmetic.run(ITERATIONS)
    files, written = dict(side.knowledge.files), arithmetic.written().files
    for name in {x.place.file for x in side.knowledge.relations if _moves(x, movable)}:
        was_formatted = formatted(files[name]) == files[name]
        files[name] = formatted(written[name]) if was_formatted else written[name]
    return side.knowledge.with_files(files)


def _moves(relation: st.Relation, movable: Movable) -> bool:
    return any(movable(relation, clause) for clause in (None, *parse_body(relation, []).clauses))


def fit(bench: Bench, knowledge: Knowledge, rules: Collection[str] = ()) -> Knowledge:
    """The user's own clauses and their rules' priors, or else all the numbers of some `rules`."""
    names = {relation.symbol for relation in knowledge.relations}
    if unknown := [name for name in rules if name not in names]:
        raise UsageError(f"there is no rule for {unknown[0]}{suggestion(unknown[0], names)}")
    if rules:
        return fitted(bench.score(knowledge), lambda relation, _: relation.symbol in rules)
    if not (own := own_clauses(knowledge)):
        raise UsageError("every clause is a shipped one; write your own, or name a rule to fit")
    if (count := sum(map(len, own.values()))) > MOST_OWN:
        advice = "name the rules to fit, or use 'spellplan adapt'"
        raise UsageError(f"{count} clauses are not shipped ones, which is too many; {advice}")

    def is_own(relation: st.Relation, clause: st.Clause | None) -> bool:
        return relation in own and (clause is None or clause.text in own[relation])

    return fitted(bench.score(knowledge), is_own)
