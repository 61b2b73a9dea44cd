"""What is on the line besides the speaker: tones, other speakers and distant talk."""

import dataclasses

import numpy as np
import pytest
from spellplan.inputs.audio import read_audio
from spellplan.signal.spectrum import decibels, faded
from spellplan.signal.tracks import PAD, make_tracks
from support import DATA, RATE, needs_data, quiet
from test_operators import vowel

AH = (720, 1150, 2500)


def tone(frequencies, seconds):
    times = np.arange(round(seconds * RATE)) / RATE
    return faded(np.sin(2 * np.pi * np.outer(frequencies, times)).sum(axis=0))


def hissing(*pieces, hiss=1e-4):
    samples = np.concatenate(pieces)
    return (samples + np.random.default_rng(0).normal(0, hiss, len(samples))).astype("f")


def syllables(count, formants, pitch):
    return np.tile(np.concatenate((vowel(0.3, formants, pitch), quiet(0.2))), count)


@pytest.mark.parametrize("gain", [0.25, 4])
@pytest.mark.parametrize(
    ("frequencies", "seconds"),
    [((400,), 0.5), ((1013,), 0.5), ((2000,), 0.2), ((697, 1336), 0.08), ((440, 480), 2)],
)
def test_a_tone_is_silenced(recognizer, speech, frequencies, seconds, gain):
    sound = gain * speech.std() * tone(frequencies, seconds)
    samples = hissing(quiet(0.1), sound, quiet(0.1), speech)
    tracks = make_tracks(samples, recognizer.knowledge.settings)
    assert tracks.loudness[: PAD + round(100 * seconds) + 15].max() < -35
    assert recognizer.recognize(samples, RATE).text == "K 7 B D 3"


@pytest.mark.parametrize("pitch", [200, 320, 400])
def test_a_high_voice_is_no_tone(english, pitch):
    phase = 2 * np.pi * np.cumsum(pitch * np.linspace(1.03, 0.97, RATE // 2)) / RATE
    voice = faded(np.sin(phase) + 0.5 * np.sin(2 * phase))
    tracks = make_tracks(hissing(quiet(0.2), voice, quiet(0.2)), english.settings)
    assert tracks.loudness[PAD + 25 : PAD + 65].min() > -15


def test_each_speaker_has_a_turn(english):
    man, woman = syllables(4, AH, 100), 0.1 * syllables(4, AH, 220)
    tracks = make_tracks(hissing(man, quiet(0.4), woman, quiet(0.4), man), english.settings)
    assert [turn.pitch for turn in tracks.turns] == pytest.approx([100, 220, 100], rel=0.03)
    assert 180 < tracks.turns[1].start - PAD < 240
    assert tracks.loudness[PAD + 255] == pytest.approx(tracks.loudness[PAD + 15], abs=3)
    assert len(make_tracks(hissing(man, quiet(0.4), man), english.settings).turns) == 1


def test_a_soft_syllable_is_raised(english):
    loud = syllables(2, AH, 125)
    samples = hissing(loud, 0.1 * syllables(1, AH, 125), loud, quiet(0.5))
    tracks = make_tracks(samples, english.settings)
    assert tracks.loudness[PAD + 115] > tracks.loudness[PAD + 15] - 10


@needs_data
def test_a_soft_letter_does_not_vanish(recognizer):
    samples = read_audio(DATA / "reports" / "quiet-letter.flac")
    assert recognizer.recognize(samples, RATE).text.startswith("R 5")


def test_distant_talk_stays_distant_through_a_long_pause(english):
    near, far = syllables(3, AH, 125), 0.03 * syllables(8, AH, 200)
    tracks = make_tracks(hissing(near, far, hiss=5e-3), english.settings)
    assert tracks.loudness[PAD + 160 :].max() < tracks.loudness.max() - 24


@pytest.mark.parametrize("formants", [(400, 3000, 3600), (1000, 1500, 3300)])
def test_the_pitch_and_warp_of_children(english, formants):
    turns = [
        make_tracks(vowel(0.4, formants, pitch).astype("f"), english.settings).turns[0]
        for pitch in (280, 364, 457)
    ]
    assert [turn.pitch for turn in turns] == pytest.approx([280, 364, 457], rel=0.03)
    assert 1.1 < turns[0].warp < turns[1].warp < turns[2].warp < 1.35


def test_a_background_that_comes_and_goes_is_not_lifted(english):
    murmur = np.random.default_rng(1).normal(0, 0.02, 3 * RATE)
    murmur[RATE:] *= np.arange(2 * RATE) // 2400 % 3 > 0  # it stops for a third of the time
    samples = hissing(quiet(1), syllables(2, AH, 120), quiet(1), hiss=1e-3) + np.roll(murmur, RATE)
    before = dataclasses.replace(english.settings, shortest_pause=1e6)
    now, then = (
        make_tracks(samples.astype("f"), settings).levels[PAD : PAD + 90].mean()
        for settings in (english.settings, before)
    )
    assert now < then - 3


def test_the_bands_do_not_follow_the_harmonics_of_a_high_voice(english):
    def ripple(settings):
        tracks = make_tracks(hissing(quiet(0.2), vowel(0.4, AH, 320), quiet(0.2)), settings)
        bands = decibels(tracks.spectra[PAD + 40] @ tracks.turns[0].bank)
        return np.abs(np.diff(bands[1:8], 2)).mean()

    narrow = dataclasses.replace(english.settings, high_voice=1000)
    assert ripple(english.settings) < 4 < 10 < ripple(narrow)


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "value"),
    [
        ("prompt-echo", {}, "6193"),
        ("squelch-tail", {"pattern": "call-sign"}, "K7RTM"),
        ("squelch-tail", {}, "K7RTM"),
    ],
)
def test_a_prompts_echo_or_static_changes_nothing(recognizer, name, options, value):
    assert recognizer.asking(**options).recognize(DATA / f"faults/{name}.flac").value == value
