"""Live audio that is one string: symbols come back as soon as they are settled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import UsageError
from ..inputs.chunks import Chunk as AudioChunk
from ..inputs.samples import Converter
from ..results import Result, Symbol
from .answers import BLOCK_S, Asker, taken_back
from .stream_decoder import PREVIEW, StreamDecoder


class Stream:
    """`feed` returns symbols from the preview; `result` is what the audio gives as a file.

    Under a pattern, list or checksum nothing is settled until `finish`.
    """

    def __init__(self, recognizer: Asker, rate: int) -> None:
        self._converter = Converter(rate, recognizer.channel, BLOCK_S)
        self._final, self._preview = StreamDecoder(recognizer), StreamDecoder(recognizer, PREVIEW)
        self._final_decider = recognizer.interpreter.start(recognizer.trace)
        self._preview_decider = recognizer.interpreter.start(recognizer.trace)
        self._recognizer = recognizer
        self.symbols: list[Symbol] = []  # all that were returned and still stand
        self.taken_back = 0  # earlier symbols that the last `feed` or `finish` took off the end
        self.result: Result | None = None  # the whole string, once finished

    def feed(self, samples: AudioChunk) -> tuple[Symbol, ...]:
        """Take a chunk of any size; return the symbols that it settled."""
        self._check_open()
        converted = self._converter.feed(samples)
        self._decode_final(converted)
        if not self._recognizer.interpreter.constrained and self._decode_preview(converted):
            return self._give(self._preview_decider.settled)
        self.taken_back = 0
        return ()

    def finish(self) -> tuple[Symbol, ...]:
        """End the audio; return the symbols that `feed` has not."""
        self._check_open()
        self._decode_final(self._converter.finish())
        last = self._final.decode_rest()
        self._final_decider.add(self._recognizer.lattice(last.candidates), last.candidates)
        self.result = replace(self._final_decider.result(), duration=last.elapsed_ms / 1000)
        return self._give(self.result.symbols)

    def _check_open(self) -> None:
        if self.result:
            raise UsageError("this stream is finished; start another with Recognizer.stream()")

    def _decode_final(self, samples: np.ndarray) -> None:
        for chunk in self._final.feed(samples):
            self._final_decider.add(self._recognizer.lattice(chunk.candidates), chunk.candidates)

    def _decode_preview(self, samples: np.ndarray) -> bool:
        """Return whether the settled symbols have changed."""
        changed, decider = False, self._preview_decider
        for chunk in self._preview.feed(samples):
            if chunk.candidates:
                decider.add(self._recognizer.lattice(chunk.candidates), chunk.candidates)
            changed |= any(decider.settle(chunk.end))
        return changed

    def _give(self, symbols: Sequence[Symbol]) -> tuple[Symbol, ...]:
        self.taken_back = taken_back(self.symbols, symbols)
        kept = len(self.symbols) - self.taken_back
        self.symbols[kept:] = symbols[kept:]
        return tuple(symbols[kept:])
