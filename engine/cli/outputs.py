"""What several commands print and write."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..outputs import LATTICE, TEXTGRID, check_output, write_knowledge, write_output
from ..results import Result
from ..views.words import code_cell, table_cell


def export_paths(folder: Path, recordings: Sequence[str], suffix: str) -> dict[str, Path]:
    """A file in the folder for each recording. Namesakes keep their folders or extensions."""
    paths = {recording: Path(os.path.abspath(recording)) for recording in recordings}
    names = {recording: Path(path.stem) for recording, path in paths.items()}
    if len({str(name).casefold() for name in names.values()}) < len(set(paths.values())):
        top = os.path.commonpath([path.parent for path in paths.values()])
        stems = Counter(str(path.with_suffix("")).casefold() for path in set(paths.values()))
        for recording, path in paths.items():
            alone = stems[str(path.with_suffix("")).casefold()] == 1
            names[recording] = (path.with_suffix("") if alone else path).relative_to(top)
    return {recording: folder / f"{name}{suffix}" for recording, name in names.items()}


def save_knowledge(files: Mapping[str, str | bytes], folder: Path, force: bool) -> None:
    """Write a knowledge folder, and say where any edits that it had have gone."""
    if backup := write_knowledge(files, folder, force):
        print(f"{folder} had edits; the knowledge as it was is kept in {backup}", file=sys.stderr)


def plain_lines(result: Result, path: str, value: bool = False) -> Iterator[str]:
    """With a `path`, the lines are rows of a table."""
    if result.status == "no-match":
        nearest = f"; nearest: {', '.join(result.nearest)}" if result.nearest else ""
        print(f"{path}: no match{nearest}" if path else f"no match{nearest}", file=sys.stderr)
    readings = [(text, f"\t{share:.4f}") for text, share in result.nbest]
    readings = readings or [(result.value if value else result.text, "")]
    for text, share in readings:
        yield f"{table_cell(path)}\t{code_cell(text)}{share}" if path else text + share


class Exports(NamedTuple):
    """The TextGrid and the lattice of each recording, where they are asked for."""

    grids: dict[str, Path]
    lattices: dict[str, Path]
    force: bool

    def check(self, recordings: Sequence[str]) -> None:
        for paths, kind in ((self.grids, TEXTGRID), (self.lattices, LATTICE)):
            for recording in recordings if paths else ():
                check_output(paths[recording], kind, self.force)

    def write(self, recording: str, result: Result) -> None:
        if self.grids:
            from ..views.textgrid import textgrid_text

            write_output(self.grids[recording], textgrid_text(result), TEXTGRID, self.force)
        if self.lattices and result.lattice:
            from ..views.openfst import fst_text

            write_output(self.lattices[recording], fst_text(result), LATTICE, self.force)
