"""A WebSocket that speaks the protocol of Vosk's server.

Its clients count on one reply to each message of audio, on none to `config`, and on every message
having `partial` or `text`.
"""

import json
import math
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from http import HTTPStatus
from typing import Any

from starlette import status
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from ..errors import SpellplanError
from . import metrics, telephony
from .admission import Admission, CallSlot
from .call_audio import AudioParser
from .commands import parse_command
from .limits import Refusal, status_of
from .options import CallOptions, parse_query
from .replies import Final, Reply
from .worker import Worker

STEP_S = 0.2  # a long message is passed on in parts, so that other calls get their turns
AHEAD_S = 1.0  # a call whose audio is further ahead of the clock is not live
# A call may use so many processor seconds, and this many more for each second of its audio.
WORK_S, WORK_SHARE = 2.0, 0.5
_CLOSE_CODES = {
    HTTPStatus.INTERNAL_SERVER_ERROR: status.WS_1011_INTERNAL_ERROR,
    HTTPStatus.SERVICE_UNAVAILABLE: status.WS_1012_SERVICE_RESTART,
}
_MAX_REASON = 123  # bytes in a close frame
_AUDIO, _REPLIES = metrics.AUDIO.labels("call"), metrics.REPLIES.labels("call")


class Connection:
    def __init__(
        self, socket: WebSocket, worker: Worker, admission: Admission, slot: CallSlot
    ) -> None:
        self._socket, self._worker, self._admission, self._slot = socket, worker, admission, slot
        self._options = CallOptions().changed(parse_query(socket.query_params.multi_items()))
        self._began = time.monotonic()
        self._heard = self._worked = 0.0  # seconds of audio, and of the processor
        self._parser = AudioParser()
        self._bytes = 0
        self._held = bytearray()  # audio that the worker has no use for yet
        self._last = Reply((), json.dumps({"partial": ""}), 0.0)
        self._gap_s = 0.0  # spent waiting for messages since the last audio
        self._is_telephony_client = True  # until a message that such a module would not send
        limits = admission.limits
        is_asterisk = telephony.ASTERISK_SUBPROTOCOL in socket.scope.get("subprotocols", ())
        is_exempt = is_asterisk and not limits.idle_limit_applies_to_asterisk
        self._idle_timeout_s = limits.max_call_seconds if is_exempt else limits.idle_seconds

    async def serve(self) -> None:
        """An error that it raises has come before the handshake."""
        try:
            await self._worker.ask("open", id(self), self._options)
            await self._socket.accept()
            with suppress(WebSocketDisconnect, Refusal):  # the client is gone, or reads no more
                await self._converse()
        finally:
            self._worker.tell("close", id(self))

    async def _converse(self) -> None:
        try:
            while await self._take_message():
                self._check_limits()
        except SpellplanError as error:
            await self._break_off(error)
        else:
            await self._send({"type": "websocket.close", "code": status.WS_1000_NORMAL_CLOSURE})

    async def _take_message(self) -> bool:
        """Whether more are to come."""
        message = await self._receive_message()
        if message.get("bytes") is not None:
            self._is_telephony_client &= len(message["bytes"]) == telephony.BLOCK_BYTES
            with _REPLIES.time():
                await self._process_audio(message["bytes"])
            return True
        self._is_telephony_client = False
        command = parse_command(message["text"])
        if command.config is not None:
            self._options = self._options.changed(command.config)
            await self._step("configure", self._options)
        elif command.reset:
            await self._give(await self._step("reset"))
        if command.eof:
            await self._give(await self._step("interrupt" if command.interrupted else "finish"))
        return not command.eof

    async def _receive_message(self) -> Message:
        start = time.monotonic()
        receiving = self._socket.receive()
        message = await self._admission.wait_for(receiving, "no message came", self._idle_timeout_s)
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        self._slot.last_active_time = time.monotonic()
        self._gap_s += self._slot.last_active_time - start
        return message

    async def _process_audio(self, message: bytes) -> None:
        """Send each answer that `message` ends, or else one partial result."""
        final_count = 0
        gap_s, self._gap_s = self._gap_s, 0.0
        default_gap_s = telephony.DEFAULT_GAP_S if self._is_telephony_client else math.inf
        if self._bytes and gap_s > (self._options.wait_gap or default_gap_s):
            final_count += await self._give(await self._step("abandon_answer"))
            if self._is_telephony_client and self._options.encoding == "16-bit":
                message = telephony.silence_stale_speech(message)
        is_first = self._parser.format is None
        samples = self._parser.extract_samples(message, self._options.audio_format)
        if audio_format := self._parser.format:
            if is_first:
                await self._step("start_audio", audio_format)
            final_count += await self._feed_samples(samples, audio_format.bytes_per_second)
        if not final_count:
            await self._say(self._last.partial)

    async def _feed_samples(self, samples: bytes, bytes_per_second: int) -> int:
        """Pass `samples` to the worker in steps. Return the number of answers that were sent."""
        step_bytes, final_count = round(STEP_S * bytes_per_second), 0
        for offset in range(0, len(samples), step_bytes):
            part = samples[offset : offset + step_bytes]
            self._held += part
            self._bytes += len(part)
            self._heard = self._bytes / bytes_per_second
            self._check_limits()
            _AUDIO.inc(len(part) / bytes_per_second)
            if self._heard >= self._last.next_look:
                async with nullcontext() if self._is_live() else self._worker.hurry:
                    finals = await self._step()
                final_count += await self._give(finals)
        return final_count

    def _is_live(self) -> bool:
        return self._heard - (time.monotonic() - self._began) <= AHEAD_S

    def _check_limits(self) -> None:
        self._admission.check_open()
        longest = self._admission.limits.max_call_seconds
        if max(self._heard, time.monotonic() - self._began) > longest:
            message = f"the call is longer than the limit of {longest:g} seconds"
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        if self._worked > WORK_S + WORK_SHARE * self._heard:
            message = "the call takes more than its share of the processor; simplify its options"
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message)

    async def _step(self, command: str = "", *arguments: Any) -> tuple[Final, ...]:
        """Give the call's `Session` the audio so far, and then any command."""
        audio, self._held = bytes(self._held), bytearray()
        self._last, duration = await self._worker.ask("step", id(self), audio, command, *arguments)
        self._worked += duration.cpu_s
        self._slot.last_active_time = time.monotonic()  # a long message is load until it is done
        if self._parser.format and self._is_live():
            audio_s = len(audio) / self._parser.format.bytes_per_second
            self._admission.estimator.record_step(audio_s, duration.elapsed_s)
        return self._last.finals

    async def _break_off(self, error: SpellplanError) -> None:
        """Send any answer in progress as interrupted, then `error`."""
        cause = status_of(error)
        metrics.REFUSALS.labels(cause.value).inc()
        if cause not in (HTTPStatus.INTERNAL_SERVER_ERROR, HTTPStatus.TOO_MANY_REQUESTS):
            with suppress(SpellplanError):
                finals = await self._step("interrupt")
                await self._give([final for final in finals if final.status != "no-speech"])
        await self._say(json.dumps({"status": "error", "error": str(error), "text": ""}))
        code = _CLOSE_CODES.get(cause, status.WS_1008_POLICY_VIOLATION)
        reason = str(error).encode("ascii", "replace")[:_MAX_REASON].decode()
        await self._send({"type": "websocket.close", "code": code, "reason": reason})

    async def _give(self, finals: Sequence[Final]) -> int:
        """Send `finals`, and return their number."""
        for final in finals:
            metrics.ANSWERS.labels("call", final.status).inc()
            await self._say(final.json)
        return len(finals)

    async def _say(self, text: str) -> None:
        await self._send({"type": "websocket.send", "text": text})

    async def _send(self, message: dict[str, Any]) -> None:
        await self._admission.wait_for(self._socket.send(message), "the replies were not read")
