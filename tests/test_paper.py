"""The `paper` knowledge, and the grammar that finds its syllables."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from spellplan import Recognizer
from spellplan.errors import KnowledgeError
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import read_manifest
from spellplan.language import statements as st
from spellplan.language.knowledge import knowledge_folder, load_knowledge
from spellplan.learning.replay import replayed
from spellplan.outputs import write_knowledge
from spellplan.segmenter.proposals import Segment
from spellplan.segmenter.translation import translate
from spellplan.workbench.check import check
from support import AUDIO, DATA, RATE, edited, needs_data, quiet

PHRASE, SAID = AUDIO / "e3gpcb.wav", "E 3 G P C B"
SOUNDS = "sound consonant := consonant\nsound vowel := vowel\n"


def with_grammar(paper, text):
    return paper.with_files({"grammar.kb": SOUNDS + text})


def found(knowledge, string, form=None):
    """Each syllable as its segments, such as `consonant 1-3`. Cue n lasts from n to n + 1."""
    cues = [Segment(name, n, n + 1) for n, name in enumerate(string.split())]
    return [
        " ".join(f"{name} {start}-{end}" for name, start, end, _ in own.segments)
        for own in translate(cues, knowledge)
        if form in (None, own.production.name)
    ]


@pytest.mark.parametrize(
    ("string", "form", "syllables"),
    [
        ("LDD LPK LDD", "after-dip", ["vowel 1-2"]),
        (
            "LDD MNS LPK MVI LDD SNS LPK",
            "after-dip",
            ["consonant 1-2 vowel 2-4", "consonant 5-6 vowel 6-7"],
        ),
        ("LDD SPK SDD MNS LPK", "after-dip", ["consonant 1-4 vowel 4-5"]),
        ("LDD LPK MVI LPK LDD", "after-dip", ["vowel 1-4"]),
        ("LDD LPK LNS LPK", "after-vowel", ["consonant 2-3 vowel 3-4"]),
        ("LDD MNS SPK LDD", "clipped", ["consonant 1-2 short-vowel 2-3"]),
        ("LDD LPK SMD LPK", "second-half", ["one-peak 3-4"]),
        ("LDD LNS LDD", None, []),
    ],
)
def test_the_grammar_translates_cues_into_segments(paper, string, form, syllables):
    assert found(paper, string, form) == syllables


@given(some.lists(some.sampled_from(["LDD", "SNS", "LPK", "MVI"]), max_size=16))
def test_a_production_matches_as_the_same_regular_expression_does(paper, names):
    text = """string consonant := SNS SNS... + MVI
string vowel := MVI? LPK MVI...
syllable only := LDD consonant? vowel
"""
    letters = "".join({"LDD": "d", "SNS": "n", "LPK": "p", "MVI": "v"}[name] for name in names)
    expected = [
        "consonant {}-{} ".format(*match.span(1)) * bool(match[1])
        + "vowel {}-{}".format(*match.span(2))
        for match in re.finditer("d(n+|v)?(v?pv*)", letters)
    ]
    assert found(with_grammar(paper, text), " ".join(names)) == expected


def test_nested_repetition_does_not_blow_up(paper):
    nest = "".join(f"string s{n + 1} := s{n}... s{n}... + s{n}?\n" for n in range(20))
    text = f"string s0 := SNS\n{nest}string vowel := s20 LPK\nsyllable only := vowel\n"
    assert found(with_grammar(paper, text), "SNS " * 40) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("syllable x := dipp vowel", "unknown cue or string dipp.*dip"),
        ("string loop := LPK loop", "unknown cue or string loop"),
        ("string LPK := SPK", "duplicate"),
        ("string x := (LPK + SPK)", "expected a cue or a string"),
        ("syllable x := dip consonant", "one string that is named for a vowel"),
        ("syllable x := dip vowel?", "one string that is named for a vowel"),
        ("word tv := t iy v iy -> T V", "one vowel"),
        ("phase 1 of vowel", "takes the place of the phases"),
    ],
)
def test_a_fault_in_the_grammar_is_located_and_named(paper, text, words):
    with pytest.raises(KnowledgeError, match=words) as error:
        edited(paper, "x.kb", "", text)
    assert "x.kb:1" in str(error.value)


def test_it_is_the_papers_design_and_short_enough_to_read(paper):
    assert sum(len(x.read_text().splitlines()) for x in knowledge_folder("paper").iterdir()) <= 500
    assert not paper.phases
    assert check(paper) == ([], [])
    described = {cue.name for cue in paper.all(st.Cue)}.union(*paper.slots.values())
    for relation in paper.relations:
        assert relation.comment
        assert relation.symbol not in paper.symbols or described.issuperset(relation.when.facts)
    learned = [rule for rule in paper.all(st.Description) if rule.evidence]
    assert len({rule.symbol for rule in learned}) >= 5
    assert all(rule.evidence[0] >= 2 * rule.evidence[1] for rule in learned)


def test_the_phrase_of_figure_2_whole_and_streamed(paper):
    recognizer, samples = Recognizer(paper), read_audio(PHRASE)
    assert recognizer.recognize(PHRASE).text == SAID
    stream = recognizer.stream(RATE)
    early = [x for at in range(0, len(samples), 1600) for x in stream.feed(samples[at : at + 1600])]
    assert len(early) >= 4
    assert " ".join(x.symbol for x in (*early, *stream.finish())) == SAID


def test_a_recording_longer_than_a_window_loses_and_repeats_nothing(paper):
    samples = np.tile(read_audio(PHRASE), 8)
    assert len(Recognizer(paper).recognize(samples, RATE).symbols) == 8 * 6


@pytest.mark.parametrize("samples", [quiet(1), np.random.default_rng(0).normal(0, 0.05, RATE)])
def test_silence_and_noise_hold_no_syllable(paper, samples):
    assert not Recognizer(paper).recognize(samples, RATE).symbols


def test_without_its_productions_for_a_consonant_the_grammar_finds_less(paper):
    vowels_only = with_grammar(paper, "string vowel := LPK\nsyllable only := LDD vowel\n")
    assert 0 < len(Recognizer(vowels_only).recognize(PHRASE).symbols) < 6


def test_align_and_explain(paper, cli):
    rows = cli("align", PHRASE, SAID, "--knowledge", "paper").stdout.splitlines()[1:]
    heard = Recognizer(paper).recognize(PHRASE).symbols
    for row, symbol in zip(rows, heard, strict=True):
        start, end, name = row.split("\t")
        assert name == symbol.symbol
        assert (float(start), float(end)) == pytest.approx((symbol.start, symbol.end), abs=0.021)
    assert "too short" in cli("align", PHRASE, "B " * 20, "--knowledge", "paper", status=1).stderr
    reasons = cli("explain", PHRASE, "--knowledge", "paper", "--at", 4, "--versus", "T").stdout
    assert "P, not T" in reasons
    assert "relations.kb" in reasons


def test_replaying_the_rules_gives_what_they_gave(paper):
    recognizer = Recognizer(paper)
    candidates = [c for chunk in recognizer.decode_chunks(PHRASE) for c in chunk.candidates]
    again = recognizer.lattice(replayed(candidates, paper)).scores
    np.testing.assert_allclose(again, recognizer.lattice(candidates).scores, atol=1e-4)


def test_learn_fits_numbers_and_descriptions_and_leaves_the_grammar(paper, cli, tmp_path):
    (tmp_path / "one.tsv").write_text(f"path\ttext\n{PHRASE}\t{SAID}\n")
    mine = "K := BU _ _ _ _   when LDD LPK\n"
    write_knowledge(edited(paper, "descriptions.kb", "", mine).files, tmp_path / "start")
    options = "--effort", 0.2, "--plan", "--unweighted", "--log"
    done = cli("learn", "one.tsv", "--knowledge", "start", "-o", "out", *options)
    assert re.search(r"(?m)^IN +\S+ := .* for \d+ against \d+$", done.stdout)
    assert re.search(r"(?m)^IN +PR\d = .* for \d+ against \d+$", done.stdout)
    learned = load_knowledge(tmp_path / "out")
    assert learned.files["grammar.kb"] == paper.files["grammar.kb"]
    assert not learned.phases
    assert [r.text for r in learned.relations] == [r.text for r in paper.relations]
    assert mine in learned.files["descriptions.kb"]
    rules = [rule for rule in learned.all(st.Description) if rule.evidence]
    assert rules
    assert {rule.symbol for rule in rules} <= set(SAID.split())
    assert Recognizer(learned).recognize(PHRASE).text == SAID


def test_learn_takes_given_times_where_the_grammar_miscounts(paper, cli, tmp_path):
    (tmp_path / "one.tsv").write_text(f"path\ttext\n{PHRASE}\tE 3 G\n")
    heard = Recognizer(paper).recognize(PHRASE).symbols[:3]
    rows = (f"{PHRASE}\t{n}\t{x.start}\t{x.end}\n" for n, x in enumerate(heard))
    (tmp_path / "times.tsv").write_text("path\tposition\tstart_s\tend_s\n" + "".join(rows))
    command = "learn", "one.tsv", "--knowledge", "paper", "--effort", 0.05, "-o", "out"
    assert "does not fit" in cli(*command, status=1).stderr
    cli(*command, "--times", "times.tsv")
    assert load_knowledge(tmp_path / "out").files["relations.kb"] != paper.files["relations.kb"]


@needs_data
def test_the_papers_experiment(paper):
    recognizer, evaluation = Recognizer(paper, "e1"), Evaluation(paper)
    for entry in read_manifest(DATA / "an4/dev-e1.tsv"):
        evaluation.add(entry, recognizer.recognize(entry.path))
    assert evaluation.total.error_percent <= 16
