"""The studio's listening socket."""

import os
import socket
import zlib
from contextlib import suppress
from pathlib import Path

from ..errors import UsageError
from .guard import ADDRESS

DEFAULT_PORTS = range(20_000, 32_768)  # below the ephemeral ports of Linux, macOS and Windows


def get_default_port(directory: Path) -> int:
    """Return the same port at every start on `directory`.

    A browser stores unsaved edits per origin, so it restores them only on the same port.
    """
    return DEFAULT_PORTS[zlib.crc32(os.fsencode(directory.resolve())) % len(DEFAULT_PORTS)]


def open_listener(directory: Path, port: int | None) -> socket.socket:
    """Listen on `port`. For None, use the default port of `directory`, or else a free port."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((ADDRESS, get_default_port(directory)))
    try:
        return socket.create_server((ADDRESS, port or 0))
    except OSError as error:
        raise UsageError(
            f"port {port}: {error.strerror}; leave --port out to get a free one"
        ) from None
