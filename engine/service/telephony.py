"""Adaptations to Asterisk's `res_speech_vosk` and FreeSWITCH's `mod_vosk`.

Both modules send only audio while they listen, in blocks of a fixed size, and both ignore a reply
whose `text` is empty.
"""

import json
import re
from typing import Any

import numpy as np

ASTERISK_SUBPROTOCOL = "ws"
BLOCK_BYTES = 3200
DEFAULT_GAP_S = 1.0  # without audio; the modules send a block at least every 0.2 s
NO_MATCH_TEXT = "[unk]"  # Vosk's token for speech outside its grammar
_FRAME_SAMPLE_COUNT = 160  # 20 ms at 8 kHz, the unit in which Asterisk fills a block
_STALE_POWER_RATIO = 4
_JSON_ESCAPE = re.compile(r"\\.")


def silence_stale_speech(block: bytes) -> bytes:
    """Return the first `block` after a gap, or zeros if it holds the end of earlier speech.

    Asterisk keeps an incomplete block between two questions. Only its last frame is certain to
    be new, so speech that decays within the block was spoken before the gap.
    """
    if len(block) != BLOCK_BYTES:
        return block
    power = np.frombuffer(block, "<i2").astype(float) ** 2
    first, last = power[:_FRAME_SAMPLE_COUNT].sum(), power[-_FRAME_SAMPLE_COUNT:].sum()
    return bytes(BLOCK_BYTES) if first > _STALE_POWER_RATIO * last else block


def serialize_answer(record: dict[str, Any]) -> str:
    """Return `record` as JSON that `mod_vosk` recognises as a final result.

    It searches the unparsed message: `""` means no result, and `"partial"` means a partial one.
    """
    vosk_fields = {key: record[key] for key in ("text", "alternatives") if key in record}
    text = json.dumps(_remove_empty_strings(record) | vosk_fields)
    text = _JSON_ESCAPE.sub(lambda match: r"\u0022" if match[0] == r"\"" else match[0], text)
    return text.replace('"partial"', r'"\u0070artial"')


def _remove_empty_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _remove_empty_strings(item) for key, item in value.items() if item != ""}
    if isinstance(value, list | tuple):
        return [_remove_empty_strings(item) for item in value if item != ""]
    return value
