"""`spellplan learn`, `adapt` and `prompts`."""

import re
import sys
import time
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..inputs.audio import read_audio
from ..inputs.folders import recordings_in
from ..inputs.manifest import Entry, read_labelled
from ..language.knowledge import Knowledge, load_knowledge
from ..learning.corpus import Report, recordings_of
from ..learning.prompts import prompt_strings
from ..learning.times import with_phones
from ..outputs import check_destination
from ..phrases.vocabulary import allowed_symbols
from ..workbench.changes import changes, summary
from . import options
from .outputs import save_knowledge

_manifests = click.argument("manifests", nargs=-1, required=True)
_output = click.option(
    "-o", "--output", type=options.PATH, required=True, help="The folder to write."
)


def _reporter() -> Report:
    began = time.monotonic()
    return lambda message: print(f"{time.monotonic() - began:5.0f} s  {message}", file=sys.stderr)


def _weighted(manifests: tuple[str, ...], weights: str | None) -> list[Entry]:
    cells = weights.split(",") if weights else ["1"] * len(manifests)
    if len(cells) != len(manifests) or not all(
        re.fullmatch(r"\d{0,6}\.?\d{1,6}", w) and float(w) for w in cells
    ):
        raise UsageError(
            f"--weights takes {len(manifests)} number(s) above 0, one for each manifest"
        )
    return [
        e._replace(weight=float(w))
        for name, w in zip(manifests, cells)
        for e in read_labelled([name])
    ]


def _save(start: Knowledge, learned: Knowledge, output: Path, force: bool) -> None:
    save_knowledge(learned.contents, output, force)
    print(f"wrote {output}", *summary(changes(start, learned)), sep="\n  ")


@click.command()
@_manifests
@_output
@options.knowledge
@click.option(
    "--noise", type=options.PATH, metavar="DIR", help="Recordings of background to mix in."
)
@click.option("--times", type=options.PATH, help="Take these phone times, and do not align.")
@click.option("--weights", metavar="W,W", help="How often to draw on each manifest, as in 3,1.")
@click.option(
    "--only", type=click.Choice(["rules"]), expose_value=False,
    help="The default; `spellplan train` makes the acoustic model.",
)  # fmt: skip
@click.option("--plan", is_flag=True, help="Learn the preconditions too.")
@click.option("--unweighted", is_flag=True, help="Give the clauses of a relation one weight.")
@click.option(
    "--effort", type=click.FloatRange(0.05, 10), default=1.0, help="Make this much audio."
)
@click.option("--log", is_flag=True, help="Show beliefs going IN and OUT.")
@options.force
def learn(
    manifests: tuple[str, ...],
    output: Path,
    knowledge: str,
    noise: Path | None,
    weights: str | None,
    log: bool,
    force: bool,
    **how: Any,
) -> None:
    """Fit the numbers of the rules afresh from recordings and their transcripts.

    \b
    Example:
      spellplan learn train.tsv train-words.tsv --noise backgrounds -o mine
    """
    from ..learning import learn as learning

    start, report = load_knowledge(knowledge), _reporter()
    check_destination(output, force, start.files)
    noises = [read_audio(path) for path in recordings_in(noise)] if noise else []
    chosen = learning.Options(report, noises, log=print if log else None, **how)
    recordings = recordings_of(_weighted(manifests, weights), start)
    recordings = with_phones(recordings, list(map(Path, manifests)), start)
    _save(start, learning.learn(start, recordings, chosen), output, force)


@click.command()
@_manifests
@_output
@options.knowledge
@options.force
def adapt(manifests: tuple[str, ...], output: Path, knowledge: str, force: bool) -> None:
    """Fit the knowledge to one voice or microphone, from a minute or two of speech.

    \b
    Example:
      spellplan adapt examples/audio/examples.tsv -o adapted
    """
    from ..learning import adapt as adapting

    start, report = load_knowledge(knowledge), _reporter()
    check_destination(output, force, start.files)
    recordings = recordings_of(read_labelled(manifests), start)
    _save(start, adapting.adapt(start, recordings, report), output, force)


@click.command()
@options.knowledge
@options.vocabulary
@click.option(
    "--rounds", type=click.IntRange(1, 100), default=4, help="Times that each symbol comes."
)
@click.option("--manifest", is_flag=True, help="Print them as a manifest, with file names.")
def prompts(knowledge: str, vocabulary: str, rounds: int, manifest: bool) -> None:
    """Print strings to read aloud for `adapt`, covering every letter and digit.

    \b
    Example:
      spellplan prompts --manifest
    """
    loaded = load_knowledge(knowledge)
    symbols = [x for x in allowed_symbols(loaded, vocabulary) if x in loaded.plain_symbols]
    strings = list(prompt_strings(symbols, rounds))
    if manifest:
        strings = ["path\ttext", *(f"{n:02}.wav\t{text}" for n, text in enumerate(strings, 1))]
    print(*strings, sep="\n")
