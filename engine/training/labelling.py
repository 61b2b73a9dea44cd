"""Frame labels for an utterance, by forced alignment of its transcript."""

import numpy as np

from ..acoustics.encoder import Encoder, apply_softmax
from ..acoustics.features import compute_log_mel, compute_mel_power, measure_levels
from ..acoustics.inventory import SILENCE
from ..segmenter.viterbi import Chains, align_chains
from .dataset import IGNORED, Alignment, Dataset, Utterance

PRIOR_SCALE = 0.5  # without the prior, silence would grow at each alignment
# Limits on the mean log posterior of a frame's label, relative to that of the best class.
MIN_UTTERANCE_FIT, MIN_WORD_FIT, MIN_SILENCE_FIT = -2.5, -4.0, -5.0


def label_utterance(utterance: Utterance, labeller: Encoder, dataset: Dataset) -> Alignment | None:
    """Align `utterance` to what `labeller` hears in it. Return None if it does not fit."""
    power = compute_mel_power(utterance.get_audio())
    logits, _ = labeller.encode(compute_log_mel(power, measure_levels(power).max()))
    return align_utterance(utterance, np.log(apply_softmax(logits)), labeller.log_priors, dataset)


def align_utterance(
    utterance: Utterance, log_posteriors: np.ndarray, log_priors: np.ndarray, dataset: Dataset
) -> Alignment | None:
    """Align `utterance` to `log_posteriors` (frames x classes). Return None if it does not fit."""
    variants = [
        (index, dataset.inventory.get_word_classes(phones))
        for index, word in enumerate(utterance.words)
        for phones in dataset.lexicon[word]
    ]
    scores = log_posteriors - PRIOR_SCALE * log_priors
    scores -= scores[:, [SILENCE]]
    aligned = align_chains(
        scores[:, np.concatenate([classes for _, classes in variants])],
        Chains.of([len(classes) for _, classes in variants]),
        np.zeros(len(variants), np.float32),
        np.array([index for index, _ in variants]),
    )
    if aligned is None:
        return None
    labels, spans = np.full(len(scores), SILENCE), []
    for chain, start, states, _ in aligned:
        spans.append((start, start + len(states)))
        labels[start : start + len(states)] = np.take(variants[chain][1], states)
    fit = log_posteriors[np.arange(len(labels)), labels] - log_posteriors.max(axis=1)
    if fit[labels != SILENCE].mean() < MIN_UTTERANCE_FIT:
        return None
    labels[(labels == SILENCE) & (fit < MIN_SILENCE_FIT)] = IGNORED  # untranscribed speech
    for start, end in spans:
        if fit[start:end].mean() < MIN_WORD_FIT:
            labels[start:end] = IGNORED
    spans = [span for span in spans if labels[span[0]] != IGNORED]
    return Alignment(labels, spans) if spans else None
