"""`spellplan explain` and `report`."""

import json
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..inputs.audio import read_audio
from ..outputs import PAGE, check_output, write_whole
from ..recognizer import Recognizer
from ..views.explanations import explanation_lines, explanation_record
from ..workbench.explanation import Explainer
from . import options


@click.command()
@click.argument("file")
@click.option("--at", "position", type=int, metavar="N", help="The Nth symbol, counted from 1.")
@click.option(
    "--time", "moment", type=float, metavar="SECONDS", help="Or whatever is at this time."
)
@click.option(
    "--versus", metavar="NAME", help="Compare with this symbol or word, not the runner-up."
)
@click.option("--all", "everything", is_flag=True, help="List every clause, and idle rules.")
@click.option("--segmenter", is_flag=True, help="Open the segmenter's evidence, phase by phase.")
@options.hearing
@options.deciding
@options.as_json
def explain(
    file: str,
    position: int | None,
    moment: float | None,
    versus: str | None,
    everything: bool,
    segmenter: bool,
    as_json: bool,
    channel: int | None,
    **choices: Any,
) -> None:
    """Say why one word beat another, or why a moment gave none.

    \b
    Example:
      spellplan explain examples/audio/k7bd3.wav --at 3 --versus D
    """
    if (position is None) == (moment is None):
        raise UsageError("give either --at N or --time SECONDS")
    recognizer = Recognizer(**options.resolve_list_column(choices), trace=True)
    explainer = Explainer(recognizer, read_audio(file, channel=channel))
    if position is None:
        found = explainer.time(moment or 0, versus, segmenter)
    else:
        found = explainer.at(position, versus, segmenter)
    if as_json:
        print(json.dumps(explanation_record(found)))
    else:
        print(*explanation_lines(found, everything), sep="\n")


@click.command()
@click.argument("file")
@click.option("-o", "--output", type=options.PATH, required=True, help="The page to write.")
@options.hearing
def report(file: str, output: Path, channel: int | None, **choices: Any) -> None:
    """Write one self-contained page that shows a recording and the reasons for each symbol.

    \b
    Example:
      spellplan report examples/audio/k7bd3.wav -o page.html
    """
    from ..views.report_page import report_page

    check_output(output, PAGE, force=True)
    recognizer = Recognizer(**choices, trace=True)
    write_whole(output, report_page(recognizer, read_audio(file, channel=channel), file))
