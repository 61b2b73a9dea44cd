"""A pool of worker processes that never outlives its work or its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from ..errors import SpellplanError


def _start(prepare: Callable[[], None] | None) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=follow_parent, daemon=True).start()
    if prepare:
        prepare()


@contextmanager
def worker_pool(
    count: int, prepare: Callable[[], None] | None = None
) -> Iterator[ProcessPoolExecutor]:
    # A forked worker starts at once, with the knowledge and any list already in memory.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, context, _start, (prepare,)) as pool:
        try:
            yield pool
        except BrokenExecutor:
            raise SpellplanError(
                "a worker process was killed, perhaps for lack of memory"
            ) from None
        except BaseException:  # Ctrl-C, or nobody wants the results any more
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
