"""An evaluation as text and as a JSON record."""

from collections.abc import Iterator

from ..evaluation import Evaluation, Tally
from .records import Record

NOTHING = "-"
SHOWN = 20  # confusions


def _tally(tally: Tally) -> Record:
    counts = {name: value for name, value in vars(tally).items() if name != "confusions"}
    return {"symbol_error": round(tally.error_percent, 2) if tally.strings else None, **counts}


def evaluation_record(evaluation: Evaluation) -> Record:
    confusions = evaluation.total.confusions.most_common()
    return _tally(evaluation.total) | {
        "calibration_error": round(evaluation.calibration_error(), 4),
        "top": {n: round(evaluation.top_percent(n), 2) for n in (1, 2, 3)},
        "speakers": {name: _tally(tally) for name, tally in evaluation.speakers.items()},
        "confusions": [
            {"said": said, "heard": heard, "count": n} for (said, heard), n in confusions
        ],
    }


def evaluation_lines(evaluation: Evaluation) -> Iterator[str]:
    total = evaluation.total
    percent = f"{total.error_percent:.1f}%" if total.symbols else "undefined"
    yield f"symbol error    {percent}  ({total.errors} errors in {total.symbols} symbols)"
    for kind in ("substitutions", "deletions", "insertions"):
        yield f"  {kind:<14}{getattr(total, kind)}"
    yield f"strings right   {total.strings_right} of {total.strings}"
    if total.other_words:
        yield f"other words     {total.other_words_rejected} of {total.other_words} gave no symbol"
    if total.symbols:
        yield f"in the top 3    {evaluation.top_percent(3):.1f}%"
    yield f"calibration     {evaluation.calibration_error():.3f}  (confidence against accuracy)"
    if any(evaluation.speakers):
        yield f"\n{'speaker':<16}{'error':>7}{'symbols':>9}{'sub':>5}{'del':>5}{'ins':>5}"
        for name, t in evaluation.speakers.items():
            counts = f"{t.symbols:9}{t.substitutions:5}{t.deletions:5}{t.insertions:5}"
            yield f"{name:<16}{t.error_percent:6.1f}%{counts}"
    if total.confusions:
        yield f"\nconfusions (said -> heard; {NOTHING} is nothing)"
        for (said, heard), count in total.confusions.most_common(SHOWN):
            yield f"{count:5}  {said or NOTHING} -> {heard or NOTHING}"
