"""Rejection and confidence, which both rest on a word's likelihood ratio against unknown speech."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from lattices import WORD_MS, hear
from spellplan.phrases.confidence import CONTEXT_COUNT, calibrate_posteriors, compute_inputs
from spellplan.phrases.reading import Placed
from spellplan.results import Token, Value
from support import with_settings


def build_symbols(*ratios):
    return [Placed(Value("B", Token(0, "bee", 0, 500, x)), 0, 500, None) for x in ratios]


def calibrate(knowledge, ratios, posterior=0.9):
    rows = [{"B": posterior, "D": 1 - posterior}] * len(ratios)
    return calibrate_posteriors(build_symbols(*ratios), rows, knowledge.settings)


@pytest.fixture(scope="module")
def weighted(english):
    return with_settings(english, calibration="-2 1 0.1 0.1")


def test_inputs_are_log_odds_and_rates_per_second():
    tokens = [symbol.value.source for symbol in build_symbols(4, 8)]
    expected = [(1, np.log(3), 8, 12), (1, 0, 16, 12)]
    np.testing.assert_allclose(compute_inputs(tokens, [0.75, 0.5]), expected)


def test_confidence_is_the_logistic_model(weighted):
    (row,) = calibrate(weighted, [5], 0.75)
    assert row == pytest.approx({"B": 0.75, "D": 0.25})
    (row,) = calibrate(weighted, [0], 0.5)
    assert row == pytest.approx(dict.fromkeys("BD", 1 / (1 + np.exp(2))))


def test_poorly_fitting_neighbours_lower_a_symbols_confidence(weighted):
    assert calibrate(weighted, [8, 1, 1])[0]["B"] < calibrate(weighted, [8, 8, 8])[0]["B"]


def test_one_speaker_does_not_lower_the_confidence_of_the_next(weighted):
    second = [9] * (CONTEXT_COUNT + 1)
    assert calibrate(weighted, [1] * 20 + second)[-1] == calibrate(weighted, second)[-1]


@given(some.floats(-20, 40), some.floats(0, 1))
def test_calibration_never_lifts_a_competitor_or_exceeds_one(english, ratio, posterior):
    (row,) = calibrate(english, [ratio], posterior)
    assert row["D"] <= 1 - posterior
    assert sum(row.values()) <= 1 + 1e-9


def describe_words(english, text):
    """In `text`, a lower-case letter is talk that only sounds like that symbol."""
    neutral = english.settings.talk_rate * WORD_MS / 1000
    return " ".join(
        x if x in ",?" else f"{x.upper()}/?:{neutral + (-2.5 if x.islower() else 6)}"
        for x in text.split()
    )


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("i u a t d", ""),
        ("? ? U ? ?", ""),
        ("?", ""),
        ("K", "K"),
        ("K 7 b D", "K 7 B D"),
        ("K 7 B , d", "K 7 B D"),
        ("K 7 B D , d i u a t u", "K 7 B D"),
        ("i u ? a t ? K 7 B D", "K 7 B D"),
        ("K 7 ? D", "K 7 ? D"),
    ],
)
def test_talk_is_no_code_without_a_constraint(english, said, expected):
    result = hear(english, describe_words(english, said))
    assert (result.status, result.text) == ("ok" if expected else "no-match", expected)
    assert len(result.words) == len(said.replace(",", "").split())
    assert sum(word.became == "symbols" for word in result.words) == len(
        result.value.replace("?", "")
    )
