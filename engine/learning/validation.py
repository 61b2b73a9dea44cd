"""Measure knowledge on recordings that it was not learned from."""

from collections import defaultdict
from collections.abc import Sequence

from ..evaluation import Evaluation
from ..language.knowledge import Knowledge
from ..recognizer import Recognizer
from ..training.corpora import is_validation_speaker
from .corpus import Recording

ASIDE = 12  # one speaker in so many, of each manifest's folder


def held_aside(
    recordings: Sequence[Recording], knowledge: Knowledge
) -> tuple[list[Recording], list[Recording]]:
    """Those to learn from, and those of the speakers who are kept to validate on."""
    speakers: dict[object, set[str]] = defaultdict(set)
    for recording in recordings:
        if not recording.is_talk:
            speakers[recording.entry.where.rpartition("/")[0]].add(recording.speaker)
    aside = {speaker for own in speakers.values() for speaker in sorted(own)[ASIDE - 1 :: ASIDE]}
    if aside and knowledge.needs_model_file:  # those that the acoustic model has not heard
        aside = {x.speaker for x in recordings if is_validation_speaker(x.speaker)}
    return (
        [recording for recording in recordings if recording.speaker not in aside],
        [recording for recording in recordings if recording.speaker in aside],
    )


def errors_on(recognizer: Recognizer, recordings: Sequence[Recording]) -> tuple[int, int]:
    """How many errors it makes, and in how many symbols."""
    evaluation = Evaluation(recognizer.knowledge)
    for recording in recordings:
        evaluation.add(recording.entry, recognizer.recognize(recording.entry.path))
    return evaluation.total.errors, evaluation.total.symbols
