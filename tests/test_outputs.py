"""No command replaces what a user made, or leaves half a file."""

import json
import os
import shutil
from pathlib import Path

import pytest
from spellplan import InputError
from spellplan.language.knowledge import read_files
from spellplan.outputs import write_knowledge, write_whole
from support import AUDIO, K7BD3, process

BY_HAND = 'File type = "ooTextFile"\nObject class = "TextGrid"\n0 1 <exists> 0\n'


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "run x.wav -o x.wav --force",
        "run x.wav -o x.wav --resume",
        "run x.wav -o manifest.jsonl --force",
        "run x.wav --textgrid . --force",
        "run x.wav --textgrid . -o new.jsonl --resume",
        "run x.wav --lattice . --force",
        "align x.wav K7BD3 --textgrid . --force",
        "report x.wav -o x.wav",
    ],
)
def test_a_users_own_file_is_never_replaced(cli, command):
    shutil.copy(K7BD3, "x.wav")
    Path("x.TextGrid").write_text(BY_HAND)
    Path("symbols.txt").write_text("my symbols\n")
    Path("manifest.jsonl").write_text('{"path": "x.wav", "text": "K7BD3"}\n')
    before = contents(".")
    cli(*command.split(), status=2)
    assert contents(".") == before


@pytest.mark.parametrize("option", ["-o", "--textgrid", "--lattice"])
def test_an_earlier_output_is_replaced_only_with_force(cli, option):
    cli("run", K7BD3, option, "out")
    before = contents(".")
    cli("run", K7BD3, option, "out", "--vocabulary", "digits", status=2)
    assert contents(".") == before
    cli("run", K7BD3, option, "out", "--vocabulary", "digits", "--force")
    assert contents(".").keys() == before.keys()
    assert contents(".") != before


def test_resume_passes_over_the_exports_of_a_killed_run_but_not_corrected_ones(cli):
    arguments = "run", K7BD3, "--textgrid", "grids", "-o", "out.jsonl", "--resume"
    cli(*arguments)
    os.truncate("out.jsonl", 0)
    cli(*arguments)
    os.truncate("out.jsonl", 0)
    grid = Path("grids/k7bd3.TextGrid")
    grid.write_text(corrected := grid.read_text().replace('"K"', '"J"'))
    cli(*arguments, status=2)
    assert grid.read_text() == corrected


def test_an_empty_folder_leaves_the_old_results(cli):
    cli("run", K7BD3, "-o", "out.jsonl")
    before = contents(".")
    os.mkdir("empty")
    cli("run", "empty", "-o", "out.jsonl", "--force", status=1)
    assert contents(".") == before


@pytest.mark.parametrize("recordings", [["nope.wav"], ["nope.wav", "empty.wav"], ["moved.tsv"]])
def test_failures_alone_leave_the_old_results(cli, recordings):
    Path("empty.wav").touch()
    Path("moved.tsv").write_text("path\nmoved/a.wav\nmoved/b.wav\n")
    cli("run", K7BD3, "-o", "out.jsonl")
    before = contents(".")
    done = cli("run", *recordings, "-o", "out.jsonl", "--force", status=1)
    assert "out.jsonl: not replaced" in done.stderr
    assert contents(".") == before


def read_statuses(path):
    return [json.loads(line)["status"] for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("failure_index", [0, 1])
def test_a_result_that_a_failure_replaces_is_kept(cli, failure_index):
    names = ["a.wav", "b.wav"]
    for name in names:
        shutil.copy(K7BD3, name)
    cli("run", *names, "-o", "out.jsonl")
    before = Path("out.jsonl").read_bytes()
    os.remove(names[failure_index])
    done = cli("run", *names, "-o", "out.jsonl", "--force", status=1)
    assert "kept as out.jsonl.replaced-1" in done.stderr
    assert Path("out.jsonl.replaced-1").read_bytes() == before
    assert read_statuses("out.jsonl") == [["error", "ok"], ["ok", "error"]][failure_index]
    cli("run", *names, "-o", "out.jsonl", "--force", status=1)
    assert not Path("out.jsonl.replaced-2").exists()


def test_failures_are_written_where_no_result_is_lost(cli):
    cli("run", "nope.wav", "-o", "out.jsonl", status=1)
    cli("run", "nope.wav", "absent.wav", "-o", "out.jsonl", "--force", status=1)
    assert read_statuses("out.jsonl") == ["error", "error"]


def test_a_knowledge_file_may_have_its_suffix_in_upper_case(cli, mine, english):
    (mine / "Mine.KB").write_text('pattern my-code := "[A-Z]\\d[A-Z]{2}\\d"\n')
    done = cli("run", K7BD3, "--knowledge", mine, "--pattern", "my-code", "--value")
    assert done.stdout == "K7BD3\n"
    assert ".replaced-1" in cli("init", mine, "--force").stderr
    assert "Mine.KB" in read_files(mine / ".replaced-1")
    assert read_files(mine) == english.files


def test_a_knowledge_file_that_cannot_be_loaded_is_named(cli, mine, english):
    shutil.copy(mine / "plan.kb", mine / "plan.kb.txt")
    assert read_files(mine) == english.files
    (mine / "more.kb.txt").write_text("# an edit\n")
    assert "more.kb.txt:1:1: only .kb files" in cli("check", mine, status=2).stderr
    (mine / "more.kb.txt").unlink()
    (mine / "linked.kb").symlink_to("absent.kb")
    assert "linked.kb:1:1: the symbolic link" in cli("check", mine, status=2).stderr


def test_a_failed_write_leaves_the_old_textgrid(cli, tmp_path):
    resource = pytest.importorskip("resource")
    cli("run", K7BD3, "--textgrid", ".")
    shutil.copy(AUDIO / "card.wav", "k7bd3.wav")
    before = contents(".")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = process("run", "k7bd3.wav", "--textgrid", ".", "--force", preexec_fn=small_disk)
    assert (done.returncode, done.stderr) == (1, b"k7bd3.TextGrid: File too large\n")
    assert contents(".") == before


def test_a_file_keeps_its_mode_and_links(cli, mine):
    plan = mine / "plan.kb"
    plan.write_text(plan.read_text() + "\n\n\n")
    plan.chmod(0o600)
    assert "plan.kb" in cli("fmt", mine).stdout
    cli("init", mine, "--force")
    Path("link").symlink_to(plan)
    write_whole(Path("link"), "new")
    assert (plan.read_text(), plan.stat().st_mode & 0o777) == ("new", 0o600)


def test_other_knowledge_in_subfolders_is_never_replaced(cli):
    cli("init", ".")
    cli("init", "backup")
    before = contents(".")
    assert "backup has .kb files" in cli("init", ".", "--force", status=2).stderr
    assert contents(".") == before


def test_replaced_knowledge_is_kept_if_it_was_edited(cli, mine, english, paper):
    (mine / "notes.txt").write_text("mine")
    assert "edits" not in cli("init", mine, "--knowledge", "paper", "--force").stderr
    assert read_files(mine) == paper.files
    for number, name in enumerate(("plan.kb", "more.kb"), 1):
        (mine / name).write_text("# an edit\n")
        edited = read_files(mine)
        assert f".replaced-{number}" in cli("init", mine, "--force").stderr
        assert read_files(mine / f".replaced-{number}") == edited
        assert read_files(mine) == english.files
    assert (mine / "notes.txt").read_text() == "mine"


def test_knowledge_is_put_back_if_it_cannot_all_be_moved_in(tmp_path):
    write_knowledge({"a.kb": "old"}, tmp_path)
    (tmp_path / "learned").write_text("in the way")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not written"):
        write_knowledge({"a.kb": "new", "learned/b.kb": "new"}, tmp_path, overwrite=True)
    assert contents(tmp_path) == before
