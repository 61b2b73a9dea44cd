"""Whisper base with its best settings for spelling. It needs the extra `peers`.

The settings: int8 in CTranslate2, greedy, and prompted with a spelled string. It decodes both
freely and limited to the vocabulary, and the benchmark reports the better of the two on each set.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from peer import DIGITS
from spellplan.inputs.audio import read_audio
from spellplan.language.cache import cached, file_digest
from spellplan.signal.spectrum import RATE

MODEL = "openai/whisper-base"
PROMPT = " K, 7, B, D, 3, X, Q, 5, M, A."
MAX_TOKEN_COUNT = 160


def parse_symbols(text: str) -> list[str]:
    """Return the letters and digits of `text`, with the names of digits converted."""
    words = re.findall(r"[a-z]+|\d", text.lower())
    return [x for w in words for x in (str(DIGITS.index(w)) if w in DIGITS else w.upper())]


class WhisperPeer:
    def __init__(self) -> None:
        import ctranslate2
        from transformers import WhisperProcessor

        self._processor = WhisperProcessor.from_pretrained(MODEL)
        with TemporaryDirectory() as directory:
            converter = ctranslate2.converters.TransformersConverter(MODEL)
            converter.convert(directory, quantization="int8", force=True)
            self._model = ctranslate2.models.Whisper(
                directory, compute_type="int8", intra_threads=1
            )

    def transcribe(self, paths: Sequence[Path], symbols: str) -> list[list[list[str]]]:
        """Return, for each of `paths`, its symbols when decoded freely and within `symbols`."""
        import ctranslate2

        tokenizer = self._processor.tokenizer
        start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
        prompt = ["<|startofprev|>", *tokenizer.tokenize(PROMPT), *start]
        allowed = re.compile(f"Ġ?[{symbols},.-]")
        barred = [
            index
            for token, index in tokenizer.get_vocab().items()
            if index < tokenizer.eos_token_id and not allowed.fullmatch(token)
        ]
        results = []
        for path in paths:
            features = self._processor(read_audio(path), sampling_rate=RATE, return_tensors="np")
            encoded = self._model.encode(
                ctranslate2.StorageView.from_array(features.input_features)
            )
            outputs = (
                self._model.generate(
                    encoded, [prompt], beam_size=1, max_length=MAX_TOKEN_COUNT, suppress_tokens=own
                )[0].sequences_ids[0]
                for own in ([-1], [-1, *barred])
            )
            results.append([parse_symbols(tokenizer.decode(ids)) for ids in outputs])
        return results


load_peer = cache(WhisperPeer)


def transcribe_cached(paths: Sequence[Path], symbols: str) -> list[list[list[str]]]:
    """`WhisperPeer.transcribe`, cached on disk, since it takes seconds for each file."""
    key = [f"{MODEL}{PROMPT}{symbols}".encode(), *map(file_digest, paths)]
    return json.loads(
        cached(key, lambda: json.dumps(load_peer().transcribe(paths, symbols)).encode())
    )
