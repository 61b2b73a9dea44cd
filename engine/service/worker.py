"""A worker process, as the service sees it. `tasks.py` is its program."""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from ..errors import SpellplanError
from .limits import Refusal
from .log import log

HEADER = 8  # bytes, which give the length of the message that follows


def framed(message: Any) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER) + data


class Worker:
    """Starts at once, and answers in the order in which it is asked."""

    def __init__(self) -> None:
        self.users = 0
        self.hurry = asyncio.Lock()  # calls that send faster than real time take turns with this
        self._replies: deque[asyncio.Future[Any]] = deque()
        self._early = bytearray()  # what was asked before the process existed
        self._write: Callable[[bytes], None] = self._early.extend
        self.running = asyncio.create_task(self._run())
        self.running.add_done_callback(self._fail_the_rest)

    @property
    def alive(self) -> bool:
        return not (self.running.done() or self.running.cancelling())

    def ask(self, task: str, *arguments: Any) -> asyncio.Future[Any]:
        reply = asyncio.get_running_loop().create_future()
        self._replies.append(reply)
        if self.alive:
            self._write(framed((task, arguments)))
        else:
            self._fail_the_rest()
        return reply

    def tell(self, task: str, *arguments: Any) -> None:
        """Ask, without wanting the reply."""
        if self.alive:
            self.ask(task, *arguments).cancel()

    def stop(self) -> None:
        if self.alive:
            self.running.cancel()

    async def _run(self) -> None:
        program = (sys.executable, "-P", "-m", f"{__package__}.tasks")
        process = await asyncio.create_subprocess_exec(*program, stdin=PIPE, stdout=PIPE)
        assert process.stdin and process.stdout
        try:
            self._write = process.stdin.write
            self._write(bytes(self._early))
            self._early.clear()
            while True:
                length = int.from_bytes(await process.stdout.readexactly(HEADER))
                self._deliver(pickle.loads(await process.stdout.readexactly(length)))
        except asyncio.IncompleteReadError:
            log.error("a worker process ended with status %s", await process.wait())
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    def _deliver(self, outcome: Any) -> None:
        reply = self._replies.popleft()
        if reply.cancelled():
            return
        if isinstance(outcome, SpellplanError):
            reply.set_exception(outcome)
        else:
            reply.set_result(outcome)

    def _fail_the_rest(self, _: object = None) -> None:
        while self._replies:
            message = "a worker process ended, perhaps for lack of memory; try again"
            self._deliver(Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, message))
