"""Whether something that a constraint allows was said, and what."""

from collections.abc import Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from ..acoustics.model import FRAME_MS
from ..language import phrases as ph
from ..language.decision_settings import DecisionSettings
from ..results import Meaning, Rejection
from .constraint import Constraint
from .doubt import Departure, belief, departures, logistic
from .reading import list_pauses, resolved, unknown_ms
from .rejection import find_code_spans, mark_as_talk, score_meaning
from .search import BEAM, Search, unwound
from .strings import String, allowed_strings
from .writing import Writer

MAX_SPANS = 8  # ways to set talk aside that are tried
MIN_SPLIT_PAUSE_MS = 700  # between two codes that are taken for two answers
MIN_VALID_PROBABILITY = 0.01  # below it, a checksum fails outright


class Verdict(NamedTuple):
    strings: list[String]  # the allowed ones, best first, each with its probability
    departures: list[Departure]  # of the best from what was heard
    rejection: Rejection  # "" for a match
    reading: list[Meaning]  # of the best, with all the talk beside it


class Matcher:
    def __init__(
        self,
        constraint: Constraint,
        settings: DecisionSettings,
        writer: Writer,
        beam: float,
        nbest: int,
    ) -> None:
        self._constraint, self._settings, self._writer = constraint, settings, writer
        self._beam, self._nbest = beam, nbest
        self._talk_rate = settings.talk_rate or settings.talk_clarity
        self.free = Search(BEAM, 0)
        self.bound = Search(beam, nbest, constraint, self.free)
        self._meanings: list[Meaning] = []

    def advance(self, meanings: list[Meaning]) -> None:
        self._meanings += meanings
        self.free.advance(meanings)
        link = self.free.endings()[0].link
        per_symbol = self._settings.match_margin_per_symbol * (link.depth if link else 0)
        self.bound.advance(meanings, self._beam + per_symbol)

    def verdict(self) -> Verdict:
        """On all that was heard or, failing that, on what is left when some is taken for talk."""
        whole = self._verdict(1.0, [], [])
        if not whole.rejection:
            return whole
        heard = resolved(unwound(self.free.endings()[0].link), inf)
        spans = find_code_spans(heard, self._settings, self._talk_rate)
        longest = max(spans, key=lambda span: span.stop - span.start, default=None)
        if not (longest and self._talk_rate):
            return whole
        for log_odds, start, stop in spans[:MAX_SPANS]:
            # That the rest is an allowed code is evidence too: it pays half the cost of the talk.
            fit = logistic(log_odds - longest.log_odds + self._settings.code_in_talk_cost / 2)
            if fit < 0.5 or (start, stop) == longest[1:]:
                continue
            before, after = heard[:start], heard[stop:]
            first = before[-1].span[1] if before else heard[0].span[0]
            last = after[0].span[0] if after else heard[-1].span[1]
            verdict = self._restrict(first, last)._verdict(fit, before, after)
            if not verdict.rejection:
                return verdict
        return whole

    def find_split(self, heard: Sequence[Meaning]) -> int:
        """Return the first time in ms at which long pauses part `heard` into matches; or 0."""
        pauses = [(a, b) for a, b in list_pauses(heard) if b - a >= MIN_SPLIT_PAUSE_MS]
        cuts = [(start + end) // (2 * FRAME_MS) * FRAME_MS for start, end in pauses[:MAX_SPANS]]

        @cache
        def find_end(start: float) -> float:
            """Return where a match from `start` ends, if all the rest are matches too; or 0."""
            for end in (*(cut for cut in cuts if cut > start), inf):
                is_match = not self._restrict(start, end).verdict().rejection
                if is_match and (end == inf or find_end(end)):
                    return end
            return 0

        return int(end) if cuts and (end := find_end(-inf)) < inf else 0

    def _restrict(self, start_ms: float, end_ms: float) -> Matcher:
        """Return a matcher that has had only the meanings between these times."""
        part = Matcher(self._constraint, self._settings, self._writer, self._beam, self._nbest)
        meanings = [m for m in self._meanings if start_ms <= m.span[0] and m.span[1] <= end_ms]
        if meanings:
            part.advance(meanings)
        return part

    def _verdict(self, fit: float, before: list[Meaning], after: list[Meaning]) -> Verdict:
        """`fit` is the probability that `before` and `after`, which were cut off, are talk."""
        settings, free = self._settings, self.free.endings()[0]
        paths = self.bound.endings()
        strings, valid = allowed_strings(
            paths, free.total, self._constraint, settings, self._writer
        )
        if not strings:
            return Verdict([], [], "not-allowed", [])
        chosen = strings[0].reading
        heard = resolved(unwound(free.link), settings.shortest_talk)
        found = departures(heard, chosen, self._constraint, settings)
        allowed = valid * belief(chosen, found, settings)
        code = fit * self._compute_code_probability(chosen, bool(before) + bool(after))
        fit = allowed * code
        if all(meaning.kind != ph.SYMBOL for meaning in heard):  # only talk, which this deletes
            loss = sum(departure.loss for departure in found) + settings.deletion_cost
            fit = min(fit, logistic(settings.match_margin - loss))
        strings = [string._replace(probability=string.probability * fit) for string in strings]
        # Entries that are spelled alike are one answer here.
        confidence = sum(string.probability for string in strings if string.reading is chosen)
        rejection: Rejection = ""
        if fit < 0.5 or confidence < settings.least_confidence:
            is_unlike = allowed < 0.5 and (found or valid < MIN_VALID_PROBABILITY)
            rejection = "not-allowed" if is_unlike or code < 0.5 else "low-confidence"
        reading = [*mark_as_talk(before), *chosen, *mark_as_talk(after)]
        return Verdict(strings, found, rejection, reading)

    def _compute_code_probability(self, reading: Sequence[Meaning], talk_count: int) -> float:
        """Return the probability that the symbols of `reading` are a code, and not talk that
        sounds like one. `talk_count` sides of it have been cut off as talk."""
        settings = self._settings
        talk = [meaning for meaning in reading if meaning.kind == ph.TALK]
        talk_count = talk_count or unknown_ms(talk) >= settings.shortest_talk
        if not self._talk_rate or (self._constraint.is_selective and not talk_count):
            return 1.0  # talk may well match a pattern by chance, but hardly these
        log_odds = settings.code_gain + sum(
            score_meaning(x, settings, self._talk_rate) for x in reading if x.kind != ph.TALK
        )
        return logistic(log_odds - talk_count * settings.code_in_talk_cost)
