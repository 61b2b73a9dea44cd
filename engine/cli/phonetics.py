"""`spellplan align` and `measure`."""

import json
from math import isnan
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, UsageError, suggestion
from ..inputs.audio import read_audio
from ..inputs.manifest import read_manifest
from ..inputs.text import TABLES
from ..language.transcript import Transcriber, is_other
from ..outputs import TEXTGRID, write_output
from ..recognizer import Recognizer
from ..views.records import fact_record
from ..views.words import code_cell, table_cell
from ..workbench.phonetics import aligned
from ..workbench.rows import Row, heard_rows, labelled_rows
from . import options
from .batches import Failures, recordings


@click.command()
@click.argument("file")
@click.argument("text")
@options.knowledge
@options.channel
@options.as_json
@click.option("--textgrid", type=options.PATH, metavar="DIR", help="Write a Praat TextGrid here.")
@options.force
def align(
    file: str, text: str, as_json: bool, textgrid: Path | None, force: bool, **choices: Any
) -> None:
    """Give the times of a known transcript.

    \b
    Example:
      spellplan align examples/audio/k7bd3.wav "K 7 B D 3"
    """
    recognizer = Recognizer(**choices)
    words = Transcriber(recognizer.knowledge).words(text, "the transcript")
    if unknown := [w for w in words if w not in recognizer.knowledge.symbols and not is_other(w)]:
        raise UsageError(f"the knowledge has no symbol {unknown[0]}; write it as [{unknown[0]}]")
    samples = read_audio(file, channel=recognizer.channel)
    try:
        result = aligned(recognizer, samples, words)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if textgrid:
        from ..views.textgrid import textgrid_text

        write_output(
            textgrid / f"{Path(file).stem}.TextGrid", textgrid_text(result), TEXTGRID, force
        )
    if as_json:
        symbols = [
            {
                "symbol": s.symbol,
                "start": s.start,
                "end": s.end,
                "sounds": list(map(fact_record, s.syllable.segments)),
            }
            for s in result.symbols
            if s.syllable
        ]
        print(
            json.dumps(
                {"path": file, "status": result.status, "text": result.text, "symbols": symbols}
            )
        )
    else:
        rows = (f"{s.start:.2f}\t{s.end:.2f}\t{table_cell(s.symbol)}" for s in result.symbols)
        print("start\tend\tsymbol", *rows, sep="\n")


def _transcribed(
    sources: tuple[str, ...], transcriber: Transcriber, failures: Failures
) -> list[tuple[str, tuple[str, ...] | None]]:
    """Each recording, with its transcript if it is in a manifest that has any."""
    found: list[tuple[str, tuple[str, ...] | None]] = []
    for source in sources:
        paths = recordings([source], failures)
        is_table = paths and Path(source).suffix.lower() in TABLES and not Path(source).is_dir()
        entries = read_manifest(Path(source), ("path",)) if is_table else []
        if any(entry.text for entry in entries):
            found += [(str(x.path), transcriber.words(x.text, x.where)) for x in entries]
        else:
            found += [(path, None) for path in paths]
    return found


def _cells(row: Row, columns: list[int]) -> list[str]:
    if not row.findings:
        return [""] * len(columns)
    values = row.findings.measures[columns].tolist()
    return ["" if isnan(value) else f"{round(value, 2) + 0.0:g}" for value in values]


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--tier", metavar="NAME", help="Measure this tier of the TextGrid beside each file.")
@click.option("--only", metavar="NAMES", help="Print only these measures, as in D,lead,F1.")
@options.hearing
def measure(files: tuple[str, ...], tier: str | None, only: str | None, **choices: Any) -> None:
    """Print a table of the measures, with a row for each syllable.

    \b
    Example:
      spellplan measure examples/audio/k7bd3.wav --only D,lead,F1,F2
    """
    recognizer, failures = Recognizer(**choices), Failures()
    known = recognizer.knowledge.catalogue.column
    names = only.replace(",", " ").split() if only else list(known)
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"unknown measure {unknown[0]}{suggestion(unknown[0], known)}")
    sources = _transcribed(files, Transcriber(recognizer.knowledge), failures)
    last = ["word", "syllable", *["said"] * any(said is not None for _, said in sources)]
    last, columns = [] if tier else last, [known[name] for name in names]
    print("path", "start", "end", "symbol", *names, *last, sep="\t")
    for path, said in sources:
        try:
            rows = (
                labelled_rows(recognizer, path, tier)
                if tier
                else heard_rows(recognizer, path, said)
            )
            for row in rows:
                symbol = table_cell(row.symbol) if tier else code_cell(row.symbol)
                first = table_cell(path), round(row.start, 6), round(row.end, 6), symbol
                extra = (code_cell(str(getattr(row, name) or "")) for name in last)
                print(*first, *_cells(row, columns), *extra, sep="\t")
        except InputError as error:
            failures.report(error)
    failures.exit()
