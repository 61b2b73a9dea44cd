"""`adapt`: move the numbers toward one voice or microphone, and check that it helps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..language.knowledge import Knowledge
from ..language.transcript import is_other
from ..recognizer import Recognizer
from ..scoring.scorer import Scorer
from . import readings
from .augment import SAME_VOICE
from .corpus import Recording, Report, speech_seconds
from .folds import Fold, split_folds
from .model_adaptation import adapt_model
from .validation import errors_on
from .weights import Fit
from .workers import Supply, align_all, make_syllables, make_takes

MADE_S = 200  # audio made for each stage, or as much as was recorded
MODEL_RIDGE, RULE_RIDGE = 5.0, 4.0  # the pull toward the old weights, for each copy made
BIAS = 0.5  # of the usual bias toward finding words; with all of it, distant talk becomes some
MISFIT = 0.7  # a voice that needs adapting fits its transcripts less well
MOST_UNFIT = 0.25  # share of the recordings that may fail to fit their transcripts
HOPELESS = 0.75  # with more errors than this for each symbol, the transcripts are of other audio
ASIDE = 4  # one recording in so many is held aside for the check


def fitted_to(start: Knowledge, aligned: Sequence[Recording]) -> Knowledge:
    """Both stages, with no check."""
    copies = max(1.0, MADE_S / speech_seconds(aligned))
    supply = Supply(aligned, (), SAME_VOICE, copies * speech_seconds(aligned))
    knowledge = start
    if start.needs_model_file:
        knowledge = adapt_model(start, make_takes(supply, start), MODEL_RIDGE * copies)
    examined = make_syllables(supply, knowledge)
    if not (examined and knowledge.relations):
        return knowledge
    loss = readings.ReadingLoss(Scorer(knowledge), examined, BIAS * readings.INSERTION_BIAS)
    heard = {token.label for recording in aligned for token in recording.tokens}
    names = {name for label in heard for name in knowledge.names_of(label)} | {*knowledge.features}
    fit = Fit(loss, knowledge, RULE_RIDGE * copies, True, lambda rule, _: rule.symbol in names)
    fit.run(40)
    return fit.written()


def as_worded(recording: Recording, recognizer: Recognizer) -> Recording:
    """A confirmed answer gives its symbols, not its wording: 7 7 may have been "double seven".

    If the audio can be heard as just those symbols, the words of that reading are taken.
    """
    if not recording.words or any(map(is_other, recording.words)):
        return recording
    # A transcript drops the dash of B77-K as a separator, yet the caller may have said it.
    signs = [x for x in recognizer.knowledge.symbols if not x.isalnum()]
    between = "".join(f"{re.escape(x)}?" for x in signs if x in recording.entry.text)
    try:
        pattern = f"({between.join(map(re.escape, recording.words))})"  # not a pattern's name
        result = recognizer.asking(pattern=pattern).recognize(recording.entry.path)
    except InputError:
        return recording  # aligning reports it
    if result.status != "ok":  # its words are then the very mistakes that are to be unlearned
        return recording
    heard, words = result.words, recognizer.knowledge.words
    said = [word.word for word in heard]
    if any(
        word.became == "symbols" and not words[word.word].plain
        for word in heard
        if word.word in words
    ):
        return replace(recording, words=tuple(f"[{word}]" for word in said))
    return recording


def _validate_adaptation(recognizer: Recognizer, folds: Sequence[Fold], report: Report) -> None:
    """Raise `InputError` if adapting to the training sets adds errors in the held-out sets."""
    errors_before = errors_after = symbol_count = 0
    for training, held_out in folds:
        report(f"trying it out, with {len(held_out)} recording(s) held aside")
        trial = Recognizer(fitted_to(recognizer.knowledge, training))
        error_count, fold_symbol_count = errors_on(recognizer, held_out)
        errors_before += error_count
        errors_after += errors_on(trial, held_out)[0]
        symbol_count += fold_symbol_count
    change = (
        f"errors in the {symbol_count} symbols held aside: "
        f"{errors_before} before, {errors_after} after"
    )
    if errors_after > errors_before + 1:  # one error is within chance
        raise InputError(f"adapting does harm, so nothing was written; {change}")
    report(change)


def adapt(start: Knowledge, recordings: Sequence[Recording], report: Report) -> Knowledge:
    """Raises `InputError` if the transcripts do not fit, or if adapting does harm."""
    recognizer = Recognizer(start)
    report(f"aligning {len(recordings)} recordings")
    worded = [as_worded(recording, recognizer) for recording in recordings]
    aligned = align_all(worded, start, report, MISFIT)
    advice = "check that each row of the manifest names its own recording"
    if (unfit := len(recordings) - len(aligned)) > max(1, MOST_UNFIT * len(recordings)):
        raise InputError(
            f"{unfit} of {len(recordings)} transcripts do not fit their audio; {advice}"
        )
    errors, symbols = errors_on(recognizer, aligned)
    if errors > HOPELESS * symbols > 0:
        raise InputError(
            f"the audio differs from the transcripts in {errors} of {symbols} symbols; {advice}"
        )

    with TemporaryDirectory(prefix="spellplan-") as directory:
        folds = split_folds(aligned, start, Path(directory), ASIDE)
        _validate_adaptation(recognizer, folds, report)
    report("adapting to all the recordings")
    return fitted_to(start, aligned)
