"""Print symbols as they are spoken, from raw 16-bit mono audio at 16 kHz on standard input.

arecord -q -t raw -f S16_LE -r 16000 | python examples/microphone.py
"""

import sys

import numpy as np
from spellplan import Recognizer

stream = Recognizer().stream(16000)
while chunk := sys.stdin.buffer.read(640):  # 20 ms
    for symbol in stream.feed(np.frombuffer(chunk, "<i2")):
        print(symbol.symbol, end=" ", flush=True)
print(*(symbol.symbol for symbol in stream.finish()))
