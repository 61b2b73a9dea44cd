"""The table of docs/studio.md: how soon the studio answers an edit, and how large pages get."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np
import tables
from spellplan import Recognizer
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import read_manifest
from spellplan.language.clauses import parse_body
from spellplan.language.knowledge import load_knowledge
from spellplan.outputs import write_knowledge
from spellplan.signal.spectrum import RATE
from spellplan.studio.workspace import Workspace
from spellplan.views.report_page import report_page
from tables import Rows

EDITS = 5


def _seconds(work: Callable[[], object]) -> float:
    """Of processor time, with the answer turned into JSON as the server would."""
    began = process_time()
    json.dumps(work())
    return process_time() - began


def _reweighted(weight: int) -> dict[str, str]:
    """The first clause of the first rule, with another weight."""
    english = load_knowledge()
    clause = parse_body(english.relations[0], []).clauses[0]
    lines = english.files[clause.place.file].split("\n")
    lines[clause.place.line - 1] = f"    {weight} {clause.text}"
    return {clause.place.file: "\n".join(lines)}


def studio(data: Path) -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        write_knowledge(load_knowledge().contents, Path(scratch))
        workspace = Workspace(Path(scratch), read_manifest(data / "an4/dev.tsv"))
        take = tables.ROOT / "examples/audio/k7bd3.wav"
        key = workspace.recordings.add(take.name, take.read_bytes())

        def answer(edits: dict[str, str]) -> tuple[float, float]:
            judged = _seconds(lambda: workspace.check(edits))
            judged += _seconds(lambda: workspace.hear(edits, key))
            judged += _seconds(lambda: workspace.reasons(edits, key, 1.5, ""))
            scored = _seconds(lambda: workspace.trials.score(workspace.knowledge(edits)))
            return judged, judged + scored + _seconds(lambda: workspace.expectations(edits))

        answer({})
        weights = [answer(_reweighted(5 + number)) for number in range(EDITS)]
        plan = answer({"more.kb": "MORE = VOWEL -> PE14\n"})
    yield "Processor seconds after an edit of", "Recording judged", "an4/dev scored too"
    yield "a weight", *(f"{median(column):.2f}" for column in zip(*weights))
    yield "the plan", *(f"{seconds:.2f}" for seconds in plan)


def pages(data: Path) -> Rows:
    speech = np.concatenate([read_audio(e.path) for e in read_manifest(data / "an4/dev.tsv")])
    yield "A report of", "MB"
    for title, seconds in (("3 seconds", 3), ("15 minutes", 900)):
        page = report_page(Recognizer(trace=True), np.resize(speech, seconds * RATE), title)
        yield title, len(page.encode()) / 1e6


if __name__ == "__main__":
    tables.main(__doc__, (studio, pages))
