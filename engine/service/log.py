"""The service's log, which never holds what a caller said or sent."""

import logging
import traceback
from typing import Any

log = logging.getLogger("spellplan.service")


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """An exception's type and place. Its message could quote a card number."""
        kind, _, frames = ei
        places = (f"{f.filename}:{f.lineno}" for f in reversed(traceback.extract_tb(frames)))
        return "\n  at ".join([f"  {kind.__name__}", *places])


def start_log() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Discreet("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    # Clients' broken requests are not logged, or anyone could fill the log.
    server = logging.getLogger("uvicorn.error")
    server.setLevel(logging.ERROR)
    server.addFilter(lambda record: (record.exc_info or [None])[0] is not UnicodeDecodeError)
