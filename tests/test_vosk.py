"""The WebSocket, used in the ways that Vosk's clients use it."""

import json
import time

import pytest
from service_clients import (
    EOF,
    RESET,
    answers,
    assert_interrupted,
    chunks,
    configure,
    dial,
    exchange,
    get_refusal,
    raw,
    receive,
)
from serving import running_service
from spellplan import Recognizer
from spellplan.inputs.audio import read_audio
from spellplan.inputs.raw import decode_raw
from spellplan.phrases.pattern import Pattern
from spellplan.runtime.answers import Answer, Call
from spellplan.service.budget import pattern_budget
from spellplan.service.phrase_list import build_vocabulary
from support import AUDIO, DATA, K7BD3, RATE, ROOT, needs_data
from websockets.exceptions import ConnectionClosed

DIGITS, POSTCODE = AUDIO / "digits.flac", ROOT / "examples/service/postcode.flac"


@pytest.fixture(scope="module")
def service():
    with running_service("--jobs", 1) as running:
        yield running


def test_vosks_own_client_gets_one_reply_to_each_chunk_and_none_to_config(service):
    with dial(service) as call:
        call.send('{ "config" : { "sample_rate" : 16000 } }')
        *partials, final = exchange(call, *chunks(raw(K7BD3), 6400), EOF)
        assert list(call) == [] and call.close_code == 1000
    assert all(list(reply) == ["partial"] for reply in partials)
    assert partials[0]["partial"] == "" and partials[-1]["partial"].startswith("K 7 B")
    assert final["text"] == "K 7 B D 3" and final["value"] == "K7BD3"
    assert [word["word"] for word in final["result"]] == list("K7BD3")
    assert all(0 <= w["conf"] <= 1 and w["start"] < w["end"] for w in final["result"])


def test_jitsi_sends_a_float_rate_and_a_whole_recording_and_reads_to_the_end(service):
    with dial(service) as call:
        call.send('{"config" : {"sample_rate" : 48000.0}}')
        call.send(raw(K7BD3, 48000, pause=2.5) + raw(DIGITS, 48000, pause=2.5) + raw(K7BD3, 48000))
        call.send(EOF)
        replies = list(map(json.loads, call))
    assert answers(replies) == ["K 7 B D 3", "0 4 5 6 8", "K 7 B D 3"]
    assert all("text" in reply or "partial" in reply for reply in replies)


@pytest.mark.parametrize(("encoding", "coding"), [("mu-law", "ULAW"), ("a-law", "ALAW")])
def test_telephone_codings(service, encoding, coding):
    with dial(service) as call:
        configure(call, encoding=encoding, vocabulary="digits")
        replies = exchange(call, *chunks(raw(DIGITS, 8000, coding=coding), 160), EOF)
    assert answers(replies) == ["0 4 5 6 8"]


def test_the_result_does_not_depend_on_where_messages_are_cut(service):
    finals = []
    for size in (333, 1_000_000):
        with dial(service, f"?sample_rate={RATE}") as call:
            finals.append(exchange(call, b"", *chunks(raw(K7BD3), size), EOF)[-1])
    assert finals[0] == finals[1] and finals[0]["text"] == "K 7 B D 3"


def test_each_reply_is_what_a_call_in_python_has_by_then(service, recognizer):
    pieces = chunks(raw(K7BD3, 8000, pause=2), 320)
    with dial(service) as call:
        replies = exchange(call, *pieces)
    direct, expected = Call(recognizer, 8000), []
    for piece in pieces:
        ended = [event for event in direct.feed(decode_raw(piece)) if isinstance(event, Answer)]
        expected.append(
            ("text", ended[0].result.text) if ended else ("partial", direct.partial.text)
        )
    assert any(name == "text" and text for name, text in expected)
    assert [(name, reply.get(name)) for (name, _), reply in zip(expected, replies)] == expected


def test_reset_ends_an_answer_and_config_changes_the_next(service):
    with dial(service) as call:
        configure(call, sample_rate=RATE, pattern="uk-postcode")
        assert answers(exchange(call, raw(POSTCODE), RESET)) == ["W 4 7 Y R"]
        configure(call, pattern=None, words=0, max_alternatives=2, spk_threshold=1)
        final = exchange(call, raw(K7BD3), RESET)[-1]
        assert "result" not in final and len(final["alternatives"]) == 2
        assert final["alternatives"][0]["text"] == final["text"] == "K 7 B D 3"
        assert exchange(call, EOF)[0]["text"] == ""


def test_a_phrase_list_is_a_vocabulary(service):
    with dial(service) as call:
        configure(call, sample_rate=RATE, phrase_list=["seven three", "k", "[unk]"])
        final = exchange(call, raw(K7BD3), EOF)[-1]
    assert {"K", "7", "3"} <= set(final["text"].split()) <= {"K", "7", "3", "?"}


@pytest.mark.parametrize(
    ("phrases", "vocabulary", "expected"),
    [
        (["oh one two", "[unk]"], "all", "012"),
        (["one", "O", "zero"], "all", "01"),
        (["oh bee"], "all", "BO"),
        (["oh"], "all", "O"),
        (["oh bee one"], "all", "BO01"),
        (["oscar one"], "all", "O1"),
        (["twenty"], "all", "0123456789"),
        (["105 alpha"], "all", "A015"),
        (["yes", "no"], "all", ["yes", "no"]),
        (["bee one"], "digits", "1"),
    ],
)
def test_the_vocabulary_of_a_phrase_list(english, phrases, vocabulary, expected):
    assert set(build_vocabulary(phrases, vocabulary, english).split(",")) == set(expected)


@needs_data
def test_oh_in_a_phrase_list_of_digits_is_zero(service):
    phrases = ["oh one two three four five six seven eight nine zero", "[unk]"]
    audio = read_audio(DATA / "faults" / "sw10-9aa.flac")  # "S W one oh nine A A"
    one, _, nine = Recognizer().recognize(audio, RATE).symbols[2:5]
    digits = raw(DATA / "faults" / "sw10-9aa.flac")[
        2 * round(one.start * RATE) : 2 * round(nine.end * RATE)
    ]
    with dial(service) as call:
        configure(call, sample_rate=RATE, phrase_list=phrases)
        assert answers(exchange(call, bytes(RATE) + digits + bytes(RATE), EOF)) == ["1 0 9"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("?checksum=", "checksum is empty"),
        ("?pattern", "pattern is empty"),
        ("?list=%20", "list is empty"),
        ("?PATTERN=us-zip", "did you mean pattern?"),
        ("?regex=A", "did you mean pattern?"),
        ("?format=us-zip", "unknown option format"),
        ("?pattern=A&pattern=B", "pattern is given twice"),
    ],
)
def test_a_query_that_would_leave_the_code_unchecked_is_refused(service, query, message):
    status, error = get_refusal(service, query)
    assert status == 400 and message in error


@pytest.mark.parametrize("message", ['{"eof": 1, "interrupted": true}', "not JSON"])
def test_an_answer_that_is_cut_off_is_not_ok(service, message):
    with dial(service, f"?sample_rate={RATE}&max_alternatives=3") as call:
        final = exchange(call, raw(K7BD3), message)[-1]
    assert_interrupted(final, "K 7 B D 3")
    assert [alternative["text"] for alternative in final["alternatives"]] == ["[unk]"]


@needs_data
@pytest.mark.parametrize("options", [{}, {"pattern": "[A-HJ-NPR-Z0-9]{17}"}])
def test_a_vin_with_alternatives(service, options):
    with dial(service) as call:
        configure(call, sample_rate=RATE, checksum="vin", max_alternatives=10, **options)
        replies = exchange(call, *chunks(raw(DATA / "faults" / "vin-callie.flac"), 6400), EOF)
    (final,) = (reply for reply in replies if reply.get("text"))
    assert final["value"] == "1HGCM82633A004352"
    assert final["alternatives"][0]["text"] == final["text"]


def test_cached_transitions_do_not_count_toward_the_pattern_budget():
    pattern, text = Pattern("[A-HJ-NPR-Z0-9]{17}"), "1HGCM82633A004352"
    pattern.step(pattern.start, text)
    deadline = time.process_time() + 0.3
    with pattern_budget(0.02):
        while time.process_time() < deadline:
            assert pattern.accepts(pattern.step(pattern.start, text))


def test_a_pattern_that_would_hold_up_the_other_calls_ends_its_own(service):
    first, *rest = chunks(raw(K7BD3), 32_000)
    with dial(service, f"?sample_rate={RATE}") as other, dial(service) as greedy:
        exchange(other, first)
        configure(greedy, sample_rate=RATE, pattern="((.?){30}[A-M]?){30}", nbest=20)
        assert "the pattern takes too long" in exchange(greedy, raw(K7BD3))[0]["error"]
        assert answers(exchange(other, *rest, EOF)) == ["K 7 B D 3"]


def test_silence_is_answered_after_the_wait(service):
    with dial(service, "?wait_no_speech=1&wait_gap=inf") as call:
        replies = exchange(call, *chunks(bytes(28_800), 3200))
    assert [(r["status"], r["text"]) for r in replies if "text" in r] == [("no-speech", "")]


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("{", "a text message is"),
        ("[" * 5000, "a text message is"),
        ('{"config": 3}', "a text message is"),
        (" " * 70_000, "past the limit"),
        ('{"config": {"sample_rate": 100}}', "sample_rate: should be greater"),
        ('{"config": {"sample_rate": 16000}}', "cannot change once the audio has begun"),
        ('{"config": {"patern": "A"}}', "did you mean pattern?"),
        ('{"config": {"PATTERN": "A"}}', "unknown option PATTERN; did you mean pattern?"),
        ('{"config": {"regex": "A"}}', "unknown option regex; did you mean pattern?"),
        ('{"config": {"luhn": true}}', "unknown option luhn"),
        ('{"config": {}, "pattern": "A"}', "unknown key pattern"),
        ('{"config": {"pattern": ""}}', "pattern is empty"),
        ('{"config": {"checksum": ""}}', "checksum is empty"),
        ('{"config": {"phrase_list": ["[unk]"]}}', "no word stands for a symbol"),
        (r'{"config": {"pattern": "\ud800"}}', "lone surrogate"),
        (r'{"config": {"patter\udfff": "A"}}', "lone surrogate"),
        (r'{"config": {"phrase_list": ["\ud800"]}}', "lone surrogate"),
        ('{"config": {"wait_gap": 0}}', "wait_gap: should be greater"),
        ('{"config": {"pattern": "(A"}}', "pattern"),
        ('{"config": {"wait_pause": -1}}', "pause"),
        ('{"config": {"list": "/names.txt"}}', "no list of that name"),
        ('{"config": {"model": "/model"}}', "knowledge"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_message_ends_the_call_with_its_cause(service, message, error):
    with dial(service) as call:
        reply = exchange(call, bytes(320), message)[-1]
        assert error in reply["error"] and reply["text"] == ""
        with pytest.raises(ConnectionClosed):
            receive(call)
    assert call.close_code == 1008
    assert len(service.log.read_text().splitlines()) == 1


def test_audio_sent_as_text_closes_the_call_and_is_not_logged(service):
    with dial(service) as call, pytest.raises(ConnectionClosed):
        call.send(b"\xff\xfe", text=True)
        receive(call)
    assert call.close_code == 1007
    assert len(service.log.read_text().splitlines()) == 1
