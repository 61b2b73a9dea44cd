"""The `spellplan` command. A subcommand's module is imported only when it is used."""

import errno
import gc
import io
import os
import sys
from importlib import import_module

import click

from ..errors import KnowledgeError, SpellplanError, UsageError

# Each command's module, in the order of the help.
COMMANDS = {
    "run": "run",
    "serve": "serve",
    "evaluate": "evaluate",
    "explain": "explain",
    "report": "explain",
    "init": "edit",
    "studio": "studio",
    "show": "edit",
    "check": "edit",
    "fmt": "edit",
    "test": "edit",
    "diff": "evaluate",
    "separate": "tuning",
    "fit": "tuning",
    "train": "train",
    "learn": "learn",
    "adapt": "learn",
    "prompts": "learn",
    "align": "phonetics",
    "measure": "phonetics",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f".{COMMANDS[cmd_name]}", __package__), cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except SpellplanError as error:
            click.echo(error, err=True)
            ctx.exit(2 if isinstance(error, UsageError | KnowledgeError) else 1)
        except KeyboardInterrupt:
            ctx.exit(130)
        except OSError as error:
            if error.errno != errno.EPIPE:
                click.echo(f"{error.filename or 'output'}: {error.strerror or error}", err=True)
            sys.stdout = io.StringIO()  # what could not be written is not tried again at exit
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="spellplan")
def spellplan() -> None:
    """Recognise spelled letters and digits, and show the rule behind every symbol.

    \b
    Example:
      spellplan run --trace examples/audio/k7bd3.wav
    """


def main() -> None:
    # The arrays are small, so more threads only wait for each other; --jobs uses more cores.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    # Start-up makes many objects that all stay, and searching them for cycles is wasted time.
    gc.set_threshold(300_000)
    try:
        spellplan(prog_name="spellplan")
    except SystemExit as done:
        # Taking it all apart again would be a twentieth of a short run. Workers need their ending.
        if "multiprocessing" not in sys.modules and isinstance(done.code, int):
            sys.stdout.flush()
            os._exit(done.code)
        raise
