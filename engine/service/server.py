"""Run the service until it is told to stop."""

import asyncio
import socket
import time
from types import FrameType
from typing import Any

import uvicorn

from ..errors import SpellplanError, UsageError
from .access import Access, is_local
from .admission import Admission
from .app import make_app
from .limits import Limits
from .log import log, start_log
from .reloading import Reloader
from .sources import Sources

FAREWELL_S = 2  # after the grace period, for the last answers to be worked out and sent


class _Server(uvicorn.Server):
    """uvicorn alone would close every WebSocket at a signal, and never drop a silent socket."""

    def __init__(self, config: uvicorn.Config, admission: Admission) -> None:
        super().__init__(config)
        self._admission = admission
        self._signals = 0
        self._last_cpu_time, self._last_tick_time = time.thread_time(), time.monotonic()
        self._unused: dict[tuple[Any, Any], float] = {}  # since when, by connection and request

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._signals += 1

    async def on_tick(self, counter: int) -> bool:
        await super().on_tick(counter)
        admission, now = self._admission, asyncio.get_running_loop().time()
        self._drop_unused(now)
        self._measure_event_loop()
        if not self._signals:
            return False
        if not admission.stopping:
            log.info("stopping; %d call(s) to finish", admission.open)
        admission.close_in(admission.limits.grace_seconds if self._signals == 1 else 0)
        return not admission.open or now > admission.closes_at + FAREWELL_S

    def _measure_event_loop(self) -> None:
        cpu_time, tick_time = time.thread_time(), time.monotonic()
        self._admission.estimator.record_event_loop_time(
            cpu_time - self._last_cpu_time, tick_time - self._last_tick_time
        )
        self._last_cpu_time, self._last_tick_time = cpu_time, tick_time

    def _drop_unused(self, now: float) -> None:
        """Sockets that send no whole request, or that do not read their last reply."""
        unused = {}
        for connection in self.server_state.connections:
            request = getattr(connection, "cycle", None)  # a WebSocket has none
            waiting = hasattr(connection, "cycle") and (not request or request.response_complete)
            if waiting or connection.transport.is_closing():
                since = unused[connection, request] = self._unused.get((connection, request), now)
                if now - since > self._admission.limits.idle_seconds:
                    connection.transport.abort()
        self._unused = unused


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SpellplanError(f"cannot listen on {host} port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # replies are small
    return listener


def serve(
    host: str, port: int, sources: Sources, jobs: int, limits: Limits, access: Access
) -> None:
    if not access.token and not is_local(host):
        raise UsageError(f"other machines can reach {host}, so set a token in SPELLPLAN_TOKEN")
    start_log()
    reloader, admission = Reloader(sources, jobs), Admission(limits, jobs)
    config = uvicorn.Config(
        make_app(reloader, admission, access),
        lifespan="off",
        log_config=None,
        access_log=False,  # an address may hold the token, or a pattern made from a code
        server_header=False,
        timeout_graceful_shutdown=FAREWELL_S,
        ws_max_size=limits.max_bytes,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # Asterisk's client reads only while it is sending audio
    )

    async def run(listener: socket.socket) -> None:
        await reloader.pool.start(sources)
        watching = asyncio.create_task(reloader.watch())
        name = f"[{host}]" if ":" in host else host
        log.info("listening on http://%s:%d", name, listener.getsockname()[1])
        await _Server(config, admission).serve([listener])
        watching.cancel()

    # Leaving the runner cancels each worker's task, which ends its process.
    with (
        _listen(host, port) as listener,
        asyncio.Runner(loop_factory=config.get_loop_factory()) as runner,
    ):
        runner.run(run(listener))
