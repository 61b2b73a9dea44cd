"""`spellplan evaluate` and `diff`."""

import json
import os
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ..evaluation import Evaluation
from ..inputs.manifest import Entry, read_labelled
from ..language.knowledge import Knowledge, load_knowledge
from ..language.transcript import Transcriber
from ..outputs import PAGE, check_output, write_whole
from ..recognizer import Recognizer
from ..views.scores import evaluation_lines, evaluation_record
from . import options
from .batches import Failures, results

SHOWN = 40  # statements, and lines of each, that `diff` lists unless asked for all


def labelled_entries(manifests: tuple[str, ...], knowledge: Knowledge) -> list[Entry]:
    """A transcript that cannot be read is refused before any audio is."""
    entries, transcriber = read_labelled(manifests), Transcriber(knowledge)
    for entry in entries:
        transcriber.words(entry.text, entry.where)
    return entries


@click.command()
@click.argument("manifests", nargs=-1, required=True)
@options.hearing
@options.as_json
@options.deciding
@options.workers
@click.option(
    "--report", type=options.PATH, metavar="PAGE", help="Write an HTML page of the errors."
)
def evaluate(
    manifests: tuple[str, ...],
    knowledge: str,
    as_json: bool,
    jobs: int,
    scheduler: str | None,
    report: Path | None,
    **choices: Any,
) -> None:
    """Measure symbol error on recordings with transcripts.

    \b
    Example:
      spellplan evaluate examples/audio/examples.tsv --report errors.html
    """
    arguments = options.resolve_list_column(choices)
    recognizer, failures = Recognizer(knowledge, **arguments, trace=bool(report)), Failures()
    if report:
        check_output(report, PAGE, force=True)
    entries, evaluation = (
        labelled_entries(manifests, recognizer.knowledge),
        Evaluation(recognizer.knowledge),
    )
    for entry, result in zip(
        entries, results(recognizer, [str(e.path) for e in entries], jobs, scheduler)
    ):
        if result.error:
            failures.report(f"{entry.where}: {result.error}")
        else:
            evaluation.add(entry, result)
    if as_json:
        print(json.dumps(evaluation_record(evaluation) | {"failed": len(failures.messages)}))
    elif evaluation.recordings:
        print(*evaluation_lines(evaluation), sep="\n")
        if failures.messages:
            print(f"\nnot counted: {len(failures.messages)} recording(s) that could not be read")
    if report and not evaluation.recordings:
        failures.report(f"{report}: not written, since no recording could be read")
    elif report:
        from ..views.errors_page import errors_page

        title, unread = ", ".join(manifests), failures.messages
        write_whole(report, errors_page(evaluation, recognizer, title, unread))
    failures.exit()


def print_changes(old: Knowledge, new: Knowledge, everything: bool) -> None:
    from ..workbench.changes import changes, summary

    found, most = changes(old, new), None if everything else SHOWN
    for change in found[:most]:
        print(f"{change.statement.place}: {change.verb}: {change.statement.text}")
        for line in islice(change.lines(), most) if change.verb == "changed" else ():
            print(f"    {line}")
    if not 0 < len(found) <= (most or len(found)):
        print("in all (--all lists them):" * bool(found), *summary(found), sep="\n  " * bool(found))


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("manifests", nargs=-1)
@options.vocabulary
@options.words
@options.channel
@click.option("--all", "everything", is_flag=True, help="List every statement that differs.")
def diff(old: str, new: str, manifests: tuple[str, ...], everything: bool, **choices: Any) -> None:
    """List the statements that differ, then the recordings that they fix and break.

    \b
    Example:
      spellplan diff english paper examples/audio/examples.tsv
    """
    from ..workbench.bench import Bench
    from ..workbench.comparison import shifts

    versions = load_knowledge(old), load_knowledge(new)
    print_changes(*versions, everything)
    if not manifests:
        return

    bench = Bench(labelled_entries(manifests, versions[1]), os.cpu_count() or 1, **choices)
    sides, failures = [bench.score(knowledge) for knowledge in versions], Failures()
    for entry, error in sides[1].unread.items():
        failures.report(f"{entry.where}: {error}")
    moved = shifts(*sides)
    for entry, before, after, gain, cause, *_ in sorted(moved, key=lambda shift: -shift.gain):
        print(f"\n{'fixed' if gain > 0 else 'broken' if gain else 'changed'}: {entry.path}")
        print(f"    said {entry.text}; was {before or 'nothing'}; now {after or 'nothing'}")
        if cause:
            print(f"    by {cause.name}: {cause.text}  ({cause.place}, {cause.value:.2f} log odds)")
    fixed, broken = (sum(sign * shift.gain > 0 for shift in moved) for sign in (1, -1))
    was, now = (side.evaluation.total.error_percent for side in sides)
    print(f"\n{fixed} fixed, {broken} broken; symbol error {was:.1f}% -> {now:.1f}%")
    failures.exit()
