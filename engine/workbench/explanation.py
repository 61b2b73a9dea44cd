"""Why B and not D? Why is there no symbol here? What became of this word?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import exp
from typing import NamedTuple

import numpy as np

from ..errors import UsageError, suggestion
from ..language.phrases import Phrase
from ..language.statements import OTHER
from ..recognizer import Recognizer
from ..results import Result, Symbol, Word
from ..rules.trace import Candidate
from ..segmenter.proposals import Span
from ..segmenter.window import Extent, Window
from ..signal.landmarks import MS
from ..signal.spectrum import RATE
from ..signal.tracks import FRAME_MS
from . import summary, wording
from .contrast import Contraster, Reading
from .contributions import Contribution, Hypothesis
from .hearing import Hearing, overlap, words_for
from .sources import times_ms
from .unfired import Unfired, unfired

AROUND_MS = 240  # to each side of a moment where no word was proposed
RIVALS = 4
_FATES = {
    "filler": "was passed over as a filler",
    "talk": "was passed over as talk beside the code",
    "unknown": "gave ?",
    "withdrawn": "was taken back",
}


class Rival(NamedTuple):
    name: str  # as `versus` takes it
    confidence: float


@dataclass(frozen=True)
class Explanation:
    """The contributions add up to the margin. A positive one favours `symbol`."""

    verdict: str
    start: float
    end: float
    headline: str = ""
    symbol: str = ""  # or a word that is none; "" is a pause, which scores 0
    versus: str = ""
    words: tuple[str, ...] = ()
    versus_words: tuple[str, ...] = ()
    margin: float = 0.0
    contributions: tuple[Contribution, ...] = ()
    notes: tuple[str, ...] = ()
    unfired: tuple[Unfired, ...] = ()
    rivals: tuple[Rival, ...] = ()  # the first is the one explained if no `versus` is given
    candidate: Candidate | None = None


class Explainer:
    """Explains what `read_audio` gave. With `opened`, the segmenter's reasons have parts too."""

    def __init__(self, recognizer: Recognizer, samples: np.ndarray) -> None:
        self.recognizer = recognizer if recognizer.trace else recognizer.asking(trace=True)
        self.result: Result = self.recognizer.recognize(samples, RATE)
        self._samples, self._knowledge = samples, recognizer.knowledge
        self._contraster = Contraster(recognizer.scorer)
        self.hearing = Hearing(self._contraster, self.result)
        self._heard_in = lru_cache(2)(self._hear)

    # ---- Questions ----

    def at(self, position: int, versus: str | None = None, opened: bool = False) -> Explanation:
        """Why the symbol at a position, counted from 1, and not another or the runner-up."""
        symbols = self.result.symbols
        if not 1 <= position <= len(symbols):
            raise UsageError(f"there is no symbol {position}: the recording gave {len(symbols)}")
        symbol = symbols[position - 1]
        word = self.hearing.source(symbol)
        verdict = f"Symbol {position} is {symbol.symbol}, with confidence {symbol.confidence:.2f}."
        if symbol.symbol == OTHER != symbol.word:
            least = self.recognizer.interpreter.min_confidence
            verdict = (
                f"Symbol {position} is written ? since its confidence, {symbol.confidence:.2f},"
                f" is below the minimum of {least:g}."
            )
        times = word.candidate.start, word.candidate.end
        for heard in self.result.words:
            if heard.phrase and times_ms(heard.start, heard.end) == times:
                verdict += " " + self._fate(heard)
        return self._against(verdict, word, versus, self._rivals(word, symbol), opened)

    def word(self, index: int, versus: str | None = None, opened: bool = False) -> Explanation:
        """Why `result.words[index]` was heard, and what became of it."""
        word, heard = self.hearing.word(index), self.result.words[index]
        for position, symbol in enumerate(self.result.symbols, 1):
            if symbol.syllable is word.candidate:
                return self.at(position, versus, opened)
        return self._against(self._fate(heard), word, versus, self._rivals(word), opened)

    def time(self, seconds: float, versus: str | None = None, opened: bool = False) -> Explanation:
        """Why a moment gave the word that it did, or none."""
        if not 0 <= seconds <= self.result.duration:
            raise UsageError(f"the time must be from 0 to {self.result.duration:.2f} s")
        for index, heard in enumerate(self.result.words):
            if heard.start <= seconds <= heard.end:
                return self.word(index, versus, opened)
        moment, verdict = round(1000 * seconds), f"No symbol at {seconds:.2f} s: "
        candidates = [c for c in self.result.rivals if c.start <= moment <= c.end]
        if candidates:
            verdict += "a word was proposed here, and lost."
        else:
            window = self._window(moment)
            loudness = window.tracks.loudness[(moment - window.origin_ms) // FRAME_MS]
            verdict += f"the segmenter proposed no word here (loudness {loudness:.0f} dB)."
            around = moment - AROUND_MS, moment + AROUND_MS
            if not (candidates := self.tried(around)):
                why = "The gap is too short for any."
                if self._knowledge.grammar:
                    cues = [x.name for x in window.cues if overlap(x[1:3], around)]
                    why = f"The grammar reads no further syllable in {' '.join(cues)}."
                return Explanation(f"{verdict} {why}", seconds, seconds)
            verdict += " The best fit nearby, had it been examined, follows."
        words = self._knowledge.words
        best = (self.hearing.best(c, words) or next(self.hearing.ranked(c)) for c in candidates)
        word = max(best, key=lambda word: self._contraster.score([word]))
        rivals = list(islice(self._others(word.candidate, ()), RIVALS))
        if word.said.label != OTHER and rivals[0].name == OTHER:  # the explained word goes first
            rivals[:2] = reversed(rivals[:2])
        word = self._named(word.candidate, versus) if versus else word
        pushed, reading = self.hearing.instead(word)
        return self.compare(verdict, reading, pushed, rivals, opened)

    # ---- Their parts ----

    def compare(
        self,
        verdict: str,
        ours: Reading,
        theirs: Reading,
        rivals: Sequence[Rival] = (),
        opened: bool = False,
    ) -> Explanation:
        """Of two readings of one place, at least one of which has a word."""
        contraster, knowledge = self._contraster, self._knowledge
        candidates = [word.candidate for word in (*ours, *theirs)]
        window = self._window(sum(candidates[0].span) / 2)
        found = contraster.contrast(ours, theirs, window, opened)
        words, versus_words = (tuple(x.said.label for x in own) for own in (ours, theirs))
        symbol, versus = (
            " ".join(wording.symbol_of(knowledge, label) or label for label in own)
            for own in (words, versus_words)
        )
        return Explanation(
            verdict,
            min(candidate.start for candidate in candidates) / 1000,
            max(candidate.end for candidate in candidates) / 1000,
            summary.headline(contraster, ours, theirs, found),
            symbol,
            versus,
            words,
            versus_words,
            sum(part.value for part in found),
            found,
            tuple(summary.omissions(contraster, ours, theirs, found)),
            tuple(unfired(knowledge, candidates[0].findings)),
            tuple(rivals),
            candidates[0],
        )

    def tried(self, span: Span) -> list[Candidate]:
        """What the rules would have made of the middle of a span, as far as no word took it."""
        middle = sum(span) // 2
        window, taken = (
            self._window(middle),
            [w.candidate.span for w in self.hearing.words_in(span)],
        )
        start = max([span[0], *(end for start, end in taken if start + end < 2 * middle)])
        end = min([span[1], *(start for start, end in taken if start + end >= 2 * middle)])
        steps = (
            max(window.get_frame_index(start), 0),
            min(window.get_frame_index(end), window.frame_count),
        )
        return self.recognizer.examine(window, [steps]) if steps[0] < steps[1] else []

    def _hear(self, extent: Extent) -> Window:
        """Made again, since a long recording's windows are too large to keep."""
        return self.recognizer.hear(self._samples[extent.origin * MS :][: extent.samples], extent)[
            0
        ]

    def _window(self, time_ms: float) -> Window:
        begun = [w for w in self.result.windows if w.origin + w.skip <= time_ms]
        return self._heard_in(begun[-1] if begun else self.result.windows[0])

    def _against(
        self, verdict: str, word: Hypothesis, versus: str | None, rivals: list[Rival], opened: bool
    ) -> Explanation:
        versus = versus or next((rival.name for rival in rivals), None)
        theirs = [self._named(word.candidate, versus, word)] if versus else []
        if self._contraster.score(theirs) > self._contraster.score([word]):
            verdict += " " + self.why_behind(word)
        return self.compare(verdict, [word], theirs, rivals, opened)

    def why_behind(self, word: Hypothesis) -> str:
        """How a word can be in the result although another scores more in its place."""
        times = word.candidate.start, word.candidate.end
        if any(overlap(times, times_ms(x.start, x.end)) for x in self.result.overruled):
            return "The pattern, list or checksum chose it over a word that scores more."
        return "Another word scores more by itself, but makes less sense among those around it."

    def _fate(self, heard: Word) -> str:
        name = wording.UNKNOWN_SPEECH if heard.word == OTHER else f'the word "{heard.word}"'
        fate = _FATES.get(heard.became) or f"gave {heard.symbols}"
        rules = (rule for rule in self._knowledge.all(Phrase) if rule.name == heard.phrase)
        if rule := next(rules, None):
            fate = f"is part of the phrase {rule.name} ({rule.place}), which {fate}"
        return f"At {heard.start:.2f} s, {name} {fate}."

    def _others(self, candidate: Candidate, barred: Sequence[Hypothesis]) -> Iterator[Rival]:
        """The words that the stretch could be, but for those that sound or mean the same as one
        before. Each one's confidence is its share among all of them and a pause."""
        scores = self._contraster.evidence(candidate).scores
        total, seen = np.logaddexp.reduce(np.concatenate((scores, [0]))), set[object]()
        for word in (*barred, *self.hearing.ranked(candidate)):
            label = word.said.label
            name = wording.symbol_of(self._knowledge, label) or label
            if word not in barred and seen.isdisjoint((name, word.said.phones or name)):
                shown = name if self._symbol(name) in (None, name) else f"[{name}]"  # "a" is not A
                if self._is_shadowed(candidate, shown, [x.said.label for x in barred]):
                    shown = f"[{label}]"
                yield Rival(shown, round(exp(scores[word.number] - total), 4))
            seen.update((name, word.said.phones or name))

    def _is_shadowed(self, candidate: Candidate, symbol: str, excluded: Sequence[str]) -> bool:
        """Whether the best word for `symbol` is another symbol's name, as "oh" is for 0."""
        best = self.hearing.best(candidate, set(words_for(self._knowledge, symbol)) - {*excluded})
        return best is not None and wording.symbol_of(self._knowledge, best.said.label) != symbol

    def _rivals(self, word: Hypothesis, symbol: Symbol | None = None) -> list[Rival]:
        """A symbol's alternatives if it is just what its word stands for, and then other words."""
        rivals: dict[str, Rival] = {}
        if symbol and wording.symbol_of(self._knowledge, word.said.label):
            for name, confidence in symbol.alternatives:
                labels = set(words_for(self._knowledge, name)) - {word.said.label}
                if not (best := self.hearing.best(word.candidate, labels)):
                    continue
                # If "oh" is listed as O, its stand-in 0 would repeat that comparison.
                best_symbol = wording.symbol_of(self._knowledge, best.said.label)
                if best_symbol == name or best_symbol not in dict(symbol.alternatives):
                    rivals[name] = Rival(name, confidence)
        for rival in islice(self._others(word.candidate, [word]), RIVALS):
            rivals.setdefault(rival.name, rival)
        return list(rivals.values())[:RIVALS]

    def _symbol(self, name: str) -> str | None:
        alike = (x for x in (name, *self._knowledge.symbols) if x.casefold() == name.casefold())
        return next((x for x in alike if x in self._knowledge.symbols), None)

    def _named(self, candidate: Candidate, name: str, own: Hypothesis | None = None) -> Hypothesis:
        """The best word for a symbol, or the best pronunciation of a word, other than `own`."""
        knowledge, listened = self._knowledge, {*self.recognizer.interpreter.words, OTHER}
        if symbol := self._symbol(name):
            labels = words_for(knowledge, symbol)
            if own and own.said.label in labels:
                if symbol == wording.symbol_of(knowledge, own.said.label):
                    raise UsageError(f"that is {symbol} itself; choose another to compare it with")
                labels.remove(own.said.label)
        else:
            labels = [x for x in knowledge.labels if x.casefold() == name.strip("[]").casefold()]
        if listened.isdisjoint(labels):
            hint = "" if labels else suggestion(name, (*knowledge.symbols, *listened))
            raise UsageError(f"{name} is not in the vocabulary{hint}")
        for word in self.hearing.ranked(candidate):
            if word.said.label in labels and word != own:
                return word
        if own and own.said.label in labels:
            raise UsageError(f"that is {name} itself; choose another to compare it with")
        raise UsageError(f"the speech here is too short or too long to be {name}")
