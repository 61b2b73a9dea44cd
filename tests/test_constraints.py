"""Patterns, lists, checksums and n-best strings, searched over the hypotheses."""

import json
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from lattices import hear, rows_of
from rapidfuzz.distance.Levenshtein import normalized_distance
from spellplan import UsageError
from spellplan.language.phrases import NamedPattern
from spellplan.phrases.checksums import CHECKSUMS
from spellplan.phrases.constraint import pattern_of
from spellplan.phrases.interpreter import Interpreter
from spellplan.phrases.pattern import Character, Pattern
from spellplan.phrases.wordlist import WordList
from spellplan.views.trace import trace_lines
from support import AUDIO, DATA, K7BD3, needs_data, with_settings

ATOMS = some.sampled_from(["A", "b", "7", "[A-C]", "[^A]", r"\d", r"\w", "."])
PATTERNS = some.recursive(
    ATOMS,
    lambda inner: (
        some.tuples(inner, inner).map("".join)
        | some.tuples(inner, inner).map(lambda two: f"({two[0]}|{two[1]})")
        | some.tuples(inner, some.sampled_from(["*", "+", "?", "{2}", "{1,3}", "{2,}"])).map(
            lambda x: f"(?:{x[0]}){x[1]}"
        )
    ),
    max_leaves=5,
)


@given(PATTERNS, some.text("AB7D", max_size=5))
def test_a_pattern_means_what_it_does_in_python(text, string):
    pattern = Pattern(text)
    assert pattern.accepts(pattern.step(pattern.start, string)) == bool(
        re.fullmatch(text, string, re.IGNORECASE)
    )


@given(some.text(r"A1()[]{}|*+?\d,^$-.:9é ", max_size=14))
def test_any_pattern_compiles_or_is_refused_with_a_place(text):
    try:
        assert Pattern(text).start
    except UsageError as error:
        assert re.search(r"column \d+|limit", str(error))


@pytest.mark.parametrize("text", ["(" * 500, "((A{999}){999}){999}", "(){999999999}", "A" * 3000])
def test_a_huge_pattern_is_refused(text):
    with pytest.raises(UsageError, match="limit"):
        Pattern(text)


@pytest.mark.parametrize(
    ("pattern", "said", "value"),
    [
        (r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}", "SW1A2AA", "SW1A 2AA"),
        (r"\(\d{3}\) \d{2}-\d", "123456", "(123) 45-6"),
        (r"\d\.\d", "1.5", "1.5"),
        (r"\d\.\d", "15", "1.5"),
        (r"\d+\.\d+", "125", None),
        (r"-?\d+", "12", "12"),
        (r"-?\d+", "-12", "-12"),
        (r"\d\d(-|/)\d", "123", "12-3"),
        (r"[A-Z0-9-]{8}", "AB123", None),
        (r"[A-Z0-9-]{5}", "AB-12", "AB-12"),
        (r"[a-z]@[a-z]", "AB", None),
        (r"[a-z]+[A-Z]\w", "ABCD", "abCD"),
    ],
)
def test_a_pattern_writes_its_own_signs_where_their_place_is_certain(pattern, said, value):
    assert Pattern(pattern).written([Character(x) for x in said]) == value


NAMED = {
    "email": (["jo.le@xy.com", "a_1+b@x-y.co.uk"], ["joxy.com", "jo@xycom", "jo..le@xy.com"]),
    "uk-postcode": (
        ["SW1A 2AA", "M1 1AE", "B33 8TH", "DN55 1PT", "GIR 0AA"],
        ["SW1A 2A", "Q1 1AA"],
    ),
    "us-zip": (["15213", "15213-3890"], ["1521", "152133"]),
    "ca-postcode": (["K1A 0B1"], ["D1A 0B1", "K1A 0B"]),
    "phone": (["+442079460958", "5550123"], ["555012"]),
    "us-phone": (["412-555-0123", "1-412-555-0123"], ["555-0123", "012-555-0123"]),
    "uk-phone": (["02079460958", "+44 7700900123"], ["2079460958"]),
    "booking": (["K7BD3X"], ["K7BD3"]),
    "call-sign": (["W1AW", "2E0ABC", "G4XYZ/P", "VK2ABC", "E73A"], ["W1", "WAW"]),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_named_pattern(english, name):
    assert set(NAMED) == {line.name for line in english.all(NamedPattern)}
    pattern, (right, wrong) = pattern_of(english, name), NAMED[name]
    for value in (*right, *wrong):
        unsaid = " -" if name.startswith("us-") else " "
        said = [Character(x) for x in value.upper() if x not in unsaid]
        assert pattern.written(said) == (value if value in right else None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocabulary": "digit"}, "did you mean digits"),
        ({"vocabulary": "leters"}, "did you mean letters"),
        ({"pattern": "postcode"}, "uk-postcode"),
        ({"pattern": "e-mail"}, "email"),
        ({"words": "some"}, "all or plain"),
    ],
)
def test_a_misspelt_name_is_refused(english, options, message):
    with pytest.raises(UsageError, match=message):
        Interpreter(english, **options)


def test_a_vocabulary_may_mix_names_and_symbols(english):
    assert set(Interpreter(english, "DIGIT").symbols) == set("DIGT")
    assert set(Interpreter(english, "digits,x").symbols) == set("0123456789X")


def test_a_rival_segmentation_can_win(english):
    w, d, u = (rows_of(english, x)[0][2].popitem()[0] for x in "WDU")
    rows = [(0, 400, {w: 19}), (0, 200, {d: 9}), (200, 400, {u: 9})]
    assert hear(english, rows, pattern="..").text == "D U"
    assert hear(english, rows, entries=["du", "x"]).text == "du"


def test_oh_is_zero_only_where_a_digit_is_wanted(english):
    result = hear(english, "O O 1", pattern=r"[A-Z]\d-\d")
    assert (result.text, result.value) == ("O 0 1", "O0-1")
    assert result.confidence >= hear(english, "O O 1").confidence - 1e-3
    assert hear(english, "O O 1", pattern=r"\w+").text == "O O 1"


def test_a_list_does_not_favour_its_short_entries(english):
    assert hear(english, "A E:21", entries=["a", "ae"]).text == "ae"


def test_weights_settle_a_close_call_and_never_force_an_entry(english):
    result = hear(english, "B/D:1/X:12", entries={"b": 1, "d": 10}, nbest=5)
    assert [reading.text for reading in result.nbest] == ["d", "b"]
    assert result.confidence == pytest.approx(10 / (10 + np.e), abs=0.03)
    assert hear(english, "B/X:12", entries={"b": 1, "x": 1e30}).text == "b"


@pytest.mark.parametrize(
    ("said", "options"),
    [
        ("1 2 4:12 1", {"pattern": r"\d{3}"}),
        ("1 2 4 1/?:6", {"pattern": r"\d{3}"}),
        ("1 2 4:26 1", {"pattern": r"\d{4}"}),
        ("4 7 ? 4", {"pattern": r"\d+"}),
        ("B/D:9 A D", {"entries": ["dad"]}),
        ("B A/at:3 D", {"entries": ["bd"]}),
        ("B/D:4 B/D:4 B/D:4 B/D:4", {"entries": ["dddd"]}),
    ],
)
def test_a_constraint_does_not_overrule_what_was_clearly_heard(english, said, options):
    result = hear(english, said, **options)
    assert (result.status, result.text, result.symbols, result.confidence) == (
        "no-match",
        "",
        (),
        0,
    )
    assert result.heard == hear(english, said).text


SPELLINGS = some.text("ABCP0", min_size=1, max_size=7)


@given(some.lists(SPELLINGS, min_size=1, max_size=30), SPELLINGS)
def test_no_near_entry_is_ruled_out_early(entries, spelling):
    distances = sorted((normalized_distance(spelling, x), x) for x in set(entries))
    assert WordList(entries).nearest(spelling, 3) == [x for far, x in distances[:3] if far <= 0.5]


def test_the_nearest_entries_are_offered_apart(english):
    names = ["Anna", "Steve", "Stevens", "Stephanie"]
    result = hear(english, "S T E V E N", entries=names, nbest=3)
    assert (result.status, result.nbest) == ("no-match", ())
    assert set(result.nearest[:2]) == {"Steve", "Stevens"}
    assert "Anna" not in result.nearest


def test_confidence_falls_with_what_is_overruled_and_has_one_scale(english):
    results = [hear(english, f"B/D:{loss} A D", entries=["dad"], nbest=2) for loss in (1, 3, 5)]
    assert 1 > results[0].confidence > results[1].confidence > results[2].confidence > 0.5
    for result in results:
        assert result.nbest[0].probability == pytest.approx(result.confidence, abs=1e-3)
        assert [s.confidence for s in result.symbols] == [result.confidence, 1, 1]
    assert results[2].doubtful == (0,)
    assert results[2].overruled[0][2:] == ("B", "D", 5)


def test_talk_beside_a_code_is_skipped_and_listed(english):
    result = hear(english, "? ? ?, 4 7, ? ? ?", pattern=r"\d+")
    assert result.text == "4 7"
    assert [word.became for word in result.words].count("talk") == 6


def amid_talk(said):
    """A symbol in small letters is one that a word of talk only sounds like."""
    return re.sub(r"\w", lambda x: f"{x[0].upper()}/?:{3 if x[0].islower() else 12}", said)


@pytest.mark.parametrize(
    ("said", "pattern", "value"),
    [
        ("6 4 1 5, d i u a t", r"\d{4}", "6415"),
        ("i u a t, 6 4 1 5, d i u", r"\d{4}", "6415"),
        ("6 4 1 5, d i u a t", r"\d{3}", ""),
        ("6 4 1 5, d", r"\d{4}", ""),
        ("6 4 1 5 2 3 9 8", r"\d{4}", ""),
        ("6 4 1 5 d i u a t", r"\d{4}", ""),
        ("i u a, 2, d i u", r"\d", ""),
        ("i u a t d i u", r"\w+", ""),
    ],
)
def test_talk_may_sound_like_symbols_but_is_no_code(english, said, pattern, value):
    result = hear(english, amid_talk(said), pattern=pattern)
    assert result.value == value
    assert len(result.words) == len(said.split())


def test_entries_that_are_spelled_alike_are_all_offered(english):
    result = hear(english, "M U L L E R", entries=["Müller", "Muller", "MULLER"], nbest=5)
    assert result.nbest == (("Muller", 0.5), ("Müller", 0.5))
    assert (result.text, result.nearest) == ("Muller", ("Müller",))


def test_nbest_repeats_nothing_and_heeds_the_minimum_confidence(english):
    said = "B/D:1 O/0:1 ?:20"
    for options in ({}, {"pattern": r".\d"}, {"entries": ["b0", "d0", "bo"]}):
        texts = [reading.text for reading in hear(english, said, nbest=20, **options).nbest]
        assert 1 < len(texts) == len(set(texts))
    result = hear(english, "B/D:1 7", nbest=3, min_confidence=0.9)
    assert (result.text, result.nbest) == ("? 7", ())


def test_the_memory_of_nbest_grows_no_faster_than_the_recording(english):
    def peak(count):
        tracemalloc.start()
        hear(english, " ".join(f"B/D:{1 + n / count}" for n in range(count)), nbest=100)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(160) < 6 * peak(40)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("luhn", "79927398713"),
        ("iban", "GB82WEST12345698765432"),
        ("isbn", "080442957X"),
        ("vin", "1M8GDM9AXKP042788"),
    ],
)
def test_a_checksum_mends_a_doubtful_symbol_only_with_a_margin(english, name, code):
    wrong = str((int(code[-2]) + 1) % 10)
    assert not CHECKSUMS[name].is_valid(code[:-2] + wrong + code[-1])
    for loss, value in ((1, code), (10, "")):
        said = " ".join([*code[:-2], f"{wrong}/{code[-2]}:{loss}", code[-1]])
        assert hear(with_settings(english, checksum_margin=1), said, checksum=name).value == value
        assert hear(english, said, checksum=name).value == ""
    assert hear(english, " ".join(code), checksum=name).value == code


def test_a_vin_with_no_check_digit_is_taken_as_it_was_heard(english):
    for code in ("WDB2030461F402517", "VF1BB05CF26010203"):
        said = " ".join([*code[:-1], f"{code[-1]}/9:1"])
        assert hear(english, said, checksum="vin").value == code


def test_a_list_entry_comes_back_as_written(cli, tmp_path):
    (tmp_path / "names.txt").write_text("Miller\nMüller\nMuir\n", "utf-8")
    assert cli("run", "--list", "names.txt", AUDIO / "name.wav").stdout == "Müller\n"
    record = json.loads(cli("run", "--list", "names.txt", "--json", K7BD3).stdout)
    assert (record["status"], record["text"], record["symbols"]) == ("no-match", "", [])


def test_the_trace_shows_an_overruling(english):
    result = hear(english, "K 7 B/D:2", pattern="K7D")
    *_, last = trace_lines(result, english, facts=False)
    assert "0.80-1.20 s: heard B, chose D (2.0 log odds" in last


def test_nbest_agrees_with_the_exported_lattice(cli, tmp_path):
    record = json.loads(cli("run", "--nbest", 3, "--lattice", "out", "--json", K7BD3).stdout)
    shares = [reading["probability"] for reading in record["nbest"]]
    assert record["nbest"][0]["text"] == record["text"]
    assert shares == sorted(shares, reverse=True)
    assert len(shares) == 3
    *arcs, (final, weight) = (
        line.split("\t") for line in (tmp_path / "out/k7bd3.fst.txt").read_text().splitlines()
    )

    def sum_paths(words):
        reached = {("0", 0): 1.0}
        for start, end, label, _, cost in arcs:
            for (state, count), odds in list(reached.items()):
                if state == start and label in ("<eps>", *words[count : count + 1]):
                    key = end, count + (label != "<eps>")
                    reached[key] = reached.get(key, 0) + odds * np.exp(-float(cost))
        return reached[final, len(words)] * np.exp(-float(weight))

    first, second = (sum_paths(reading["text"].split()) for reading in record["nbest"][:2])
    assert shares[0] - 2e-3 <= first <= 1  # calibration lowers all the readings by one factor
    assert second / first == pytest.approx(shares[1] / shares[0], rel=0.02)
    assert {arc[2] for arc in arcs} <= set((tmp_path / "out/symbols.txt").read_text().split())


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "value"),
    [
        ("fplp/cen3-fplp-b", {"pattern": r"\d{3}"}, ""),
        ("fplp/cen3-fplp-b", {"pattern": r"\d{4}"}, "1241"),
        ("msjr/cen2-msjr-b", {"entries": ["Steve", "Anna"]}, ""),
        ("meht/cen8-meht-b", {"pattern": r"\d+"}, "4764"),
    ],
)
def test_real_answers_give_no_code_that_was_not_said(recognizer, name, options, value):
    assert recognizer.asking(**options).recognize(DATA / f"an4/audio/{name}.flac").value == value


@needs_data
def test_near_misses_are_seldom_accepted():
    from codes import acceptances
    from trials import entries_of

    for title, percent in acceptances(entries_of(DATA, "an4/dev")).items():
        assert percent >= 85 if title.startswith("The right") else percent <= 10, title
