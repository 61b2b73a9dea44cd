"""The whole strings that a search has found, and how probable each one is."""

from collections.abc import Iterator
from math import exp, inf, log
from typing import NamedTuple

from ..language import phrases as ph
from ..language.decision_settings import DecisionSettings
from ..results import Meaning
from .constraint import Constraint
from .doubt import logistic
from .graph import log_sum
from .reading import resolved, text_of, values_of
from .rejection import remove_talk
from .search import Path, unwound
from .writing import Writer


class String(NamedTuple):
    text: str
    value: str
    probability: float
    reading: list[Meaning]


def free_strings(
    paths: list[Path], total: float, settings: DecisionSettings, writer: Writer
) -> list[String]:
    """`total` is the log of the odds of all readings. The best reading's string comes first."""
    strings: dict[str, String] = {}
    for path in paths:
        reading, log_odds = remove_talk(
            resolved(unwound(path.link), settings.shortest_talk), settings
        )
        text, probability = text_of(reading), exp(path.total - total) * logistic(abs(log_odds))
        if same := strings.get(text):  # they differ only in their talk
            strings[text] = same._replace(probability=same.probability + probability)
        else:
            strings[text] = String(text, writer.plainly(values_of(reading)), probability, reading)
    return list(strings.values())


class _Allowed(NamedTuple):
    score: float  # log odds
    weight: float  # its entry's
    string: String


def allowed_strings(
    paths: list[Path],
    free: float,
    constraint: Constraint,
    settings: DecisionSettings,
    writer: Writer,
) -> tuple[list[String], float]:
    """Each with its share among them, best first; and the probability that a checksum holds.

    `free` is the score of the best string of all, allowed or not.
    """
    found: list[_Allowed] = []
    valid = invalid = -inf
    for path in paths:
        if not path.progress or not constraint.is_whole(path.progress):
            continue
        reading = resolved(unwound(path.link), 0)
        symbols = [x for meaning in reading if meaning.kind == ph.SYMBOL for x in meaning.symbols]
        if constraint.checksum and not constraint.checksum.is_valid(constraint.bare(symbols)):
            invalid = log_sum((invalid, path.total))
        elif symbols and (written := list(_written(path, reading, constraint, writer))):
            valid = log_sum((valid, path.total))
            if found and path.total < free - settings.match_margin:  # no weight makes it fit
                written = [x._replace(weight=min(x.weight, found[0].weight)) for x in written]
            found += written
    if not found:
        return [], 0.0
    if constraint.checksum:  # one change makes any code valid, so only a likely one is believed
        invalid -= settings.checksum_margin + log(constraint.checksum.one_in)
    return _shared_out(found), exp(valid - log_sum((valid, invalid)))


def _shared_out(found: list[_Allowed]) -> list[String]:
    odds = [(score + log(weight), string) for score, weight, string in found]
    total = log_sum(score for score, _ in odds)
    strings: dict[str, String] = {}
    for score, string in sorted(odds, key=lambda item: -item[0]):
        first = strings.get(string.text, string)
        strings[string.text] = first._replace(probability=first.probability + exp(score - total))
    return sorted(strings.values(), key=lambda string: -string.probability)


def _written(
    path: Path, reading: list[Meaning], constraint: Constraint, writer: Writer
) -> Iterator[_Allowed]:
    """As the pattern writes it, or as each entry of the list that is spelled so."""
    values = values_of(reading)
    said = writer.plainly(values)
    value = writer.in_form(values, constraint.pattern) if constraint.pattern else said
    if value is None:
        return
    if not (constraint.entries and path.progress):
        yield _Allowed(path.total, 1.0, String(text_of(reading), value, 0.0, reading))
        return
    entries = constraint.entries.find(path.progress.prefix)
    exact = [row for row in entries if row[0].upper() == said.upper()]
    if not (exact and not said.isalnum()):  # signs that were said tell entries apart
        exact += [row for row in entries if row not in exact]
    # The scores take every symbol for a guess among them all, which a list's entry is not.
    guesses = log(len(writer.spelled)) * len(path.progress.prefix)
    for entry, weight in exact:
        yield _Allowed(path.total + guesses, weight, String(entry, entry, 0.0, reading))
