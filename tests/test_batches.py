"""Many recordings: folders, manifests, processes, resuming, and a cluster."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import AUDIO, COMMAND, K7BD3, process

MANIFEST = AUDIO / "examples.tsv"


def test_processes_keep_the_order_and_go_past_a_bad_file():
    arguments = "run", "--json", "--trace", AUDIO, "absent.wav", MANIFEST
    alone, shared = process(*arguments), process(*arguments, "--jobs", 2)
    assert alone.returncode == shared.returncode == 1
    assert alone.stdout == shared.stdout
    assert [json.loads(line)["status"] for line in shared.stdout.splitlines()].count("error") == 1


def test_resume_after_a_kill_loses_and_repeats_nothing(tmp_path):
    arguments, output = ["run", *[MANIFEST] * 8, "--jobs", 2], tmp_path / "results.jsonl"
    whole = process(*arguments, "--json").stdout
    with subprocess.Popen([*COMMAND, *map(str, arguments), "-o", output]) as running:
        while running.poll() is None and not (output.exists() and output.stat().st_size > 4000):
            pass
        running.kill()
    os.truncate(output, 3000)  # within a line
    assert process(*arguments, "-o", output, "--resume").returncode == 0
    assert output.read_bytes() == whole


def test_an_output_is_never_overwritten_unasked(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes")
    for extra in ((), ("--resume",)):
        cli("run", K7BD3, "-o", "notes.txt", *extra, status=2)
    cli("report", K7BD3, "-o", "notes.txt", status=2)
    cli("init", ".", "--force", status=2)
    assert (tmp_path / "notes.txt").read_text() == "my notes"


def test_namesakes_get_exports_of_their_own(cli, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.wav").write_bytes(K7BD3.read_bytes())
    cli("run", "a", "b", "--textgrid", "out")
    assert len(list((tmp_path / "out").rglob("*.TextGrid"))) == 2
    cli("run", "a", "b", "--textgrid", "out", status=2)


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_an_early_end_leaves_no_traceback(ending, jobs):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(
        [*COMMAND, "run", "--jobs", jobs, *[str(MANIFEST)] * 60], **pipes
    ) as running:
        running.stdout.readline()
        if ending == "interrupt":
            os.killpg(running.pid, signal.SIGINT)
        else:
            running.stdout.close()
        assert running.stderr.read() == b""
        assert running.wait() == (130 if ending == "interrupt" else 1)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = process("run", K7BD3, stdout=full)
    assert (done.returncode, done.stderr) == (1, b"output: No space left on device\n")


def test_a_cluster_survives_the_death_of_a_worker(mine):
    distributed = pytest.importorskip("distributed")
    (mine / "features.kb").unlink()  # so that the workers must be using the knowledge sent
    arguments = ["run", "--knowledge", str(mine), *[str(MANIFEST)] * 10]
    expected = process(*arguments).stdout
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        command = [*COMMAND, *arguments, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
            first = b"".join(running.stdout.readline() for _ in range(5))
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
            assert first + running.stdout.read() == expected
    assert running.returncode == 0


@pytest.fixture
def calls(tmp_path):
    """A folder of two recordings."""
    (tmp_path / "calls").mkdir()
    for name in "ab":
        shutil.copy(K7BD3, tmp_path / f"calls/{name}.wav")
    return tmp_path / "calls"


def texts(path):
    records = map(json.loads, Path(path).read_text().splitlines())
    return [(Path(record["path"]).name, record["text"]) for record in records]


def test_a_folder_gives_every_recording_and_names_what_it_leaves_out(cli, calls, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    for name in ("calls/no-suffix", "calls/.hidden.wav", "elsewhere/c.WAV"):
        shutil.copy(K7BD3, tmp_path / name)
    (calls / "linked.wav").symlink_to(tmp_path / "elsewhere")
    (calls / "loop").symlink_to(calls)
    for name in ("notes.txt", "._a.wav", ".DS_Store", "call.vox"):
        (calls / name).write_text("something")
    done = cli("run", "calls")
    found = [line.split("\t")[0].removeprefix("calls/") for line in done.stdout.splitlines()]
    assert found == ["a.wav", "b.wav", "linked.wav/c.WAV", "no-suffix"]
    assert done.stderr.endswith("file(s): .hidden.wav, call.vox\n")


def test_a_file_name_stays_one_cell_of_text(cli):
    for name in ("=1+2.wav", "a\tb\n.wav"):
        shutil.copy(K7BD3, name)
    rows = cli("run", "=1+2.wav", "a\tb\n.wav").stdout.splitlines()
    assert rows == ["'=1+2.wav\tK 7 B D 3", "a b .wav\tK 7 B D 3"]


def test_resume_refuses_other_options(cli, calls, mine):
    Path("list.txt").write_text("K7BD3")
    same = "-o", "out.jsonl", "--list", "list.txt", "--knowledge", mine
    cli("run", calls / "a.wav", *same)
    before = Path("out.jsonl").read_bytes()

    def refusal(*extra):
        return cli("run", calls, *same, *extra, "--resume", status=2).stderr

    assert "different --vocabulary" in refusal("--vocabulary", "digits")
    assert "different --trace" in refusal("--trace")
    Path("list.txt").write_text("K7BD4")
    (mine / "more.kb").write_text("# an edit\n")
    assert "different --list, --knowledge" in refusal()
    assert Path("out.jsonl").read_bytes() == before


def test_resume_does_a_changed_recording_again(cli, calls):
    (calls / "c.wav").touch()
    cli("run", calls, "-o", "out.jsonl", status=1)
    shutil.copy(AUDIO / "name.wav", calls / "a.wav")
    shutil.copy(K7BD3, calls / "c.wav")
    os.utime(calls / "b.wav")
    assert cli("run", calls, "-o", "out.jsonl", "--resume").stderr.count("has changed") == 2
    expected = [("b.wav", "K 7 B D 3"), ("a.wav", "M U L L E R"), ("c.wav", "K 7 B D 3")]
    assert texts("out.jsonl") == expected
    assert cli("run", calls, "-o", "out.jsonl", "--resume").stderr == ""


def test_results_that_were_moved_are_checked_before_resuming(cli, calls):
    Path("out.jsonl").write_text(cli("run", calls / "a.wav", "--json").stdout)
    cli("run", calls, "-o", "out.jsonl", "--resume", "--vocabulary", "digits", status=2)
    cli("run", calls, "-o", "out.jsonl", "--resume")
    assert [name for name, _ in texts("out.jsonl")] == ["a.wav", "b.wav"]


def test_a_report_owns_up_to_recordings_that_it_could_not_read(cli, calls):
    Path("some.tsv").write_text("path\ttext\ncalls/a.wav\tK7BD3\nabsent.wav\tA\n")
    Path("none.tsv").write_text("path\ttext\nabsent.wav\tA\n")
    cli("evaluate", "some.tsv", "--report", "page.html", status=1)
    page = Path("page.html").read_text()
    assert "1 recording(s) that could not be read" in page
    done = cli("evaluate", "none.tsv", "--json", "--report", "page.html", status=1)
    assert json.loads(done.stdout)["symbol_error"] is None
    assert Path("page.html").read_text() == page


@pytest.mark.parametrize("stops", [False, True])
def test_a_scheduler_with_no_workers_or_that_stops_is_one_line(stops):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    patience = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "20s" if stops else "3s"}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        command = [*COMMAND, "run", MANIFEST, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=patience, text=True) as running:
            assert "no workers; waiting" in running.stderr.readline()
            if stops:
                cluster.close()
            rest = running.stderr.read()
    assert ("stopped answering" if stops else "has no workers") in rest
    assert rest.count("\n") == 1, rest
    assert running.returncode == 1


def test_the_value_and_the_nearest_entries_are_printed(cli):
    assert cli("run", K7BD3, "--value", "--words", "plain").stdout == "K7BD3\n"
    assert process("run", "--stream", "-", "--value", input=K7BD3.read_bytes()).stdout == b"K7BD3\n"
    Path("list.txt").write_text("K7B")
    done = cli("run", K7BD3, "--list", "list.txt", "--value")
    assert done.stdout == "\n"
    assert done.stderr.startswith("no match; nearest: K7B")
