"""`spellplan run`. What only some options need is imported when they are given."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from ..errors import UsageError
from ..inputs.raw import LAWS
from ..language.cache import file_digest
from ..language.knowledge import TIMED, Knowledge
from ..outputs import RESULTS, SYMBOL_TABLE, check_output, write_output
from ..recognizer import Recognizer
from ..results import Result
from ..runtime.batch import attempt
from . import options
from .batches import Failures, recordings, results
from .outputs import Exports, export_paths, plain_lines


@click.command()
@click.argument("files", nargs=-1, required=True)
@options.hearing
@options.as_json
@click.option("--value", is_flag=True, help="Print the code as a form wants it, unspaced.")
@click.option("--trace", is_flag=True, help="Show each rule that fired.")
@click.option("--facts", is_flag=True, help="Trace, with the working memory and agenda.")
@options.deciding
@click.option("--nbest", type=int, default=0, metavar="N", help="Give the N likeliest strings.")
@click.option("--lattice", type=options.PATH, metavar="DIR", help="Write OpenFst lattices here.")
@click.option("--textgrid", type=options.PATH, metavar="DIR", help="Write Praat TextGrids here.")
@click.option("--stream", is_flag=True, help="Read live audio from -, and print as it comes.")
@click.option("--rate", type=click.IntRange(1), help="The stream is raw mono at so many Hz.")
@click.option("--encoding", type=click.Choice(list(LAWS)), help="The raw stream is not 16-bit.")
@click.option("--answers", is_flag=True, help="End each answer of the stream by itself.")
@click.option("--partial", is_flag=True, help="As --answers, and print each answer as it grows.")
@click.option("--wait", multiple=True, metavar="NAME=S", help="As --answers, with another wait.")
@options.workers
@click.option("-o", "--output", type=options.PATH, help="Write JSON lines to this file.")
@click.option("--resume", is_flag=True, help="Skip the recordings that the output already has.")
@options.force
def run(
    files: tuple[str, ...],
    knowledge: str,
    as_json: bool,
    value: bool,
    trace: bool,
    facts: bool,
    lattice: Path | None,
    textgrid: Path | None,
    stream: bool,
    rate: int | None,
    encoding: str | None,
    answers: bool,
    partial: bool,
    wait: tuple[str, ...],
    jobs: int,
    scheduler: str | None,
    output: Path | None,
    resume: bool,
    force: bool,
    **choices: Any,
) -> None:
    """Recognise recordings, folders of them, or those of a manifest.

    \b
    Example:
      spellplan run --trace examples/audio/k7bd3.wav
    """
    trace = trace or facts
    if stream and (files != ("-",) or lattice or textgrid or output or scheduler or jobs > 1):
        raise UsageError("--stream reads - and prints; it takes no files, exports or workers")
    if (rate or encoding) and not stream:
        raise UsageError("--rate and --encoding are for --stream; a file states its own")
    answers = answers or partial or bool(wait)
    if answers and not stream:
        raise UsageError("--answers, --partial and --wait are for --stream")
    if value and choices["nbest"]:
        raise UsageError("--value prints one code; for the N likeliest too, use --json --nbest N")
    if resume and not output:
        raise UsageError("--resume needs -o FILE")
    timed = (TIMED,) if textgrid else ()
    arguments = options.resolve_list_column(choices)
    recognizer = Recognizer(knowledge, **arguments, trace=trace or bool(textgrid), facts=timed)
    if stream:
        from . import live

        printer = live.Printer(recognizer.knowledge, as_json, trace, facts, value)
        waits = live.parse_waits(wait)
        rate, chunks = live.open_input(rate, encoding)
        if answers:
            return live.print_answers(recognizer.call(rate, waits), chunks, printer, partial)
        return live.print_symbols(recognizer, rate, chunks, printer)

    failures = Failures()
    paths = waiting = recordings(files, failures)
    if not paths:
        return failures.exit()

    def line(path: str, result: Result) -> str:
        import json

        from ..views.records import result_record

        return json.dumps(result_record(path, result, trace, facts))

    sink = None
    if output:
        from .results_file import ResultsFile

        flags = {
            "trace": trace,
            "facts": facts,
            "textgrid": bool(textgrid),
            "lattice": bool(lattice),
        }
        sink = ResultsFile(output, _settings(recognizer.knowledge, choices | flags))
        if resume:
            waiting, failed = sink.resume(paths, lambda path: line(path, attempt(recognizer, path)))
            if failed:
                failures.report(f"{output}: {failed} recording(s) had already failed")
        else:
            check_output(output, RESULTS, force, ", or go on with --resume")
    exports = Exports(
        export_paths(textgrid, paths, ".TextGrid") if textgrid else {},
        export_paths(lattice, paths, ".fst.txt") if lattice else {},
        force,
    )
    # A kill may have come between a recording's exports and its result. They will be the same.
    exports.check(waiting[1:] if resume else waiting)
    if lattice:
        from ..views.openfst import symbol_table

        table = symbol_table(recognizer.interpreter.symbols)
        write_output(lattice / "symbols.txt", table, SYMBOL_TABLE, force)

    several = len(files) > 1 or paths not in (list(files), ["/dev/stdin"])
    with sink or nullcontext():
        for path, result in zip(waiting, results(recognizer, waiting, jobs, scheduler)):
            if result.error:
                failures.report(result.error)
            else:
                exports.write(path, result)
            if sink:
                sink.add(path, line(path, result), failed=bool(result.error))
            elif as_json:
                print(line(path, result), flush=True)
            elif not result.error:
                if trace:
                    from ..views.trace import trace_lines

                    for traced in trace_lines(result, recognizer.knowledge, facts):
                        print(traced)
                print(*plain_lines(result, path * several, value), sep="\n", flush=True)
    failures.exit()


def _settings(knowledge: Knowledge, choices: dict[str, Any]) -> dict[str, Any]:
    """All that a result depends on besides its recording. A file counts by its content."""
    import hashlib
    import json
    from importlib.metadata import version

    named = {f"--{name.replace('_', '-')}": value for name, value in choices.items()}
    entries = named.pop("--entries")
    return named | {
        "--list": entries and file_digest(Path(entries)).hex(),
        "--knowledge": hashlib.sha256(
            json.dumps(knowledge.files).encode() + (knowledge.model_content or b"")
        ).hexdigest(),
        "version of Spellplan": version("spellplan"),
    }
