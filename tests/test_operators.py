"""Each operator, on synthetic signals whose answers are known."""

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy import signal
from spellplan.learning.voices import reshaped
from spellplan.signal import steps
from spellplan.signal.envelope import envelope
from spellplan.signal.onset import zero_crossings
from spellplan.signal.operators import MEASURES, OPERATORS
from spellplan.signal.spectrum import CENTRES
from spellplan.signal.syllable import Syllable
from spellplan.signal.tracks import PAD, make_tracks
from support import RATE, quiet


def vowel(seconds, formants=(500, 1500, 2500), pitch=125, start=None):
    """Pulses through resonators, which glide from `start` to `formants` in 60 ms."""
    samples = np.zeros(round(seconds * RATE))
    samples[:: round(RATE / pitch)] = 1
    samples = signal.lfilter([1], [1, -0.95], samples)
    for first, last in zip((*(start or formants), 3500, 4500), (*formants, 3500, 4500)):
        state = np.zeros(2)
        for at in range(0, len(samples), 32):
            hz, radius = np.interp(at, (0, 960), (first, last)), np.exp(-np.pi * 80 / RATE)
            poles = [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2]
            samples[at : at + 32], state = signal.lfilter(
                [sum(poles)], poles, samples[at : at + 32], zi=state
            )
    return (samples - samples.mean()) / np.abs(samples).max()


def hiss(seconds, low, high, level=0.1):
    noise = np.random.default_rng(0).normal(size=round(seconds * RATE) + 500)
    band = signal.butter(6, (low, high), "band", fs=RATE, output="sos")
    noise = signal.sosfilt(band, noise)[500:]
    return level * noise / noise.std()


def buzz(seconds):
    return 0.12 * np.sin(2 * np.pi * 160 * np.arange(round(seconds * RATE)) / RATE)


@pytest.fixture
def measure(english):
    """All the measures of an onset, a vowel and a coda, by name."""

    def run(onset, nucleus, coda=()):
        samples = np.concatenate((quiet(0.3), onset, nucleus, coda, quiet(0.3)))
        samples += np.random.default_rng(1).normal(0, 1e-4, len(samples))
        edges = PAD + np.round(np.cumsum([0.3 * RATE, len(onset), len(nucleus), len(coda)]) / 160)
        syllable = Syllable(make_tracks(samples, english.settings), *map(int, edges), 330)
        values = np.concatenate([operator.run(syllable)[0] for operator in OPERATORS.values()])
        assert len(values) == len(MEASURES)
        return dict(zip((m.name for m in MEASURES), values))

    return run


def test_the_envelope_is_the_range_over_three_ms():
    samples = np.zeros(160, np.float32)
    samples[[40, 70]] = 1, -0.5
    assert envelope(samples).tolist() == [0, 0, 1, 1, 1.5, 0.5, 0.5, 0, 0, 0]


def test_pe11_tells_a_step_and_a_burst_from_an_abrupt_vowel(measure):
    bare = measure((), vowel(0.25))
    stepped = measure(buzz(0.08), vowel(0.25))
    burst = measure(
        np.concatenate((hiss(0.005, 2000, 7000, 0.2), hiss(0.04, 2000, 7000, 0.01))), vowel(0.25)
    )
    assert bare["step.length"] < 8
    assert stepped["step.length"] == pytest.approx(80, abs=8)
    assert stepped["step.low"] > 4
    assert burst["spike.rise"] > 20
    assert burst["spike.fall"] > 15 > bare["spike.fall"] - 10


def test_pe12_and_the_lead_find_a_buzz_bar(measure):
    release = hiss(0.01, 1500, 6000)
    voiced = measure(np.concatenate((buzz(0.09), release)), vowel(0.25))
    silent = measure(np.concatenate((quiet(0.09), release)), vowel(0.25))
    assert voiced["buzz.level"] > silent["buzz.level"] + 20
    assert voiced["buzz.periodicity"] > 0.7 > 0.3 > silent["buzz.periodicity"]
    assert voiced["lead"] == pytest.approx(90, abs=8)
    assert silent["lead"] == 0


@pytest.mark.parametrize("delay", [10, 25, 50, 90])
@pytest.mark.parametrize("pitch", [100, 220])
def test_pe13_measures_the_voice_onset_time(measure, delay, pitch):
    found = measure(hiss(delay / 1000, 1500, 6000, 0.05), vowel(0.25, pitch=pitch))
    assert found["D"] == pytest.approx(delay, abs=3)


def test_zq_and_zr_of_tones():
    time = np.arange(320) / RATE
    assert zero_crossings(np.sin(2 * np.pi * 250 * time + 0.1)) == (2.0, pytest.approx(0, abs=1))
    assert zero_crossings(np.sin(2 * np.pi * 2000 * time + 0.1)) == (0.25, pytest.approx(80, abs=1))


@pytest.mark.parametrize(("low", "high"), [(1500, 2100), (2600, 3400), (4500, 6000)])
def test_pe14_finds_the_peak_and_length_of_a_burst(measure, low, high):
    found = measure(
        np.concatenate((hiss(0.015, low, high), hiss(0.04, 500, 7000, 0.003))), vowel(0.25)
    )
    assert low * 0.9 < found["burst.peak"] < high * 1.1
    assert found["burst.length"] == pytest.approx(15, abs=4)


@pytest.mark.parametrize(("start", "sign"), [(1200, 1), (2300, -1)])
def test_pe15_follows_a_formant_transition(measure, start, sign):
    found = measure(
        hiss(0.02, 1500, 6000, 0.03), vowel(0.25, (450, 1750, 2700), start=(450, start, 2700))
    )
    assert found["F2.target"] == pytest.approx(1750, rel=0.05)
    assert found["F2.onset"] == pytest.approx(start + sign * 100, abs=120)
    assert sign * found["F2.slope"] > 4


@pytest.mark.parametrize("formants", [(300, 2250, 2900), (720, 1150, 2500), (520, 1750, 2450)])
def test_pe16_measures_the_vowel(measure, formants):
    found = measure((), vowel(0.3, formants))
    assert [found[f"F{n}"] for n in (1, 2, 3)] == pytest.approx(formants, rel=0.1)
    assert found["vowel.pitch"] == pytest.approx(125, rel=0.03)
    assert found["vowel.length"] == 300


def test_pe16_finds_the_joint_of_two_vowels(measure):
    one = measure((), vowel(0.44))
    second = vowel(0.2, (300, 2250, 2900))
    two = measure((), np.concatenate((vowel(0.2), hiss(0.04, 200, 3000, 0.01), second)))
    assert one["vowel.creak"] < 0.1 < 0.4 < two["vowel.creak"]
    assert one["vowel.jolt"] < 0.3 < 2 < two["vowel.jolt"]
    assert one["syllable.dip"] < 1 < 10 < two["syllable.dip"]
    assert min(one["joint.start"], one["joint.end"]) > 5
    assert two["vowel.last.2100Hz"] > two["vowel.first.2100Hz"] + 5
    assert (one["company.length"], one["syllable.relative"]) == pytest.approx((330, 440 / 330))


def test_pe17_and_pe18_describe_the_consonants(measure):
    found = measure(hiss(0.12, 4500, 7000), vowel(0.2), hiss(0.2, 2000, 3000))
    assert (found["frication.length"], found["coda.length"]) == (120, 200)
    assert found["frication.centre"] > 4500
    assert 1900 < found["coda.centre"] < 3100
    assert found["frication.crossings"] == pytest.approx(11.5, abs=1.5)


def test_pe16_notices_a_recording_that_is_cut_within_a_sound(english, measure):
    tracks = make_tracks(np.concatenate((quiet(0.3), vowel(0.3))).astype("f"), english.settings)
    values = OPERATORS["PE16"].run(Syllable(tracks, PAD + 30, PAD + 30, PAD + 60, PAD + 60, 330))[0]
    cut = dict(zip((m.name for m in OPERATORS["PE16"].measures), values))
    assert cut["cut.start"] == measure((), vowel(0.3))["cut.end"] == -40
    assert cut["cut.end"] == pytest.approx(0, abs=3)


def test_a_telephone_band_is_noticed_after_resampling(english, speech):
    narrow = soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE)
    assert make_tracks(speech, english.settings).turns[0].channel.bandwidth_hz == CENTRES[-1]
    assert make_tracks(narrow, english.settings).turns[0].channel.bandwidth_hz < 4100


@pytest.mark.parametrize("pitch", [85, 110, 140, 200, 260, 330])
@pytest.mark.parametrize("formants", [(300, 2250, 2900), (420, 900, 2500), (720, 1150, 2500)])
@pytest.mark.parametrize("lowest", [60, 300])
def test_the_pitch_is_not_taken_from_a_formant(english, pitch, formants, lowest):
    line = signal.butter(8, (lowest, 3400), "band", fs=RATE, output="sos")
    samples = signal.sosfilt(line, vowel(0.4, formants, pitch)).astype("f")
    assert make_tracks(samples, english.settings).turns[0].pitch == pytest.approx(pitch, rel=0.05)


def test_distant_talk_sets_neither_the_pitch_nor_the_colour(english):
    near, far = vowel(0.4), 0.12 * vowel(0.5, (300, 2250, 2900), 220)
    alone, among = (
        make_tracks(
            np.concatenate((quiet(0.6), side, near, side, quiet(0.6))).astype("f"), english.settings
        )
        for side in (0 * far, far)
    )
    assert among.turns[0].pitch == pytest.approx(125, rel=0.05)
    assert among.loudness.max() == pytest.approx(alone.loudness.max(), abs=2)


def test_a_knock_does_not_hide_the_pitch(english):
    samples = np.concatenate(
        (quiet(0.2), 60 * hiss(0.01, 200, 3000), quiet(0.2), vowel(0.4, pitch=220))
    )
    assert make_tracks(samples.astype("f"), english.settings).turns[0].pitch == pytest.approx(
        220, rel=0.05
    )


def test_training_audio_can_move_one_formant_and_keep_the_pitch(measure):
    samples = vowel(0.3, (520, 1750, 2700)).astype("f")
    shifts = np.zeros((len(samples) // 256 + 2, 3), "f")
    assert reshaped(samples, shifts, shifts[:, :2]) == pytest.approx(samples, abs=1e-5)
    shifts[:, 1] = -0.2
    before, after = (
        measure((), x) for x in (samples, reshaped(samples, shifts, 0 * shifts[:, :2]))
    )
    assert after["F2"] < 0.9 * before["F2"]
    assert after["F1"] == pytest.approx(before["F1"], rel=0.04)
    assert after["vowel.pitch"] == before["vowel.pitch"]


@settings(max_examples=40)
@given(
    some.integers(0, 5000),
    some.sampled_from([0, 1e-12, 1, 1e9]),
    some.integers(1, 8),
    some.integers(0, 30),
)
def test_any_audio_gives_finite_measures(english, length, scale, vowel_steps, onset_steps):
    samples = (
        scale
        * np.random.default_rng(length).normal(size=length + 320 * (vowel_steps + onset_steps))
    ).astype("f")
    tracks, first = make_tracks(samples, english.settings), PAD - 4
    onset, end = first + 2 * onset_steps, first + 2 * (onset_steps + vowel_steps)
    values = steps.step_measures(tracks, first, (end - first) // 2, 0.7 if length % 2 else 1)
    assert values.shape[0] == len(steps.MEASURES)
    assert np.isfinite(values).all()
    for operator in OPERATORS.values():
        assert np.isfinite(operator.run(Syllable(tracks, first, onset, end, end, 330))[0]).all()
