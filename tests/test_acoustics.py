"""The acoustic model: its features, its file, and how its phones become broad sounds."""

import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from spellplan import KnowledgeError, Recognizer
from spellplan.acoustics import features
from spellplan.acoustics.inventory import SILENCE, PhoneInventory
from spellplan.acoustics.model import AudioWindow
from spellplan.language.knowledge import Knowledge, load_knowledge
from spellplan.outputs import MODEL_FILE
from spellplan.segmenter.kinds import load_acoustic_model
from spellplan.segmenter.network import Network
from support import K7BD3, RATE, edited, extract_release, quiet

TEXT = "K 7 B D 3"


def generate_tone(frequency_hz, seconds=0.5):
    return np.sin(2 * np.pi * frequency_hz * np.arange(seconds * RATE) / RATE).astype("f")


@pytest.mark.parametrize("frequency_hz", [300, 1000, 2500, 6000])
@pytest.mark.parametrize("warp", [0.9, 1, 1.2])
def test_a_tone_peaks_in_the_band_of_its_warped_frequency(frequency_hz, warp):
    power = features.compute_power_spectrum(generate_tone(frequency_hz))[10]
    band = (power @ features.get_mel_filters(warp)).argmax()
    assert features.get_band_edges()[band + 1] == pytest.approx(frequency_hz * warp, rel=0.07)


def test_a_click_peaks_in_the_hop_that_holds_it():
    samples = quiet(0.4)
    samples[round(0.125 * RATE)] = 1
    power = features.compute_mel_power(samples)
    assert (power.shape, power.sum(axis=1).argmax()) == ((40, 80), 12)


def test_only_frames_near_a_sound_are_active(english):
    samples = np.concatenate((quiet(1), generate_tone(500), quiet(1)))
    samples += np.random.default_rng(0).normal(0, 1e-3, len(samples))
    active = AudioWindow(samples, english.settings, is_preview=True).active_frames
    assert np.flatnonzero(active)[[0, -1]] == pytest.approx([40, 84], abs=4)


def test_an_inventory_has_classes_for_the_edges_of_a_word():
    inventory = PhoneInventory({"b": 2, "iy": 3})
    assert inventory.class_count == 10
    assert inventory.get_word_classes(["b", "iy", "b", "iy"]) == [3, 2, 5, 6, 7, 1, 2, 5, 6, 9]
    assert inventory.phone_indices.tolist() == [-1, 0, 0, 0, 0, 1, 1, 1, 1, 1]


def test_frames_are_distributions_whatever_the_gain(english, speech):
    model, count = load_acoustic_model(english), len(speech) // 320
    loud, soft = (
        model.score_frames(AudioWindow(gain * speech, english.settings), 0, count)
        for gain in (1, 2**-7)
    )
    np.testing.assert_allclose(loud.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(loud, soft, atol=1e-3)
    assert loud[0, SILENCE] > 0.9 > loud[:, SILENCE].mean()


def test_the_search_cannot_tell_phones_of_one_broad_sound_apart(english):
    model = load_acoustic_model(english)
    inventory = model.encoder.inventory
    posteriors = np.zeros((3, inventory.class_count), np.float32)
    for row, phone in zip(posteriors, "bdp"):
        row[inventory.get_classes(phone, True, False)[0]] = 1
    network = Network(english, model, [("voiced-stop", "front-high-vowel")])
    b, d, p = network.score_states(posteriors)[:, 0]
    assert b == d > p + 10


def test_the_shipped_model_is_small_and_needs_no_training_library(english):
    assert len(english.model_content) <= 10_000_000
    program = f"""import sys, spellplan, spellplan.learning.adapt, spellplan.learning.learn
text = spellplan.Recognizer().recognize({str(K7BD3)!r}).text
print(text, {{"torch", "huggingface_hub"}} & {{*sys.modules}})"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{TEXT} set()\n"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda x: None, "missing"),
        (lambda x: b"", "damaged"),
        (lambda x: x[: len(x) // 2], "damaged"),
        (lambda x: x[:-999] + bytes([x[-999] ^ 1]) + x[-998:], "checksum"),
        (lambda x: x.replace(b'\\"iy\\": 3', b'\\"iy\\": 4'), "checksum"),
        (lambda x: x.replace(b"paired-frames-1", b"paired-frames-9"), "architecture"),
        (lambda x: safetensors.numpy.save({"a": np.ones(1)}), "not an acoustic model"),
    ],
)
def test_a_bad_model_file_is_named(english, mine, cli, damage, message):
    (mine / MODEL_FILE).unlink()
    if (content := damage(english.model_content)) is not None:
        (mine / MODEL_FILE).write_bytes(content)
    for arguments in (("run", "--knowledge", mine, K7BD3), ("check", mine)):
        output = cli(*arguments, status=2).output
        assert MODEL_FILE in output
        assert message in output


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("sound click := consonant in 2 phases\nshape X := click schwa\n", "no phone of the sound"),
        ("adaptation iy of model-1 := 0 0\n", "for another acoustic model"),
    ],
)
def test_knowledge_that_the_model_does_not_match_is_refused(english, lines, message):
    with pytest.raises(KnowledgeError, match=rf"new\.kb:1.*{message}"):
        Recognizer(english.with_files({"new.kb": lines}))


def test_phones_and_phases_can_be_edited_without_training(english):
    knowledge = edited(english, "sounds.kb", "vowel in 3 phases", "vowel in 5 phases")
    lines = "phone q := voiceless-stop velar aspirated\nword quay := q ey -> K\n"
    assert Recognizer(knowledge.with_files({"new.kb": lines})).recognize(K7BD3).text == TEXT


def test_a_copy_has_the_model_and_force_keeps_one_that_was_replaced(cli, english, tmp_path):
    cli("init", "mine")
    assert load_knowledge(tmp_path / "mine").model_content == english.model_content
    (tmp_path / "mine" / MODEL_FILE).write_bytes(b"my own")
    cli("init", "mine", "--knowledge", "paper", "--force")
    assert not (tmp_path / "mine" / MODEL_FILE).exists()
    assert (tmp_path / "mine/.replaced-1" / MODEL_FILE).read_bytes() == b"my own"


@pytest.mark.parametrize("commit", ["960d0cc", "9ff418e"])
def test_a_released_format_opens_whole(tmp_path, commit):
    knowledge = load_knowledge(extract_release(commit, tmp_path))
    assert Knowledge(knowledge.files, strict=False).faults == []
    assert Recognizer(knowledge).recognize(K7BD3).text == TEXT
