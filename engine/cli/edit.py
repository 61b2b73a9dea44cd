"""`spellplan init`, `show`, `check`, `fmt` and `test`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from ..errors import UsageError, suggestion
from ..inputs.text import read_text
from ..language.knowledge import (
    Knowledge,
    knowledge_folder,
    load_knowledge,
    read_files,
    read_model_file,
)
from ..language.layout import formatted
from ..outputs import write_whole
from ..workbench.wording import listed
from . import options
from .outputs import save_knowledge

_folder = click.argument("folder", metavar="DIR")


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.knowledge
@options.force
def init(folder: Path, knowledge: str, force: bool) -> None:
    """Copy a knowledge base, to edit it.

    \b
    Example:
      spellplan init mine
    """
    source = knowledge_folder(knowledge)
    expectations = {
        path.name: read_text(path)
        for path in source.glob("*.expect", case_sensitive=False)
        if not (folder / path.name).exists()
    }
    save_knowledge(load_knowledge(source).contents | expectations, folder, force)
    print(f"copied {knowledge} to {folder}; use it with --knowledge {folder}", file=sys.stderr)


def _subjects(knowledge: Knowledge, everything: bool) -> dict[str, dict[str, Iterator[str]]]:
    """By kind, and then by name. A name alone means the first kind that has it."""
    from ..rules.planner import productions
    from ..views import glossary, showing

    rules = {
        rule.name: showing.rule_lines(knowledge, rule, -number)
        for number, rule in enumerate(productions(knowledge))
    }
    return {
        "symbol": {x: glossary.symbol_lines(knowledge, x, everything) for x in knowledge.symbols},
        "feature": {x: glossary.feature_lines(knowledge, x) for x in knowledge.features},
        "rule": rules,
        "word": {x: glossary.word_lines(knowledge, x, everything) for x in knowledge.labels},
        "phone": {x: glossary.phone_lines(knowledge, x) for x in knowledge.phones},
        "cue": {x: glossary.cue_lines(knowledge, x) for x in knowledge.catalogue.column},
    }


def _shown(knowledge: Knowledge, kind: str | None, name: str, everything: bool) -> Iterator[str]:
    subjects = _subjects(knowledge, everything)
    if kind and kind not in subjects:
        raise UsageError(f"{kind} is not one of {', '.join(subjects)}")
    kinds = [kind] if kind else list(subjects)
    for own in (subjects[x] for x in kinds):
        for known in (name, *own):
            if known in own and known.casefold() == name.casefold():
                return own[known]
    hint = suggestion(name, ("plan", "measures", *(known for x in kinds for known in subjects[x])))
    raise UsageError(f"there is no {listed(kinds, 'or')} {name}{hint}")


@click.command()
@click.argument("what", default="plan")
@click.argument("name", required=False)
@options.knowledge
@click.option("--all", "everything", is_flag=True, help="List every word and clause of a symbol.")
@click.option("--dot", is_flag=True, help="Print the plan for Graphviz.")
def show(what: str, name: str | None, knowledge: str, everything: bool, dot: bool) -> None:
    """Print a symbol, word, phone, feature, cue or rule, the plan, or the measures.

    Where two things have one name, say which is meant: `show phone p`, `show cue D`.
    `show word NAME` prints a line for words.kb, from the CMU dictionary.

    \b
    Example:
      spellplan show P
      spellplan show plan
      spellplan show PR2
      spellplan show word enter
    """
    from ..views import showing
    from ..workbench.dictionary import word_line

    loaded = load_knowledge(knowledge)
    lines: Iterable[str]
    if name is None and what.casefold() == "plan":
        lines = showing.plan_dot(loaded) if dot else showing.plan_lines(loaded)
    elif name is None and what.casefold() in ("measures", "cues", "catalogue"):
        lines = showing.catalogue(loaded)
    elif name is None:
        lines = _shown(loaded, None, what, everything)
    elif what == "word":
        lines = [word_line(loaded, name)]
        if known := loaded.words.get(name.lower()):
            print(f"{known.name} is a word already, at {known.place}", file=sys.stderr)
    else:
        lines = _shown(loaded, what, name, everything)
    print(*lines, sep="\n")


@click.command()
@_folder
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(folder: str, strict: bool) -> None:
    """Report every fault and warning in a knowledge base.

    \b
    Example:
      spellplan check english
    """
    from ..workbench import check as checking

    directory = knowledge_folder(folder)
    loaded = Knowledge(read_files(directory), read_model_file(directory), strict=False)
    faults, warnings = checking.check(loaded)
    for kind, found in (("error", faults), ("warning", warnings)):
        for fault in found:
            print(fault._replace(message=f"{kind}: {fault.message}"))
    print(f"{len(faults)} error(s), {len(warnings)} warning(s)", file=sys.stderr)
    click.get_current_context().exit(2 if faults or (strict and warnings) else 0)


@click.command()
@_folder
@click.option("--check", "only_check", is_flag=True, help="Change nothing; fail if a file would.")
def fmt(folder: str, only_check: bool) -> None:
    """Lay the files out in the standard way. Comments stay, and no result changes.

    \b
    Example:
      spellplan fmt --check english
    """
    home = knowledge_folder(folder)
    files = Knowledge(read_files(home)).files
    changed = {name: new for name, text in files.items() if (new := formatted(text)) != text}
    for name, text in changed.items():
        print(f"{'would format' if only_check else 'formatted'} {name}")
        if not only_check:
            write_whole(home / name, text)
    click.get_current_context().exit(int(only_check and bool(changed)))


@click.command()
@_folder
@options.vocabulary
def test(folder: str, vocabulary: str) -> None:
    """Run the expectations in a knowledge folder's .expect files.

    \b
    Example:
      spellplan test english
    """
    from ..recognizer import Recognizer
    from ..workbench.expectations import run_expectations

    outcomes = list(run_expectations(knowledge_folder(folder), Recognizer(folder, vocabulary)))
    if not outcomes:
        raise UsageError(f"{folder} has no expectations; write them in a file such as mine.expect")
    failed = [outcome for outcome in outcomes if outcome.failure]
    for place, text, failure in failed:
        print(f"{place}: {text}: {failure}")
    print(f"{len(outcomes) - len(failed)} met, {len(failed)} not met")
    click.get_current_context().exit(int(bool(failed)))
