import os
import signal

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from click.testing import CliRunner
from hypothesis import settings
from spellplan import Recognizer
from spellplan.cli.main import spellplan
from spellplan.inputs.audio import read_audio
from spellplan.language.knowledge import load_knowledge
from spellplan.outputs import write_knowledge
from support import FROZEN, K7BD3

# A shell starts a background job deaf to Ctrl-C, and the tested processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.register_profile("fuzz", deadline=None, max_examples=20000)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["SPELLPLAN_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def english(own_cache):
    return load_knowledge("english")


@pytest.fixture(scope="session")
def paper(own_cache):
    return load_knowledge("paper")


@pytest.fixture(scope="session")
def frozen(own_cache):
    """A small knowledge base in format 1."""
    return load_knowledge(FROZEN)


@pytest.fixture(scope="session")
def recognizer(english):
    return Recognizer(english, trace=True)


@pytest.fixture(scope="session")
def speech():
    """The samples of "K 7 B D 3"."""
    return read_audio(K7BD3)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(spellplan, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def mine(tmp_path, english):
    write_knowledge(english.contents, tmp_path / "mine")
    return tmp_path / "mine"
