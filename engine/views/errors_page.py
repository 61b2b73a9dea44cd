"""The page of `spellplan evaluate --report`: each error with its cause, sound and reasons."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..evaluation import Evaluation, Pair
from ..inputs.audio import read_audio
from ..language.knowledge import Knowledge
from ..language.transcript import is_other
from ..recognizer import Recognizer
from ..workbench.blame import Blame, blame
from ..workbench.explanation import Explainer
from .html import PAGES, packed, render
from .moments import cue_records, moment, reasons_record, segment_records
from .pictures import LOSSLESS_S, picture
from .records import Record
from .terms import reference

OTHER_WORD, NOTHING = "another word", "nothing"
AROUND_S = 0.5  # of sound on each side of an error
MIN_BOX_S = 0.2  # a shorter error is widened to this, to be visible and audible
MOST_EXPLAINED = 1000  # errors that have their sound and reasons in the page


def _cell(pair: Pair) -> tuple[str, str]:
    said = OTHER_WORD if pair.said and is_other(pair.said) else pair.said or NOTHING
    return said, pair.heard.symbol if pair.heard else NOTHING


def _matrix(pairs: Sequence[Pair]) -> Record:
    counts = Counter(map(_cell, pairs))
    rows, columns = (
        sorted({cell[side] for cell in counts}, key=lambda x: (len(x) > 1, x)) for side in (0, 1)
    )
    cells = [[counts[said, heard] for heard in columns] for said in rows]
    return {"rows": rows, "columns": columns, "counts": cells}


def _build_reasons(knowledge: Knowledge, error: Blame) -> Record:
    """Return the reasons of `error`, with `is_blamed` set on the clause that caused it."""
    record = reasons_record(knowledge, error.explanation)
    contrast = record["contrast"]
    contrast["rivals"] = []  # the page has only the comparison with the transcript
    contrast["cause"] = error.cause.name
    for reason, reason_record in zip(error.explanation.contributions, contrast["contributions"]):
        for part, part_record in zip(reason.parts, reason_record.get("parts", ())):
            if part is error.cause.clause:
                part_record["is_blamed"] = True
    return record


def _detail(explainer: Explainer, samples: np.ndarray, error: Blame, lossless: bool) -> Record:
    knowledge, explanation = explainer.recognizer.knowledge, error.explanation
    said, heard = _cell(error.pair)
    start, end = error.start - AROUND_S, error.end + AROUND_S
    padding_s = max(MIN_BOX_S - (error.end - error.start), 0) / 2
    box = max(error.start - padding_s, 0), min(error.end + padding_s, explainer.result.duration)
    own = moment(*box, heard, f"said {said}") | {"doubtful": True}
    if not error.pair.heard:  # a deleted symbol may be inside the word before or after it
        own["playback"] = {"start": start, "end": end}
    if explanation.candidate and explanation.words:
        own["segments"] = segment_records(knowledge, explanation.candidate, explanation.words[0])
    cues = (
        cue for cue in explainer.result.cues if cue.start < 1000 * end and 1000 * start < cue.end
    )
    return {
        "picture": picture(samples, knowledge.settings, (start, end), lossless),
        "heard": {"cues": cue_records(cues), "moments": [own]},
        "reasons": _build_reasons(knowledge, error),
    }


def _errors(evaluation: Evaluation, recognizer: Recognizer) -> Iterator[Record]:
    lossless, room = evaluation.total.errors * 4 * AROUND_S <= LOSSLESS_S, MOST_EXPLAINED
    for entry, pairs in evaluation.recordings:
        if all(pair.right for pair in pairs):
            continue
        samples = read_audio(entry.path, channel=recognizer.channel)
        explainer = Explainer(recognizer, samples)
        for error in blame(explainer, pairs):
            said, heard = _cell(error.pair)
            yield {
                "said": said,
                "heard": heard,
                "name": entry.path.name,
                "said_text": entry.text,
                "heard_text": explainer.result.text,
                "start": error.start,
                "cause": {"text": error.cause.name, "source": str(error.cause.place or "")},
                "detail": packed(_detail(explainer, samples, error, lossless)) if room > 0 else "",
            }
            room -= 1


def errors_page(
    evaluation: Evaluation, recognizer: Recognizer, title: str, unread: Sequence[str] = ()
) -> str:
    """`unread` says why each recording that is not counted could not be read."""
    data = {
        "matrix": _matrix(evaluation.pairs),
        "errors": list(_errors(evaluation, recognizer)),
        "most_explained": MOST_EXPLAINED,
        "reference": packed(reference(recognizer.knowledge)),
    }
    return render(PAGES / "errors.html", title, data, total=evaluation.total, unread=unread)
