"""`spellplan run --stream`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import count
from typing import Any

import numpy as np

from ..errors import InputError, UsageError
from ..language.knowledge import Knowledge
from ..recognizer import Recognizer
from ..results import Result
from ..runtime.answers import Answer, Call, Waits
from ..views.records import firing_record, result_record, symbol_record
from ..views.trace import symbol_lines, trace_lines
from .outputs import plain_lines


@dataclass(frozen=True)
class Printer:
    """Prints at once, as text or as a line of JSON."""

    knowledge: Knowledge
    as_json: bool
    trace: bool
    facts: bool
    value: bool

    def show(self, record: dict[str, Any], lines: Iterable[str]) -> None:
        print(json.dumps(record) if self.as_json else "\n".join(lines), flush=True)

    def result(self, result: Result, **more: object) -> None:
        traced = trace_lines(result, self.knowledge, self.facts) if self.trace else ()
        lines = [*traced, *plain_lines(result, "", self.value)]
        self.show(result_record("-", result, self.trace) | more, lines)


def parse_waits(settings: Sequence[str]) -> Waits:
    """From the values of `--wait`, such as "pause=2"."""
    names = {field.name.replace("_", "-"): field.name for field in fields(Waits)}
    seconds = {}
    for setting in settings:
        name, _, number = setting.partition("=")
        try:
            seconds[names[name]] = float(number)
        except KeyError, ValueError:
            known = ", ".join(names)
            raise UsageError(
                f"--wait takes NAME=SECONDS, not '{setting}'; names: {known}"
            ) from None
    return Waits(**seconds)


def open_input(rate: int | None, encoding: str | None) -> tuple[int, Iterator[np.ndarray]]:
    from ..inputs.pipe import open_pipe

    return open_pipe(sys.stdin.fileno(), rate, encoding)


def _heard[T](
    chunks: Iterator[np.ndarray],
    feed: Callable[[np.ndarray], T],
    finish: Callable[[], T],
    interrupt: Callable[[], T] | None = None,
) -> Iterator[T]:
    """What comes of each chunk and of the end, even if the audio is cut short."""
    try:
        yield from map(feed, chunks)
    except KeyboardInterrupt:
        pass  # how a live recording is ended
    except InputError:
        yield (interrupt or finish)()
        raise
    yield finish()


def print_symbols(
    recognizer: Recognizer, rate: int, chunks: Iterator[np.ndarray], printer: Printer
) -> None:
    """Each symbol on a line of its own; with a constraint or --nbest, the string at the end."""
    stream, numbers = recognizer.stream(rate), count(1)
    only_whole = printer.value or recognizer.interpreter.constrained
    for symbols in _heard(chunks, stream.feed, stream.finish):
        if stream.taken_back and not only_whole:
            printer.show({"taken_back": stream.taken_back}, [f"take back {stream.taken_back}"])
        first = len(stream.symbols) - len(symbols) + 1
        for position, symbol in enumerate(() if only_whole else symbols, first):
            record, lines = symbol_record(symbol), [symbol.symbol]
            if symbol.syllable:
                record["trace"] = list(map(firing_record, symbol.syllable.firings))
                lines[:0] = symbol_lines(
                    symbol, position, printer.knowledge, numbers, printer.facts
                )
            printer.show(record, lines)
        if stream.result and (only_whole or recognizer.interpreter.nbest):
            printer.result(stream.result)


def print_answers(
    call: Call, chunks: Iterator[np.ndarray], printer: Printer, partial: bool
) -> None:
    """Each answer on a line of its own, as it ends."""
    for events in _heard(chunks, call.feed, call.finish, call.interrupt):
        for event in events:
            if isinstance(event, Answer):
                is_empty = event.result.status == "no-speech"
                if is_empty and event.reason in ("ended", "interrupted"):
                    continue  # the silence after the last answer
                if is_empty and not printer.as_json:
                    print("no speech", file=sys.stderr)
                printer.result(event.result, reason=event.reason, time=event.time)
            elif partial:
                record = {
                    "partial": event.text,
                    "symbols": list(map(symbol_record, event.symbols)),
                    "taken_back": event.taken_back,
                }
                printer.show(record, [f"partial: {event.text}"])
