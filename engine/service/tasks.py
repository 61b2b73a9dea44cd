"""The program of a worker process: it does the tasks on its standard input, one at a time."""

import gc
import os
import pickle
import signal
import sys
import time
from http import HTTPStatus
from typing import Any

from ..errors import SpellplanError
from . import uploads
from .budget import pattern_budget
from .library import Library
from .limits import Refusal
from .log import log, start_log
from .options import CallOptions, UploadOptions
from .replies import Final, Reply, StepTime
from .sources import Sources
from .vosk import Session
from .worker import HEADER, framed

NICENESS = 10  # of a worker that takes uploads, so that live calls come first
STEP_PATTERN_S, UPLOAD_PATTERN_S = 0.2, 5.0  # processor seconds that a pattern may take


class Tasks:
    """Each method is a task that `Worker.ask` can name."""

    def __init__(self) -> None:
        self._sessions: dict[int, Session] = {}

    def read(self, sources: Sources) -> bytes:
        """Check the files, and give them in a form that no later edit can change."""
        return pickle.dumps(Library(sources))

    def load(self, snapshot: bytes) -> None:
        self._library: Library = pickle.loads(snapshot)
        Session(self._library, CallOptions()).finish()  # the first call is to be quick too
        gc.freeze()  # or every full collection would walk the knowledge and hold up the calls

    def give_way(self) -> None:
        if hasattr(os, "nice"):
            os.nice(NICENESS)

    def recognize(
        self, audio: bytes, options: UploadOptions, max_seconds: float
    ) -> tuple[Final, float]:
        with pattern_budget(UPLOAD_PATTERN_S):
            return uploads.recognize(self._library, audio, options, max_seconds)

    def open(self, call: int, options: CallOptions) -> None:
        self._sessions[call] = Session(self._library, options)

    def step(
        self, call: int, audio: bytes, command: str, *arguments: Any
    ) -> tuple[Reply, StepTime]:
        """Feed `audio` to the call, then run the method of its session that `command` names."""
        cpu_start, start, session = time.process_time(), time.monotonic(), self._sessions[call]
        with pattern_budget(STEP_PATTERN_S):
            events = session.feed(audio) if audio else ()
            if command:
                events += getattr(session, command)(*arguments)
        reply = session.reply(events)
        return reply, StepTime(time.process_time() - cpu_start, time.monotonic() - start)

    def close(self, call: int) -> None:
        self._sessions.pop(call, None)


def _outcome(tasks: Tasks, request: bytes) -> Any:
    name, arguments = pickle.loads(request)
    try:
        return getattr(tasks, name)(*arguments)
    except SpellplanError as error:
        return error
    except Exception:
        log.exception("a task failed")
        return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "an internal error; see the service's log")


def main() -> None:
    """Ends when the service closes its input, so a signal to the whole group cuts off no call."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    start_log()
    requests, replies = sys.stdin.buffer, open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    tasks = Tasks()
    while header := requests.read(HEADER):
        replies.write(framed(_outcome(tasks, requests.read(int.from_bytes(header)))))
        replies.flush()


if __name__ == "__main__":
    main()
