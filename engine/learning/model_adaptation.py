"""Adapt the acoustic model's output layer to one voice, in NumPy. The model file is unchanged."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from ..acoustics.features import FRAME_LENGTH
from ..acoustics.model import AudioWindow
from ..acoustics.phone_model import PhoneModel
from ..language import statements as st
from ..language.editing import Draft, number
from ..language.knowledge import Knowledge
from ..segmenter.network import list_states
from .corpus import Take

FILE = "learned/adaptation.kb"
HEADING = "# Written by `spellplan adapt`: each phone's weights on the model's last layer."
UNLABELLED = -1
RETENTION = 0.1  # weight in each target of the unadapted posteriors, which keeps unheard phones
ITERATION_COUNT = 60
DECIMALS = 4


def label_frames(
    take: Take, frame_count: int, names: list[str], knowledge: Knowledge
) -> np.ndarray:
    """Return the index in `names` of each frame's phone; `UNLABELLED` in unknown speech."""
    labels = np.full(frame_count, names.index(st.SILENCE_NAME))
    centres = (np.arange(frame_count) + 0.5) * FRAME_LENGTH
    phones = {(x.label, x.sounds): x.phones for x in reversed(knowledge.pronunciations)}
    for token in take.tokens:
        states = np.searchsorted(token.edges, centres) - 1
        inside = (states >= 0) & (states < len(token.edges) - 1)
        labels[inside] = UNLABELLED
        if own := phones.get((token.label, token.sounds)):
            indices = [names.index(x) if x in names else UNLABELLED for x in own]
            by_state = [indices[state.position] for state in list_states(knowledge, token.sounds)]
            labels[inside] = np.take(by_state, states[inside])
    return labels


def adapt_model(knowledge: Knowledge, takes: Iterable[Take], ridge: float) -> Knowledge:
    """Return `knowledge` with `adaptation` lines fitted to `takes`, on top of any that it has."""
    model = PhoneModel(knowledge)
    inventory = model.encoder.inventory
    names = [*inventory.state_counts, st.SILENCE_NAME]
    phone_indices = inventory.phone_indices % len(names)
    pieces = []
    for take in takes:
        audio = AudioWindow(take.samples, knowledge.settings)
        if len(frames := np.flatnonzero(audio.active_frames)):
            labels = label_frames(take, len(audio.active_frames), names, knowledge)[frames]
            pieces.append(
                [x[labels != UNLABELLED] for x in (*model.encode_frames(audio, frames), labels)]
            )
    if not pieces:
        return knowledge
    class_logits, hidden, labels = map(np.concatenate, zip(*pieces))
    start = np.zeros((model.encoder.width, len(names)), np.float32)
    for line in knowledge.all(st.Adaptation):
        start[:, names.index(line.phone)] = line.weights
    by_phone = [logsumexp(class_logits[:, phone_indices == n], axis=1) for n in range(len(names))]
    logits = np.stack(by_phone, axis=1) + hidden @ start
    targets = RETENTION * np.exp(log_softmax(logits, axis=1))
    targets[np.arange(len(labels)), labels] += 1 - RETENTION

    def compute_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(start.shape).astype(np.float32)
        log_posteriors = log_softmax(logits + hidden @ change, axis=1)
        gradient = hidden.T @ (np.exp(log_posteriors) - targets) + ridge * change
        loss = ridge * flat @ flat / 2 - (targets * log_posteriors).sum(dtype=float)
        return float(loss), gradient.ravel().astype(float)

    options = {"maxiter": ITERATION_COUNT}
    found = minimize(
        compute_loss, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    )
    weights = (start + found.x.reshape(start.shape)).T.round(DECIMALS)
    draft = Draft(remove_adaptation(knowledge))
    draft.append(FILE, *([] if FILE in knowledge.files else [HEADING]))
    for name, row in zip(names, weights):
        numbers = " ".join(map(number, row))
        draft.append(FILE, f"adaptation {name} of model-{model.encoder.checksum} := {numbers}")
    return draft.knowledge()


def remove_adaptation(knowledge: Knowledge) -> Knowledge:
    draft = Draft(knowledge)
    for line in knowledge.all(st.Adaptation):
        draft.remove(line)
    return draft.knowledge() if knowledge.all(st.Adaptation) else knowledge
