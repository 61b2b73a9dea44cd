"""Recognise one whole recording."""

import json
from http import HTTPStatus

from ..inputs.audio import read_audio, read_blocks
from ..signal.spectrum import RATE
from ..views.records import result_record
from .library import Library
from .limits import Refusal
from .options import UploadOptions
from .replies import Final


def _check_length(audio: bytes, channel: int | None, max_seconds: float) -> None:
    """By decoding, since a header may be wrong and a small file may hold hours."""
    samples = 0
    for block in read_blocks(audio, channel=channel):
        samples += len(block)
        if samples > max_seconds * RATE:
            message = f"the recording is longer than the limit of {max_seconds:g} seconds"
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def recognize(
    library: Library, audio: bytes, options: UploadOptions, max_seconds: float
) -> tuple[Final, float]:
    """The record of `run --json`, and the recording's length in seconds."""
    trace = options.trace or options.facts
    recognizer = library.recognizer(
        options, channel=options.channel, trace=trace or options.explain
    )
    _check_length(audio, options.channel, max_seconds)
    if options.explain:
        from ..views.explanations import explanation_record
        from ..workbench.explanation import Explainer

        explainer = Explainer(recognizer, read_audio(audio, channel=options.channel))
        result = explainer.result
        positions = range(1, len(result.symbols) + 1)
        reasons = {"reasons": [explanation_record(explainer.at(n)) for n in positions]}
    else:
        result, reasons = recognizer.recognize(audio), {}
    record = result_record("-", result, trace, options.facts) | reasons
    return Final(result.status, json.dumps(record)), result.duration
