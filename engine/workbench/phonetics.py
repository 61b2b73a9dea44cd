"""For phoneticians: the times of a known transcript, and every measure of every syllable."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..acoustics.model import FRAME_MS
from ..errors import InputError, Place
from ..inputs.audio import Source
from ..language.knowledge import REQUESTED
from ..language.lexicon import Pronunciation
from ..language.statements import OTHER
from ..recognizer import Recognizer
from ..results import Result, Symbol
from ..rules.trace import Candidate
from ..runtime.stream_decoder import Chunk
from ..segmenter.alignment import align
from ..segmenter.proposals import Parse, Proposal, Segment
from ..segmenter.window import Extent, Window
from ..signal.landmarks import MS
from ..signal.tracks import FRAME_MS as HOP_MS

LONGEST_ALIGNED_S = 600  # the whole recording's measures are held at once
CONTEXT_MS = 1500  # around a labelled word, for the level and the channel
LONGEST_LABELLED_MS = 2000  # of a labelled interval, only so much is looked at
_LEAST_VOWEL = 2  # steps


def _known(parse: Parse) -> Proposal:
    """A word with no rivals."""
    span = parse.segments[0].start, parse.segments[-1].end
    return Proposal(span, np.zeros(0), (), (parse,), contested=False)


def aligned(recognizer: Recognizer, samples: np.ndarray, words: Sequence[str]) -> Result:
    """The words as symbols, with their syllables."""
    if len(samples) > LONGEST_ALIGNED_S * 1000 * MS:
        raise InputError(f"longer than the limit of {LONGEST_ALIGNED_S} s for aligning; split it")
    window = Window.of(recognizer.segmenter.network, samples)
    if (placed := align(window, words)) is None:
        raise InputError("the recording is too short for the transcript")
    symbols = []
    for word in placed:
        parse = recognizer.segmenter.parse(window, word.said, word.start, word.states)
        own = recognizer.examiner.examine(window, _known(parse))
        times = own.start / 1000, own.end / 1000
        symbols.append(Symbol(word.word, *times, 1.0, (), own, word.said.label))
    cues = tuple(window.cues)
    return Result("ok", " ".join(words), tuple(symbols), duration=window.end_ms / 1000, cues=cues)


def examined_in_full(
    recognizer: Recognizer, source: Source
) -> Iterator[tuple[Chunk, list[Candidate]]]:
    """Each chunk, and its candidates examined once more with the fact REQUESTED."""
    examine = recognizer.examiner.examine
    for chunk in recognizer.decode_chunks(source):
        yield (chunk, [examine(chunk.window, c.proposal, [REQUESTED]) for c in chunk.candidates])


def measured_in_full(recognizer: Recognizer, source: Source) -> Result:
    """The words that `recognize` gives, with every measure of their syllables."""
    decider = recognizer.interpreter.start(trace=True)
    for chunk, candidates in examined_in_full(recognizer, source):
        decider.add(recognizer.lattice(chunk.candidates), candidates)
    return decider.result()


def _one_syllable(window: Window, first: int, last: int) -> Parse:
    """Its vowel is the first loud, voiced stretch of these steps that is like one."""
    knowledge = window.network.knowledge
    likeness = window.network.model.score_kinds(window.frame_scores[first:last])
    frames = [(window.get_time(index) - window.origin_ms) // HOP_MS for index in range(first, last)]
    loudness, settings = window.tracks.loudness[frames], knowledge.settings
    voiced = window.tracks.periodicity[frames] > settings.voiced_periodicity
    voiced &= loudness > loudness.max() - settings.voice_drop
    voiced &= likeness[:, 0] >= likeness[:, 1]
    is_vowel = np.append(voiced, False)
    lasting = is_vowel[:-1] & is_vowel[1:]
    onset = int(lasting.argmax() if lasting.any() else loudness.argmax())
    length = max(int(is_vowel[onset:].argmin()), _LEAST_VOWEL)
    times = [window.get_time(step) for step in (first, first + onset, first + onset + length, last)]
    vaguest = {x.kind: x.name for x in sorted(knowledge.sounds.values(), key=lambda x: x.is_any)}
    segments = tuple(
        Segment(vaguest[kind], start, end)
        for kind, start, end in zip(("consonant", "vowel", "consonant"), times, times[1:])
        if start < end and kind in vaguest
    )
    sounds, whole = tuple(x.name for x in segments), (range(len(segments)),)
    return Parse(Pronunciation(OTHER, OTHER, sounds, whole, (), 0, Place("", 0)), segments)


def requested(
    recognizer: Recognizer, samples: np.ndarray, intervals: Sequence[tuple[float, float, str]]
) -> Iterator[Candidate | None]:
    """Each interval as a syllable with the fact REQUESTED; None if it is too short or outside.

    The word need not be one that the knowledge has.
    """
    for start_s, end_s, _ in intervals:
        start, end = round(1000 * start_s), min(round(1000 * end_s), len(samples) // MS)
        if start < 0 or end - start < _LEAST_VOWEL * FRAME_MS:
            yield None
            continue
        origin = max(0, start - CONTEXT_MS)
        heard = samples[origin * MS : (min(end, start + LONGEST_LABELLED_MS) + CONTEXT_MS) * MS]
        window = Window.of(recognizer.segmenter.network, heard, Extent(origin))
        first = window.get_frame_index(start + FRAME_MS // 2)
        parse = _one_syllable(window, first, min(window.get_frame_index(end), window.frame_count))
        yield recognizer.examiner.examine(window, _known(parse), [REQUESTED])
