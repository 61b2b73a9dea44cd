"""The detector: one rule of the plan fires it, where the written rules leave a doubt."""

import json

import numpy as np
import pytest
from spellplan import Recognizer
from spellplan.inputs.manifest import read_manifest
from spellplan.rules.detector import MIN_PROBABILITY, Detector
from spellplan.rules.planner import Planner
from spellplan.rules.trace import Fact
from spellplan.signal.operators import OPERATORS
from spellplan.workbench.bench import Bench
from support import AUDIO, K7BD3, edited, fired, with_settings
from trials import remove_clauses, remove_detector


def build_posteriors(knowledge, **by_phone):
    return np.array([by_phone.get(name, 0.0) for name in knowledge.phones])


def test_a_feature_is_judged_within_each_broad_sound(english):
    posteriors = build_posteriors(english, b=3, d=1, p=0.01, t=0.04, f=1, th=1, v=2, iy=9)
    detector = Detector(english)
    place, voicing = (
        dict(zip(english.phones, np.exp(detector.score_phones(posteriors, dimension))))
        for dimension in ("place", "voicing")
    )
    expected = {"b": 0.75, "d": 0.25, "g": MIN_PROBABILITY, "p": 0.2, "t": 0.8, "f": 1, "iy": 1}
    assert {name: place[name] for name in expected} == pytest.approx(expected)
    assert [voicing[name] for name in ("f", "th", "v", "b")] == pytest.approx([0.5, 0.5, 0.5, 1])
    assert set(detector.dimensions) == {"place", "friction", "voicing"}


@pytest.mark.parametrize(
    ("labial", "velar", "expected"), [(9, 0, []), (0.1, 0, ["onset"]), (0.1, 9, ["onset"])]
)
def test_it_runs_only_if_no_contested_feature_leads(english, labial, velar, expected):
    priors = {"labial": labial, "alveolar": 0, "velar": velar}
    rules = "".join(f"{name} := when DOUBT place\n    prior {x}\n" for name, x in priors.items())
    planner = Planner(english.with_files({"features.kb": rules}))
    doubts = ("onset", "place", "labial", "alveolar")  # no live rival is velar
    facts = [Fact(f"DOUBT {name}", 0, 10, part="onset") for name in doubts]
    posteriors = np.tile(build_posteriors(english, b=1), (2, 1))
    findings = planner.run(facts, measure_nothing, posteriors)
    assert [detection.part for detection in findings.detections] == expected
    assert ("PR10" in [firing.rule for firing in findings.firings]) == bool(expected)


def measure_nothing(name):
    return np.full(len(OPERATORS[name].measures), np.nan), 0, 10


def test_it_decides_where_no_clause_does_and_only_through_its_rule(english):
    empty = remove_clauses(english)
    symbols = Recognizer(empty, trace=True).recognize(K7BD3).symbols
    assert [symbol.symbol for symbol in symbols] == list("K7BD3")
    assert all("PR10" in fired(symbol) for symbol in symbols[2:4])
    symbols = Recognizer(remove_detector(empty), trace=True).recognize(K7BD3).symbols
    assert symbols[2].symbol == symbols[3].symbol
    assert not any(symbol.syllable.findings.detections for symbol in symbols)


def test_a_rule_of_your_own_may_ask_about_everything(english):
    knowledge = edited(remove_detector(english), "plan.kb", "", "MINE = OPEN -> PE19\n")
    findings = Recognizer(knowledge, trace=True).recognize(K7BD3).symbols[2].syllable.findings
    assert len(findings.detections) == 6


def test_an_explanation_keeps_it_apart_and_adds_up(english, cli, mine):
    (mine / "search.kb").write_text(with_settings(english, settled_margin=99).files["search.kb"])
    arguments = K7BD3, "--knowledge", mine
    record = json.loads(cli("explain", *arguments, "--at", 3, "--versus", "D", "--json").stdout)
    (reason,) = (x for x in record["contributions"] if x["kind"] == "detector")
    assert reason["value"] > 0
    assert reason["text"].startswith("detector, on place in the onset: labial (")
    assert (
        english.files["plan.kb"].split("\n")[int(reason["source"].split(":")[1]) - 1][:4] == "PR10"
    )
    scores = Recognizer(mine).recognize(K7BD3).lattice
    row = next(row for row in scores.scores if scores.labels[row.argmax()] == "bee")
    assert record["margin"] == pytest.approx(row.max() - row[scores.labels.index("dee")], abs=1e-3)
    assert "ran       PE19, detector: labial" in cli("run", "--trace", *arguments).stdout


def test_cached_measures_give_the_scores_of_a_fresh_run_after_an_edit(english):
    entries = read_manifest(AUDIO / "examples.tsv")[:3]
    bench = Bench(entries)
    for knowledge in (
        english,
        edited(english, "features.kb", "    prior", "    gain 0.05\n    prior"),
    ):
        side = bench.score(knowledge)
        for entry in entries:
            fresh = Recognizer(knowledge).recognize(entry.path)
            np.testing.assert_allclose(
                side.results[entry].lattice.scores, fresh.lattice.scores, atol=1e-3
            )
