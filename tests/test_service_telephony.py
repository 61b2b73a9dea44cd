"""Calls from simulations of Asterisk's `res_speech_vosk` and FreeSWITCH's `mod_vosk`."""

import json
import time
from types import SimpleNamespace

import numpy as np
import pytest
from service_clients import EOF, answers, chunks, configure, dial, exchange, raw
from serving import running_service
from spellplan.service import telephony
from spellplan.service.admission import Admission, CallSlot
from spellplan.service.calls import Connection
from spellplan.service.limits import Limits
from starlette.datastructures import QueryParams
from support import AUDIO, K7BD3

DIGITS = AUDIO / "digits.flac"
BLOCK_BYTES = 3200
NO_GAP = "&wait_gap=inf"  # so that a stalled test process does not end an answer


@pytest.fixture(scope="module")
def service():
    with running_service("--jobs", 1) as running:
        yield running


def split_blocks(audio):
    return [block for block in chunks(audio, BLOCK_BYTES) if len(block) == BLOCK_BYTES]


def listen_as_asterisk(call, audio):
    """Return the first reply with a nonempty `text`, or None for a timeout of the dialplan."""
    for block in split_blocks(audio):
        (reply,) = exchange(call, block)
        if reply.get("text"):
            return reply
    return None


def listen_as_freeswitch(call, audio):
    """Return the first reply that contains neither `""` nor `"partial"`, or None."""
    for block in split_blocks(audio):
        call.send(block)
        message = call.recv()
        if '""' not in message and '"partial"' not in message:
            return json.loads(message)
    return None


def test_asterisk_sends_no_config_and_no_eof_and_waits_for_a_text(service):
    with dial(service, "?pattern=%5Cd%7B11%7D&checksum=luhn" + NO_GAP, subprotocols=["ws"]) as call:
        final = listen_as_asterisk(call, raw(AUDIO / "card.wav", 8000, pause=1))
    assert (final["value"], final["reason"]) == ("79927398713", "complete")


def test_freeswitch_finds_no_empty_string_in_an_answer(service):
    with dial(service, "?pattern=us-zip&nbest=2" + NO_GAP) as call:
        assert listen_as_freeswitch(call, raw(DIGITS, 8000, pause=2))["text"] == "0 4 5 6 8"


@pytest.mark.parametrize("listen", [listen_as_asterisk, listen_as_freeswitch])
@pytest.mark.parametrize("options", ["", "&max_alternatives=3"])
def test_a_no_match_ends_the_question_and_the_retry_is_separate(service, listen, options):
    with dial(service, "?pattern=us-zip" + options + NO_GAP) as call:
        rejected = listen(call, raw(AUDIO / "name.wav", 8000, pause=6))
        assert (rejected["status"], rejected["text"]) == ("no-match", "[unk]")
        assert rejected["rejection"] and "value" not in rejected
        assert listen(call, raw(DIGITS, 8000, pause=2))["value"] == "04568"


@pytest.mark.parametrize("listen", [listen_as_asterisk, listen_as_freeswitch])
def test_silence_does_not_end_a_question_during_a_long_prompt(service, listen):
    with dial(service, "?wait_no_speech=1" + NO_GAP) as call:
        assert listen(call, bytes(48_000)) is None


def test_an_answer_that_timed_out_is_not_joined_to_the_retry(service):
    first_half = raw(K7BD3, 8000)[:24_000]
    with dial(service, subprotocols=["ws"]) as call:
        assert listen_as_asterisk(call, first_half) is None
        time.sleep(telephony.DEFAULT_GAP_S + 0.5)
        (abandoned,) = exchange(call, bytes(BLOCK_BYTES))
        configure(call, wait_gap=1000)
        retry = listen_as_asterisk(call, raw(DIGITS, 8000, pause=2.5))
    assert (abandoned["status"], abandoned["reason"]) == ("no-match", "interrupted")
    assert abandoned["text"] == ""  # any other text would end the retry before it began
    assert retry["text"] == "0 4 5 6 8"
    assert retry["result"][0]["start"] > 1.4  # times still count from the start of the call


@pytest.mark.parametrize(("config", "is_joined"), [({}, True), ({"wait_gap": 0.5}, False)])
def test_a_gap_ends_the_answer_of_another_client_only_on_request(service, config, is_joined):
    with dial(service) as call:
        configure(call, **config)
        exchange(call, raw(K7BD3, 8000))
        time.sleep(telephony.DEFAULT_GAP_S + 0.5)
        texts = answers(exchange(call, raw(DIGITS, 8000), EOF))
    assert texts == ["K 7 B D 3 0 4 5 6 8" if is_joined else "0 4 5 6 8"]


def test_only_speech_from_before_a_gap_is_silenced():
    tone = (8000 * np.sin(np.arange(800))).astype("<i2").tobytes()
    silence = bytes(len(tone))
    assert telephony.silence_stale_speech(tone + silence) == silence + silence
    assert telephony.silence_stale_speech(silence + tone) == silence + tone
    assert telephony.silence_stale_speech(tone + tone) == tone + tone


@pytest.mark.parametrize("entry", ["partial", 'Robert "Bob"', "back\\slash\\", '""'])
def test_freeswitch_takes_any_list_entry_for_a_final_result(entry):
    record = {"text": entry, "nearest": [entry]}
    message = telephony.serialize_answer(record | {"read_back": ""})
    assert '""' not in message and '"partial"' not in message
    assert json.loads(message) == record


@pytest.mark.parametrize(("subprotocols", "expected_s"), [(["ws"], 3600), ([], 60)])
def test_by_default_asterisk_may_be_idle_between_questions(subprotocols, expected_s):
    socket = SimpleNamespace(query_params=QueryParams(), scope={"subprotocols": subprotocols})
    connection = Connection(socket, None, Admission(Limits(), 1), CallSlot())
    assert connection._idle_timeout_s == expected_s
