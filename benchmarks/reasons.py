"""How long the explanations are, and how much of each margin they account for."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tables
from spellplan import Recognizer
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import Entry, read_manifest
from spellplan.views.explanations import printed_parts, printed_reasons
from spellplan.workbench.explanation import Explainer, Explanation
from tables import Rows


class Size(NamedTuple):
    reasons: int
    clauses: int
    printed_reasons: int
    printed_clauses: int
    covered: float  # % of the margin, by the printed reasons
    covered_by_five: float  # by the five largest
    covered_by_lines: float  # by the printed clauses and priors, and reasons that have none


def _covered(values: Iterable[float], margin: float) -> float:
    """To overshoot the margin counts against them as much as to fall short of it."""
    missed = abs(margin - sum(values))
    return 100 * max(0.0, 1 - missed / abs(margin)) if missed > 1e-6 < abs(margin) else 100.0


def size_of(explanation: Explanation) -> Size:
    found, printed = explanation.contributions, printed_reasons(explanation)
    lines = [part for x in printed for part in (printed_parts(x) if x.parts else [x])]
    return Size(
        len(found),
        sum(part.kind == "clause" for reason in found for part in reason.parts),
        len(printed),
        sum(part.kind == "clause" for part in lines),
        *(
            _covered((x.value for x in own), explanation.margin)
            for own in (printed, found[:5], lines)
        ),
    )


def sizes(recognizer: Recognizer, entries: Iterable[Entry]) -> Iterator[Size]:
    """Of every symbol, against its runner-up."""
    for entry in entries:
        explainer = Explainer(recognizer, read_audio(entry.path))
        for position in range(1, len(explainer.result.symbols) + 1):
            yield size_of(explainer.at(position))


def reasons(data: Path) -> Rows:
    found = np.array(list(sizes(Recognizer(), read_manifest(data / "an4" / "dev.tsv"))))
    judged = found[:, Size._fields.index("clauses")] > 0
    with_clauses = f"Median of the {judged.sum()} that have clauses"
    yield f"Of {len(found)} symbols", "Median", "Worst tenth", with_clauses
    titles = {
        "reasons": "Reasons",
        "clauses": "Clauses in them",
        "printed_reasons": "Reasons printed",
        "printed_clauses": "Clauses printed",
        "covered": "Margin covered by the printed reasons, %",
        "covered_by_five": "by the five largest reasons, %",
        "covered_by_lines": "by the printed clauses, priors, stretches and costs, %",
    }
    for name, title in titles.items():
        own = found[:, Size._fields.index(name)]
        worst = np.percentile(own, 10 if name.startswith("covered") else 90)
        yield title, float(np.median(own)), float(worst), float(np.median(own[judged]))


if __name__ == "__main__":
    tables.main(__doc__, (reasons,))
