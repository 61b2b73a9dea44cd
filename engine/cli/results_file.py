"""The file of `run -o`, and what `--resume` needs so as not to mix two runs.

A hidden journal lies beside the file. Its first line has the options, and each other line the
digests of one result and of the recording that it came from.
"""

import hashlib
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..errors import UsageError
from ..language.cache import file_digest
from ..outputs import append_line, write_whole
from .previous_results import PreviousResults


class Done(NamedTuple):
    """A result that the file already has."""

    path: str
    failed: bool
    digest: str


def _digest(line: bytes) -> str:
    return hashlib.sha256(line.rstrip(b"\n")).hexdigest()


def _audio_digest(recording: str) -> str:
    """Empty for a missing file, and for a pipe, which cannot be read twice."""
    return file_digest(Path(recording)).hex() if os.path.isfile(recording) else ""


class ResultsFile:
    """Nothing on disk changes until `resume`, or until `add` has a line that may be written.

    Use it as a context manager around the calls of `add`.
    """

    def __init__(self, path: Path, options: dict[str, Any]) -> None:
        """`options` are all that the results depend on, by the names that users know."""
        self._path, self._options = path, options
        self._journal = path.with_name(f".{path.name}.run")
        self._is_device = path.exists() and not path.is_file()
        self._started, self._began = False, time.time()
        self._previous: PreviousResults | None = None
        self._deferred_failures: list[tuple[str, str]] = []  # recording, line

    def __enter__(self) -> Self:
        if self._path.is_file() and not self._started:
            self._previous = PreviousResults(self._path)
        return self

    def __exit__(self, *_: object) -> None:
        if self._previous:
            self._previous.close()
        if self._deferred_failures:
            print(f"{self._path}: not replaced, since no recording could be read", file=sys.stderr)

    def add(self, recording: str, line: str, failed: bool) -> None:
        """Append `line`. A failure does not replace earlier results until a recording is read."""
        if failed and self._previous and self._previous.recordings and not self._started:
            self._deferred_failures.append((recording, line))
            return
        deferred_failures, self._deferred_failures = self._deferred_failures, []
        for failed_recording, failed_line in deferred_failures:
            self._append(failed_recording, failed_line, failed=True)
        self._append(recording, line, failed)

    def _append(self, recording: str, line: str, failed: bool) -> None:
        if failed and self._previous and (backup := self._previous.back_up_if_has(recording)):
            print(
                f"{recording} had a result in {self._path}; the earlier file is kept as {backup}",
                file=sys.stderr,
            )
        if not self._is_device:
            if not self._started:
                write_whole(self._path, "")
                write_whole(self._journal, json.dumps(self._options) + "\n")
                self._started = True
            # One that changed during this run may have been read before the change.
            settled = os.path.isfile(recording) and os.path.getmtime(recording) < self._began
            audio = _audio_digest(recording) if settled else ""
            append_line(self._journal, f"{_digest(line.encode())} {audio}")
        append_line(self._path, line)

    def resume(
        self, recordings: Sequence[str], line_for: Callable[[str], str]
    ) -> tuple[list[str], int]:
        """The recordings still to do, and how many of the others had failed.

        The results of recordings that have changed are taken out, as is an unfinished last line.
        """
        done = list(self._done()) if self._path.is_file() else []
        if not done:
            return list(recordings), 0
        sources = self._sources(done)
        if not sources:
            self._spot_check(done, line_for)
        named = {os.path.abspath(recording) for recording in recordings}
        stale = set()
        for result in done:
            if result.digest in sources and os.path.abspath(result.path) in named:
                audio = _audio_digest(result.path)
                if audio and audio != sources[result.digest]:
                    print(f"{result.path} has changed, and is recognised again", file=sys.stderr)
                    stale.add(result.digest)
        self._keep(len(done), stale, sources)
        kept = [result for result in done if result.digest not in stale]
        left, waiting = Counter(os.path.abspath(result.path) for result in kept), []
        for recording in recordings:
            left[key := os.path.abspath(recording)] -= 1
            if left[key] < 0:
                waiting.append(recording)
        return waiting, sum(result.failed for result in kept)

    def _done(self) -> Iterator[Done]:
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n") and b'{"path":'.startswith(line[:8]):
                    return
                try:
                    record = json.loads(line)
                    path = os.fspath(record["path"])
                    yield Done(path, record["status"] == "error", _digest(line))
                except ValueError, KeyError, TypeError:
                    raise UsageError(
                        f"{self._path}:{number}: not a result, so this cannot be resumed"
                    ) from None

    def _sources(self, done: list[Done]) -> dict[str, str]:
        """The recording's digest for each result's; empty if there is no journal of this file."""
        try:
            first, *lines = self._journal.read_text("utf-8").split("\n")[:-1]
            options = dict(json.loads(first))
            sources = dict(line.split(" ") for line in lines)
        except OSError, ValueError, TypeError:
            return {}
        if not any(result.digest in sources for result in done):
            return {}
        if changed := [name for name, value in self._options.items() if options.get(name) != value]:
            raise self._other_run(f"a different {', '.join(changed)}")
        return sources

    def _spot_check(self, done: list[Done], line_for: Callable[[str], str]) -> None:
        """With no journal, the file is believed if one of its results comes out the same again."""
        sample = next((d for d in done if not d.failed and os.path.isfile(d.path)), None)
        if sample and _digest(line_for(sample.path).encode()) != sample.digest:
            raise self._other_run(f"other options, or another {sample.path}")
        print(
            f"{self._journal} is missing, so recordings that have changed are not noticed",
            file=sys.stderr,
        )

    def _other_run(self, difference: str) -> UsageError:
        return UsageError(
            f"{self._path} was made with {difference}; "
            "resume it as it was begun, or start again with --force in place of --resume"
        )

    def _keep(self, count: int, stale: set[str], sources: dict[str, str]) -> None:
        """Leave the first `count` lines less the stale ones, and a journal that matches them."""
        with self._path.open("rb") as file:
            lines = (line for line in islice(file, count) if _digest(line) not in stale)
            write_whole(self._path, lines)
        entries = (
            f"{result} {audio}\n" for result, audio in sources.items() if result not in stale
        )
        write_whole(self._journal, json.dumps(self._options) + "\n" + "".join(entries))
        self._started = True
