#!/bin/sh
# Recognise a folder on two cores. Run it again after a kill, and it goes on where it stopped.
spellplan run "$(dirname "$0")/audio" --jobs 2 -o results.jsonl --resume
