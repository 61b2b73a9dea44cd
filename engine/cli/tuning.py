"""`spellplan separate` and `fit`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ..errors import UsageError, suggestion
from ..language.knowledge import SHIPPED, Knowledge, knowledge_folder, load_knowledge, read_files
from ..outputs import write_whole
from ..views.words import quantity
from . import options
from .batches import Failures
from .evaluate import labelled_entries, print_changes

if TYPE_CHECKING:
    from ..workbench.bench import Bench

LISTED = 10  # cues
TRIED = 3  # of those, for an offer

_write = click.option("--write", is_flag=True, help="Make the change in the knowledge folder.")


def _bench(
    manifests: tuple[str, ...], knowledge: Knowledge, choices: dict[str, Any], failures: Failures
) -> Bench:
    from ..workbench.bench import Bench

    bench = Bench(labelled_entries(manifests, knowledge), os.cpu_count() or 1, **choices)
    for entry, error in bench.score(knowledge).unread.items():
        failures.report(f"{entry.where}: {error}")
    return bench


def _folder(name: str, write: bool) -> Path:
    folder = knowledge_folder(name)
    if write and folder.resolve().is_relative_to(SHIPPED.resolve()):
        raise UsageError(f"--write does not change {name}; copy it with 'spellplan init DIR'")
    return folder


def _save(old: Knowledge, new: Knowledge, folder: Path, write: bool) -> None:
    if not write:
        print("nothing was written; --write makes the change", file=sys.stderr)
        return
    if read_files(folder) != old.files:
        raise UsageError(f"{folder} was edited meanwhile, so nothing was written; run this again")
    # A set comes before the clause that needs it, so that the folder is sound at each step.
    has_rules = {relation.place.file for relation in new.relations}
    for name in sorted(new.files, key=has_rules.__contains__):
        if new.files[name] != old.files[name]:
            write_whole(folder / name, new.files[name])
            print(f"wrote {folder / name}", file=sys.stderr)


@click.command()
@click.argument("one")
@click.argument("other")
@click.argument("manifests", nargs=-1, required=True)
@click.option("--cue", metavar="NAME", help="Offer a clause with this cue, not one of the best.")
@_write
@options.hearing
def separate(
    one: str,
    other: str,
    manifests: tuple[str, ...],
    cue: str | None,
    write: bool,
    knowledge: str,
    **choices: Any,
) -> None:
    """Rank the cues that tell two symbols, words, phones or features apart, and offer a clause.

    \b
    Example:
      spellplan separate B D examples/audio/examples.tsv
    """
    from ..workbench import separation
    from ..workbench.offers import offer

    folder, old, failures = _folder(knowledge, write), load_knowledge(knowledge), Failures()
    separation.sounds_named(old, one, other)  # a wrong name is refused before any audio is read
    bench = _bench(manifests, old, choices, failures)
    ranked = separation.separate(bench, old, one, other)
    tried = [found for found in ranked if found.cue == cue] if cue else ranked[:TRIED]
    if cue and not tried:
        hint = suggestion(cue, (found.cue for found in ranked))
        raise UsageError(f"{cue} is not among the cues that both have{hint}")
    print(f"{'cue':<26}{'in order':>8}{one:>14}{other:>14}  tokens")
    for name, unit, _, share, ours, theirs in dict.fromkeys((*ranked[:LISTED], *tried)):
        medians = "".join(f"{quantity(float(np.median(x)), unit):>14}" for x in (ours, theirs))
        print(f"{name:<26}{share:>8.0%}{medians}  {len(ours)}, {len(theirs)}")
    offers = filter(None, (offer(bench, old, one, other, found) for found in tried))
    if best := min(offers, key=lambda own: own.after, default=None):
        print(f"\nFor the rule of {best.rule} ({best.place}):\n    {best.clause}")
        print(f"with the sets\n    {best.sets}")
        print(f"Errors on these recordings, to which it was fitted: {best.before} -> {best.after}")
        _save(old, best.knowledge, folder, write)
    else:
        names = ", ".join(found.cue for found in tried) or "any cue"
        print(f"\nNo rule that parts {one} from {other} can take a clause on {names} and gain.")
    failures.exit()


@click.command()
@click.argument("manifests", nargs=-1, required=True)
@click.option(
    "--rule", "rules", multiple=True, metavar="NAME", help="Fit all of this rule instead."
)
@_write
@options.hearing
def fit(
    manifests: tuple[str, ...], rules: tuple[str, ...], write: bool, knowledge: str, **choices: Any
) -> None:
    """Fit the weights of your own clauses, and the priors of their rules.

    \b
    Example:
      spellplan fit examples/audio/examples.tsv --rule labial
    """
    from ..workbench import fitting

    folder, old, failures = _folder(knowledge, write), load_knowledge(knowledge), Failures()
    bench = _bench(manifests, old, choices, failures)
    before, new = bench.score(old).evaluation.total, fitting.fit(bench, old, rules)
    print_changes(old, new, everything=True)
    after = bench.score(new).evaluation.total
    print(f"errors in the {before.symbols} symbols fitted to: {before.errors} -> {after.errors}")
    _save(old, new, folder, write)
    failures.exit()
