"""A British postcode: the pattern settles letters against digits, such as A against 8."""

from pathlib import Path

from spellplan import Recognizer

recognizer = Recognizer(pattern="uk-postcode")
result = recognizer.recognize(Path(__file__).with_name("service") / "postcode.flac")

print(result.value or result.status)
