"""How likely it is that an allowed string was said, and not something else like it."""

from collections.abc import Sequence
from math import inf, prod, tanh
from typing import NamedTuple

from ..language import phrases as ph
from ..language.decision_settings import DecisionSettings
from ..results import Meaning, Overruling
from .constraint import Constraint
from .reading import text_of, values_of


class Departure(NamedTuple):
    """A place where an allowed reading differs from the one that the acoustics alone choose."""

    heard: list[Meaning]
    chosen: list[Meaning]
    belief: float = 1.0  # the probability that the constraint is right here

    @property
    def times(self) -> tuple[int, int]:
        tokens = [token for meaning in (*self.heard, *self.chosen) for token in meaning.tokens]
        return min(token.start for token in tokens), max(token.end for token in tokens)

    @property
    def loss(self) -> float:
        return sum(m.score for m in self.heard) - sum(m.score for m in self.chosen)

    def overruling(self) -> Overruling:
        start, end = self.times
        heard, chosen = text_of(self.heard), text_of(self.chosen)
        return Overruling(start / 1000, end / 1000, heard, chosen, round(self.loss, 2))


def logistic(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2


def departures(
    heard: Sequence[Meaning],
    chosen: Sequence[Meaning],
    constraint: Constraint,
    settings: DecisionSettings,
) -> list[Departure]:
    """Those that change the text, in time order."""
    shared = set(heard) & set(chosen)
    sides = [(m, side) for side, own in enumerate((heard, chosen)) for m in own if m not in shared]
    regions: list[Departure] = []
    reach = -inf
    for meaning, side in sorted(sides, key=lambda item: item[0].span):
        if meaning.span[0] >= reach:
            regions.append(Departure([], []))
        (regions[-1].chosen if side else regions[-1].heard).append(meaning)
        reach = max(reach, meaning.span[1])
    changes = (region for region in regions if text_of(region.heard) != text_of(region.chosen))
    return [change._replace(belief=_belief(change, constraint, settings)) for change in changes]


def _belief(change: Departure, constraint: Constraint, settings: DecisionSettings) -> float:
    sides = change.heard, change.chosen
    before, after = (constraint.length([x.symbol for x in values_of(side)]) for side in sides)
    heard, chosen = ([token for meaning in side for token in meaning.tokens] for side in sides)
    margin = settings.match_margin - change.loss
    if heard == chosen and all(meaning.kind != ph.UNKNOWN for meaning in change.heard):
        # The same words in another sense: "oh" as 0, "twenty three" as 2 0 3.
        # "Eighty-one", said as one word, has no 0 in it.
        added_count = max(after - before, 0) * text_of(change.chosen)[-1:].isdigit()
        return 1.0 if before == after else logistic(margin - settings.insertion_cost * added_count)
    if len(heard) == len(chosen) and all(m.phrase and m.values for side in sides for m in side):
        return logistic(margin)  # one word of a phrase for another, as "triple" for "double"
    if any(token.word in constraint.spelling_words for token in heard if token not in chosen):
        margin -= settings.spelling_word_cost
    # Some digit makes any short card valid, so a checksum gets no easier terms for adding one.
    is_easier = after > before and not constraint.checksum
    cost = settings.insertion_cost if is_easier else settings.deletion_cost
    return logistic(margin - cost * abs(after - before))


def belief(
    chosen: Sequence[Meaning], found: Sequence[Departure], settings: DecisionSettings
) -> float:
    """Each departure must be believed by itself, and so must all of them together."""
    count = sum(len(meaning.values) for meaning in chosen if meaning.kind == ph.SYMBOL)
    allowed = settings.match_margin + settings.match_margin_per_symbol * count
    together = logistic(allowed - sum(x.loss for x in found)) if len(found) > 1 else 1.0
    return min(together, prod(departure.belief for departure in found))
