"""Calls: live audio in which each answer ends by itself."""

import gc
import json
import tracemalloc
from itertools import cycle
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from spellplan import Answer, Partial, Recognizer, UsageError, Waits
from spellplan.inputs.audio import read_audio
from support import AUDIO, FROZEN, RATE, edited, process, quiet

CODE = "K 7 B D 3"
JOINED = "\nphrase JOINED = LETTER x LETTER y -> X gain 9\n"


def events_of(call, samples, size=320):
    return [x for at in range(0, len(samples), size) for x in call.feed(samples[at : at + size])]


def answers_of(call, *pieces):
    return [x for x in events_of(call, np.concatenate(pieces)) if isinstance(x, Answer)]


def delay(answer):
    return answer.time - answer.result.symbols[-1].end


@pytest.mark.parametrize(
    ("options", "reason", "least", "most"),
    [
        ({"pattern": r"[A-Z]\d[A-Z]{2}\d"}, "complete", 0.4, 0.7),
        ({"entries": ["K7BD3", "A1"]}, "complete", 0.4, 0.7),
        ({"entries": ["K7BD3", "K7BD34"]}, "pause", 1.5, 1.6),
        ({}, "pause", 1.5, 1.6),
    ],
)
def test_an_answer_ends_by_itself(recognizer, speech, options, reason, least, most):
    (answer,) = answers_of(recognizer.asking(**options).call(RATE), speech, quiet(3))
    assert (answer.result.text.replace(" ", ""), answer.reason) == ("K7BD3", reason)
    assert least <= round(delay(answer), 3) <= most


@pytest.mark.parametrize("after", [0.15, 0.25])
def test_a_sound_that_is_no_word_does_not_hold_up_a_complete_code(
    recognizer, speech, after, monkeypatch
):
    """The segmenter takes it for a word, and examining it finds none."""
    first, *_, last = recognizer.recognize(speech, RATE).symbols
    sound = speech[round(first.start * RATE) :][: RATE // 5][::-1]
    listed = recognizer.asking(entries=["K7BD3"])
    examine = listed.examine
    monkeypatch.setattr(
        listed, "examine", lambda *x: [c for c in examine(*x) if c.start < 1000 * last.end]
    )
    pieces = speech[: round(last.end * RATE)], quiet(after), sound, quiet(2)
    (answer,) = answers_of(listed.call(RATE), *pieces)
    assert (answer.result.text, answer.reason) == ("K7BD3", "complete")
    assert round(answer.time - last.end, 3) <= 0.7


@pytest.mark.parametrize("after", [0.05, 0.25])
def test_words_that_follow_a_complete_code_are_still_heard(recognizer, speech, after):
    first, *_, last = recognizer.recognize(speech, RATE).symbols
    code = speech[round(first.start * RATE) : round(last.end * RATE)]
    call = recognizer.asking(entries=["K7BD3"]).call(RATE)
    (answer,) = answers_of(call, quiet(0.3), code, quiet(after), code, quiet(5))
    assert (answer.result.status, answer.result.heard) == ("no-match", f"{CODE} {CODE}")


def test_a_pause_between_groups_does_not_end_the_answer(recognizer, speech):
    twice = recognizer.asking(pattern=r"([A-Z]\d[A-Z]{2}\d){2}")
    (answer,) = answers_of(twice.call(RATE), speech, quiet(2.5), speech, quiet(1))
    assert (answer.result.text, answer.reason) == (f"{CODE} {CODE}", "complete")
    (answer,) = answers_of(twice.call(RATE), speech, quiet(5))
    assert (answer.result.status, answer.reason) == ("no-match", "incomplete")


@pytest.mark.parametrize("hiss", [0, 0.01])
def test_silence_times_out_again_and_again(recognizer, hiss):
    noise = np.random.default_rng(0).normal(0, hiss, 5 * RATE)
    answers = answers_of(recognizer.call(RATE, Waits(no_speech=2)), noise)
    assert [(x.result.status, x.reason, x.time) for x in answers] == [
        ("no-speech", "no-speech", 2),
        ("no-speech", "no-speech", 4),
    ]


def test_a_short_wait_is_kept_from_the_start(recognizer):
    answers = answers_of(recognizer.call(RATE, Waits(no_speech=0.3)), quiet(1))
    assert [x.time for x in answers] == [0.3, 0.6, 0.9]


def test_partials_grow_and_events_do_not_depend_on_the_chunks(recognizer, speech):
    samples = np.concatenate((speech, quiet(3), speech, quiet(2)))
    events = events_of(recognizer.call(RATE), samples)
    partials = [x.text for x in events if isinstance(x, Partial)]
    assert partials == [CODE[:end] for end in range(1, 10, 2)] * 2
    assert [x.result.text for x in events if isinstance(x, Answer)] == [CODE] * 2
    for size in (997, len(samples)):
        assert events_of(recognizer.call(RATE), samples, size) == events


def test_the_longest_answer_loses_no_symbol(recognizer, speech):
    answers = answers_of(recognizer.call(RATE, Waits(longest=2)), speech, quiet(2))
    assert (answers[0].reason, answers[0].time) == ("longest", 2)
    assert " ".join(x.result.text for x in answers).strip() == CODE


def test_an_answer_can_be_ended_and_another_question_asked(recognizer, speech):
    call = recognizer.call(RATE)
    call.feed(speech[:-77])
    assert call.end_answer().result.text == CODE
    assert call.end_answer().result.status == "no-speech"
    call.feed(np.concatenate((quiet(0.5), speech[: 2 * RATE])))
    call.ask(recognizer.asking(entries=["k7-bd3"]))
    (answer,) = answers_of(call, speech[2 * RATE :], quiet(1))
    assert (answer.result.text, answer.reason) == ("k7-bd3", "complete")
    assert call.finish()[-1].result.status == "no-speech"
    with pytest.raises(UsageError, match="finished"):
        call.feed(speech)


@pytest.mark.parametrize("trace", [False, True])
def test_the_trace_can_be_switched_within_an_answer(recognizer, speech, trace):
    call = recognizer.asking(trace=not trace).call(RATE)
    call.feed(speech[: 2 * RATE])
    call.ask(recognizer.asking(trace=trace))
    (answer,) = answers_of(call, speech[2 * RATE :], quiet(2))
    assert answer.result.text == CODE
    for symbol in answer.result.symbols:
        assert symbol.syllable.start / 1000 == symbol.start if trace else not symbol.syllable


def test_knowledge_with_other_words_must_wait_for_the_next_answer(recognizer, paper, speech):
    call, other = recognizer.call(RATE), Recognizer(paper)
    call.feed(speech)
    with pytest.raises(UsageError, match="end_answer"):
        call.ask(other)
    assert call.end_answer().result.text == CODE
    call.ask(other)
    call.feed(speech)
    assert call.end_answer().result.lattice.labels == paper.labels


@pytest.mark.parametrize("options", [{}, {"pattern": "uk-postcode"}])
def test_an_answer_is_what_its_audio_gives_as_a_file(recognizer, options):
    asking = recognizer.asking(**options)
    samples = np.concatenate((read_audio(AUDIO / "postcode.wav"), quiet(2)))
    (answer,) = answers_of(asking.call(RATE), samples)
    assert answer.result == asking.recognize(samples[: round(answer.time * RATE)], RATE)
    assert answer.result.value.replace(" ", "") == "SW1A2AA"


def test_a_preview_that_mishears_a_complete_code_only_delays_it(recognizer, speech, monkeypatch):
    listed = recognizer.asking(entries=["K7BD3", "A1"])
    examine = listed.examine

    def lose_first_word(window, spans):
        return [x for x in examine(window, spans) if x.start > 500 or not window.extent.is_preview]

    monkeypatch.setattr(listed, "examine", lose_first_word)
    (answer,) = answers_of(listed.call(RATE), speech, quiet(5))
    assert (answer.result.text, answer.reason) == ("K7BD3", "complete")
    assert delay(answer) <= 1.6


def test_memory_does_not_grow_with_the_call(recognizer, speech):
    call, turn = recognizer.asking(trace=False).call(RATE), np.concatenate((speech, quiet(2)))
    held = []
    tracemalloc.start()
    for _ in range(7):
        call.feed(turn.copy())
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert np.median(np.diff(held[1:])) < turn.nbytes / 10  # a cache may fill now and then


@pytest.mark.parametrize("seconds", [0, -1, nan, "2", None, True])
def test_a_bad_wait_is_refused(seconds):
    assert Waits(pause=inf).pause == inf
    with pytest.raises(UsageError, match="pause"):
        Waits(pause=seconds)


def raw(*pieces):
    return (np.concatenate(pieces) * 32767).astype("<i2").tobytes()


def test_answers_on_the_command_line(speech):
    audio, stream = raw(speech, quiet(4), speech), ("run", "--stream", "-", "--rate", RATE)
    done = process(*stream, "--value", "--wait", "no-speech=2", input=audio)
    assert (done.stdout.decode().split("\n"), done.stderr) == (
        ["K7BD3", "", "K7BD3", ""],
        b"no speech\n",
    )
    lines = process(*stream, "--partial", "--json", input=audio).stdout.splitlines()
    records = list(map(json.loads, lines))
    assert records[0]["partial"] == "K"
    assert [(x["text"], x["reason"]) for x in records if "reason" in x] == [
        (CODE, "pause"),
        (CODE, "ended"),
    ]


@pytest.mark.parametrize("wait", ["pause", "pose=1", "pause=-1"])
def test_a_bad_wait_on_the_command_line(cli, wait):
    assert "wait" in cli("run", "--stream", "-", "--wait", wait, status=2).output


def test_a_later_word_takes_a_symbol_back(english, speech):
    recognizer = Recognizer(edited(english, "phrases.kb", "", JOINED))
    partials = events_of(recognizer.call(RATE), np.concatenate((speech, quiet(1))))
    assert [(x.text, x.taken_back) for x in partials][2:4] == [("K 7 B", 0), ("K 7 X", 1)]
    stream, kept = recognizer.stream(RATE), []
    for at in range(0, len(speech), 320):
        added = stream.feed(speech[at : at + 320])
        kept[len(kept) - stream.taken_back :] = added
    kept += stream.finish()
    assert kept == stream.symbols
    assert " ".join(x.symbol for x in kept) == stream.result.text == "K 7 X 3"


@settings(max_examples=15)
@given(some.lists(some.sampled_from([0, 1, 161, 3000, 9001, "end", "ask", "pause"]), max_size=14))
def test_a_call_takes_its_methods_in_any_order(recognizer, speech, steps):
    call, answers, at = recognizer.call(RATE), [], 0
    others = cycle((Recognizer(FROZEN), recognizer))
    for step in steps:
        if step == "end":
            answers.append(call.end_answer())
        elif step == "ask":
            answers.append(call.end_answer())
            call.ask(next(others))
        elif step == "pause":
            answers += answers_of(call, quiet(6))
        else:
            answers += answers_of(call, speech[at : (at := at + step)])
    answers.append(call.finish()[-1])
    assert sum(x.result.duration for x in answers) == pytest.approx(answers[-1].time)
    starts = [symbol.start for x in answers for symbol in x.result.symbols]
    assert starts == sorted(starts)
