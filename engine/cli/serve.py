"""`spellplan serve`."""

import math
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..errors import UsageError
from ..language.knowledge import DEFAULT, knowledge_folder
from ..service.limits import Limits
from ..service.sources import Sources
from .options import Decorator

PORT = 2700  # where Vosk's clients look by default
CPU_QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")  # a container's quota and period, or "max"


def _limit(name: str, meaning: str) -> Decorator:
    return click.option(
        "--" + name.replace("_", "-"),
        type=click.FloatRange(0, 10**6, min_open=True),
        default=getattr(Limits, name),
        metavar="N",
        help=f"{meaning}: {getattr(Limits, name):g} by default.",
    )


@click.command()
@click.option("--host", default="127.0.0.1", help="Listen here. Only this machine by default.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=PORT,
    metavar="N",
    help="2700 by default; 0 is any.",
)
@click.option(
    "--token",
    envvar="SPELLPLAN_TOKEN",
    default="",
    help="Require this, or SPELLPLAN_TOKEN, of clients.",
)
@click.option("--origin", "origins", multiple=True, metavar="URL", help="Allow this site's pages.")
@click.option(
    "--knowledge",
    multiple=True,
    default=[DEFAULT],
    metavar="[NAME=]DIR",
    help="english, paper or a folder. The first is the default.",
)
@click.option("--list", "lists", multiple=True, metavar="[NAME=]FILE", help="A list to offer.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="[LIST=]HEADING",
    help="The column with the entries of that list, or of every list.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="Use so many cores, not all."
)
@click.option(
    "--max-calls",
    type=click.IntRange(1),
    metavar="N",
    help="Admit so many calls, and so many uploads. By default, admit calls by measured load.",
)
@_limit("max_megabytes", "The size of an upload or a message")
@_limit("max_seconds", "The length of an upload")
@_limit("max_call_seconds", "The length of a call")
@_limit("idle_seconds", "How long a client is waited for")
@_limit("grace_seconds", "How long calls may go on after SIGTERM")
def serve(
    host: str,
    port: int,
    token: str,
    origins: tuple[str, ...],
    knowledge: tuple[str, ...],
    lists: tuple[str, ...],
    columns: tuple[str, ...],
    jobs: int | None,
    **limits: Any,
) -> None:
    """Recognise uploads over HTTP, and live calls over Vosk's WebSocket protocol.

    \b
    Example:
      spellplan serve --port 2700 --list names=examples/names.txt
    """
    try:
        from ..service import server
        from ..service.access import Access, as_origin
    except ModuleNotFoundError as error:
        raise UsageError(
            f"the service needs {error.name}; install Spellplan with its extra [serve]"
        ) from None
    list_paths = _by_name(lists, Path)
    sources = Sources(
        _by_name(knowledge, knowledge_folder), list_paths, _parse_columns(columns, list_paths)
    )
    access = Access(token.strip(), tuple(map(as_origin, origins)))
    idle_source = click.get_current_context().get_parameter_source("idle_seconds")
    limits["idle_limit_applies_to_asterisk"] = idle_source is not ParameterSource.DEFAULT
    server.serve(host, port, sources, jobs or count_usable_cores(), Limits(**limits), access)


def _by_name(arguments: Iterable[str], locate: Callable[[str], Path]) -> dict[str, Path]:
    """With no NAME=, the name is that of the file or folder."""
    paths: dict[str, Path] = {}
    for argument in arguments:
        name, named, place = argument.partition("=")
        if not named or os.path.exists(argument):
            name, place = Path(os.path.abspath(argument)).stem, argument
        if name in paths:
            raise UsageError(f"two are called {name}; tell them apart as in other={place}")
        paths[name] = locate(os.path.expanduser(place))
    return paths


def _parse_columns(arguments: Iterable[str], list_names: Collection[str]) -> dict[str, str]:
    """Return the heading by list name. A heading with no LIST= applies to the other lists."""
    headings: dict[str, str] = {}
    for argument in arguments:
        name, heading = argument.split("=", 1) if "=" in argument else ("", argument)
        if not list_names:
            raise UsageError("--column needs --list")
        if name and name not in list_names:
            choices = ", ".join(list_names)
            raise UsageError(f"--column {argument}: no list is named {name}; choose from {choices}")
        if headings.setdefault(name, heading) != heading:
            raise UsageError(f"--column is given twice for {name or 'every list'}")
    if "" in headings:
        return dict.fromkeys(list_names, headings.pop("")) | headings
    return headings


def count_usable_cores() -> int:
    """Return the number of cores that the process's affinity and its container's quota allow."""
    core_count = os.process_cpu_count() or 1
    try:
        quota, period = map(int, CPU_QUOTA_FILE.read_text().split())
    except OSError, ValueError:
        return core_count
    return min(core_count, math.ceil(quota / period))
