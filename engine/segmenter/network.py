"""The decoding graph. A shape is a string of broad sounds, and is a chain of HMM states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..acoustics.model import AcousticModel
from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.lexicon import Sounds
from .viterbi import Chains


class State(NamedTuple):
    position: int  # of the sound in its shape
    sound: st.Sound


def list_states(knowledge: Knowledge, shape: Sounds) -> list[State]:
    sounds = (knowledge.sounds[name] for name in shape)
    return [State(index, sound) for index, sound in enumerate(sounds) for _ in range(sound.phases)]


class Network:
    """A chain for each of `shapes`. States that the model scores alike share a unit."""

    def __init__(self, knowledge: Knowledge, model: AcousticModel, shapes: Sequence[Sounds]):
        self.knowledge, self.model, self.shapes = knowledge, model, shapes
        units = [model.get_units(shape) for shape in shapes]
        self.chains = Chains.of([len(chain) for chain in units])
        self.units, self.unit_indices = np.unique(np.concatenate(units), return_inverse=True)
        self._score_units = model.build_unit_scorer(self.units)

    def with_shapes(self, shapes: Sequence[Sounds]) -> Network:
        return Network(self.knowledge, self.model, shapes)

    def score_states(self, frame_scores: np.ndarray) -> np.ndarray:
        """Return frames x states, as log odds against a pause, from the model's `frame_scores`."""
        return self._score_units(frame_scores).take(self.unit_indices, axis=1)
