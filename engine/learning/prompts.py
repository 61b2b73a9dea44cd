"""Strings to read aloud for `adapt`."""

from collections.abc import Iterator, Sequence
from random import Random

LENGTH = 6  # symbols in a string


def prompt_strings(symbols: Sequence[str], rounds: int, seed: int = 0) -> Iterator[str]:
    """Every symbol once in each round, in shuffled order."""
    random = Random(seed)
    order = [symbol for _ in range(rounds) for symbol in random.sample(symbols, len(symbols))]
    for at in range(0, len(order), LENGTH):
        yield " ".join(order[at : at + LENGTH])
