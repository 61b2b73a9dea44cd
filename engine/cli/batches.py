"""What the commands that take many recordings share: their paths, progress and failures."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from ..errors import InputError
from ..inputs.audio import duration
from ..inputs.text import TABLES
from ..recognizer import Recognizer
from ..results import Result
from ..runtime.batch import recognize_all


class Failures:
    """Inputs that failed. Each is reported, the rest go on, and the exit status is 1."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def report(self, message: object) -> None:
        self.messages.append(str(message))
        print(message, file=sys.stderr)

    def exit(self) -> None:
        click.get_current_context().exit(int(bool(self.messages)))


def recordings(sources: Iterable[str], failures: Failures) -> list[str]:
    """The paths as given, with folders and manifests opened out."""
    paths: list[str] = []
    for source in sources:
        path = Path(source)
        try:
            if path.is_dir():
                from ..inputs.folders import recordings_in

                paths += map(str, recordings_in(path))
            elif path.suffix.lower() in TABLES:
                from ..inputs.manifest import read_manifest

                paths += [str(entry.path) for entry in read_manifest(path, ("path",))]
            else:
                paths.append("/dev/stdin" if source == "-" else source)
        except InputError as error:
            failures.report(error)
    return paths


def results(
    recognizer: Recognizer, paths: Sequence[str], jobs: int, scheduler: str | None
) -> Iterator[Result]:
    """`recognize_all`, with a progress bar on a terminal if there is much to do."""
    lengths = [duration(path) for path in paths] if sys.stderr.isatty() else []
    if sum(lengths) < 60:
        yield from recognize_all(recognizer, paths, jobs, scheduler)
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bar:
        task, done = bar.add_task("listening", total=sum(lengths)), 0.0

        def advance(seconds: float) -> None:
            bar.update(task, completed=done + seconds, refresh=True)

        for length, result in zip(
            lengths, recognize_all(recognizer, paths, jobs, scheduler, advance)
        ):
            done += length
            advance(0)
            yield result
