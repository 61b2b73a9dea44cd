"""Recognise many recordings, in order: here, in several processes, or on a Dask cluster."""

import io
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

from ..errors import InputError, SpellplanError, UsageError
from ..inputs.audio import Source
from ..results import Result

AHEAD = 8  # recordings in hand for each worker
_POLL_S = 1.0
Progress = Callable[[float], None]


class Recognizes(Protocol):
    """A recognizer that can be pickled, and shared between a worker's threads."""

    def recognize(self, source: Source, *, progress: Progress | None = None) -> Result: ...


def attempt(recognizer: Recognizes, source: Source, progress: Progress | None = None) -> Result:
    """The result; for a bad recording, one with the status "error"."""
    try:
        return recognizer.recognize(source, progress=progress)
    except InputError as error:
        return Result("error", "", error=str(error))


def recognize_all(
    recognizer: Recognizes,
    paths: Sequence[str],
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """A result for each path, as from `attempt`."""
    if scheduler:
        return _on_cluster(recognizer, paths, scheduler)
    if min(jobs, len(paths)) > 1:
        return _in_processes(recognizer, paths, min(jobs, len(paths)))
    return (attempt(recognizer, path, progress) for path in paths)


def _in_order(submit: Callable[[str], Any], paths: Sequence[str], ahead: int) -> Iterator[Any]:
    """A future for each path, with only so many submitted and not yet handed over."""
    futures = map(submit, paths)
    waiting = deque(islice(futures, ahead))
    while waiting:
        yield waiting.popleft()
        waiting.extend(islice(futures, 1))


_worker = SimpleNamespace()  # in a worker process, holds its recognizer


def _keep(recognizer: Recognizes) -> None:
    _worker.recognizer = recognizer


def _run_kept(path: str) -> Result:
    return attempt(_worker.recognizer, path)


def _in_processes(recognizer: Recognizes, paths: Sequence[str], jobs: int) -> Iterator[Result]:
    from .processes import worker_pool

    with worker_pool(jobs, partial(_keep, recognizer)) as pool:
        for future in _in_order(lambda path: pool.submit(_run_kept, path), paths, AHEAD * jobs):
            yield future.result()


def _same(recognizer: Recognizes) -> Recognizes:
    return recognizer


def _run_sent(recognizer: Recognizes, path: str, audio: bytes) -> Result:
    file = io.BytesIO(audio)
    file.name = path
    return attempt(recognizer, file)


def _awaited(future: Any, client: Any, address: str, patience_s: float) -> Result:
    """A task's result. A cluster with no workers is waited for, aloud, and not for ever."""
    idle_s = 0.0
    while True:
        with suppress(TimeoutError):
            return future.result(_POLL_S)
        idle_s = 0 if client.nthreads() else idle_s + _POLL_S
        if idle_s > patience_s:
            raise SpellplanError(f"the scheduler at {address} has no workers; start some")
        if idle_s == _POLL_S:
            print(f"{address} has no workers; waiting {patience_s:g} s for one", file=sys.stderr)


def _on_cluster(recognizer: Recognizes, paths: Sequence[str], address: str) -> Iterator[Result]:
    """The knowledge, the list and the audio are all sent, so workers need no shared disk."""
    import logging
    import warnings
    from concurrent.futures import CancelledError

    try:
        from distributed import Client
        from distributed.client import ClosedClientError
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask: install Spellplan with the extra [cluster]"
        ) from None
    warnings.filterwarnings("ignore", "Sending large graph")
    for name in ("distributed", "distributed.client"):  # they log tracebacks as they retry
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no scheduler at {address}: {error}") from None
    try:
        with client:
            yield from _gathered(client, address, recognizer, paths)
    except CancelledError, OSError, ClosedClientError:
        raise SpellplanError(f"the scheduler at {address} stopped answering") from None


def _gathered(
    client: Any, address: str, recognizer: Recognizes, paths: Sequence[str]
) -> Iterator[Result]:
    import dask
    from distributed import KilledWorker

    patience_s = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    # As a task and not scattered data, so that it is made again if its worker dies.
    shared = client.submit(_same, recognizer, pure=False)

    def submit(path: str) -> Any:
        try:
            audio = Path(path).read_bytes()
        except OSError:
            return None
        return client.submit(_run_sent, shared, path, audio, pure=False)

    ahead = AHEAD * max(1, sum(client.nthreads().values()))
    for path, future in zip(paths, _in_order(submit, paths, ahead)):
        try:
            yield (
                _awaited(future, client, address, patience_s)
                if future
                else attempt(recognizer, path)
            )
        except KilledWorker:
            yield Result("error", "", error=f"{path}: every worker that took it died")
