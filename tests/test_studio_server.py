"""The studio's server: whom it answers, and what it writes."""

import socket
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from fastapi.testclient import TestClient
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import read_labelled
from spellplan.studio import guard, listener, recordings, server, working_copy
from spellplan.studio.server import make_app
from spellplan.studio.workspace import Workspace
from support import AUDIO, K7BD3, RATE, ROOT, quiet

HOME, TOKEN = "http://127.0.0.1:8123", "token-for-tests"


class Studio:
    def __init__(self, folder, *manifests, **options):
        app = make_app(Workspace(folder, read_labelled(map(str, manifests)), **options), TOKEN)
        self.client = TestClient(app, HOME)

    def ask(self, route, status=200, **fields):
        answer = self.client.post(route, params={"token": TOKEN}, json={"edits": {}} | fields)
        assert answer.status_code == status, answer.text
        return answer.json()

    def upload(self, content, name="take.wav", status=200):
        answer = self.client.post("upload", params={"token": TOKEN, "name": name}, content=content)
        assert answer.status_code == status, answer.text
        return answer.json()

    def extended(self, *names, line="# mine\n"):
        files = self.ask("files", versions={})["changed"]
        return {name: files[name] | {"text": files[name]["text"] + line} for name in names}


@pytest.fixture
def studio(mine):
    return Studio(mine)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("token", "headers"),
    [
        ("", {}),
        ("wrong-é", {}),
        (TOKEN, {"Origin": "http://elsewhere.test"}),
        (TOKEN, {"Origin": "http://127.0.0.1:8124"}),
        (TOKEN, {"Origin": "null"}),
        (TOKEN, {"Host": "elsewhere.test:8123", "Origin": "http://elsewhere.test:8123"}),
    ],
)
def test_only_the_studios_own_page_is_answered(studio, mine, token, headers):
    files, before = studio.extended("plan.kb"), contents(mine)
    options = {"params": {"token": token}, "headers": headers}
    assert studio.client.get("/", **options).status_code == 403
    assert studio.client.post("save", json={"files": files}, **options).status_code == 403
    assert contents(mine) == before


def test_the_page_cannot_be_framed_or_load_anything(studio):
    page = studio.client.get("/", params={"token": TOKEN}, headers={"Origin": HOME})
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.parametrize("name", ["../out.kb", "{}/out.kb", "notes.txt", ".git/a.kb", "link/a.kb"])
def test_nothing_is_written_outside_the_knowledge(studio, mine, tmp_path, name):
    (mine / "link").symlink_to(tmp_path)
    files = studio.extended("plan.kb") | {name.format(tmp_path): {"text": "#", "version": ""}}
    before = contents(tmp_path)
    studio.ask("save", 400, files=files)
    assert contents(tmp_path) == before


def test_only_listed_recordings_are_read(studio):
    assert "does not have" in studio.ask("picture", 400, recording=str(K7BD3))["error"]


def test_a_save_keeps_line_ends_and_is_undone_to_the_byte(studio, mine):
    plan = mine / "plan.kb"
    plan.write_bytes(original := plan.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(mine)
    studio.ask("save", files=studio.extended("plan.kb") | {"new.kb": {"text": "", "version": ""}})
    assert plan.read_bytes() == original + b"# mine\r\n"
    studio.ask("undo")
    assert contents(mine) == before
    assert "no save" in studio.ask("undo", 400)["error"]


def test_another_editors_change_survives_a_save_and_an_undo(studio, mine):
    files = studio.extended("cues.kb", "plan.kb")
    (mine / "plan.kb").write_text("# theirs\n")
    before = contents(mine)
    assert "plan.kb changed in another editor" in studio.ask("save", 409, files=files)["error"]
    assert contents(mine) == before

    studio.ask("save", files=studio.extended("plan.kb"))
    (mine / "plan.kb").write_text("# theirs again\n")
    studio.ask("undo", 409)
    assert (mine / "plan.kb").read_text() == "# theirs again\n"


def test_a_save_that_fails_halfway_leaves_every_file_as_it_was(studio, mine):
    files = studio.extended("plan.kb") | {"cues.kb/under.kb": {"text": "#", "version": ""}}
    before = contents(mine)
    assert "cues.kb" in studio.ask("save", 400, files=files)["error"]
    assert contents(mine) == before


def test_a_kept_recording_serves_the_commands(studio, mine, cli):
    key = studio.upload(K7BD3.read_bytes(), "../my take.wav")["key"]
    assert (
        "not a symbol"
        in studio.ask("keep", 400, recording=key, text="K%", purpose="manifest")["error"]
    )
    for text in ("K 7 D D 3", "k7bd3"):
        for purpose in ("manifest", "expectation"):
            studio.ask("keep", recording=key, text=text, purpose=purpose)
    studio.ask(
        "keep", recording=str(mine / "recordings/my-take-1.wav"), text="K7BD3", purpose="manifest"
    )
    [entry] = read_labelled([str(mine / "recordings/kept.tsv")])
    assert (entry.path, entry.text) == (mine / "recordings/my-take-1.wav", "K 7 B D 3")
    assert np.array_equal(read_audio(entry.path), read_audio(K7BD3))
    assert cli("test", mine).stdout == "1 met, 0 not met\n"


def test_bad_recordings_get_their_reason(studio, tmp_path, monkeypatch):
    assert studio.upload(b"path\ttext\n" * 9, "a.wav", 400)["error"].startswith("a.wav: not audio")
    monkeypatch.setattr(recordings, "LONGEST_S", 60)
    soundfile.write(tmp_path / "long.flac", np.zeros(61 * RATE), RATE)
    assert "limit" in studio.upload((tmp_path / "long.flac").read_bytes(), status=400)["error"]
    monkeypatch.setattr(guard, "MAX_BYTES", 1000)
    assert "limit" in studio.upload(K7BD3.read_bytes(), status=413)["error"]


def test_a_recording_that_cannot_be_scored_is_listed_with_its_reason(mine, tmp_path):
    (tmp_path / "m.tsv").write_text(f"path\ttext\n{K7BD3}\tK7BD3\ngone.wav\tA\n{K7BD3}\tK%\n")
    good, gone, mistyped = Studio(mine, tmp_path / "m.tsv").ask("score")["recordings"]
    assert (good["heard"], good["errors"]) == ("K 7 B D 3", 0)
    assert "No such file" in gone["failure"] and "m.tsv:4" in mistyped["failure"]


def test_the_command_says_what_is_missing(cli):
    assert "spellplan init other" in cli("studio", "other", status=2).stderr


def test_a_plain_install_has_the_studios_dependencies():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {"fastapi", "uvicorn"} <= {line.partition(">=")[0] for line in dependencies}


@pytest.fixture
def open_workspace(cli, monkeypatch):
    """Return a function that runs the command, and returns the workspace that it would serve."""
    workspaces = []
    monkeypatch.setattr(server, "serve", lambda workspace, *_: workspaces.append(workspace))

    def run_command(*arguments):
        cli("studio", *arguments)
        return workspaces.pop()

    return run_command


def test_the_default_copy_is_created_once_and_keeps_its_edits(open_workspace, english):
    workspace = open_workspace()
    assert workspace.folder.root == Path("my-english")
    assert workspace.knowledge({}).contents == english.contents
    assert Path("my-english/plan.expect").is_file()

    Path("my-english/plan.kb").write_text("an edit with errors\n")
    before = contents(Path())
    for arguments in ((), ("english",), (AUDIO / "examples.tsv",)):
        workspace = open_workspace(*arguments)
        assert workspace.folder.root == Path("my-english") and contents(Path()) == before
    assert workspace.recordings.entries() == read_labelled([str(AUDIO / "examples.tsv")])


def test_the_default_copy_avoids_a_path_that_is_not_knowledge(open_workspace):
    Path("my-english").write_text("notes")
    assert [open_workspace().folder.root.name for _ in range(2)] == ["my-english-2"] * 2
    assert Path("my-english").read_text() == "notes"


def test_a_read_only_working_directory_uses_the_data_directory(open_workspace, monkeypatch):
    monkeypatch.setattr(working_copy.os, "access", lambda path, mode: path != ".")
    monkeypatch.setattr(working_copy, "user_data_path", lambda name: Path("data", name))
    assert open_workspace("paper").folder.root == Path("data/spellplan/my-paper")


def test_the_default_port_is_stable_and_falls_back_if_in_use(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert listener.get_default_port(Path("a")) == listener.get_default_port(tmp_path / "a")
    with socket.create_server((guard.ADDRESS, 0)) as occupant:
        port = occupant.getsockname()[1]
        monkeypatch.setattr(listener, "DEFAULT_PORTS", [port])
        with listener.open_listener(tmp_path, None) as fallback:
            assert fallback.getsockname()[1] != port
    with listener.open_listener(tmp_path, None) as preferred:
        assert preferred.getsockname()[1] == port


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("features.kb", "    1 high no.such.cue\n", "no.such.cue"),
        ("plan.kb", "<<<<<<< yours\n=======\n>>>>>>> theirs\n", "merge conflict marker"),
        ("plan.expect", "=======\n", "merge conflict marker"),
        ("plan.expect", "recoding a.wav gives A\n", "expected 'recording FILE"),
    ],
)
def test_errors_are_saved_only_with_confirmation(studio, mine, name, line, message):
    (mine / "plan.expect").write_text("facts LDD SPK fire PR1\n")
    files, before = studio.extended(name, line=line), contents(mine)
    error = studio.ask("save", 422, files=files)["error"]
    assert error.startswith(name) and message in error and contents(mine) == before
    faults = studio.ask("check", edits={name: files[name]["text"]})["faults"]
    assert any(message in fault["message"] for fault in faults)
    studio.ask("save", files=files, allow_errors=True)
    assert (mine / name).read_text().endswith(line)


def test_an_unsaved_expectation_is_run(studio):
    edits = {"new.expect": f"# comment\nrecording {K7BD3} gives A\n"}
    outcomes = studio.ask("score", edits=edits)["expectations"]
    assert [x["source"] for x in outcomes if x["failure"]] == ["new.expect:2"]


def list_transcripts(studio):
    return [recording["said"] for recording in studio.ask("score")["recordings"]]


def test_a_recording_counts_once_however_it_is_kept(mine, tmp_path):
    manifest = tmp_path / "m.tsv"
    manifest.write_text(original := f"path\ttext\n{K7BD3}\tK7DD3\n{AUDIO / 'digits.flac'}\t0\n")
    studio = Studio(mine, manifest)
    upload_key = studio.upload(K7BD3.read_bytes(), "renamed.wav")["key"]
    for key, text, purpose in (
        (str(K7BD3), "K 7 B B 3", "manifest"),
        (upload_key, "K 7 B D 3", "manifest"),
        (upload_key, "K 7 B D 3", "voice"),
    ):
        studio.ask("keep", recording=key, text=text, purpose=purpose)
        assert list_transcripts(studio) == [text, "0"]
    assert len(list(mine.glob("recordings/*.wav"))) == 1

    studio = Studio(mine, manifest, mine / "recordings/kept.tsv")
    assert list_transcripts(studio) == ["K 7 B D 3", "0"]
    studio.ask("remove", recording=str(K7BD3))
    assert list_transcripts(studio) == ["K7DD3", "0"]
    assert "not kept" in studio.ask("remove", 400, recording=str(K7BD3))["error"]
    assert manifest.read_text() == original


def test_remove_deletes_only_the_lines_of_its_recording(studio, mine):
    keys = [studio.upload(x.read_bytes(), x.name)["key"] for x in (K7BD3, AUDIO / "e3gpcb.wav")]
    for key, text in zip(keys, ("K7BD3", "E3GPCB")):
        for purpose in ("manifest", "expectation", "voice"):
            studio.ask("keep", recording=key, text=text, purpose=purpose)
    expectations = mine / "recordings/kept.expect"
    expectations.write_text("# comment\n" + expectations.read_text())
    assert len(studio.ask("remove", recording=keys[0])["files"]) == 3
    assert [studio.ask("kept", recording=key)["is_kept"] for key in keys] == [False, True]
    assert list_transcripts(studio) == ["E 3 G P C B"]
    assert expectations.read_text() == "# comment\nrecording e3gpcb-1.wav gives E 3 G P C B\n"
    assert (mine / "recordings/k7bd3-1.wav").is_file()

    (missing_path := mine / "recordings/e3gpcb-1.wav").unlink()
    studio.ask("remove", recording=str(missing_path))
    assert list_transcripts(studio) == [] and expectations.read_text() == "# comment\n"


def test_a_kept_channel_is_still_scored(mine, tmp_path, speech):
    soundfile.write(tmp_path / "stereo.wav", np.stack((0 * speech, speech), axis=1), RATE)
    (tmp_path / "m.tsv").write_text("path\ttext\nstereo.wav\tK\n")
    studio = Studio(mine, tmp_path / "m.tsv", channel=2)
    studio.ask("keep", recording=str(tmp_path / "stereo.wav"), text="K7BD3", purpose="manifest")
    [recording] = studio.ask("score")["recordings"]
    assert (recording["said"], recording["heard"]) == ("K 7 B D 3", "K 7 B D 3")


@pytest.mark.parametrize("kind", ["silence", "noise", "tone", "truncated"])
def test_a_take_without_the_line_does_not_replace_a_good_one(studio, mine, tmp_path, speech, kind):
    samples = {
        "silence": quiet(3),
        "noise": np.random.default_rng(0).normal(0, 0.05, 3 * RATE),
        "tone": 0.3 * np.sin(2 * np.pi * 1000 * np.arange(3 * RATE) / RATE),
        "truncated": speech[: len(speech) // 4],
    }
    soundfile.write(tmp_path / "take.wav", samples[kind], RATE)
    fields = {"text": "K 7 B D 3", "purpose": "voice"}
    studio.ask("keep", recording=studio.upload(K7BD3.read_bytes())["key"], **fields)
    key, before = studio.upload((tmp_path / "take.wav").read_bytes())["key"], contents(mine)
    assert "was not kept" in studio.ask("keep", 400, recording=key, **fields)["error"]
    assert contents(mine) == before
