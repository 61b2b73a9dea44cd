"""A running studio with its page open in a browser, and common actions on that page."""

import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from support import COMMAND

# A rule of the user's own, which speaks against B. With this set it holds for no syllable.
OWN_RULE = """# Mine
measure own.length in ms := D
own.length in ms:  endless 3000 4000..   # my set
B := when PE13
    0.01 endless own.length   # my clause
"""


class StudioProcess:
    def __init__(self, arguments, directory):
        self._arguments, self._directory = arguments, directory
        self._launch(port=0)

    def _launch(self, port):
        command = [*COMMAND, "studio", *self._arguments, "--no-browser", "--port", str(port)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=self._directory, text=True, **pipes)
        self.address = self._process.stdout.readline().strip()

    def stop(self):
        if self._process.returncode is None:
            self._process.send_signal(signal.SIGINT)
            assert "Traceback" not in self._process.communicate(timeout=60)[1]

    def restart(self):
        """Start again on the same port, as the default does, with a new token."""
        self.stop()
        self._launch(urlsplit(self.address).port)


@pytest.fixture
def start(page, mine, tmp_path):
    """Run the command on `mine`, with these recordings and transcripts, and open its page."""
    (mine / "own.kb").write_text(OWN_RULE)
    servers = []

    def start(rows=(), width=1280, arguments=(mine,), state="scored"):
        if rows:
            lines = ["path\ttext", *(f"{path}\t{text}" for path, text in rows)]
            (tmp_path / "m.tsv").write_text("\n".join(lines))
            arguments = (*arguments, tmp_path / "m.tsv")
        servers.append(server := StudioProcess(arguments, tmp_path))
        page.open(server.address, width)
        page.find(f"body[data-state={state}]")
        return server

    yield start
    for server in servers:
        server.stop()


def settle(page):
    page.find("body[data-state=scored]")


def edit(page, line, *keys):
    """Type at the end of the line of own.kb that holds this text."""
    Select(page.find("#file")).select_by_value("own.kb")
    page.click(".cm-line", line)
    page.press(Keys.END, *keys)


def set_weight(page, old, new):
    """On the line that the cursor is on."""
    page.press(Keys.END, Keys.HOME, Keys.DELETE * len(old), new)


def record(page, control, while_recording=None):
    page.click(control)
    page.find(control, "Stop")
    if while_recording:
        while_recording()
    page.find(control, "Stop (4 s)")
    page.click(control)
