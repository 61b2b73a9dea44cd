"""Stop a client's pattern that would keep a worker from its other calls.

A short pattern such as `(.?){900}` can take seconds to follow. Only the pattern's own code is timed
and interrupted, since nothing that calls share is half-changed there. Lookups of cached transitions
are not timed: their number depends on the width of the search, not on the pattern.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from types import FrameType

from ..phrases import pattern
from .limits import Refusal

SAMPLE_S = 0.02  # of processor time
_LOOKUPS = (pattern.Pattern.step.__code__, pattern.Pattern.accepts.__code__)


@contextmanager
def pattern_budget(seconds: float) -> Iterator[None]:
    spent = 0.0

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal spent
        if frame and frame.f_globals is vars(pattern) and frame.f_code not in _LOOKUPS:
            spent += SAMPLE_S
            if spent > seconds:
                message = "the pattern takes too long to follow; give it fewer optional parts"
                raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, message)

    if not hasattr(signal, "setitimer"):  # Windows
        yield
        return
    signal.signal(signal.SIGVTALRM, sample)
    signal.setitimer(signal.ITIMER_VIRTUAL, SAMPLE_S, SAMPLE_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
