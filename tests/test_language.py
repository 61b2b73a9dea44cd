"""The knowledge language: what it reads, what it refuses, and how it scores."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from spellplan import KnowledgeError, Recognizer
from spellplan.language import statements as st
from spellplan.language.clauses import parse_body
from spellplan.language.editing import Draft
from spellplan.language.knowledge import Knowledge, load_knowledge
from spellplan.language.layout import formatted
from spellplan.language.parser import parse_file
from spellplan.language.table import build_table
from spellplan.language.tokens import Tokens
from spellplan.signal import steps
from spellplan.workbench.check import check
from support import FROZEN, K7BD3, edited, process


def parsed(text):
    faults = []
    statements = parse_file(text, "x.kb", faults)
    assert not faults
    return statements


def test_the_papers_lines_are_valid_as_printed():
    rule, description, relation = parsed(
        "PR1 = (LDD + SDD) * (LPK + SPK + MNS LPK)\n"
        "E := NOB NBZ NST NBU NPB\nK := long D short ZQ high ZR"
    )
    assert rule.action == "PE11"
    assert len(rule.condition.branches) == 6
    assert (st.Step("SDD"), st.Step("MNS"), st.Step("LPK", True)) in rule.condition.branches
    assert description.slots == (("NOB",), ("NBZ",), ("NST",), ("NBU",), ("NPB",))
    assert [clause.text for clause in relation.inline] == ["long D", "short ZQ", "high ZR"]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("PR9 = LDD * LPX -> PE11", "1:13", "unknown cue or fact LPX; did you mean LPK?"),
        ("PR9 = LDD -> PE99", "1:14", "unknown operator PE99"),
        ("PR9 = (LDD + -> PE11", "1:14", "expected a cue or fact"),
        ("PR1 = LDD", "1:1", "duplicate"),
        ("E := when PE13\n    2 lung D", "2:7", "unknown set lung for D; did you mean long?"),
        ("E := when PE13\n\n    2 long DD", "3:12", "unknown measure DD"),
        ("E := when PE13\n    2,5 long D", "2:5", "decimal comma; write 2.5"),
        ("E := when PE13\n    prior −1", "2:11", "typographic minus"),
        ("E := when PE13\n    -1 long D", "2:5", "cannot be negative"),
        ("E := when PE13\n    1 low (D - F1)", "2:16", "mixes units"),
        ("E := when PE13" + "\n    long D" * 129, "1:1", "limit of 128"),
        ("E := long D\n" * 20000, "", "limit of 20,000 statements"),
        ("difference in Hz: low ..5 2", "1:19", "out of order"),
        ("difference in Hz: low ..1,5 2", "1:23", "decimal comma"),
        ("E := NOB NBZ", "1:1", "5 slots"),
        ("shape E := sibilant", "1:1", "needs a vowel"),
        ("PR9 = LDD * not LPK -> PE11", "1:", "an absent fact has no place in time"),
        ("PR9 = D is lung -> PE11", "1:12", "unknown set lung for D"),
        ("PR9 = DOUBT plaice -> PE11", "1:", "unknown cue or fact DOUBT plaice"),
        ("fact X\nPR9 = LDD -> X 2", "2:16", "a degree is from 0 to 1"),
        ("measure x in dB := burst.9000Hz..9900Hz", "1:20", "no band lies in"),
        ("measure x in dB := D - y\nmeasure y in ms := D", "1:24", "unknown measure y"),
        ("measure x in dB := D - ZQ / ZR", "1:27", "put brackets round"),
        ("measure D in ms := ZQ", "1:1", "built in"),
        ("phone iy := front-high-vowel\nword ee := iy ih -> E", "2:15", "unknown phone ih"),
        ("phone s := sibilant\nword hiss := s -> S", "2:1", "needs a vowel"),
        ("phone iy := front-high-vowel\nword ee := iy -> TENZ 2", "2:18", "unknown kind TENZ"),
        ("phone iy := hum", "1:13", "unknown sound hum"),
        ("format 4", "1:1", "newer Spellplan"),
        ("fact X\n  LDD", "2:3", "only a relation or a phase"),
        ("PR9 = " + "(" * 500 + "LDD" + ")" * 500 + " -> PE11", "1:40", "nested deeper"),
        ("PR9 = " + " * ".join(["(LDD + SDD + LPK)"] * 12) + " -> PE11", "1:", "limit of 256"),
        ("fact " + "X " * 3000, "1:1", "longer than the limit"),
        ("__import__('os').system('true')", "1:1", "no statement starts like"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_located_and_named(frozen, text, place, words):
    with pytest.raises(KnowledgeError) as caught:
        edited(frozen, "x.kb", "", text)
    assert any(
        str(f).startswith(f"x.kb:{place}") and words in f.message for f in caught.value.faults
    ), caught.value


@pytest.mark.parametrize(
    "line", ["D in ms: long 1 2..", "D  in ms :long 1 2..", "odds E := gain 1 prior 0"]
)
def test_pinned_is_the_last_word_of_any_statement(line):
    ends = "", " pinned", "  pinned  # note", " # pinned"
    assert [parsed(line + end)[0].pinned for end in ends] == [False, True, True, False]


def test_a_setting_out_of_range_is_a_fault(frozen):
    line = next(s.text for s in frozen.all(st.Setting) if s.name == "reference-pitch")
    with pytest.raises(KnowledgeError, match="reference-pitch must be from"):
        edited(frozen, "cues.kb", line, "setting reference-pitch := 0")


def test_memberships_and_the_index():
    sets = {
        "low": (-np.inf, -np.inf, 0, 10),
        "mid": (0, 10, 20, 30),
        "high": (20, 40, np.inf, np.inf),
    }
    (relation,) = parsed(
        "X :=\n 2 low a\n mid a\n not mid a\n low a | high a\n 4 high (a - b)\n prior 1"
    )
    table = build_table(
        [parse_body(relation, [])],
        lambda t: (0, 1 if t.minus else -1, st.Corners(*sets[t.fuzzy_set])),
    )
    values = np.array([[2, 25, 50, np.nan], [0, 0, 20, 0]], np.float32)
    expected = [
        [0.8, 0, 0, 0.5],
        [0.2, 0.5, 0, 0.5],
        [0.8, 0.5, 1, 0.5],
        [0.8, 0.25, 1, 0.5],
        [0, 0.25, 0.5, 0.5],
    ]
    np.testing.assert_allclose(table.memberships(values)[0], expected, atol=1e-6)
    index = np.average(expected, axis=0, weights=[2, 1, 1, 1, 4])
    np.testing.assert_allclose(table.scores(values)[0], 1 + 9 * (index - 0.5), atol=1e-5)


def test_a_clause_is_the_highest_of_any_number_of_terms():
    sets = [(-np.inf, -np.inf, -5, 0), (-6, -2, 1, 4), (0, 7, np.inf, np.inf)]
    random = np.random.default_rng(0)
    values = random.normal(0, 5, (3, 50)).astype("f")
    picks = [random.integers((3, 3, 2), size=(n, 3)).tolist() for n in random.integers(1, 7, 40)]
    clauses = [
        st.Clause(1, tuple(st.Term(s, m, "", bool(negated)) for s, m, negated in own))
        for own in picks
    ]
    table = build_table(
        [st.Body(tuple(clauses[:30])), st.Body(tuple(clauses[30:]))],
        lambda t: (t.measure, -1, st.Corners(*sets[t.fuzzy_set])),
    )
    corners = np.clip(sets, (-999, -998, -997, -996), (996, 997, 998, 999))
    expected = [
        np.max([abs(n - np.interp(values[m], corners[s], (0, 1, 1, 0))) for s, m, n in own], 0)
        for own in picks
    ]
    np.testing.assert_allclose(table.memberships(values).reshape(60, -1)[:40], expected, atol=1e-5)


def test_edges_that_share_a_set_are_scored_like_any_other():
    """Two sets serve hundreds of differences each, and the others one each."""
    random = np.random.default_rng(0)
    values = random.normal(0, 5, (30, 400)).astype("f")
    pairs = random.integers(30, size=(500, 2)).tolist()
    tops = [*random.choice([4.0, 9.0], 450).tolist(), *random.uniform(1, 9, 50).tolist()]
    clauses = [st.Clause(1, (st.Term(top, *pair),)) for top, pair in zip(tops, pairs)]
    table = build_table(
        [st.Body(tuple(clauses))],
        lambda t: (t.measure, t.minus, st.Corners(0, t.fuzzy_set, np.inf, np.inf)),
    )
    expected = [((values[a] - values[b]) / top).clip(0, 1) for top, (a, b) in zip(tops, pairs)]
    np.testing.assert_allclose(table.memberships(values)[0], expected, atol=1e-5)


def test_scoring_in_pieces_is_scoring_at_once(english):
    table = english.phase_table
    values = np.random.default_rng(0).normal(0, 9, (len(steps.MEASURES), 400)).astype("f")
    np.testing.assert_allclose(
        table.scores(values), table.evidence(table.memberships(values)), atol=1e-4
    )


WORDS = """
    P E := = -> ( ) | * + : - when for against pinned not long short D ZQ in ms LDD LPK NOB _ PE13
    PR9 shape phase of sound vowel any phases cue tract dip describe grades credit setting odds
    gain prior fact name front-high-vowel 1 2.5 -3 ..4 5.. 1e400 1,5 # < >= and otherwise é format
    vocabulary stand-in word phone kind plain cost measure dimension neighbours DOUBT is / after
""".split()  # noqa: SIM905
LINES = some.lists(some.sampled_from([*WORDS, "\n", "\n   ", "\t"]), max_size=14).map(" ".join)


@given(LINES | some.text(max_size=60))
def test_any_text_parses_or_gives_a_located_fault(frozen, text):
    files = {name: frozen.files[name] for name in ("cues.kb", "sounds.kb", "plan.kb")}
    files |= {"s.kb": "shape E := front-high-vowel\nD in ms: long 1 2..", "x.kb": text}
    faults, _ = check(Knowledge(files, strict=False))
    for place, message in faults:
        assert message
        assert 1 <= place.line <= files[place.file].count("\n") + 1
        assert place.column >= 1


def _content(text):
    lines = (
        (line[:1].isspace(), Tokens(line, None), line.partition("#")[2].rstrip())
        for line in text.split("\n")
    )
    return [
        (indent, t.words, t.pinned, comment) for indent, t, comment in lines if t.words or comment
    ]


@given(some.lists(LINES, max_size=4).map("\n".join))
def test_fmt_round_trips(text):
    assert _content(formatted(text)) == _content(text)
    assert formatted(formatted(text)) == formatted(text)


def test_rewriting_a_body_keeps_comments_and_pinned_lines(frozen):
    block = "E := when PE14  # head\n  # why\n  2 long D pinned # mine\n"
    block += "  1 short D # stays\n  1 short ZQ # goes\n# tail\n"
    knowledge = edited(frozen, "x.kb", "", block)
    draft, (clause,) = Draft(knowledge), parsed("X := short D")[0].inline
    draft.set_body(
        knowledge.relations[-1], st.Body((clause._replace(weight=3, pinned=False),), prior=-1)
    )
    assert draft.knowledge().files["x.kb"] == (
        "E := when PE14  # head\n  # why\n  2 long D pinned # mine\n"
        "    3 short D   # stays\n    # goes\n    prior -1\n# tail\n"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, frozen, encoding):
    for name, text in frozen.files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("# café “notes”\n" + text, encoding, newline="\r\n")
    assert load_knowledge(tmp_path).files == {
        n: "# café “notes”\n" + text for n, text in frozen.files.items()
    }


def test_the_frozen_format_opens_whole():
    knowledge = load_knowledge(FROZEN)
    lines = [
        line
        for text in knowledge.files.values()
        for line in text.split("\n")
        if line[:1] not in " #"
    ]
    assert len(knowledge.statements) == len(lines) + 1  # and the rule that finds the release
    assert Recognizer(knowledge).recognize(K7BD3).text.endswith("B D 3")


def test_the_cache_misses_no_edit_and_survives_damage(frozen, tmp_path, monkeypatch):
    monkeypatch.setenv("SPELLPLAN_CACHE", str(tmp_path))
    weights = Knowledge(frozen.files).relation_table.weights
    for number, path in enumerate(tmp_path.iterdir()):
        path.write_bytes(path.read_bytes()[:-9] + b"damaged.." if number else b"")
    np.testing.assert_array_equal(Knowledge(frozen.files).relation_table.weights, weights)
    moved = edited(frozen, "sets.kb", "long 25 55..", "long 26 55..")
    assert (moved.relation_table.foot != frozen.relation_table.foot).any()


def test_an_unwritable_cache_does_no_harm():
    done = process("run", K7BD3, env=os.environ | {"SPELLPLAN_CACHE": str(Path(K7BD3, "nowhere"))})
    assert (done.stdout, done.stderr) == (b"K 7 B D 3\n", b"")


def test_a_word_is_syllables_of_sounds_and_features(english):
    knowledge = edited(
        english, "x.kb", "", "word timber := t ih m b er | t ih m b ax cost 2 -> tree"
    )
    first, second = (said for said in knowledge.pronunciations if said.label == "timber")
    assert first.sounds[:3] == ("voiceless-stop", "front-lax-vowel", "nasal")
    assert first.syllables == (range(3), range(3, 5))
    assert {("onset", "alveolar"), ("coda", "labial"), ("onset", "word-start")} <= first.features[0]
    assert {("onset", "labial"), ("coda", "word-end")} <= first.features[1]
    assert ("coda", "word-end") not in first.features[0]
    assert second.cost == pytest.approx(first.cost + 2)
    assert "tree" in knowledge.symbols


def test_a_cue_is_defined_in_one_line(frozen):
    lines = """
measure lean in dB := burst.3400Hz..4200Hz - 0.5 burst.600Hz   # the burst's lean
measure pace in ratio := (D + lead) / vowel.length
measure wide in dB := lean when line.bandwidth > 4500
"""
    catalogue = edited(frozen, "x.kb", "", lines).catalogue
    given = {"burst.3400Hz": 4, "burst.4200Hz": 8, "burst.600Hz": 2, "D": 30, "lead": 10}

    def defined(more):
        values = np.array([(given | more).get(m.name, np.nan) for m in catalogue.measures])
        return catalogue.extended(values)[-3:]

    np.testing.assert_allclose(defined({"vowel.length": 200, "line.bandwidth": 6800}), [5, 0.2, 5])
    np.testing.assert_allclose(defined({"line.bandwidth": 3400}), [5, np.nan, np.nan])
    assert np.isnan(defined({"vowel.length": 0})[1])
    assert catalogue.measures[-3].meaning == "the burst's lean"
