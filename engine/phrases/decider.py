"""Collect the stretches of one recording into its result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from math import prod
from statistics import median_low
from typing import TYPE_CHECKING, NamedTuple

from ..language import phrases as ph
from ..language.knowledge import Knowledge
from ..language.statements import OTHER
from ..results import Meaning, PhraseFiring, Reading, Result, Symbol, refuse_result
from ..rules.trace import Candidate
from ..scoring.lattice import Lattice, joined
from .choice import Choices, shares_at
from .confidence import calibrate_posteriors
from .constraint import Constraint
from .graph import NEGLIGIBLE, Graph
from .lexicon import Lexicon
from .reading import Placed, list_pauses, resolved, symbols_in, text_of, words_of
from .rejection import remove_talk
from .search import BEAM, Search, unwound
from .settling import Change, Settler, is_open
from .strings import String, free_strings
from .understanding import Beams, Understanding
from .writing import Writer

if TYPE_CHECKING:
    from .matching import Matcher, Verdict

NEAREST = 3
MIN_CANDIDATE_PROBABILITY = 0.01  # below it, what was heard is a better thing to ask about
NBEST_BEAM = 30.0  # log odds
NEAR = 4.0  # log odds past the margin within which allowed strings are still found


class Question(NamedTuple):
    """What is asked of every recording."""

    knowledge: Knowledge
    lexicon: Lexicon
    constraint: Constraint | None
    writer: Writer
    nbest: int
    min_confidence: float
    unconstrained: Question | None = None  # the same, without `constraint`


class Outlook(NamedTuple):
    text: str  # so far
    speech: bool  # whether any word has been heard
    last_ms: int  # where the last one ended
    complete: bool  # whether the result would now be a code
    can_go_on: bool
    is_short: bool = False  # so short that its checksum may hold by chance, part of the way through
    usual_pause_ms: int = 0  # between its words


class Decider:
    def __init__(self, question: Question, trace: bool) -> None:
        self._question, self._settings, self._trace = question, question.knowledge.settings, trace
        knowledge, lexicon, constraint, writer, nbest, *_ = question
        margin = self._settings.match_margin if constraint else 0
        beam = NBEST_BEAM if nbest else max(BEAM, margin + NEAR)
        beams = Beams(beam, max(self._settings.key_beam, margin))
        self._understanding = Understanding(knowledge, lexicon, beams, trace)
        self._graph = Graph()
        self._matcher: Matcher | None = None
        if constraint:
            from . import matching

            self._matcher = matching.Matcher(constraint, self._settings, writer, beam, nbest)
        self._free = self._matcher.free if self._matcher else Search(beam, nbest)
        self._lattices: list[Lattice] = []
        self._outlook: Outlook | None = None
        self._choices = Choices(lexicon, question.min_confidence)
        self._settler = Settler(knowledge, self._graph, self._choices)

    def add(self, lattice: Lattice, candidates: Sequence[Candidate] = ()) -> None:
        """Take one more stretch. The candidates are needed only for a trace."""
        if lattice.spans or not self._lattices:
            self._lattices.append(lattice)
        if not lattice.spans:
            return
        self._outlook = None
        self._choices.add(lattice, candidates if self._trace else ())
        if meanings := self._understanding.add(lattice):
            self._graph.add(meanings)
            (self._matcher or self._free).advance(meanings)

    @property
    def settled(self) -> list[Symbol]:
        """What `settle` has given so far."""
        return self._settler.symbols

    def settle(self, until: int | None) -> Change:
        """How the symbols have changed, as the acoustics alone have them, since the last call.

        `until` is the end of the audio that has been added, in ms, or None if there is no more.
        """
        return self._settler.follow(self._free.endings()[0].link, until)

    def outlook(self) -> Outlook:
        if not self._outlook:
            self._outlook = self._look_ahead()
        return self._outlook

    def _look_ahead(self) -> Outlook:
        heard, constraint = self._heard(), self._question.constraint
        if not heard:
            return Outlook("", False, 0, False, True)
        last = heard[-1].tokens[-1].end
        if not (constraint and self._matcher):
            heard, _ = remove_talk(heard, self._settings)
            has_code = any(meaning.kind == ph.SYMBOL for meaning in heard)
            return Outlook(text_of(heard), True, last, has_code, True)
        strings, _, rejection, reading = self._matcher.verdict()
        if rejection:
            paths = self._matcher.bound.endings()
            begun = resolved(unwound(paths[0].link), 0) if paths else heard
            return Outlook(text_of(begun), True, last, False, True)
        symbols = [x.value.symbol for x in symbols_in(strings[0].reading)]
        progress = constraint.step(constraint.start, symbols)
        goes_on = is_open(heard[-1], self._question.knowledge) or bool(
            progress and constraint.goes_on(progress)
        )
        checksum, pauses = constraint.checksum, list_pauses(reading)
        is_short = bool(checksum and len(constraint.bare(symbols)) < checksum.min_full_length)
        usual_pause_ms = median_low([end - start for start, end in pauses] or [0])
        # A noise that the match leaves out does not put off the end of the answer.
        last = reading[-1].tokens[-1].end
        return Outlook(strings[0].text, True, last, True, goes_on, is_short, usual_pause_ms)

    def find_split(self) -> int:
        """Return the end in ms of the first of several consecutive allowed codes, or 0."""
        if not self._matcher or self.outlook().complete:
            return 0
        return self._matcher.find_split(self._heard())

    def result(self) -> Result:
        """For the audio so far."""
        hypothesis, free_result = self._heard(), self._decide_unconstrained()
        if not hypothesis:
            result, reading = Result("no-speech", ""), hypothesis
        elif self._matcher:
            result, reading = self._constrained(self._matcher.verdict(), hypothesis, free_result)
        else:
            result, reading = self._unconstrained()
        won = {symbol.syllable for symbol in result.symbols}
        if free_result:
            free_text = free_result.heard
        else:
            free_text = text_of(remove_talk(hypothesis, self._settings)[0])
        return replace(
            result,
            words=tuple(words_of(reading)),
            heard=free_text,
            lattice=joined(self._lattices) if self._lattices else None,
            meanings=tuple(self._graph.meanings),
            firings=_marked(self._understanding.firings, reading),
            rivals=tuple(c for c in self._choices.candidates if c not in won),
        )

    def _decide_unconstrained(self) -> Result | None:
        """Under a constraint, return the result that the same lattices give with none."""
        if not self._question.unconstrained:
            return None
        decider = Decider(self._question.unconstrained, trace=False)
        for lattice in self._lattices:
            decider.add(lattice)
        return decider.result()

    def _heard(self) -> list[Meaning]:
        """The best reading, whether or not it is allowed."""
        reading = unwound(self._free.endings()[0].link)
        return resolved(reading, self._settings.shortest_talk)

    def _unconstrained(self) -> tuple[Result, list[Meaning]]:
        paths = self._free.endings()[: 2 * self._question.nbest + NEAREST]
        strings = free_strings(paths, self._graph.total, self._settings, self._question.writer)
        reading = strings[0].reading
        if not (symbols := symbols_in(reading)):
            return Result("no-match", "", rejection="unknown-speech"), reading
        posteriors = shares_at(symbols, self._graph.probabilities())
        return self._accepted(*self._calibrate(strings, posteriors)), reading

    def _calibrate(
        self, strings: list[String], posteriors: list[dict[str, float]]
    ) -> tuple[list[String], list[dict[str, float]]]:
        """Return `strings`, and the `posteriors` of the first one's symbols, as confidences."""
        symbols = symbols_in(strings[0].reading)
        calibrated = calibrate_posteriors(symbols, posteriors, self._settings)
        # A string's probability falls with its symbols', and never rises.
        names = (symbol.value.symbol for symbol in symbols)
        pairs = ((old[x], new[x]) for x, old, new in zip(names, posteriors, calibrated))
        scale = prod(new / old for old, new in pairs if new < old)
        return [x._replace(probability=x.probability * scale) for x in strings], calibrated

    def _constrained(
        self, verdict: Verdict, heard: list[Meaning], free_result: Result | None
    ) -> tuple[Result, list[Meaning]]:
        strings, _, rejection, reading = verdict
        if not rejection:
            return self._build_match(verdict), reading
        if free_result and free_result.status != "ok":
            rejection = "unknown-speech"
        result = Result("no-match", "", rejection=rejection)
        if strings and strings[0].probability >= MIN_CANDIDATE_PROBABILITY:
            result = refuse_result(self._build_match(verdict), rejection)
        elif free_result and free_result.status == "ok":
            result = refuse_result(free_result, rejection)
        return replace(result, nearest=self._nearest(strings, heard), overruled=()), heard

    def _build_match(self, verdict: Verdict) -> Result:
        """Return the result for the best allowed string of `verdict`, as if it were accepted."""
        strings, departures, _, _ = verdict
        symbols, constraint = symbols_in(strings[0].reading), self._question.constraint
        # The doubt of a departure falls on its own symbols, and any other doubt on them all.
        scale = 1 / prod(departure.belief for departure in departures)
        likely = (x for x in strings if x.probability >= NEGLIGIBLE * strings[0].probability)
        shares = shares_at(symbols, ((m, x.probability * scale) for x in likely for m in x.reading))
        if constraint and not constraint.is_selective:  # a pattern lets most errors through
            strings, shares = self._calibrate(strings, shares)
        for departure in departures:
            for number in _touched(symbols, *departure.times):
                shares[number] = {x: p * departure.belief for x, p in shares[number].items()}
        alike = tuple(
            string.value for string in strings[1:] if string.reading is strings[0].reading
        )
        overruled = tuple(departure.overruling() for departure in departures)
        return replace(self._accepted(strings, shares), overruled=overruled, nearest=alike)

    def _nearest(self, strings: list[String], heard: list[Meaning]) -> tuple[str, ...]:
        """By sound, and then by spelling, which finds an entry that has a symbol more."""
        constraint = self._question.constraint
        assert constraint
        values = [string.value for string in strings[:NEAREST]]
        if constraint.entries and not (constraint.pattern or constraint.checksum):
            spelling = constraint.bare([x.value.symbol for x in symbols_in(heard)])
            values = [*values[:1], *constraint.entries.nearest(spelling, NEAREST), *values]
        return tuple(islice(dict.fromkeys(values), NEAREST))

    def _accepted(self, strings: list[String], shares: list[dict[str, float]]) -> Result:
        writer, least = self._question.writer, self._question.min_confidence
        best = strings[0]
        chosen = symbols_in(best.reading)
        symbols = tuple(map(self._choices.symbol, chosen, shares))
        values = [x.value._replace(symbol=s.symbol) for x, s in zip(chosen, symbols)]
        text, value, confidence = best.text, best.value, min(best.probability, 1)
        if any(symbol.symbol == OTHER for symbol in symbols):
            text, value, confidence = " ".join(x.symbol for x in values), writer.plainly(values), 0
        likely = (string for string in strings if string.probability >= least)
        offered = sorted(likely, key=lambda string: -string.probability)[: self._question.nbest]
        ask_below = self._settings.ask_below
        return Result(
            "ok",
            text,
            symbols,
            nbest=tuple(Reading(x.text, round(x.probability, 6)) for x in offered),
            confidence=round(float(confidence), 4),
            value=value,
            doubtful=tuple(
                n for n, x in enumerate(symbols) if x.symbol == OTHER or x.confidence < ask_below
            ),
            read_back=writer.read_back(values),
        )


def _touched(symbols: Sequence[Placed], start: int, end: int) -> list[int]:
    """The symbols in a stretch of time, or else the nearest."""
    gaps = [max(symbol.start - end, start - symbol.end, -1) for symbol in symbols]
    least = min(gaps)
    return [number for number, gap in enumerate(gaps) if gap == least]


def _marked(firings: Sequence[PhraseFiring], reading: list[Meaning]) -> tuple[PhraseFiring, ...]:
    """With those marked that the reading rests on. A firing comes after those that it needs."""
    needed = {(meaning.tokens, meaning.values, meaning.phrase) for meaning in reading}
    marked = []
    for firing in reversed(firings):
        concluded = firing.concluded
        chosen = (concluded.tokens, concluded.values, concluded.phrase) in needed
        if chosen:
            needed.update((part.tokens, part.values, part.phrase) for part in firing.matched)
        marked.append(firing._replace(chosen=chosen))
    return tuple(reversed(marked))
