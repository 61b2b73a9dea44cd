"""Ask for a postcode, read it back, and take yes or no, all in one call to `spellplan serve`.

    arecord -q -t raw -f S16_LE -r 16000 | python examples/service/dialogue.py

The caller's voice is raw 16-bit mono on standard input, and the prompts are printed.
"""

import argparse
import json
import sys
from typing import Any

from websockets.sync.client import ClientConnection, connect

RATE = 16000
CHUNK = 2 * RATE // 25  # bytes in 40 ms
TRIES = 3


def ask(call: ClientConnection, prompt: str, pattern: str) -> dict[str, Any]:
    """Send audio until the service ends the answer. Each chunk gets one reply."""
    print(prompt, flush=True)
    call.send(json.dumps({"config": {"sample_rate": RATE, "pattern": pattern}}))
    while True:
        chunk = sys.stdin.buffer.read(CHUNK)
        call.send(chunk or json.dumps({"reset": 1}))
        reply = json.loads(call.recv())
        if "error" in reply:
            sys.exit(reply["error"])
        if reply.get("reason") == "interrupted":
            sys.exit("The service cut the call off.")
        if not chunk and reply["status"] == "no-speech":
            sys.exit("The caller hung up.")
        if "text" in reply:
            return reply


def confirmed(call: ClientConnection, read_back: str) -> bool:
    prompt = f"I heard {read_back}. Is that right?"
    for _ in range(TRIES):
        answer = ask(call, prompt, "yes|no")
        if answer["status"] == "ok":
            return answer["value"] == "yes"
        prompt = "Please say yes or no."
    return False


def select_code(answer: dict[str, Any]) -> dict[str, Any] | None:
    """Return the code to read back: an accepted one, or one rejected only for its confidence."""
    if answer["status"] == "ok":
        return answer
    return answer.get("candidate") if answer.get("rejection") == "low-confidence" else None


def take_postcode(call: ClientConnection) -> str | None:
    prompt = "Please spell your postcode."
    for _ in range(TRIES):
        answer = ask(call, prompt, "uk-postcode")
        code = select_code(answer)
        if code and confirmed(call, code["read_back"]):
            return code["value"]
        if answer.get("rejection") == "not-allowed":
            prompt = "That is not a UK postcode. Please spell it again."
        else:
            prompt = "Sorry. Please spell it again."
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--service", default="ws://127.0.0.1:2700/")
    with connect(parser.parse_args().service, proxy=None) as call:
        postcode = take_postcode(call)
    if not postcode:
        sys.exit("Sorry, I could not take your postcode.")
    print(f"Thank you. Your postcode is {postcode}.")


if __name__ == "__main__":
    main()
