"""The results that `run --force` replaces, which are kept if a recording can no longer be read."""

import json
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from shutil import copymode
from tempfile import TemporaryFile

from ..outputs import write_whole


class PreviousResults:
    """A temporary copy of the results file at `path`."""

    def __init__(self, path: Path) -> None:
        self._path, self._copy = path, TemporaryFile()  # noqa: SIM115
        self.recordings: set[str] = set()  # absolute paths of those that did not fail
        self._is_backed_up = False
        with path.open("rb") as file:
            for line in file:
                self._copy.write(line)
                with suppress(ValueError, KeyError, TypeError):  # a killed run truncates a line
                    record = json.loads(line)
                    if record["status"] != "error":
                        self.recordings.add(os.path.abspath(record["path"]))

    def back_up_if_has(self, recording: str) -> Path | None:
        """Write the copy beside the file, once, if it has a result for `recording`."""
        if self._is_backed_up or os.path.abspath(recording) not in self.recordings:
            return None
        backups = (self._path.with_name(f"{self._path.name}.replaced-{n}") for n in count(1))
        backup = next(path for path in backups if not path.exists())
        self._copy.seek(0)
        write_whole(backup, self._copy)
        copymode(self._path, backup)
        self._is_backed_up = True
        return backup

    def close(self) -> None:
        self._copy.close()
