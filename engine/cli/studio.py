"""`spellplan studio`."""

import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..inputs.manifest import read_labelled
from ..language.knowledge import DEFAULT, SHIPPED, knowledge_folder, read_files
from . import options


def _resolve_directory(name: str) -> Path:
    """Return the directory to edit. The name of a shipped knowledge base gives its working copy."""
    from ..studio.working_copy import open_working_copy

    if not Path(name).exists() and not (SHIPPED / name).exists():
        raise UsageError(f"{name}: no such folder; make it with 'spellplan init {name}'")
    directory = knowledge_folder(name)
    if not Path(name).is_absolute() and directory == SHIPPED / name:
        directory, is_new = open_working_copy(name)
        action = f"Copied {name} to" if is_new else f"Reopening your copy of {name} in"
        print(f"{action} {directory}; use it with --knowledge {directory}", file=sys.stderr)
    read_files(directory)  # which refuses what is not text, or is past the limit
    return directory


@click.command()
@click.argument("directory", metavar="[DIR]", default=DEFAULT)
@click.argument("manifests", nargs=-1)
@options.vocabulary
@options.words
@options.channel
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default a free one, the same at each start on DIR.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def studio(
    directory: str, manifests: tuple[str, ...], port: int | None, no_browser: bool, **choices: Any
) -> None:
    """Edit knowledge in a browser, and see what each edit fixes and breaks.

    Without DIR, it edits my-english, a copy of english that the first start creates.

    \b
    Example:
      spellplan studio mine examples/audio/examples.tsv
    """
    from ..studio.server import serve
    from ..studio.workspace import Workspace

    def announce(address: str) -> None:
        print(address, flush=True)
        print("The studio is at this address until you press Ctrl-C.", file=sys.stderr)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    if Path(directory).is_file() and directory != DEFAULT:  # a manifest, with DIR omitted
        directory, manifests = DEFAULT, (directory, *manifests)
    entries = read_labelled(manifests)
    serve(Workspace(_resolve_directory(directory), entries, **choices), port, announce)
