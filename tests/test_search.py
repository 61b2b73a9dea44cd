"""The search: its frames, its best path, and the rivals that are examined."""

from copy import replace
from itertools import pairwise

import numpy as np
import pytest
from spellplan import Recognizer
from spellplan.learning.corpus import Take, aligned
from spellplan.learning.timing import stretched
from spellplan.segmenter.rivals import best_path, find_spans
from spellplan.segmenter.viterbi import Chains, Fits, sweep
from spellplan.segmenter.window import Extent, Window
from spellplan.signal import steps
from spellplan.signal.spectrum import BANDS, REGIONS, ZONES
from spellplan.workbench.explanation import Explainer
from support import RATE, edited

TEXT = "K 7 B D 3"


@pytest.fixture(scope="module")
def recognizer(english):
    """Plain, since a hurried "seven B" may well be "seventy"."""
    return Recognizer(english, words="plain", trace=True)


@pytest.fixture(scope="module")
def take(recognizer, speech):
    return Take(speech, aligned(speech, TEXT.split(), recognizer.segmenter.network)[0])


@pytest.fixture(scope="module")
def fast(take):
    factors = [np.full(len(token.edges) - 1, 0.6) for token in take.tokens]
    return stretched(take, factors, 0.2).samples


@pytest.fixture(scope="module")
def window(recognizer, speech):
    return Window.of(recognizer.segmenter.network, speech, Extent(1230, 70))


@pytest.mark.parametrize(("name", "frame_ms"), [("english", 20), ("frozen", 17)])
def test_frames_and_times_agree(request, speech, name, frame_ms):
    knowledge = request.getfixturevalue(name)
    if name == "frozen":
        knowledge = edited(knowledge, "new.kb", "", "setting usual-symbol := 365\n")
    window = Window.of(Recognizer(knowledge).segmenter.network, speech, Extent(1230, 60))
    count = len(window.state_scores)
    assert (window.frame_ms, window.get_time(0)) == (frame_ms, 1290)
    assert window.get_time(count) == pytest.approx(window.end_ms + 40, abs=20)
    for index in range(count):
        times = window.get_time(index), window.get_time(index + 1) - 1
        assert list(map(window.get_frame_index, times)) == [index, index]


def test_a_syllable_is_not_compared_with_itself(window):
    own = replace(window, word_spans=((0, 100), (200, 900), (1000, 1400)))
    assert own.measure_word_length(220, 500) == pytest.approx(200)
    assert window.measure_word_length(220, 500) == pytest.approx(280)


def test_shorter_steps_look_less_far(window):
    ramp = replace(window.tracks, loudness=np.arange(len(window.tracks.loudness), dtype="f"))
    names = [measure.name for measure in steps.MEASURES]
    values = dict(zip(names, steps.step_measures(ramp, 50, 9, 0.7)))
    assert np.diff(values["loudness"]) == pytest.approx(1.4, abs=1e-4)
    assert values["loudness.100ms-after"] - values["loudness"] == pytest.approx(7, abs=1e-4)


def test_each_measure_looks_where_its_name_says(window):
    """Every band rises by 1 dB a frame, and lies 10 dB above the band below."""
    frames = np.arange(len(window.tracks.loudness), dtype="f")
    levels = frames[:, None] - 300 + 10 * np.arange(24, dtype="f")
    ramps = replace(window.tracks, levels=levels, loudness=frames, periodicity=frames / 1000)
    names = [measure.name for measure in steps.MEASURES]
    values = dict(zip(names, steps.step_measures(ramps, 100, 1)[:, 0].tolist()))
    band, zone = 100.5 - 300, 100.5 - 295
    expected = {
        f"band.{BANDS[1]}Hz": band + 10,
        f"zone.{ZONES[0]}Hz": zone,
        f"rise.{ZONES[3]}Hz": 5,
        f"before.{ZONES[0]}Hz": zone - 4,
        f"after.{ZONES[0]}Hz": zone + 4,
        f"earlier.{ZONES[0]}Hz": zone - 11,
        f"later.{ZONES[0]}Hz": zone + 11,
        f"jump.{REGIONS[2]}Hz": 2,
        "loudness.160ms-before": 84.5,
        "loudest.after": 131,
        "quietest.before": 88,
        "periodicity.80ms-after": 0.1085,
        "periodicity.around": 0.1005,
        "flux": 5,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_a_long_fast_run_is_recognised_and_explained(recognizer, fast):
    explainer = Explainer(recognizer, np.tile(fast, 14))
    assert explainer.result.text == " ".join([TEXT] * 14)
    assert len(explainer.result.windows) > 2
    for position in (3, 68):
        found = explainer.at(position, "K", opened=True).contributions
        opened = [part for part in found if part.kind == "segmenter" and part.parts]
        assert opened
        for part in opened:
            assert sum(inner.value for inner in part.parts) == pytest.approx(part.value, abs=1e-3)


def test_the_symbols_of_a_fast_stream_do_not_overlap(recognizer, fast):
    stream = recognizer.stream(RATE)
    stream.feed(np.tile(fast, 3))
    stream.finish()
    symbols = stream.result.symbols
    assert len(symbols) == 15
    assert all(a.syllable.span[1] <= b.syllable.span[0] for a, b in pairwise(symbols))


@pytest.mark.parametrize(("unfinished", "path"), [(False, [(1, 0, 3)]), (True, [(0, 0, 3)])])
def test_live_audio_may_end_inside_a_shape(unfinished, path):
    """The first state of a chain of two fits better than a whole chain of one."""
    scores = np.tile(np.array([5, -50, 3], "f"), (3, 1))
    search = sweep(scores, Chains.of([2, 1]), np.ones(2, "f"), unfinished=unfinished)
    assert best_path(search) == path


@pytest.mark.parametrize("seed", range(8))
def test_the_best_path_adds_up_to_the_best_score(seed):
    random = np.random.default_rng(seed)
    chains, costs = Chains.of(random.integers(1, 5, 6)), random.uniform(0, 4, 6).astype("f")
    scores = random.normal(0, 2, (50, chains.lasts[-1] + 1)).astype("f")
    search = sweep(scores, chains, costs)
    path = best_path(search)
    fits = Fits(scores, [(start, end) for _, start, end in path], chains).evidence
    total = sum(own[shape] - costs[shape] for own, (shape, _, _) in zip(fits, path))
    assert total == pytest.approx(search.junctions[-1, 0], abs=1e-3)


def search_of(spans, costs, unfinished=False):
    """Shapes of one phase, each of which fits one span."""
    scores = np.full((60, len(spans)), -50, "f")
    for shape, (start, end) in enumerate(spans):
        scores[start:end, shape] = 5
    return sweep(scores, Chains.of([1] * len(spans)), np.array(costs, "f"), None, unfinished)


@pytest.mark.parametrize(
    ("margin", "join_margin", "rivals"),
    [(1, 1, []), (1, 3, [(0, 20)]), (3, 0, [(0, 20), (50, 60)])],
)
def test_a_rival_that_joins_syllables_has_a_margin_of_its_own(margin, join_margin, rivals):
    """Four shapes fit in a row, and two lose by 2: one over the first two, one further on."""
    row = [(0, 10), (10, 20), (20, 30), (30, 40)]
    search = search_of([*row, (0, 20), (50, 60)], [1, 1, 1, 1, 4, 52])
    assert best_path(search) == [(n, *span) for n, span in enumerate(row)]
    assert sorted(find_spans(search, margin, join_margin)[1]) == rivals


def test_the_pieces_of_a_lone_sound_are_always_tried_as_one():
    assert find_spans(search_of([(0, 10), (10, 20)], [1, 1]), 1, 1)[1] == [(0, 23)]
    assert not find_spans(search_of([(0, 10), (30, 40)], [1, 1]), 1, 1)[1]


def test_live_syllables_are_not_lone_until_a_pause_has_followed():
    going_on, over = [(30, 40), (40, 50), (50, 60)], [(20, 30), (30, 40)]
    assert not find_spans(search_of(going_on, [1, 1, 1], unfinished=True), 1, 1)[1]
    assert find_spans(search_of(going_on, [1, 1, 1]), 1, 1)[1]
    assert find_spans(search_of(over, [1, 1], unfinished=True), 1, 1)[1] == [(17, 43)]
