"""The acoustic model of formats 1 and 2: tables of fuzzy clauses, one for each `phase`."""

from functools import cache

import numpy as np

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..signal import tracks
from ..signal.steps import step_measures
from .model import FRAME_MS, AudioWindow, UnitScorer

KINDS = ("pause", "vowel", "consonant")  # the first classes are the best phase of each
PAUSE = KINDS.index("pause")
EDGE = "edge"  # the neighbour of a word's first and last sounds
SHORT_FRAME_MS = 17  # for tables with `usual-symbol`, which were fitted on frames of 14 to 20 ms
UNLEARNED = -1e4  # log odds of a frame in a phase that the knowledge lacks


class TableModel:
    """Its classes are `KINDS`, the knowledge's phases, and the constants 0 and `UNLEARNED`.

    A state's score is the sum of three classes: its phase, and a correction for each neighbour.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.frame_ms = SHORT_FRAME_MS if knowledge.settings.usual_symbol else FRAME_MS
        self._classes = {line.name: n for n, line in enumerate(knowledge.phases, len(KINDS))}
        self._zero = len(KINDS) + len(self._classes)
        self._unit_shape = (self._zero + 2,) * 3
        self._neighbour = {x: c.name for c in knowledge.all(st.Neighbours) for x in c.sounds}
        self._kind_phases = [self._find_phases(kind) for kind in KINDS]
        self.get_units = cache(self._compute_units)

    def _find_phases(self, kind: str) -> list[int]:
        """Return the positions in `Knowledge.phases` of the phases of every sound of `kind`."""
        sounds = (s for s in self._knowledge.sounds.values() if s.kind == kind and not s.is_any)
        names = (st.phase_name(n + 1, (s.name,)) for s in sounds for n in range(s.phases))
        return [self._classes[name] - len(KINDS) for name in names if name in self._classes]

    def score_frames(self, audio: AudioWindow, start_ms: int, frame_count: int) -> np.ndarray:
        first = tracks.PAD + start_ms // tracks.FRAME_MS
        measures = step_measures(audio.tracks, first, frame_count, self.frame_ms / FRAME_MS)
        scores = self._knowledge.phase_table.scores(measures)
        best = [scores[phases].max(axis=0, initial=UNLEARNED) for phases in self._kind_phases]
        cost = np.float32(self._knowledge.settings.other_speech_cost)
        constants = np.zeros_like(best[0]), np.full_like(best[0], UNLEARNED)
        return np.vstack((best[0], best[1] - cost, best[2] - cost, scores, *constants)).T

    def _compute_units(self, sounds: tuple[str, ...]) -> list[int]:
        neighbours = [EDGE, *(self._neighbour.get(name, name) for name in sounds), EDGE]
        get_class, zero, classes = self._classes.get, self._zero, []
        for position, sound in enumerate(map(self._knowledge.sounds.__getitem__, sounds)):
            for number in range(1, sound.phases + 1):
                shared = st.phase_name(number, (sound.name,))
                if sound.is_any or sound.kind == "pause":
                    own = get_class(shared, zero) if sound.is_any else zero
                    classes.append((KINDS.index(sound.kind), own, zero))
                elif specific := get_class(st.phase_name(number, sounds, position)):
                    classes.append((specific, zero, zero))
                else:
                    # Each half of a sound has the neighbour on its side, and a middle phase both.
                    left = get_class(f"{shared} after {neighbours[position]}", zero)
                    right = get_class(f"{shared} before {neighbours[position + 2]}", zero)
                    left = left if 2 * number <= sound.phases + 1 else zero
                    right = right if 2 * number >= sound.phases + 1 else zero
                    classes.append((get_class(shared, zero + 1), left, right))
        return np.ravel_multi_index(np.array(classes).T, self._unit_shape).tolist()

    def build_unit_scorer(self, units: np.ndarray) -> UnitScorer:
        classes = np.array(np.unravel_index(units, self._unit_shape))
        return lambda scores: (scores.T[classes].sum(axis=0) - scores[:, PAUSE]).T

    def score_kinds(self, frame_scores: np.ndarray) -> np.ndarray:
        return frame_scores[:, PAUSE + 1 : len(KINDS)]

    def sum_phone_posteriors(self, frame_scores: np.ndarray) -> None:
        return None
