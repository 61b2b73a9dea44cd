"""Rules are the control: what fires, and what follows from editing the plan."""

import os
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from spellplan import Recognizer
from spellplan.language import statements as st
from spellplan.language.parser import parse_file
from spellplan.rules import examiner, shell
from spellplan.rules.compiler import fact_class, left_hand_side
from spellplan.rules.planner import Planner
from spellplan.rules.trace import Fact
from spellplan.signal.operators import COLUMNS, OPERATORS
from support import AUDIO, FROZEN, K7BD3, RATE, ROOT, edited, fired, process
from trials import without

CUES = ["LDD", "SDD", "LPK", "SPK", "MNS", "SNS", "*"]


def every_syllable(result):
    candidates = [*(symbol.syllable for symbol in result.symbols), *result.rivals]
    return [
        findings for candidate in candidates for parse in candidate.parses for findings in parse
    ]


@pytest.fixture(scope="module")
def planner(frozen):
    return Planner(frozen)


@given(some.lists(some.sampled_from(CUES), max_size=7))
def test_experta_fires_the_printed_preconditions_when_they_hold(planner, cues):
    text = " ".join(cues)
    meanings = {
        "PR1": r"(LDD|SDD).*(LPK|SPK)",
        "PR2": r"LDD.*(LPK|SPK)",
        "PR3": r"(LDD|SDD).*(LPK|SPK)",
        "PR4": r"SPK",
        "PR5": r"LDD|LPK",
    }
    rules = [firing.rule for firing in planner.suppose(cues).firings if firing.rule in meanings]
    assert rules == [name for name, meaning in meanings.items() if re.search(meaning, text)]


def test_directly_and_later_differ(frozen):
    planner = Planner(
        edited(frozen, "plan.kb", "", "fact X Y\nNEXT = MNS LPK -> X\nLATER = MNS * LPK -> Y")
    )
    for cues, expected in [
        ("MNS LPK", {"NEXT", "LATER"}),
        ("MNS SDD LPK", {"LATER"}),
        ("LPK MNS", set()),
    ]:
        rules = {firing.rule for firing in planner.suppose(cues.split()).firings}
        assert rules & {"NEXT", "LATER"} == expected


def test_a_named_fact_chains_rules_and_its_rule_can_be_deleted(frozen):
    chain = "fact HISSY\nFIRST = LNS + MNS -> HISSY\nSECOND = HISSY * LPK -> PE17\n"
    knowledge = edited(frozen, "plan.kb", "", chain)
    rules = fired(Recognizer(knowledge, trace=True).recognize(K7BD3).symbols[0])
    assert rules.index("FIRST") < rules.index("SECOND")
    knowledge = edited(knowledge, "plan.kb", "FIRST = LNS + MNS -> HISSY", "")
    assert "SECOND" not in fired(Recognizer(knowledge, trace=True).recognize(K7BD3).symbols[0])


def test_no_operator_runs_unless_experta_fires(english, monkeypatch):
    monkeypatch.setattr(shell.KnowledgeEngine, "run", lambda engine: None)
    syllable = Recognizer(english, trace=True).recognize(K7BD3).symbols[0].syllable
    assert not syllable.findings.firings
    assert np.isnan(syllable.findings.measures).all()


def test_the_trace_is_expertas_own_record(recognizer, caplog):
    with caplog.at_level("INFO", "experta.watchers.RULES"):
        result = recognizer.recognize(K7BD3)
    firings = sum(len(findings.firings) for findings in every_syllable(result))
    assert firings + len(result.firings) == caplog.text.count("FIRE") > 25


class Stock(shell.KnowledgeEngine):
    """experta's own engine, working memory and matcher. Only the order of the agenda is ours."""

    __strategy__ = shell.FileOrder


def test_the_lean_engine_fires_what_expertas_own_does(english, recognizer, monkeypatch):
    ours = every_syllable(recognizer.recognize(K7BD3))
    monkeypatch.setattr(examiner, "Planner", lambda knowledge: Planner(knowledge, Stock))
    theirs = every_syllable(Recognizer(english, trace=True).recognize(K7BD3))
    assert [findings.facts for findings in theirs] == [findings.facts for findings in ours]
    assert [findings.firings for findings in theirs] == [findings.firings for findings in ours]


ACTIONS = some.sampled_from(["declare", "declare", "retract", "reset"])
STEPS = some.tuples(some.booleans(), ACTIONS, some.sampled_from("XYZA"), some.integers(0, 2))


@given(some.lists(STEPS, max_size=20))
def test_the_lean_engine_follows_retraction_as_expertas_own_does(frozen, script):
    """A fact may be declared twice, or again after it was retracted."""
    lines = "fact A\nR1 = LDD * LPK and not SPK -> A\nR2 = not LDD -> A\nR3 = SPK LPK + LDD -> A"
    lines += "\nR4 = A * LPK + LDD and not A -> halt"
    knowledge = edited(frozen, "x.kb", "", "fact A")
    rules = parse_file(lines, "x.kb", [])[1:]
    kinds = dict(zip("XYZA", map(fact_class, ("LDD", "LPK", "SPK", "A"))))

    def states(base):
        members = {}
        for number, rule in enumerate(rules):
            compiled = shell.Rule(left_hand_side(rule.condition, knowledge), salience=-number)
            members[rule.name] = compiled(lambda engine: None)
        engine, declared = type("Test", (base,), members)(), {}
        engine.reset()
        engine.declare()  # the lean engine leaves its agenda to the first declaration or run
        for fire, action, kind, time in script:
            if action == "declare":
                fact = kinds[kind](start=time, end=time + 1, degree=0.9 - 0.3 * time)
                if engine.declare(fact) is not None:
                    declared[kind, time] = fact
            elif action == "retract" and declared:
                engine.retract(declared.pop(list(declared)[time % len(declared)]))
            elif action == "reset" and not time:
                engine.reset()
                engine.declare()
                declared = {}
            yield list(engine.facts), [activation.key for activation in engine.agenda.activations]
            if fire:
                engine.run(1)

    assert list(states(shell.LeanEngine)) == list(states(Stock))


def test_a_rule_can_require_that_a_fact_is_absent(frozen):
    lines = "fact HISSY CLEAN\nFIRST = MNS -> HISSY\nSECOND = LPK and not HISSY -> CLEAN"
    planner = Planner(edited(frozen, "x.kb", "", lines))
    for cues, fires in (("LPK", True), ("MNS LPK", False), ("LDD", False)):
        assert ("SECOND" in [x.rule for x in planner.suppose(cues.split()).firings]) == fires


@pytest.mark.parametrize(("delay", "degree"), [(70, 0.8), (46, 0.56), (41, None), (30, None)])
def test_a_rule_tests_a_value_and_concludes_with_a_degree(frozen, delay, degree):
    """`long D` rises from 25 to 55 ms. A fact holds from a degree of one half."""
    lines = "fact LATE SURE\nONE = D is long -> LATE 0.8\nTWO = LATE -> SURE"

    def operate(name):
        return np.array([delay * (m.name == "D") for m in OPERATORS[name].measures], "f"), 0, 9

    planner = Planner(edited(frozen, "x.kb", "", lines))
    facts = {x.name: x for x in planner.run([Fact("LDD", 0, 1), Fact("LPK", 1, 9)], operate).facts}
    assert ("D", delay, "ms") in facts["PE13"].attributes
    assert ("LATE" in facts) == (delay > 40)
    assert (facts["SURE"].degree if "SURE" in facts else None) == pytest.approx(degree)


def test_only_what_is_in_doubt_is_judged(recognizer):
    _, seven, bee, *_ = (symbol.syllable for symbol in recognizer.recognize(K7BD3).symbols)
    facts = {fact.name: fact for fact in bee.findings.facts}
    assert facts["labial"].degree > 0.5 > facts["alveolar"].degree
    assert facts["labial"].part == "onset"
    assert "PE18" not in facts
    assert len(seven.parses[0]) == 2
    assert "labial" not in [fact.name for syllable in seven.parses[0] for fact in syllable.facts]


def test_a_features_degree_is_the_log_odds_that_the_score_adds(recognizer):
    candidate = recognizer.recognize(K7BD3).symbols[2].syllable
    odds = {
        x.name: np.log(x.degree / (1 - x.degree)) for x in candidate.findings.facts if x.degree < 1
    }
    scores = dict(zip(recognizer.knowledge.labels, recognizer.lattice([candidate]).scores[0]))
    assert scores["bee"] - scores["dee"] == pytest.approx(
        odds["labial"] - odds["alveolar"], abs=1e-3
    )


@pytest.fixture(scope="module")
def doubting(english):
    """With so many live rivals that every syllable is in doubt."""
    return edited(english, "search.kb", "doubt-margin", "doubt-margin := 80  #")


def test_a_syllable_that_is_not_in_doubt_runs_no_operator(english):
    sure = edited(english, "search.kb", "doubt-margin", "doubt-margin := 1  #")
    seven, bee = Recognizer(sure, trace=True).recognize(K7BD3).symbols[1:3]
    assert fired(seven) == ["DONE"]
    assert "PR4" in fired(bee)  # the segmenter cannot tell B from D


def test_a_pattern_chooses_from_the_same_scores(english):
    free, bound = (Recognizer(english, pattern=x).recognize(K7BD3) for x in (None, r"\w+"))
    np.testing.assert_array_equal(free.lattice.scores, bound.lattice.scores)


@pytest.mark.parametrize("number", range(1, 6))
def test_deleting_its_rules_stops_an_operator(doubting, number):
    knowledge = without(doubting, lambda s: isinstance(s, st.Rule) and s.action == f"PE1{number}")
    before, after = (Recognizer(k, trace=True).recognize(K7BD3) for k in (doubting, knowledge))
    columns = COLUMNS[f"PE1{number}"]
    assert not np.isnan(before.symbols[2].syllable.findings.measures[columns]).any()
    assert all(np.isnan(s.syllable.findings.measures[columns]).all() for s in after.symbols)
    assert not np.array_equal(before.lattice.scores, after.lattice.scores)


def test_editing_a_precondition_moves_where_it_fires(doubting):
    changed = edited(doubting, "plan.kb", "PR5 = LDD + LPK", "PR5 = LNS * LPK")
    before, after = (
        ["PR5" in fired(s) for s in Recognizer(k, trace=True).recognize(K7BD3).symbols]
        for k in (doubting, changed)
    )
    assert all(before)
    assert after[1]  # the hiss of "seven"
    assert not after[2]


def test_deleting_a_word_removes_it(english):
    knowledge = without(english, lambda s: isinstance(s, st.WordLine) and s.meaning == ("B",))
    symbols = Recognizer(knowledge, "e1").recognize(K7BD3).symbols
    assert "B" not in {x.symbol for s in symbols for x in (s, *s.alternatives)}


def test_a_recognizer_can_be_shared_pickled_and_used_after_an_exception(recognizer, monkeypatch):
    paths = [K7BD3, AUDIO / "name.wav", AUDIO / "digits.flac"] * 4
    alone = [recognizer.recognize(path) for path in paths]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(recognizer.recognize, paths)) == alone
    assert pickle.loads(pickle.dumps(recognizer)).recognize(K7BD3) == alone[0]
    with monkeypatch.context() as patch:
        patch.setattr("spellplan.rules.planner.log_odds", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            recognizer.recognize(K7BD3)
    assert recognizer.recognize(K7BD3) == alone[0]


def test_a_recognizer_with_other_options_is_remembered(recognizer):
    digits = recognizer.asking(vocabulary="digits")
    assert digits is recognizer.asking(vocabulary="digits")
    assert digits.trace
    assert "K" not in digits.recognize(K7BD3).text


def test_results_do_not_depend_on_order_or_process(recognizer):
    paths = [K7BD3, AUDIO / "name.wav", AUDIO / "digits.flac"]
    first, *others = ({p: recognizer.recognize(p) for p in order} for order in permutations(paths))
    assert all(other == first for other in others)
    runs = (
        process("run", "--facts", *paths, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    )
    assert len({run.stdout for run in runs}) == 1


def test_the_start_of_a_recording_is_a_long_deep_dip(recognizer, speech):
    first = recognizer.recognize(K7BD3).symbols[0]
    tight = recognizer.recognize(speech[round(first.start * RATE) :], RATE).symbols[0]
    assert tight.syllable.cues[0].name == "LDD"


def test_a_whole_transcript(cli):
    """Measured values are masked, since their last digit may differ between processors."""
    output = cli("run", "--trace", "--knowledge", FROZEN, AUDIO / "e3gpcb.wav").stdout
    masked = re.sub(r"(?m)^( +ran +[^:]*|  decided [^,]*).*$", r"\1", output)
    assert masked == (ROOT / "tests" / "frozen" / "trace.txt").read_text()
