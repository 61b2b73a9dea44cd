"""The workers that serve one version of the knowledge and lists."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from operator import attrgetter

from .sources import Sources
from .worker import Worker


class Pool:
    """Calls and uploads have separate workers, so that no upload holds up a live call."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._snapshot = b""
        self._live: list[Worker] = []
        self._uploading: list[Worker] = []  # more are started as they are needed
        self._turns = asyncio.Semaphore(jobs)
        self._retired = False

    async def start(self, sources: Sources) -> None:
        """Raises what is wrong with the files."""
        self._live = [Worker() for _ in range(self._jobs)]
        self._uploading = [reader := Worker()]
        self._snapshot = await reader.ask("read", sources)
        await asyncio.gather(*(worker.ask("load", self._snapshot) for worker in self.workers))
        reader.tell("give_way")

    @property
    def workers(self) -> list[Worker]:
        return [*self._live, *self._uploading]

    @contextmanager
    def for_call(self) -> Iterator[Worker]:
        self._live = [worker if worker.alive else self._another() for worker in self._live]
        with self._using(min(self._live, key=attrgetter("users"))) as worker:
            yield worker

    @asynccontextmanager
    async def for_upload(self) -> AsyncIterator[Worker]:
        """A worker with nothing else to do, once there is one."""
        async with self._turns:
            self._uploading = [worker for worker in self._uploading if worker.alive]
            free = next((worker for worker in self._uploading if not worker.users), None)
            if not free:
                self._uploading.append(free := self._another())
                free.tell("give_way")
            with self._using(free):
                yield free

    def retire(self) -> None:
        """Stop each worker as soon as its calls have ended."""
        self._retired = True
        for worker in self.workers:
            if not worker.users:
                worker.stop()

    def _another(self) -> Worker:
        worker = Worker()
        worker.tell("load", self._snapshot)
        return worker

    @contextmanager
    def _using(self, worker: Worker) -> Iterator[Worker]:
        worker.users += 1
        try:
            yield worker
        finally:
            worker.users -= 1
            if self._retired and not worker.users:
                worker.stop()
