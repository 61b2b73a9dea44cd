"""`spellplan studio`: a knowledge folder and some recordings, in a local page."""
