"""`spellplan train`, on the example recordings and a tiny stand-in for Whisper."""

import shutil

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
from spellplan import Recognizer
from spellplan.acoustics.encoder import Encoder, serialise_model
from spellplan.acoustics.features import FRAME_LENGTH, get_band_edges, get_mel_filters
from spellplan.acoustics.inventory import SILENCE, PhoneInventory
from spellplan.inputs.manifest import read_manifest
from spellplan.language.knowledge import load_knowledge
from spellplan.training import corpora, sampling, trainer
from spellplan.training.concatenation import build_phone_bank, choose_halves, render_word
from spellplan.training.dataset import IGNORED, Alignment, Dataset, Utterance, load_dataset
from spellplan.training.labelling import align_utterance
from spellplan.training.network import convert_whisper_weights, export_weights
from spellplan.training.preparation import prepare_dataset
from spellplan.training.sampling import ChunkSampler, find_syllables
from support import AUDIO, K7BD3

WIDTH = 128
INVENTORY = PhoneInventory({"b": 2, "iy": 3, "ch": 3})


def generate_whisper_weights():
    shapes = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3), "layer_norm": (WIDTH,)}
    for layer in ("layers.0.", "layers.1."):
        shapes |= {f"{layer}self_attn.{x}_proj": (WIDTH, WIDTH) for x in ("q", "k", "v", "out")}
        shapes |= {f"{layer}{x}_layer_norm": (WIDTH,) for x in ("self_attn", "final")}
        shapes |= {layer + "fc1": (4 * WIDTH, WIDTH), layer + "fc2": (WIDTH, 4 * WIDTH)}
    torch.manual_seed(1)
    weights = {}
    for name, shape in shapes.items():
        weights[f"model.encoder.{name}.weight"] = 0.08 * torch.randn(shape) + (len(shape) == 1)
        weights[f"model.encoder.{name}.bias"] = 0.1 * torch.randn(shape[0])
    return weights


@pytest.fixture(scope="module")
def data(tmp_path_factory, english):
    """A directory in the layout that `train` reads, with phone times from the shipped model."""
    root = tmp_path_factory.mktemp("data")
    shutil.copytree(AUDIO, root / "an4")
    entries, recognizer = read_manifest(AUDIO / "examples.tsv"), Recognizer(english, trace=True)
    rows = (f"{x.path.name}\tspeaker-a\t{x.text}\n" for x in entries if "-" not in x.text)
    (root / "an4/train.tsv").write_text("path\tspeaker\ttext\n" + "".join(rows))
    times = (
        f"k7bd3.wav\t{position}\t{phone}\t{sound.start / 1000}\t{sound.end / 1000}\n"
        for position, symbol in enumerate(recognizer.recognize(K7BD3).symbols)
        for phone, sound in zip(
            symbol.syllable.proposal.parses[0].guide.phones, symbol.syllable.segments
        )
    )
    (root / "an4/train-times.tsv").write_text(
        "path\tposition\tphone\tstart_s\tend_s\n" + "".join(times)
    )
    (root / "whisper").mkdir()
    safetensors.torch.save_file(generate_whisper_weights(), root / "whisper/model.safetensors")
    return root


@pytest.fixture(scope="module")
def dataset(data, english, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dataset")
    recordings = corpora.list_recordings(data, None, (), None, None)
    prepare_dataset(recordings, english, directory, 1, lambda *_: None)
    return load_dataset(directory)


@pytest.mark.parametrize("is_preview", [False, True])
def test_numpy_computes_what_pytorch_does(is_preview):
    network = convert_whisper_weights(generate_whisper_weights(), INVENTORY.class_count)
    for layer in (network.frame_output, network.preview_output):
        torch.nn.init.normal_(layer.weight, std=0.05)
    tensors = export_weights(network) | {"log_priors": np.zeros(INVENTORY.class_count, "f")}
    features = np.random.default_rng(0).normal(0, 0.5, (60, 80)).astype("f")
    expected = network(torch.from_numpy(features)[None])[is_preview][0].detach().numpy()
    logits, _ = Encoder(serialise_model(tensors, INVENTORY, "test")).encode(features, is_preview)
    assert np.abs(logits - expected).mean() < 0.02 * expected.std()  # the weights are int8


def test_prepared_audio_keeps_its_timing(dataset, speech):
    (utterance,) = (x for x in dataset.utterances if x.alignment)
    decoded = utterance.get_audio()
    assert len(decoded) == len(speech) // FRAME_LENGTH * FRAME_LENGTH
    assert np.corrcoef(decoded, speech[: len(decoded)])[0, 1] > 0.8
    assert len(utterance.alignment.word_spans) == 5


@pytest.mark.parametrize("seed", range(12))
def test_a_batch_is_finite_and_depends_only_on_its_seed(dataset, seed):
    sampler = ChunkSampler(dataset, dataset.utterances, sampling.MIXTURE)
    (features, labels), again = (sampler.sample_batch(np.random.default_rng(seed)) for _ in "ab")
    assert features.shape == (len(labels), 2 * labels.shape[1], 80)
    assert np.isfinite(features).all()
    np.testing.assert_array_equal(features, again[0])
    loudness = features.reshape(*labels.shape, -1).mean(axis=2)
    contrasts = [  # within each chunk, since each has its own background
        own[is_speech].mean() - own[~is_speech].mean()
        for own, is_speech in zip(loudness, labels != SILENCE)
        if 0 < is_speech.mean() < 1
    ]
    assert np.mean(contrasts) > 0


def build_beach():
    """Return a dataset, and an utterance of "beach" with 5 frames of silence on each side."""
    labels = np.pad(np.repeat(INVENTORY.get_word_classes(["b", "iy", "ch"]), 3), 5)
    samples = np.zeros(len(labels) * FRAME_LENGTH, np.int16)
    utterance = Utterance("readers", "a", False, ["[beach]"], samples, Alignment(labels, [(5, 29)]))
    lexicon = {"[beach]": [("b", "iy"), ("b", "iy", "ch")]}
    return Dataset(INVENTORY, lexicon, [("b", "iy")], [], [utterance], []), utterance


def test_a_letter_inside_a_word_is_labelled_as_a_whole_word():
    dataset, utterance = build_beach()
    (excerpt,) = find_syllables(utterance, dataset)
    assert (excerpt.start, excerpt.end) == (5, 20)
    assert excerpt.labels[::3].tolist() == INVENTORY.get_word_classes(["b", "iy"])


def test_a_word_is_concatenated_from_the_phones_of_another():
    _, utterance = build_beach()
    tones = [np.sin(np.arange(FRAME_LENGTH) * np.pi * x / 8) for x in (0, 1, 2, 4)]  # 0-4 kHz
    by_frame = np.take(tones, INVENTORY.phone_indices[utterance.alignment.labels] + 1, axis=0)
    utterance.samples = (9000 * by_frame.ravel()).astype(np.int16)
    banks, rng = [build_phone_bank([utterance], INVENTORY)], np.random.default_rng(0)
    phones = "ch", "iy", "b"
    power, labels = render_word(
        phones, choose_halves(phones, banks, rng), INVENTORY, get_mel_filters(), rng
    )
    assert list(dict.fromkeys(labels.tolist())) == INVENTORY.get_word_classes(phones)
    peaks_hz = get_band_edges()[1 + power[1::2].argmax(axis=1)]
    expected_hz = 1000 * 2 ** INVENTORY.phone_indices[labels]
    assert peaks_hz == pytest.approx(expected_hz, rel=0.05)
    assert choose_halves(("z", "iy"), banks, rng) is None


def test_alignment_recovers_labels_and_ignores_or_refuses_what_does_not_fit():
    dataset, utterance = build_beach()
    labels = utterance.alignment.labels
    scores = np.where(np.eye(INVENTORY.class_count)[labels], 0, -9).astype("f")
    priors = np.zeros(INVENTORY.class_count, "f")
    scores[0] = scores[10]
    alignment = align_utterance(utterance, scores, priors, dataset)
    assert alignment.labels.tolist() == [IGNORED, *labels[1:]]
    assert alignment.word_spans == [(5, 29)]
    assert align_utterance(utterance, scores[::-1], priors, dataset) is None
    assert align_utterance(utterance, scores[:3], priors, dataset) is None


def test_corpora_are_read_in_their_publishers_layouts(tmp_path):
    names = "a/clips/1.mp3", "b/clips/1.mp3", "data/07/3_07_0.wav", "data/07/3_07_49.wav"
    for name in (*names, "sc/yes/aa_nohash_0.wav", "sc/yes/bb_nohash_0.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    table = 'client_id\tpath\tsentence\taccents\nx\t1.mp3\t"It’s up.\tIndia\nx\t2.mp3\tGone\t\n'
    for copy in "ab":
        (tmp_path / copy / "validated.tsv").write_text(table, "utf-8")
    (clip,) = corpora.read_common_voice([tmp_path / "a", tmp_path / "b"])
    assert (clip.corpus, clip.words) == ("common-voice-south-asia", ("[it's]", "[up]"))
    assert [x.words for x in corpora.read_audiomnist(tmp_path)] == [("3",)]
    assert [x.speaker for x in corpora.read_speech_commands(tmp_path / "sc", {"aa"})] == ["bb"]
    assert corpora.parse_phone_column("20 IH 29 T 32") == ((("IH", 0.2, 0.29), ("T", 0.29, 0.32)),)


def test_an_interrupted_run_resumes_to_the_same_model(data, cli, tmp_path, monkeypatch, english):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL", 2)
    monkeypatch.setattr(sampling, "BATCH_FRAME_COUNT", max(sampling.CHUNK_LENGTHS))
    arguments = "train", data, "--pretrained", data / "whisper", "--steps", 9, "-o"
    assert "training: 9 of 9" in cli(*arguments, "whole").stderr
    get_batch = trainer.Batches.__getitem__

    def interrupt(batches, step):
        if step == 7:
            raise KeyboardInterrupt
        return get_batch(batches, step)

    with monkeypatch.context() as patch:
        patch.setattr(trainer.Batches, "__getitem__", interrupt)
        cli(*arguments, "resumed", status=130)
    assert not (tmp_path / "resumed").exists()
    log = cli(*arguments, "resumed").stderr
    assert "training: 7 of 9" in log
    assert "training: 6 of 9" not in log
    whole, resumed = (load_knowledge(tmp_path / name) for name in ("whole", "resumed"))
    assert whole.model_content == resumed.model_content != english.model_content
    assert Recognizer(resumed).recognize(K7BD3).duration == pytest.approx(
        soundfile.info(K7BD3).duration, abs=0.01
    )


def test_training_names_what_it_lacks(data, cli, tmp_path, monkeypatch):
    assert "an4/train.tsv" in cli("train", tmp_path, "-o", "out", status=1).stderr
    assert (
        "model.safetensors"
        in cli("train", data, "--pretrained", data, "-o", "out", status=1).stderr
    )
    assert "english" in cli("train", data, "--knowledge", "paper", "-o", "out", status=2).stderr
    monkeypatch.setattr(trainer, "label_utterance", lambda *_: None)
    arguments = "train", data, "--pretrained", data / "whisper", "--steps", 3, "-o", "out"
    assert "check the manifests" in cli(*arguments, status=1).stderr
    cli("init", "bare")
    (tmp_path / "bare/learned/acoustic.safetensors").unlink()
    log = cli(*arguments, "--knowledge", "bare", status=1).stderr
    assert "training: 1 of 3" in log  # on phone times, to have a model to align with
    assert "raise --steps" in log


def test_a_keyword_is_a_whole_word_that_sounds_like_a_symbols():
    dataset, utterance = build_beach()
    assert not list(sampling.find_keywords([utterance], dataset))
    dataset.word_pronunciations.append(("b", "iy", "ch"))
    assert [x[1:3] for x in sampling.find_keywords([utterance], dataset)] == [(5, 29)]


def test_a_trimmed_chunk_has_no_pause_and_keeps_its_labels_in_step():
    labels = np.pad(np.repeat([1, 2, 3], 5), 3)
    power, trimmed = sampling.trim_pauses(
        labels.repeat(2)[:, None], labels, np.random.default_rng(0)
    )
    assert set(trimmed) == {1, 2, 3}
    np.testing.assert_array_equal(power[1::2, 0], trimmed)
