"""Fit the setting `calibration` on speakers that neither the acoustic model nor the rules heard."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..language import statements as st
from ..language.editing import Draft, number
from ..language.knowledge import Knowledge
from ..language.lexicon import Word
from ..phrases.confidence import Inputs, compute_inputs
from ..recognizer import Recognizer
from ..signal.landmarks import MS
from ..signal.spectrum import RATE
from .corpus import Take

MIN_ERROR_COUNT = 20  # with fewer, the setting stays as it is
RIDGE = 1.0
IDENTITY = np.array([0.0, 1, 0, 0])  # the weights under which a confidence is the posterior


def label_symbols(recognizer: Recognizer, take: Take) -> Iterator[tuple[Inputs, bool]]:
    """Yield the inputs of each symbol that `take` gives, and whether it was said at that time.

    Nothing is yielded if a phrase was said or heard, or a word that is no symbol was said.
    """
    knowledge = recognizer.knowledge
    words = [knowledge.words.get(token.label) for token in take.tokens]
    if not all(word and word.kind == Word.SYMBOL for word in words):
        return
    result = recognizer.recognize(take.samples, RATE)
    heard = {(x.word, x.start / 1000, x.end / 1000): x for m in result.meanings for x in m.tokens}
    keys = [(symbol.word, symbol.start, symbol.end) for symbol in result.symbols]
    if not all(key in heard for key in keys):
        return
    tokens = [heard[key] for key in keys]
    inputs = compute_inputs(tokens, [symbol.confidence for symbol in result.symbols])
    for symbol, token, values in zip(result.symbols, tokens, inputs):
        if symbol.symbol != st.OTHER:
            middle = (token.start + token.end) * MS / 2
            said = (w for w, x in zip(words, take.tokens) if x.edges[0] <= middle < x.edges[-1])
            yield values, any(word and word.values == (symbol.symbol,) for word in said)


def fit_calibration(knowledge: Knowledge, takes: Iterable[Take]) -> Knowledge:
    """Return `knowledge` with its `calibration`, if it has one that is not pinned, fitted."""
    lines = [x for x in knowledge.all(st.Setting) if x.name == "calibration" and not x.pinned]
    if not lines:
        return knowledge

    def set_weights(weights: np.ndarray) -> Knowledge:
        draft, numbers = Draft(knowledge), " ".join(map(number, weights.round(3)))
        draft.replace(lines[0], f"setting calibration := {numbers}")
        return draft.knowledge()

    recognizer = Recognizer(set_weights(IDENTITY))
    examples = [example for take in takes for example in label_symbols(recognizer, take)]
    labels = np.array([is_right for _, is_right in examples], float)
    if len(labels) - labels.sum() < MIN_ERROR_COUNT:
        return knowledge
    inputs = np.array([values for values, _ in examples])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, change = inputs @ weights, weights - IDENTITY
        loss = np.logaddexp(0, log_odds).sum() - labels @ log_odds + RIDGE * change @ change / 2
        return loss, (expit(log_odds) - labels) @ inputs + RIDGE * change

    bounds = [(None, None), (0, None), (0, None), (0, None)]
    return set_weights(minimize(compute_loss, IDENTITY, jac=True, bounds=bounds).x)
