"""The output classes of the encoder: silence, and the HMM states of each phone."""

from collections.abc import Mapping, Sequence

import numpy as np

SILENCE = 0


class PhoneInventory:
    """A phone has a class for each state, then one for its first state at the start of a word, and
    one for its last state at the end of a word."""

    def __init__(self, state_counts: Mapping[str, int]) -> None:
        self.state_counts = dict(state_counts)
        sizes = [count + 2 for count in self.state_counts.values()]
        self._offsets = dict(zip(self.state_counts, np.cumsum([1, *sizes]).tolist()))
        self.class_count = 1 + sum(sizes)
        # For each class, the position of its phone in `state_counts`; -1 for silence.
        self.phone_indices = np.repeat(np.arange(-1, len(sizes)), [1, *sizes])

    def get_classes(self, phone: str, starts_word: bool, ends_word: bool) -> list[int]:
        """Return the class of each state of `phone`."""
        offset, count = self._offsets[phone], self.state_counts[phone]
        classes = list(range(offset, offset + count))
        if starts_word:
            classes[0] = offset + count
        if ends_word:
            classes[-1] = offset + count + 1
        return classes

    def get_word_classes(self, phones: Sequence[str]) -> list[int]:
        """Return the class of each state of a word that is pronounced as `phones`."""
        return [
            state_class
            for index, phone in enumerate(phones)
            for state_class in self.get_classes(phone, index == 0, index == len(phones) - 1)
        ]
