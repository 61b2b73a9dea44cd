"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..language.knowledge import DEFAULT

PATH = click.Path(path_type=Path)
Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


knowledge = click.option(
    "--knowledge", default=DEFAULT, metavar="NAME|DIR", help="english (default), paper or a folder."
)
vocabulary = click.option(
    "--vocabulary",
    default="all",
    metavar="NAME",
    help="all (default), letters, digits, e1, yes-no, or as in BDP.",
)
words = click.option(
    "--words",
    type=click.Choice(["all", "plain"]),
    default="all",
    help="plain listens only for the names of letters and digits.",
)
channel = click.option(
    "--channel", type=click.IntRange(1), help="Use only this channel: 1 is left."
)
hearing = _together(knowledge, vocabulary, words, channel)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("--force", is_flag=True, help="Replace the output if it exists.")
deciding = _together(
    click.option("--pattern", metavar="REGEX|NAME", help="Allow only strings that match."),
    click.option("--list", "entries", metavar="FILE", help="Allow only this file's entries."),
    click.option("--column", metavar="NAME", help="The list's column that has the entries."),
    click.option(
        "--checksum", metavar="NAME", help="Allow only valid luhn, iban, isbn or vin codes."
    ),
    click.option(
        "--min-confidence", type=float, default=0.0, metavar="P", help="Write ? below this."
    ),
)
workers = _together(
    click.option("--jobs", type=click.IntRange(1, 256), default=1, help="Use so many processes."),
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster."),
)


def resolve_list_column(choices: dict[str, Any]) -> dict[str, Any]:
    """Return `choices` as `Recognizer` arguments, with `--column` applied to `--list`."""
    arguments = dict(choices)
    path, column = arguments["entries"], arguments.pop("column")
    if column is None:
        return arguments
    if path is None:
        raise UsageError("--column needs --list FILE")
    from ..phrases.wordlist import WordList

    return arguments | {"entries": WordList(path, column)}
