"""Start `spellplan serve` on a free port of this machine. The tests use this too."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PATIENCE_S = 120


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[bytes]
    log: Path
    port: int

    @property
    def http(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def ws(self) -> str:
        return f"ws://127.0.0.1:{self.port}/"


def logged(process: subprocess.Popen[bytes], log: Path, pattern: str) -> re.Match[str]:
    """Wait for the log to say something."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"the service did not say {pattern!r}:\n{log.read_text()}")
        time.sleep(0.05)
    return found


@contextmanager
def running_service(
    *options: object, token: str = "", max_calls: int | None = 64
) -> Iterator[Service]:
    """A fixed `max_calls` keeps admission independent of the machine; None admits by load."""
    if max_calls is not None:
        options = ("--max-calls", max_calls, *options)
    command = [sys.executable, "-m", "spellplan", "serve", "--port", "0", *map(str, options)]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("wb") as file:
            environment = os.environ | {"SPELLPLAN_TOKEN": token}
            process = subprocess.Popen(command, stdout=file, stderr=file, env=environment)
        try:
            yield Service(process, log, int(logged(process, log, r"listening on .*:(\d+)\n")[1]))
        finally:
            process.kill()  # its workers follow
            process.wait()
