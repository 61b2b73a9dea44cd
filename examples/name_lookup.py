"""Look a spelled name up in a list. It comes back as the list has it."""

from pathlib import Path

from spellplan import Recognizer

here = Path(__file__).parent
result = Recognizer(entries=here / "names.txt", nbest=3).recognize(here / "audio" / "name.wav")
print(result.text or result.status)
for text, probability in result.nbest:
    print(f"  {probability:.3f}  {text}")
