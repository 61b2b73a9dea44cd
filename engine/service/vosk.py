"""One call's audio and options, and its results in the form that Vosk's clients read."""

import json
from dataclasses import fields
from typing import Any

from ..errors import UsageError
from ..inputs.raw import RawDecoder
from ..recognizer import Recognizer
from ..results import Reading, Result
from ..runtime.answers import Answer, Call, Partial, Waits
from ..views.records import Record, result_record
from .call_audio import AudioFormat
from .library import Library
from .options import CallOptions
from .phrase_list import build_vocabulary
from .replies import Final, Reply
from .telephony import NO_MATCH_TEXT, serialize_answer

_FIXED = ("sample_rate", "encoding", "knowledge")  # once the audio has begun


class AbandonedAnswer(Answer):
    """An answer that the client stopped listening to before it ended."""


Events = tuple[Partial | Answer, ...]


class Session:
    def __init__(self, library: Library, options: CallOptions) -> None:
        self._library = library
        self._has_audio = False
        self.configure(options)

    def configure(self, options: CallOptions) -> Events:
        if self._has_audio:
            for name in _FIXED:
                if getattr(options, name) != getattr(self._options, name):
                    raise UsageError(f"{name} cannot change once the audio has begun")
            self._call.ask(self._recognizer(options), _get_waits(options))
        else:
            self._create_call(options, options.audio_format)
        self._options: CallOptions = options
        return ()

    def start_audio(self, audio_format: AudioFormat) -> Events:
        """Fix the format of the audio, which a WAV header may have changed. Precedes `feed`."""
        if audio_format != self._options.audio_format:
            self._create_call(self._options, audio_format)
        self._has_audio = True
        return ()

    def _create_call(self, options: CallOptions, audio_format: AudioFormat) -> None:
        waits = _get_waits(options)
        self._call: Call = Call(self._recognizer(options), audio_format.sample_rate, waits)
        self._decoder = RawDecoder(audio_format.encoding, audio_format.channel_count)

    def _recognizer(self, options: CallOptions) -> Recognizer:
        others: dict[str, Any] = {"nbest": max(options.nbest, options.max_alternatives)}
        if options.phrase_list:
            knowledge = self._library.base(options).knowledge
            others["vocabulary"] = build_vocabulary(
                options.phrase_list, options.vocabulary, knowledge
            )
        return self._library.recognizer(options, **others)

    def feed(self, audio: bytes) -> Events:
        return self._call.feed(self._decoder.feed(audio))

    def reset(self) -> Events:
        return (self._call.end_answer(),)

    def abandon_answer(self) -> Events:
        """Discard the answer in progress, so that it is not joined to the next one."""
        answer = self._call.end_answer()
        if answer.result.status == "no-speech":
            return ()
        result = Result("no-match", "", heard=answer.result.heard)
        return (AbandonedAnswer(result, "interrupted", answer.time),)

    def finish(self) -> Events:
        return _select_last_answers(self._call.finish())

    def interrupt(self) -> Events:
        """Like `finish`, for audio that was cut off: the answer in progress is never `ok`."""
        return _select_last_answers(self._call.interrupt())

    def reply(self, events: Events) -> Reply:
        finals = tuple(
            Final(event.result.status, serialize_answer(_answer_record(event, self._options)))
            for event in events
            if isinstance(event, Answer)
        )
        return Reply(finals, json.dumps({"partial": self._call.partial.text}), self._call.next_look)


def _get_waits(options: CallOptions) -> Waits:
    seconds = {field.name: getattr(options, f"wait_{field.name}", None) for field in fields(Waits)}
    return Waits(**{name: value for name, value in seconds.items() if value is not None})


def _select_last_answers(events: Events) -> Events:
    """Omit empty answers unless all are empty, since most clients read one message after `eof`."""
    answers = [event for event in events if isinstance(event, Answer)]
    spoken = [answer for answer in answers if answer.result.status != "no-speech"]
    return tuple(spoken or answers[-1:])


def _answer_record(answer: Answer, options: CallOptions) -> Record:
    result = answer.result
    # The text of an abandoned answer stays empty, or it would end the client's next question.
    is_reported = result.status == "no-match" and not isinstance(answer, AbandonedAnswer)
    text = NO_MATCH_TEXT if is_reported else result.text
    record = result_record("", result) | {"text": text, "reason": answer.reason}
    times = [
        {"word": s.symbol, "start": s.start, "end": s.end, "conf": s.confidence}
        for s in result.symbols
    ]
    if times and options.word_times:
        record["result"] = times
    if options.max_alternatives:
        # Clients take the first alternative for the answer, so a rejected code is not listed.
        readings = [reading for reading in result.nbest if reading.text and result.status == "ok"]
        alternatives: list[Record] = [
            {"text": reading.text, "confidence": reading.probability}
            for reading in readings[: options.max_alternatives] or [Reading(text, 1.0)]
        ]
        if "result" in record:
            alternatives[0]["result"] = times
        record["alternatives"] = alternatives
    return record
