"""The acoustic model of format 3: the encoder's phone states, pooled into broad sounds."""

from collections.abc import Iterator
from functools import cache
from math import ceil

import numpy as np

from ..errors import Fault, KnowledgeError, Place
from ..language import statements as st
from ..language.knowledge import Knowledge
from ..outputs import MODEL_FILE
from .encoder import Encoder, ModelError, apply_softmax, load_encoder
from .features import compute_log_mel
from .inventory import SILENCE
from .model import FRAME_MS, AudioWindow, UnitScorer

PREVIEW_CONTEXT = 8  # frames that a preview encodes before the first that it scores
POSTERIOR_FLOOR = 1e-7
# Weight of a state's other class, as when the "in" of "as-in" is said as a word of its own.
OTHER_POSITION_WEIGHT = 0.1
KINDS = ("vowel", "consonant")  # the first units, for the `any` sounds
RESTORE_HINT = "copy it again with 'spellplan init', or make one with 'spellplan train'"


def open_encoder(knowledge: Knowledge) -> Encoder:
    """Return the encoder of `knowledge`; raise `KnowledgeError` if it is damaged or mismatched."""
    try:
        if knowledge.model_content is None:
            raise ModelError("the file is missing")
        encoder = load_encoder(knowledge.model_content)
    except ModelError as error:
        message = f"the acoustic model cannot be used: {error}; {RESTORE_HINT}"
        raise KnowledgeError([Fault(Place(MODEL_FILE, 1), message)]) from None
    if faults := list(_find_mismatches(knowledge, encoder)):
        raise KnowledgeError(faults)
    return encoder


def _find_mismatches(knowledge: Knowledge, encoder: Encoder) -> Iterator[Fault]:
    phones = encoder.inventory.state_counts
    scored = {phone.sound for name, phone in knowledge.phones.items() if name in phones}
    for said in knowledge.pronunciations:
        for sound in map(knowledge.sounds.__getitem__, said.sounds):
            if sound.name not in scored and not sound.is_any and sound.kind != "pause":
                cause = f"the acoustic model has no phone of the sound {sound.name}"
                yield Fault(sound.place, f"{cause}; give it one of {' '.join(phones)}")
    for line in knowledge.all(st.Adaptation):
        is_known = line.phone in phones or line.phone == st.SILENCE_NAME
        if not is_known or (line.checksum, len(line.weights)) != (encoder.checksum, encoder.width):
            hint = f"delete {line.place.file}, and adapt again"
            yield Fault(line.place, f"this adaptation is for another acoustic model; {hint}")
            return


class PhoneModel:
    """Its classes are those of `PhoneInventory`, and its frame scores are their posteriors."""

    frame_ms = FRAME_MS

    def __init__(self, knowledge: Knowledge) -> None:
        self.encoder, self._knowledge = open_encoder(knowledge), knowledge
        inventory = self.encoder.inventory
        # Classes x the knowledge's phones.
        names = np.array([*inventory.state_counts, st.SILENCE_NAME])[inventory.phone_indices]
        self._phone_classes = np.equal.outer(names, list(knowledge.phones)).astype(np.float32)
        kinds = [knowledge.sounds[phone.sound].kind for phone in knowledge.phones.values()]
        self._kind_classes = (self._phone_classes @ np.equal.outer(kinds, KINDS)).T > 0
        self._adaptation = None
        if lines := knowledge.all(st.Adaptation):
            self._adaptation = np.zeros((self.encoder.width, len(names)), np.float32)
            for line in lines:
                self._adaptation[:, names == line.phone] = np.array(line.weights)[:, None]
        self._priors = np.exp(self.encoder.log_priors)
        # A unit is a sound, one of its states, and whether that starts and ends a word.
        self._states = [
            (name, index, starts_word, ends_word)
            for name, sound in knowledge.sounds.items()
            for index in range(sound.phases)
            for starts_word in (False, True)
            for ends_word in (False, True)
        ]
        self._units = {state: unit for unit, state in enumerate(self._states, len(KINDS))}
        self._get_class_weights = cache(self._compute_class_weights)

    def encode_frames(
        self, audio: AudioWindow, frames: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what `Encoder.encode` does, for the frames with these indices, end to end."""
        power = audio.mel_power.reshape(-1, 2, audio.mel_power.shape[1])[frames]
        return self.encoder.encode(
            compute_log_mel(np.concatenate(power), audio.level), audio.is_preview
        )

    def score_frames(self, audio: AudioWindow, start_ms: int, frame_count: int) -> np.ndarray:
        first_frame = start_ms // FRAME_MS
        posteriors = np.zeros((len(audio.active_frames), len(self._priors)), np.float32)
        posteriors[:, SILENCE] = 1
        frames = np.flatnonzero(audio.active_frames)
        if audio.is_preview:
            frames = frames[frames >= first_frame - PREVIEW_CONTEXT]
        if (frames >= first_frame).any():
            logits, hidden = self.encode_frames(audio, frames)
            if self._adaptation is not None and not audio.is_preview:
                logits += hidden @ self._adaptation
            posteriors[frames] = apply_softmax(logits)
        return posteriors.take(first_frame + np.arange(frame_count), axis=0, mode="clip")

    def get_units(self, sounds: tuple[str, ...]) -> list[int]:
        units, last = [], len(sounds) - 1
        for position, sound in enumerate(map(self._knowledge.sounds.__getitem__, sounds)):
            for index in range(sound.phases):
                is_first = position == 0 and index == 0
                is_last = position == last and index == sound.phases - 1
                if sound.is_any and sound.kind in KINDS:
                    units.append(KINDS.index(sound.kind))
                else:
                    units.append(self._units[sound.name, index, is_first, is_last])
        return units

    def _compute_class_weights(self, unit: int) -> np.ndarray:
        """Return the weight of each class in `unit`. A sound may have more or fewer phases than
        its phones have states; each phase then takes the states that it overlaps."""
        name, index, starts_word, ends_word = self._states[unit - len(KINDS)]
        inventory, sound = self.encoder.inventory, self._knowledge.sounds[name]
        weights = np.zeros(inventory.class_count, np.float32)
        weights[SILENCE] = sound.kind == "pause"
        for phone, count in inventory.state_counts.items():
            if phone in self._knowledge.phones and self._knowledge.phones[phone].sound == name:
                states = slice(
                    index * count // sound.phases, ceil((index + 1) * count / sound.phases)
                )
                others = inventory.get_classes(phone, not starts_word, not ends_word)[states]
                weights[others] = OTHER_POSITION_WEIGHT
                weights[inventory.get_classes(phone, starts_word, ends_word)[states]] = 1
        return weights

    def _scale_posteriors(self, posteriors: np.ndarray, priors: np.ndarray) -> np.ndarray:
        scale = np.float32(self._knowledge.settings.prior_scale)
        return np.log(posteriors + np.float32(POSTERIOR_FLOOR)) - scale * np.log(priors)

    def score_kinds(self, frame_scores: np.ndarray) -> np.ndarray:
        scores = self._scale_posteriors(frame_scores, self._priors)
        return np.stack([scores[:, classes].max(axis=1) for classes in self._kind_classes], axis=1)

    def build_unit_scorer(self, units: np.ndarray) -> UnitScorer:
        """Unknown speech is a free loop: at each frame it takes the best state of any phone."""
        kinds, pooled = np.split(units, [np.count_nonzero(units < len(KINDS))])
        silence = np.eye(1, len(self._priors), SILENCE, np.float32)[0]
        weights = np.array([*map(self._get_class_weights, pooled.tolist()), silence]).T
        priors = self._priors @ weights
        cost = np.float32(self._knowledge.settings.other_speech_cost)

        def score_units(frame_scores: np.ndarray) -> np.ndarray:
            scores = self._scale_posteriors(frame_scores @ weights, priors)
            unknown = self.score_kinds(frame_scores)[:, kinds] - cost
            return np.hstack((unknown, scores[:, :-1])) - scores[:, -1:]

        return score_units

    def sum_phone_posteriors(self, frame_scores: np.ndarray) -> np.ndarray:
        return frame_scores.sum(axis=0) @ self._phone_classes
