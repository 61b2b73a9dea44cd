"""`spellplan train`."""

from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress, TaskID

from ..errors import UsageError
from ..language.knowledge import Knowledge, load_knowledge
from ..outputs import check_destination
from ..training.config import TrainingConfig
from . import options
from .outputs import save_knowledge

DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
LOG_LINE_COUNT = 20  # for each stage, where standard error is not a terminal


class ProgressReporter:
    """Shows a bar for each stage; in a log file, a line at intervals."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._tasks = progress, dict[str, TaskID]()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage not in self._tasks:
            self._tasks[stage] = self._progress.add_task(stage, total=total)
        previous = self._progress.tasks[self._tasks[stage]].completed
        self._progress.update(self._tasks[stage], completed=done)
        is_due = LOG_LINE_COUNT * done // total != LOG_LINE_COUNT * previous // total
        if is_due and not self._progress.console.is_terminal:
            self._progress.console.print(f"{stage}: {done} of {total}")


@click.command()
@click.argument("data", type=DIRECTORY)
@click.option("-o", "--output", type=options.PATH, required=True, help="The folder to write.")
@options.knowledge
@click.option("--synthetic", type=DIRECTORY, metavar="DIR", help="The output of synthesise.py.")
@click.option(
    "--common-voice", type=DIRECTORY, metavar="DIR", multiple=True, help="Has validated.tsv."
)
@click.option("--audiomnist", type=DIRECTORY, metavar="DIR", help="Has data/SPEAKER/.")
@click.option("--speech-commands", type=DIRECTORY, metavar="DIR", help="Has a folder per word.")
@click.option(
    "--pretrained", default="openai/whisper-tiny", metavar="NAME", show_default=True,
    help="A Whisper model on the Hugging Face hub, or a folder with its model.safetensors.",
)  # fmt: skip
@click.option(
    "--steps", type=click.IntRange(3), default=TrainingConfig.step_count, show_default=True,
    metavar="N", help="Batches of 32 s.",
)  # fmt: skip
@click.option("--work", type=options.PATH, metavar="DIR", help="For checkpoints; OUTPUT.work.")
@options.force
def train(
    data: Path,
    output: Path,
    knowledge: str,
    pretrained: str,
    steps: int,
    work: Path | None,
    force: bool,
    synthetic: Path | None,
    common_voice: tuple[Path, ...],
    audiomnist: Path | None,
    speech_commands: Path | None,
) -> None:
    """Train the acoustic model. Run the same command again to resume.

    \b
    Example:
      spellplan train data --synthetic synthetic --common-voice cv/en -o mine
    """
    try:
        from ..training.pipeline import train_model
    except ModuleNotFoundError as error:
        raise UsageError(
            f"training needs {error.name}; install Spellplan with its extra [train]"
        ) from None
    from ..learning.model_adaptation import remove_adaptation
    from ..training.corpora import list_recordings

    start = remove_adaptation(load_knowledge(knowledge))
    if not start.needs_model_file:
        raise UsageError(f"{knowledge} has no use for a model file; start from a copy of english")
    check_destination(output, force, start.files)
    recordings = list_recordings(data, synthetic, common_voice, audiomnist, speech_commands)
    work = work or output.resolve().with_name(output.resolve().name + ".work")
    with Progress(console=Console(stderr=True)) as progress:
        config, reporter = TrainingConfig(steps), ProgressReporter(progress)
        content, errors = train_model(recordings, start, pretrained, config, work, reporter)
    save_knowledge(Knowledge(start.files, content).contents, output, force)
    print(f"wrote {output}; fit its rules with 'spellplan learn', and delete {work}")
    for source, error_rate in errors:
        print(f"  {source}: wrong phone in {error_rate:.1%} of the held-out speakers' frames")
