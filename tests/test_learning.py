"""`learn`, `adapt` and `prompts`, on the example recordings."""

import re
import runpy
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase, digits

import numpy as np
import pytest
from spellplan import InputError, Recognizer
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry, read_manifest
from spellplan.language import statements as st
from spellplan.language.clauses import parse_body
from spellplan.language.knowledge import load_knowledge, read_files
from spellplan.learning.adapt import as_worded
from spellplan.learning.augment import ANY_VOICE, Augmenter
from spellplan.learning.corpus import Recording, Take, aligned, recordings_of
from spellplan.learning.folds import split_folds
from spellplan.learning.model_adaptation import adapt_model
from spellplan.learning.times import with_phones
from spellplan.learning.timing import cut
from spellplan.outputs import write_knowledge
from support import AUDIO, FROZEN, K7BD3, RATE, ROOT, edited, process
from trials import evaluate, without

MANIFEST = AUDIO / "examples.tsv"


def written(knowledge):
    """The clauses of each relation and their reasons, without their numbers."""
    bodies = (parse_body(relation, []) for relation in knowledge.relations)
    return [[(clause.text, clause.reason) for clause in body.clauses] for body in bodies]


def test_learn_is_repeatable_and_fits_only_the_numbers(english, tmp_path):
    mine = "# my note\nlabial := when DOUBT labial   # my rule\n    0.7 long D   pinned   # mine\n"
    start = edited(english, "mine.kb", "", mine)
    write_knowledge(start.contents, tmp_path / "start")
    (tmp_path / "wrong.tsv").write_text(f"path\ttext\n{AUDIO / 'card.wav'}\tB\n")
    arguments = "learn", MANIFEST, tmp_path / "wrong.tsv", "--knowledge", tmp_path / "start"
    first, _ = (process(*arguments, "--effort", 0.4, "-o", tmp_path / name) for name in "ab")
    assert first.returncode == 0, first.stderr
    assert re.search(rb"left out .*wrong.tsv:2: card.wav", first.stderr)
    assert re.search(rb"relation: \d+ changed", first.stdout)
    learned = load_knowledge(tmp_path / "a")
    assert learned.files == read_files(tmp_path / "b")
    assert learned.files["mine.kb"].startswith(mine)
    assert written(learned) == written(start)
    assert learned.model_content == english.model_content
    assert Recognizer(learned, words="plain").recognize(K7BD3).text == "K 7 B D 3"
    assert process(*arguments, "-o", tmp_path / "a").returncode == 2


def test_learn_can_take_times_in_place_of_an_alignment(english, recognizer, cli, tmp_path):
    entries = read_manifest(MANIFEST)[:2]
    rows = (
        f"{entry.path}\t{n}\t{sound.start / 1000}\t{sound.end / 1000}\n"
        for entry in entries
        for n, symbol in enumerate(recognizer.recognize(entry.path).symbols)
        for sound in symbol.syllable.segments
    )
    (tmp_path / "times.tsv").write_text("path\tposition\tstart_s\tend_s\n" + "".join(rows))
    report = cli(
        "learn", MANIFEST, "--only", "rules", "--effort", 0.4, "--times", "times.tsv", "-o", "out"
    ).stderr
    assert f"aligning {len(read_manifest(MANIFEST)) - 2} recordings" in report
    assert evaluate(Recognizer(tmp_path / "out", words="plain"), entries[1:]).total.errors <= 1


def test_talk_comes_with_its_phones(english, tmp_path):
    manifest = tmp_path / "talk.tsv"
    manifest.write_text("path\ttext\tphones\na.wav\t[a] [beach]\t5 AH 9 | 20 B 26 IY 50 CH 62\n")
    (talk,) = with_phones(recordings_of(read_manifest(manifest), english), [manifest], english)
    assert talk.tokens[1].sounds == ("voiced-stop", "front-high-vowel", "affricate")
    assert talk.tokens[1].edges[[0, -1]].tolist() == [3200, 9920]
    manifest.write_text("path\ttext\tphones\na.wav\t[a]\t5 QQ 9\n")
    with pytest.raises(InputError, match=r"talk\.tsv:2: each word's phones"):
        with_phones(recordings_of(read_manifest(manifest), english), [manifest], english)


def test_a_word_is_added_by_one_line(english):
    forgotten = without(english, lambda s: isinstance(s, st.WordLine) and s.name == "dash")
    assert Recognizer(forgotten).recognize(AUDIO / "dash-test.flac").text != "R 5 - 7"
    knowledge = edited(forgotten, "words.kb", "", "word dash := d ae sh -> -")
    assert Recognizer(knowledge).recognize(AUDIO / "dash-test.flac").text == "R 5 - 7"


def test_adapt_checks_itself_and_moves_only_numbers(cli, english):
    report = cli("adapt", MANIFEST, "-o", "adapted").stderr
    assert re.search(r"held aside: \d+ before, \d+ after", report)
    adapted = load_knowledge(Path("adapted"))
    assert written(adapted) == written(english)
    assert adapted.files["words.kb"] == english.files["words.kb"]
    assert adapted.files["features.kb"] != english.files["features.kb"]
    assert adapted.model_content == english.model_content
    assert len(adapted.all(st.Adaptation)) == len(english.phones) + 1
    assert Recognizer(adapted).recognize(K7BD3).text == "K 7 B D 3"


def test_adapting_the_model_learns_a_voice_whose_vowel_it_mishears(english, recognizer):
    """This voice says A as "ee", so its "ee" is to be heard as A."""
    network = recognizer.segmenter.network
    samples = read_audio(AUDIO / "e3gpcb.wav")
    piece = cut(Take(samples, aligned(samples, list("E3GPCB"), network)[0]), 0, 1600, 1600)
    assert recognizer.recognize(piece.samples, RATE).text == "E"
    said = next(x for x in english.pronunciations if x.label == "ay")
    take = piece._replace(tokens=(piece.tokens[0]._replace(label="ay", sounds=said.sounds),))
    adapted = Recognizer(adapt_model(english, [take], ridge=10))
    assert adapted.recognize(piece.samples, RATE).text == "A"


def test_knowledge_in_format_1_can_be_adapted(cli):
    Path("one.tsv").write_text(f"path\ttext\n{AUDIO / 'e3gpcb.wav'}\tE 3 G P C B\n")
    cli("adapt", "one.tsv", "--knowledge", FROZEN, "-o", "adapted")
    assert cli("run", "--knowledge", "adapted", AUDIO / "e3gpcb.wav").stdout == "E 3 G P C B\n"
    assert read_files(Path("adapted"))["symbols/K.kb"] == read_files(FROZEN)["symbols/K.kb"]


def test_adapt_refuses_transcripts_that_are_shifted_by_a_row(cli):
    entries = read_manifest(MANIFEST)
    rows = (f"{a.path}\t{b.text}\n" for a, b in zip(entries, [*entries[1:], entries[0]]))
    Path("shifted.tsv").write_text("path\ttext\n" + "".join(rows))
    assert "names its own recording" in cli("adapt", "shifted.tsv", "-o", "out", status=1).stderr
    assert not Path("out").exists()


def test_adapt_refuses_when_it_does_harm(cli, frozen, monkeypatch):
    monkeypatch.setattr("spellplan.learning.adapt.fitted_to", lambda *_: frozen)
    monkeypatch.setattr("spellplan.learning.adapt.ASIDE", 2)
    assert "does harm" in cli("adapt", MANIFEST, "-o", "out", status=1).stderr
    assert not Path("out").exists()


def write_manifest(row_count):
    names = {"k7bd3.wav": "K7BD3", "e3gpcb.wav": "E3GPCB", "name.wav": "MULLER"}
    rows = [f"{AUDIO / name}\t{text}\n" for name, text in names.items()]
    Path("few.tsv").write_text("path\ttext\n" + "".join(rows[:row_count]))
    return sum(map(len, list(names.values())[:row_count]))


@pytest.mark.parametrize("row_count", [1, 2, 3])
def test_adapt_checks_fewer_than_four_recordings(cli, english, monkeypatch, row_count):
    symbol_count, training_sizes = write_manifest(row_count), []
    harmed = without(
        english, lambda s: isinstance(s, st.WordLine) and s.name in ("kay", "bee", "dee")
    )

    def fit_badly(start, recordings):
        training_sizes.append(sum(len(recording.tokens) for recording in recordings))
        return harmed

    monkeypatch.setattr("spellplan.learning.adapt.fitted_to", fit_badly)
    message = cli("adapt", "few.tsv", "-o", "out", status=1).stderr
    assert f"does harm, so nothing was written; errors in the {symbol_count} symbols" in message
    assert max(training_sizes) < symbol_count
    assert not Path("out").exists()


def test_one_recording_is_split_between_its_words(english, recognizer, speech, tmp_path):
    words = "K", "[seven]", "B", "D", "3"
    tokens, _ = aligned(speech, words, recognizer.segmenter.network)
    recording = Recording(Entry(K7BD3, "K7BD3", "", "x.tsv:2"), words, tokens)
    ((second,), (first,)), _ = split_folds([recording], english, tmp_path, 4)
    assert (first.entry.text, second.entry.text) == ("K 7", "B D 3")
    np.testing.assert_array_equal(np.append(first.read(), second.read()), speech)
    np.testing.assert_array_equal(second.tokens[0].edges + len(first.read()), tokens[2].edges)
    with pytest.raises(InputError, match="at least two words"):
        split_folds([replace(recording, words=words[:1], tokens=tokens[:1])], english, tmp_path, 4)


def test_a_confirmed_answer_is_learned_in_its_own_words(recognizer):
    entry = Entry(AUDIO / "caller.flac", "B77-K", "", "answers.tsv:2")
    (answer,) = recordings_of([entry], recognizer.knowledge)
    assert as_worded(answer, recognizer).words == (
        "[bee]", "[as-in]", "[boy]", "[double]", "[seven]", "[dash]", "[kilo]",
    )  # fmt: skip


def test_an_answer_that_is_misheard_keeps_its_transcript(recognizer):
    entry = Entry(AUDIO / "caller.flac", "S 1 4 X", "", "answers.tsv:2")
    (answer,) = recordings_of([entry], recognizer.knowledge)
    assert as_worded(answer, recognizer).words == ("S", "1", "4", "X")


def test_varied_audio_can_be_made_from_recordings_with_no_words(english):
    silent = [Recording(Entry(K7BD3, "", "", "x.tsv:2"), ())]
    made = list(Augmenter(silent, [], english, ANY_VOICE).takes(20, np.random.default_rng(0)))
    assert all(np.isfinite(take.samples).all() and not take.tokens for take in made)


def test_a_failed_write_leaves_the_old_knowledge(frozen, english, tmp_path, monkeypatch):
    write_knowledge(frozen.contents | {"notes.txt": "mine"}, tmp_path / "kb")
    write = Path.write_bytes

    def until_full(path, *arguments, **options):
        if path.name == "sets.kb":
            raise OSError(28, "No space left on device")
        return write(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        with pytest.raises(InputError, match="No space"):
            write_knowledge(english.contents, tmp_path / "kb", overwrite=True)
    assert read_files(tmp_path / "kb") == frozen.files
    assert [path.name for path in tmp_path.iterdir()] == ["kb"]
    write_knowledge(english.contents, tmp_path / "kb", overwrite=True)
    assert (tmp_path / "kb/notes.txt").read_text() == "mine"


def test_prompts_cover_every_symbol(cli, english):
    assert Counter(cli("prompts").stdout.split()) == dict.fromkeys(ascii_uppercase + digits, 4)


def test_manifests_from_an_an4_clone(tmp_path, monkeypatch):
    for name in ("an1-fa-b", "an2-fb-b"):
        (folder := tmp_path / "wav/an4_clstk" / name.split("-")[1]).mkdir(parents=True)
        (folder / f"{name}.wav").touch()
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/an4_train.transcription").write_text(
        "<s> K OH SIX </s> (an1-fa-b)\n<s> GO B </s> (an2-fb-b)\n"
    )
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), str(tmp_path / "out")])
    runpy.run_path(ROOT / "examples/training/an4_manifests.py", run_name="__main__")
    texts = {path.name: read_manifest(path)[0].text for path in (tmp_path / "out").iterdir()}
    assert texts == {"dev.tsv": "K O 6", "train-words.tsv": "[go] B"}
