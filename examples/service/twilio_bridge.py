"""Pass Twilio's media streams to `spellplan serve`, and print each caller's answers.

    TWILIO_AUTH_TOKEN=... python examples/service/twilio_bridge.py wss://example.com/stream

The argument is the public address of a TLS proxy in front of this bridge. A call's TwiML names it,
and each of its parameters is an option of the service:

    <Connect><Stream url="wss://example.com/stream">
      <Parameter name="pattern" value="uk-postcode"/>
    </Stream></Connect>
"""

import argparse
import asyncio
import base64
import hmac
import json
import os
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response


def on_answer(call: str, answer: dict[str, Any]) -> None:
    """Where an application would look the code up, and tell Twilio what to say next."""
    detail = answer.get("value") or answer.get("error") or answer.get("rejection", "")
    if answer.get("reason") == "interrupted":
        detail = "interrupted"
    elif detail == "low-confidence" and (candidate := answer.get("candidate")):
        detail += f"; ask the caller to confirm {candidate['read_back']}"
    print(call, answer["status"], detail, flush=True)


def list_signed_urls(address: str) -> set[str]:
    """Return the forms of `address` that Twilio may sign: with or without a port or final slash.

    Twilio's own validator accepts both no port and port 80 for a `wss` URL that names none.
    """
    url = urlsplit(address)
    host = url.netloc.rpartition(":")[0] if url.port else url.netloc
    ports = [url.port] if url.port else [443, 80]
    path = url.path.removesuffix("/")
    return {
        url._replace(netloc=netloc, path=path + slash).geturl()
        for netloc in (host, *(f"{host}:{port}" for port in ports))
        for slash in ("", "/")
    }


def check_signature(
    address: str, secret: str, twilio: ServerConnection, request: Request
) -> Response | None:
    """Return a refusal unless `request` has a signature of `address`, made with `secret`."""
    given = request.headers.get("X-Twilio-Signature", "").encode(errors="replace")
    for signed in list_signed_urls(address):
        signature = base64.b64encode(hmac.digest(secret.encode(), signed.encode(), "sha1"))
        if hmac.compare_digest(given, signature):
            return None
    return twilio.respond(HTTPStatus.FORBIDDEN, "This request is not signed by Twilio.\n")


async def pass_audio(twilio: ServerConnection, spellplan: ClientConnection) -> None:
    has_stopped = False  # a stream that closes without a `stop` event was cut off
    with suppress(ConnectionClosed):
        async for text in twilio:
            message = json.loads(text)
            if has_stopped := message["event"] == "stop":
                break
            if message["event"] == "media" and message["media"]["track"] == "inbound":
                await spellplan.send(base64.b64decode(message["media"]["payload"]))
    with suppress(ConnectionClosed):
        await spellplan.send(json.dumps({"eof": 1, "interrupted": not has_stopped}))


async def pass_answers(spellplan: ClientConnection, call: str) -> None:
    with suppress(ConnectionClosed):
        async for text in spellplan:
            message = json.loads(text)
            if "text" in message:
                on_answer(call, message)


async def bridge(service: str, twilio: ServerConnection) -> None:
    message = {"event": "connected"}
    while message["event"] != "start":
        message = json.loads(await twilio.recv())
    start: Any = message["start"]
    audio = {"encoding": "mu-law", "sample_rate": start["mediaFormat"]["sampleRate"]}
    async with connect(service, proxy=None) as spellplan:
        await spellplan.send(json.dumps({"config": start.get("customParameters", {}) | audio}))
        await asyncio.gather(
            pass_audio(twilio, spellplan), pass_answers(spellplan, start["callSid"])
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("address", help="the stream's url, as the TwiML has it")
    parser.add_argument("--service", default="ws://127.0.0.1:2700/")
    parser.add_argument("--port", type=int, default=8080)
    options = parser.parse_args()
    if not (secret := os.environ.get("TWILIO_AUTH_TOKEN")):
        parser.error("set TWILIO_AUTH_TOKEN to the account's auth token")
    async with serve(
        partial(bridge, options.service),
        "127.0.0.1",
        options.port,
        process_request=partial(check_signature, options.address, secret),
    ) as server:
        print("listening on port", next(iter(server.sockets)).getsockname()[1], flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())
