"""A constraint hands over no code that was not said, and says why it refuses."""

import csv
import gc
import re
import weakref

import numpy as np
import pytest
import soundfile
from lattices import hear
from spellplan import Answer, InputError, Recognizer, UsageError
from spellplan.inputs.audio import read_audio
from spellplan.phrases.checksums import CHECKSUMS
from spellplan.phrases.constraint import pattern_of
from spellplan.phrases.pattern import Pattern
from spellplan.phrases.wordlist import WordList
from spellplan.signal.spectrum import RATE
from spellplan.views.records import result_record
from support import AUDIO, DATA, K7BD3, needs_data

FAULTS = DATA / "faults"
EXPECTED_VALUES = {
    **dict.fromkeys(("15P13-amy", "15W13-callie", "152S3-callie", "AB12S3", "K1A2"), ""),
    **dict.fromkeys(("GB100RSGB", "call-sign-twice", "joxy-dot-com", "4281"), ""),
    **dict.fromkeys(("card-4396749965102788", "card-4210452605549145", "1HGCM82643A004352"), ""),
    **dict.fromkeys(("dont-know", "yesterday", "POSTCODE"), ""),
    "sw10-9aa": "SW10 9AA",
    "BE68539007547034": "BE68539007547034",
    "vin-callie": "1HGCM82633A004352",
    "twenty-oh": "2005",
    "teen-telephone": "17",
    "squelch-tail": "K7RTM",
    "prompt-echo": "6193",
}
MISHEARD = pytest.mark.xfail(reason="its 6 is heard as 8, which makes it valid", strict=True)


def read_fault(stem):
    """Return the path of a row of faults.tsv, and its options as keyword arguments."""
    with (FAULTS / "faults.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t")
        row = next(row for row in rows if row["path"].partition(".")[0] == stem)
    options = dict(re.findall(r"--(pattern|checksum|vocabulary|list) (\S+)", row["options"]))
    if "list" in options:
        options["entries"] = FAULTS / options.pop("list")
    return FAULTS / row["path"], options


def list_answers(call, samples):
    events = *call.feed(samples), *call.finish()
    return [x for x in events if isinstance(x, Answer) and x.result.status != "no-speech"]


@needs_data
@pytest.mark.parametrize(
    "stem",
    [pytest.param(x, marks=[MISHEARD] * (x == "card-4210452605549145")) for x in EXPECTED_VALUES],
)
def test_a_reported_recording(recognizer, stem):
    path, options = read_fault(stem)
    result = recognizer.asking(**options).recognize(path)
    assert result.value == EXPECTED_VALUES[stem]
    assert bool(result.rejection) == (result.status == "no-match") == (not result.value)
    if "vocabulary" not in options:
        assert result.heard == recognizer.recognize(path).text


@needs_data
@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("card-groups", ["4242" * 4]),
        ("15213-slow", [""]),
        ("three-zips", ["10001", "90210", "01803"]),
    ],
)
def test_a_reported_call(recognizer, stem, expected):
    path, options = read_fault(stem)
    samples, rate = soundfile.read(path, dtype="int16")
    answers = list_answers(recognizer.asking(**options).call(rate), samples)
    assert [answer.result.value for answer in answers] == expected


def test_two_codes_with_a_short_pause_are_two_answers(recognizer):
    digits, asked = read_audio(AUDIO / "digits.flac"), recognizer.asking(pattern="us-zip")
    samples = np.concatenate(
        (digits, np.zeros(RATE * 3 // 4, "f"), digits, np.zeros(2 * RATE, "f"))
    )
    first, second = list_answers(asked.call(RATE), samples)
    assert first.result.value == second.result.value == "04568"
    assert first.result == asked.recognize(samples[: round(first.time * RATE)], RATE)


def test_a_pause_does_not_split_off_a_code_from_a_rest_that_is_none(recognizer, speech):
    samples = np.concatenate(
        (read_audio(AUDIO / "digits.flac"), np.zeros(RATE * 3 // 4, "f"), speech)
    )
    answers = list_answers(recognizer.asking(pattern="us-zip").call(RATE), samples)
    assert [answer.result.status for answer in answers] == ["no-match"]


def test_an_interrupted_answer_is_only_a_candidate(recognizer, speech):
    call = recognizer.call(RATE)
    call.feed(speech)
    answer = call.interrupt()[-1]
    assert (answer.reason, answer.result.status) == ("interrupted", "no-match")
    assert (answer.result.value, answer.result.candidate.value) == ("", "K7BD3")


@pytest.mark.parametrize(
    ("said", "options", "rejection", "candidate"),
    [
        ("1 5 sierra/0:2 1 3", {"pattern": "us-zip"}, "not-allowed", "15013"),
        ("1 5 2 1", {"pattern": "us-zip"}, "not-allowed", "1521"),
        ("4 2 4 3", {"checksum": "luhn"}, "not-allowed", "4243"),
        ("B/D:.1/P:.1/T:.1/V:.1 7", {"pattern": r"\w\d"}, "low-confidence", "B7"),
        ("? ? ?", {"pattern": "us-zip"}, "unknown-speech", None),
        ("? ? ?", {}, "unknown-speech", None),
    ],
)
def test_a_refusal_gives_its_reason_and_candidate(english, said, options, rejection, candidate):
    record = result_record("", hear(english, said, **options))
    assert (record["status"], record["value"], record["symbols"]) == ("no-match", "", [])
    assert (record["rejection"], record.get("candidate", {}).get("value")) == (rejection, candidate)
    if rejection == "low-confidence":
        assert record["candidate"]["doubtful"] == [0]


def test_a_letters_name_may_be_overruled_where_a_spelling_word_may_not(english):
    assert hear(english, "1 5 A/8:2 1 3", pattern="us-zip").value == "15813"
    assert hear(english, "1 5 alfa/8:2 1 3", pattern="us-zip").value == ""


def test_a_checksum_does_not_overrule_a_digit_that_clearly_leads(english):
    assert hear(english, "4 2 4 3/2:2", checksum="luhn").value == ""


@pytest.mark.parametrize(
    ("said", "pattern", "value"),
    [
        ("K 1 A 2", "call-sign", ""),
        ("K 1 A slash 2", "call-sign", "K1A/2"),
        ("V P 2 E slash W 1 A W", "call-sign", "VP2E/W1AW"),
        ("J at X Y dot com", "email", "j@xy.com"),
        ("J at X C O", "email", ""),
        ("1 5 2 1 3 3 8 9 0", "us-zip", "15213-3890"),
        ("1 2 2 5", r"\d\d/\d\d", "12/25"),
        ("S W 1 O 9 A A", "uk-postcode", "SW10 9AA"),
        ("W 1 A 0 A X", "uk-postcode", "W1A 0AX"),
        ("G I R 0 A A", "uk-postcode", "GIR 0AA"),
        ("W 1 Z 0 A X", "uk-postcode", ""),
        ("0 8 0 0 1 1 1 1", "uk-phone", "08001111"),
        ("0 0 4 4 2 0 7 9 4 6 0 9 5 8", "uk-phone", "0044 2079460958"),
    ],
)
def test_a_pattern_supplies_only_its_layout(english, said, pattern, value):
    assert hear(english, said, pattern=pattern).value == value


@pytest.mark.parametrize("text", ["zipcode", "iban", "UK_POSTCODE", "zip code", "zip5", "ABC"])
def test_a_word_that_is_no_patterns_name_is_refused(english, text):
    with pytest.raises(UsageError, match=rf"email, uk-postcode.*write \({text}\)"):
        pattern_of(english, text)
    assert pattern_of(english, f"({text})").start


@pytest.mark.parametrize("text", ["A$B", "A^B", "(A$)B", "A(^B)", "(A|B$)C"])
def test_an_anchor_inside_a_pattern_is_refused(text):
    with pytest.raises(UsageError, match="inside the pattern"):
        Pattern(text)


@pytest.mark.parametrize("text", ["^AB$", "(?i)^(AB)$", "^C$|^AB$", "(^AB$)", "^(C|AB)$"])
def test_an_anchor_at_an_end_changes_nothing(text):
    pattern = Pattern(text)
    assert pattern.accepts(pattern.step(pattern.start, "AB"))


def test_every_belgian_bank_code_passes():
    for bank in range(0, 1000, 7):
        account = f"{bank:03}007547034"
        check = 98 - int(f"{account}111400") % 97
        assert CHECKSUMS["iban"].is_valid(f"BE{check:02}{account}")
        assert not CHECKSUMS["iban"].is_valid(f"BE{check - 1:02}{account}")


def test_a_strict_vin_has_a_check_digit_wherever_it_was_built():
    assert CHECKSUMS["vin"].is_valid("WDB2030461F402517")
    assert not CHECKSUMS["vin-strict"].is_valid("WDB2030461F402517")
    assert CHECKSUMS["vin-strict"].is_valid("JH4KA7561PC008269")


def test_arguments_of_the_natural_python_types(english, recognizer):
    assert hear(english, "1 5 2 1 3", entries=[15213, np.int64(90210)]).value == "15213"
    assert recognizer.asking(pattern=re.compile(r"k\d\w+", re.I)).recognize(K7BD3).value == "k7BD3"
    assert recognizer.asking(vocabulary=["B", "d", 3]).interpreter.symbols == ("3", "B", "D")
    with pytest.raises(InputError, match=r"string or an integer, not 15213\.0"):
        Recognizer(english, entries=[15213.0])
    with pytest.raises(UsageError, match="VERBOSE"):
        Recognizer(english, pattern=re.compile(r"\d  # a digit", re.VERBOSE))


def test_asking_keeps_a_list_only_while_it_is_in_use(recognizer):
    entries = WordList(["Miller"])
    asked, reference = recognizer.asking(entries=entries), weakref.ref(entries)
    assert recognizer.asking(entries=entries) is asked
    del asked, entries
    gc.collect()
    assert reference() is None
