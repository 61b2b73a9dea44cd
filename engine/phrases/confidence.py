"""Calibrated confidence: a logistic model of whether a symbol is right.

Its inputs are the symbol's posterior among the readings, and how far its word and the words around
it beat unknown speech. In a hard voice or room they barely do, and a clear winner may be wrong.
"""

from collections.abc import Sequence
from math import log
from statistics import fmean

from ..language.decision_settings import DecisionSettings
from ..results import Token
from .doubt import logistic
from .reading import Placed

CONTEXT_COUNT = 8  # symbols on each side, which are likely to have the same speaker
MIN_POSTERIOR = 1e-4
MAX_GAIN = 1.0  # log odds over the posterior; however clear the speech, a near tie stays doubtful
MIN_WORD_MS = 150  # a shorter word's rate would be mostly noise

Inputs = tuple[float, float, float, float]  # in the order of `DecisionSettings.calibration`


def compute_inputs(tokens: Sequence[Token], posteriors: Sequence[float]) -> list[Inputs]:
    """Return, for each word: 1, the log odds of its posterior, its log-likelihood ratio for each
    second, and the mean of that rate over its context."""
    rates = [1000 * x.log_likelihood_ratio / max(x.end - x.start, MIN_WORD_MS) for x in tokens]
    clipped = (min(max(x, MIN_POSTERIOR), 1 - MIN_POSTERIOR) for x in posteriors)
    contexts = (rates[max(0, n - CONTEXT_COUNT) : n + CONTEXT_COUNT + 1] for n in range(len(rates)))
    return [
        (1, log(p / (1 - p)), rate, fmean(own)) for p, rate, own in zip(clipped, rates, contexts)
    ]


def calibrate_posteriors(
    symbols: Sequence[Placed], posteriors: Sequence[dict[str, float]], settings: DecisionSettings
) -> list[dict[str, float]]:
    """Return `posteriors` with each symbol's own replaced by its confidence.

    What a symbol gains is taken from its competitors; what it loses goes to "none of these".
    """
    if not settings.calibration:
        return list(posteriors)
    names = [symbol.value.symbol for symbol in symbols]
    own = [row.get(name, 0.0) for row, name in zip(posteriors, names)]
    inputs = compute_inputs([symbol.value.source for symbol in symbols], own)
    calibrated = []
    for name, row, posterior, values in zip(names, posteriors, own, inputs):
        log_odds = sum(w * x for w, x in zip(settings.calibration, values))
        confidence = logistic(min(log_odds, values[1] + MAX_GAIN))
        scale = (
            confidence / posterior
            if confidence < posterior
            else (1 - confidence) / max(1 - posterior, MIN_POSTERIOR)
        )
        calibrated.append(
            {other: p * min(scale, 1) for other, p in row.items()} | {name: confidence}
        )
    return calibrated
