"""Live audio."""

import json
import select
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from spellplan import Recognizer, UsageError
from spellplan.inputs.manifest import read_manifest
from support import COMMAND, DATA, K7BD3, RATE, needs_data, process, quiet


def feed(recognizer, samples, size, rate=RATE):
    """Each symbol, with the seconds that had been fed when it came."""
    stream = recognizer.stream(rate)
    given = [
        (s, (at + size) / rate)
        for at in range(0, len(samples), size)
        for s in stream.feed(samples[at : at + size])
    ]
    return given + [(symbol, np.inf) for symbol in stream.finish()]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_symbols_come_within_half_a_second_whatever_the_chunks(recognizer, speech, rate):
    samples = soxr.resample(np.concatenate((speech, quiet(6), speech, quiet(1))), RATE, rate)
    given = feed(recognizer, samples, rate // 100, rate)
    assert len(given) == 10
    assert rate == 8000 or "".join(symbol.symbol for symbol, _ in given) == "K7BD3" * 2
    assert max(when - symbol.end for symbol, when in given) <= 0.5
    for size in (997, len(samples)):
        assert [s for s, _ in feed(recognizer, samples, size, rate)] == [s for s, _ in given]


@pytest.mark.parametrize(("rate", "repeat_count"), [(8000, 1), (16000, 9), (44100, 1)])
@pytest.mark.parametrize("options", [{}, {"pattern": r"\w+", "nbest": 3}])
def test_the_final_result_is_that_of_the_file(recognizer, speech, rate, repeat_count, options):
    samples = soxr.resample(np.tile(speech, repeat_count), RATE, rate)
    asking = recognizer.asking(**options)
    stream = asking.stream(rate)
    for start in range(0, len(samples), 997):
        stream.feed(samples[start : start + 997])
    stream.finish()
    assert stream.result == asking.recognize(samples, rate)
    assert "".join(symbol.symbol for symbol in stream.symbols) == "K7BD3" * repeat_count


def test_a_constraint_waits_for_the_end(english, speech):
    stream = Recognizer(english, entries=["k7-bd3"]).stream(RATE)
    assert stream.feed(speech) == ()
    assert len(stream.finish()) == 5
    assert stream.result.text == "k7-bd3"
    with pytest.raises(UsageError, match="finished"):
        stream.feed(speech)


def test_raw_audio_as_json_lines():
    lines = process(
        "run", "--stream", "-", "--rate", RATE, "--json", input=K7BD3.read_bytes()[44:]
    ).stdout
    assert [json.loads(line)["symbol"] for line in lines.splitlines()] == list("K7BD3")


def test_a_symbol_is_printed_while_the_pipe_is_open():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", "--stream", "-"], **pipes) as live:
        live.stdin.write(K7BD3.read_bytes()[: 44 + round(2.4 * RATE)])
        live.stdin.flush()
        assert select.select([live.stdout], [], [], 60)[0]
        assert live.stdout.readline() == b"K\n"


def test_a_stream_with_no_header_names_the_option():
    done = process("run", "--stream", "-", input=bytes(9000))
    assert done.returncode == 1
    assert b"--rate" in done.stderr


@needs_data
@pytest.mark.parametrize("name", ["words/strings", "callers/names", "fsdd/fsdd"])
def test_real_speech_streams_to_the_result_of_its_file(recognizer, name):
    for entry in read_manifest(DATA / f"{name}.tsv")[:40:4]:
        samples, rate = soundfile.read(entry.path, dtype="float32")
        stream = recognizer.stream(rate)
        stream.feed(samples)
        stream.finish()
        assert stream.result == recognizer.recognize(entry.path)
