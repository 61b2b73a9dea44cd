"""Paths and helpers that the tests share."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from spellplan.language.editing import Draft
from spellplan.language.statements import Setting

ROOT = Path(__file__).resolve().parent.parent
AUDIO = ROOT / "examples" / "audio"
DATA = ROOT.parent / "shared" / "data"
FROZEN = ROOT / "tests" / "frozen" / "format-1"
K7BD3 = AUDIO / "k7bd3.wav"
RATE = 16000
COMMAND = [sys.executable, "-m", "spellplan"]

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the recordings in ../shared/data")


def process(*arguments, **options):
    """The command in a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)


def edited(knowledge, file, old, new):
    """With one piece of a file replaced; an empty `old` adds to its end."""
    text = knowledge.files.get(file, "")
    assert old in text
    return knowledge.with_files({file: text.replace(old, new, 1) if old else text + new})


def quiet(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def fired(symbol):
    return [firing.rule for firing in symbol.syllable.findings.firings]


def with_settings(knowledge, **values):
    """Return `knowledge` with each setting replaced; `_` in a name stands for `-`."""
    draft = Draft(knowledge)
    lines = {line.name: line for line in knowledge.all(Setting)}
    for name, value in values.items():
        line = lines[name.replace("_", "-")]
        draft.replace(line, f"setting {line.name} := {value}")
    return draft.knowledge()


def extract_release(commit, directory):
    """Write the `english` of a released `commit` to `directory`, and return that."""
    command = ["git", "archive", f"{commit}:knowledge/english"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(directory)
    return directory
