"""Ceilings and edits on real speech. No speaker here was learned from."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
import rule_trials
import trials
from scenes import SCENES, scene
from spellplan import Recognizer
from spellplan.language import statements as st
from spellplan.language.knowledge import load_knowledge
from support import DATA, extract_release, fired, needs_data

pytestmark = needs_data
# At most a fifth above the figures of docs/accuracy.md, as are the other limits here.
CEILINGS = dict(zip(trials.SETS, (2.4, 3.5, 3.2, 4.0, 5.1, 7.9, 5.4, 18.0), strict=True))
CEILINGS |= dict(zip(trials.STRANGERS, (33.1, 17.7, 21.6, 3.6), strict=True))
CEILINGS |= dict(zip(trials.WORDINGS, (20.4, 4.5, 9.5, 4.5, 3.5), strict=True))
# The target is 0.05, which these sets miss.
CALIBRATION_CEILINGS = {"fsdd/fsdd": 0.121, "room/room": 0.13, "callers/names": 0.1}
CALIBRATION_CEILINGS |= {"words/others": 0.061}


def run(knowledge, name="an4/dev-e1"):
    recognizer = Recognizer(knowledge, trials.vocabulary_of(name), trace=True)
    return trials.evaluate(recognizer, trials.entries_of(DATA, name))


@cache
def shipped(name):
    return run(load_knowledge(), name)


@cache
def run_without_detector():
    return run(trials.remove_detector(load_knowledge()), "an4/dev-phone")


def answers(evaluation, said):
    return Counter(
        pair.heard.symbol
        for pair in evaluation.pairs
        if pair.said and pair.said in said and pair.heard
    )


@pytest.mark.parametrize("name", CEILINGS)
def test_symbol_error_and_calibration(name):
    assert shipped(name).total.error_percent <= CEILINGS[name]
    assert shipped(name).calibration_error() < CALIBRATION_CEILINGS.get(name, 0.05)


def test_segmentation_and_the_top_three():
    dev = shipped("an4/dev")
    assert dev.total.deletions + dev.total.insertions <= 0.0128 * dev.total.symbols
    assert dev.top_percent(3) >= 98.5


def test_each_printed_precondition_fires_for_some_syllables_only():
    symbols = [pair.heard for pair in shipped("an4/dev").pairs if pair.heard]
    counts = Counter(rule for symbol in symbols for rule in fired(symbol))
    assert all(0 < counts[f"PR{n}"] < len(symbols) for n in range(1, 6))


SCORES_ONLY = pytest.mark.xfail(
    reason="its cues move the scores, but change no answer", strict=True
)


@pytest.mark.parametrize("number", [*(pytest.param(n, marks=SCORES_ONLY) for n in (1, 2, 3)), 4, 5])
def test_deleting_a_precondition_changes_answers(english, number):
    def list_symbols(evaluation):
        return [pair.heard.symbol for pair in evaluation.pairs if pair.heard]

    written = trials.remove_detector(english)  # which would make up for the loss
    fewer = trials.without(written, lambda s: isinstance(s, st.Rule) and s.name == f"PR{number}")
    assert list_symbols(run(fewer, "an4/dev-phone")) != list_symbols(run_without_detector())


def test_the_plan_matters(english):
    idle = run(trials.without(english, lambda s: isinstance(s, st.Rule)))
    assert idle.total.errors >= 2 * shipped("an4/dev-e1").total.errors


def test_the_plan_saves_work_and_costs_little(english):
    everything, entries = trials.running_everything(english), trials.entries_of(DATA, "an4/dev")
    planned, full = (rule_trials.operator_work(k, entries)[0] for k in (english, everything))
    assert planned <= 0.75 * full
    worse = shipped("an4/dev").total.error_percent - run(everything, "an4/dev").total.error_percent
    assert worse <= 0.3


@cache
def run_with_places_swapped(has_detector):
    knowledge = load_knowledge() if has_detector else trials.remove_detector(load_knowledge())
    other = {"labial": "alveolar", "alveolar": "labial"}
    features = re.sub(
        r"(?m)^(labial|alveolar) :=", lambda m: f"{other[m[1]]} :=", knowledge.files["features.kb"]
    )
    return run(knowledge.with_files({"features.kb": features}), "an4/dev")


# The written rules seldom settle M against N, so the detector mends that pair.
@pytest.mark.parametrize(("pair", "has_detector"), [("BD", True), ("PT", True), ("MN", False)])
def test_swapping_the_rules_of_two_places_swaps_every_pair_that_they_part(pair, has_detector):
    evaluation = run_with_places_swapped(has_detector)
    swapped = sum(answers(evaluation, a)[b] for a, b in (pair, pair[::-1]))
    assert swapped > 0.5 * sum(answers(shipped("an4/dev"), own)[own] for own in pair)


def test_a_word_added_by_one_line_is_heard_and_harms_no_other(english):
    knowledge = english.with_files({"new.kb": "\n".join(rule_trials.NEW_WORDS)})
    entries = trials.entries_of(DATA, "an4/dev-words")
    words = [line.split()[1] for line in rule_trials.NEW_WORDS]
    said, heard = np.sum([rule_trials.times_heard(knowledge, x, entries) for x in words], axis=0)
    assert heard >= 0.85 * said > 0
    error = run(knowledge, "an4/dev").total.error_percent
    assert error <= shipped("an4/dev").total.error_percent + 0.5


@pytest.mark.parametrize(("commit", "released_error"), [("960d0cc", 3.9), ("9ff418e", 5.4)])
def test_a_released_english_keeps_its_accuracy(tmp_path, commit, released_error):
    knowledge = load_knowledge(extract_release(commit, tmp_path))
    assert run(knowledge, "an4/dev").total.error_percent <= released_error + 0.6


def test_most_names_that_are_said_and_not_spelled_give_no_code(recognizer):
    paths = [entry.path for entry in trials.entries_of(DATA, "callers/unspelled")]
    assert trials.compute_code_percent(recognizer, paths) < 20  # the target is none


def test_noise_and_other_words_give_no_symbols(recognizer):
    words = shipped("an4/dev-words").total
    assert trials.symbols_per_minute(recognizer, DATA / "noise/dev") < 1.8
    assert trials.silent_share(recognizer, trials.entries_of(DATA, "commands/dev-words")) >= 80
    assert words.other_words_rejected >= 0.98 * words.other_words


@pytest.mark.parametrize("handling", [*trials.HANDLINGS, "stream"])
def test_the_error_barely_moves(recognizer, handling):
    change = trials.HANDLINGS.get(handling)
    hear = trials.handled(recognizer, change) if change else trials.streamed(recognizer, [])
    error = trials.evaluate(
        recognizer, trials.entries_of(DATA, "an4/dev"), hear
    ).total.error_percent
    assert error <= shipped("an4/dev").total.error_percent + 0.6


def test_a_live_symbol_is_usually_given_within_half_a_second_of_audio(recognizer):
    delays = []
    fastest = (e for e in trials.entries_of(DATA, "an4/dev") if e.speaker == "fjam")
    trials.evaluate(recognizer, fastest, trials.streamed(recognizer, delays))
    assert np.median(delays) <= 0.5
    assert np.percentile(delays, 95) <= 0.7


@pytest.mark.parametrize(("name", "ceiling"), [*zip(SCENES, (2.9, 9.4, 23.1))])
def test_slow_spelling_with_pauses(recognizer, tmp_path, name, ceiling):
    assert trials.evaluate(recognizer, scene(DATA, name, tmp_path)).total.error_percent <= ceiling


def test_british_and_australian_forms():
    heard = {
        (entry.speaker, entry.text): [pair.heard.symbol for pair in pairs if pair.heard]
        for entry, pairs in shipped("voices/voices").recordings
    }
    forms = [
        heard[speaker, text] == [text] for speaker in ("cameron", "jay_benham") for text in "ZHR4"
    ]
    assert sum(forms) >= 6


def test_voice_onset_times_and_formants(recognizer):
    assert np.abs(list(trials.onset_time_errors(recognizer, DATA / "vot"))).mean() < 4.4
    assert trials.formant_errors(recognizer, trials.entries_of(DATA, "an4/dev")).max() < 1.9


def test_adapting_to_a_voice(english):
    counts = [
        trials.adaptation(
            english, *([e for e in own if (e.path.stem[-1] < "3") == x] for x in (True, False))
        )
        for own in trials.by_speaker(trials.entries_of(DATA, "fsdd/fsdd"))
    ]
    _, before, after = np.sum(counts, axis=0)
    assert after <= 0.68 * before
