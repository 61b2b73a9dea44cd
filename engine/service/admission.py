"""Who is let in, how long a client is waited for, and the way to a stop."""

import asyncio
import math
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from .capacity import CapacityEstimator
from .limits import MAX_OPEN_CALLS_PER_JOB, MAX_UPLOADS_PER_JOB, Limits, Refusal
from .metrics import OPEN

STOPPING = "the service is stopping"
ACTIVE_TIMEOUT_S = 10  # a call that has sent nothing for longer does not count as load


@dataclass(eq=False)
class CallSlot:
    last_active_time: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class UploadSlot:
    byte_count: int = 0
    is_queued: bool = False  # whether the whole body has arrived


class Admission:
    """Calls and uploads have separate workers, so neither counts toward the other's limit."""

    def __init__(self, limits: Limits, job_count: int) -> None:
        self.limits = limits
        self.estimator = CapacityEstimator(job_count)
        self.closes_at = math.inf  # by the event loop's clock
        self._max_open_calls = limits.max_calls or MAX_OPEN_CALLS_PER_JOB * job_count
        self._max_uploads = limits.max_calls or MAX_UPLOADS_PER_JOB * job_count
        self._calls: set[CallSlot] = set()
        self._uploads: set[UploadSlot] = set()
        self._waits: set[asyncio.Timeout] = set()

    @property
    def open(self) -> int:
        return len(self._calls) + len(self._uploads)

    @property
    def stopping(self) -> bool:
        return self.closes_at < math.inf

    def get_call_capacity(self) -> int:
        measured = min(self.estimator.get_call_capacity(), self._max_open_calls)
        return self.limits.max_calls or measured

    @contextmanager
    def admit_call(self) -> Iterator[CallSlot]:
        self._check_not_stopping()
        if len(self._calls) >= self._max_open_calls:
            message = f"the service is at its limit of {self._max_open_calls} calls at once"
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        cutoff = time.monotonic() - ACTIVE_TIMEOUT_S
        active_count = sum(call.last_active_time > cutoff for call in self._calls)
        if active_count >= (capacity := self.get_call_capacity()):
            message = f"the service is at its measured capacity of {capacity} live calls"
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        with _track_slot(self._calls, CallSlot(), "call") as slot:
            yield slot

    @contextmanager
    def admit_upload(self) -> Iterator[UploadSlot]:
        """Until `queue_upload`, an upload counts only by the bytes that it has sent."""
        self._check_not_stopping()
        with _track_slot(self._uploads, UploadSlot(), "upload") as slot:
            yield slot

    def reserve_memory(self, slot: UploadSlot, byte_count: int) -> None:
        total = byte_count + sum(upload.byte_count for upload in self._uploads)
        if total > self._max_uploads * self.limits.max_bytes:
            megabytes = self._max_uploads * self.limits.max_megabytes
            message = f"the service is at its limit of {megabytes:g} MB of uploads at once"
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        slot.byte_count += byte_count

    def queue_upload(self, slot: UploadSlot) -> None:
        if sum(upload.is_queued for upload in self._uploads) >= self._max_uploads:
            message = f"the service is at its limit of {self._max_uploads} uploads at once"
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
        slot.is_queued = True

    def _check_not_stopping(self) -> None:
        if self.stopping:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, STOPPING)

    async def wait_for[T](
        self, client: Awaitable[T], failing: str, timeout_s: float | None = None
    ) -> T:
        """Wait for a client until the closing time, and for `timeout_s` or the idle limit."""
        idle = timeout_s or self.limits.idle_seconds
        deadline = min(asyncio.get_running_loop().time() + idle, self.closes_at)
        wait = asyncio.timeout_at(deadline)
        try:
            async with wait:
                self._waits.add(wait)
                return await client
        except TimeoutError:
            self.check_open()
            message = f"{failing} within the limit of {idle:g} seconds"
            raise Refusal(HTTPStatus.REQUEST_TIMEOUT, message) from None
        finally:
            self._waits.discard(wait)

    def check_open(self) -> None:
        if asyncio.get_running_loop().time() >= self.closes_at:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, STOPPING)

    def close_in(self, seconds: float) -> None:
        self.closes_at = min(self.closes_at, asyncio.get_running_loop().time() + seconds)
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(min(wait.when() or math.inf, self.closes_at))


@contextmanager
def _track_slot[T](slots: set[T], slot: T, kind: str) -> Iterator[T]:
    slots.add(slot)
    try:
        with OPEN.labels(kind).track_inprogress():
            yield slot
    finally:
        slots.remove(slot)
