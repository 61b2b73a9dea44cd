"""The shape of the project, and its manual."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from spellplan.cli.main import COMMANDS
from spellplan.language.clauses import parse_body
from support import ROOT

# A folder imports only from those after it.
LAYERS = """
    cli service studio views workbench learning training recognizer runtime evaluation
    phrases results scoring rules segmenter acoustics language outputs inputs signal errors
""".split()  # noqa: SIM905
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_imports_run_one_way():
    for path in [*(ROOT / "engine").glob("*/*.py"), *(ROOT / "signal").glob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == 2:
                below = LAYERS[LAYERS.index(path.parent.name) + 1 :]
                assert node.module.split(".")[0] in below, path
            elif isinstance(node, ast.ImportFrom) and not node.level:
                assert not node.module.startswith("spellplan"), path
                assert not node.module.startswith("experta") or path.name == "shell.py"
    assert not (ROOT / "signal/__init__.py").exists()


def test_the_segmenter_knows_consonants_by_class_only_and_rules_are_short_and_reasoned(english):
    sounds = {said.label: said.sounds for said in reversed(english.pronunciations)}
    assert all(sounds[a] == sounds[b] for a, b in (("bee", "dee"), ("pee", "tee"), ("em", "en")))
    for relation in english.relations:
        clauses = parse_body(relation, []).clauses
        assert len(clauses) <= 12
        for clause in clauses:
            line = english.files[clause.place.file].split("\n")[clause.place.line - 1]
            assert clause.weight >= 0
            assert line.partition("#")[2].strip(), line
    written = [text for name, text in english.files.items() if not name.startswith("learned/")]
    assert sum(text.count("\n") for text in written) <= 1500


def test_importing_leaves_the_host_alone(tmp_path):
    program = """import collections, logging, os, signal
before = dict(os.environ)
import spellplan
spellplan.Recognizer("paper")
print(logging.root.handlers, hasattr(collections, "Mapping"), os.environ == before, end=" ")
print(signal.SIGINT > 0)"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
        == "[] False True True\n"
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_a_page(cli, command):
    assert re.search(rf"Example:\n +spellplan {command} ", cli(command, "--help").stdout)
    page = (ROOT / "docs/commands.md").read_text()
    assert all(
        word in page
        for word in [*re.findall(r"  (--[a-z-]+)", cli(command, "--help").stdout), f"`{command}"]
    )


def test_the_reference_page_is_current(cli):
    assert cli("show", "measures").stdout == (ROOT / "docs/measures.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_commands_and_programs(page, tmp_path):
    """`console` blocks run in order and must print what is shown; `...` stands for anything."""
    text = page.read_text()
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": path},
        "text": True,
        "stdout": subprocess.PIPE,
    }
    for kind, block in re.findall(r"(?ms)^```(console|python)\n(.*?)^```", text):
        if kind == "python":
            subprocess.run([sys.executable, "-c", block], check=True, **options)
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            done = subprocess.run(command, shell=True, **options)
            assert done.returncode == 0 or "not met" in shown, command
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
            assert not shown or re.fullmatch(pattern, " ".join(done.stdout.split())), done.stdout
