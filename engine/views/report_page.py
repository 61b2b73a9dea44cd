"""The page of `spellplan report`: one recording, and the reasons for all that was heard in it."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..recognizer import Recognizer
from ..signal.spectrum import RATE
from ..workbench.explanation import Explainer
from .html import PAGES, packed, render
from .moments import contrast_record, heard_record, reasons_record
from .pictures import picture
from .records import Record
from .terms import reference

LONGEST_S = 1800  # a browser holds all of the sound in memory
MOST_WITH_RIVALS = 100  # moments; a page with more compares each with its runner-up only


def _reasons(explainer: Explainer, time: float, with_rivals: bool) -> Record:
    explanation = explainer.time(time)
    rivals = explanation.rivals if with_rivals else ()
    return reasons_record(explainer.recognizer.knowledge, explanation) | {
        "others": {name: contrast_record(explainer.time(time, name)) for name, _ in rivals[1:]}
    }


def report_page(recognizer: Recognizer, samples: np.ndarray, path: str) -> str:
    if len(samples) > LONGEST_S * RATE:
        raise InputError(
            f"{path}: longer than the limit of {LONGEST_S // 60} minutes for a page; split it"
        )
    explainer, knowledge = Explainer(recognizer, samples), recognizer.knowledge
    heard = heard_record(explainer, samples)
    times = [moment["time"] for moment in heard["moments"]]
    data = {
        "picture": picture(samples, knowledge.settings),
        "reference": packed(reference(knowledge)),
        "heard": packed(heard),
        "reasons": [packed(_reasons(explainer, t, len(times) <= MOST_WITH_RIVALS)) for t in times],
    }
    return render(PAGES / "report.html", Path(path).name, data)
