"""Slow results on disk, as plain data named by a hash of all that they depend on.

A cache that is missing, damaged or unwritable only costs time.
"""

import contextlib
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib.util import source_hash
from itertools import chain
from math import prod
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ..outputs import write_whole
from .table import Table

KEPT = 60  # files; every edit of the knowledge makes a new one
_HEAD = 64  # bytes
_COMPILER = ("cache.py", "clauses.py", "parser.py", "scales.py", "table.py", "tokens.py")


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4)


def _store(path: Path, data: bytes) -> None:
    write_whole(path, _checksum(path.name, data) + data)
    for old in sorted(path.parent.glob("*.spellplan"), key=os.path.getmtime)[:-KEPT]:
        old.unlink()


def file_digest(path: Path) -> bytes:
    """Of a file's content; empty if it cannot be read."""
    import hashlib

    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
    return b""


def cached(key: Iterable[bytes], make: Callable[[], bytes]) -> bytes:
    """What `make` gives, read back if it was made before under the same key."""
    # The hash by which Python knows its own compiled files: `hashlib` would load OpenSSL.
    digest = source_hash(b"".join(map(source_hash, key)))
    folder = Path(os.environ.get("SPELLPLAN_CACHE") or user_cache_path("spellplan"))
    path = folder / f"{digest.hex()}.spellplan"
    with contextlib.suppress(OSError), path.open("rb", buffering=0) as file:
        checksum, data = file.read(4), file.read()
        if checksum == _checksum(path.name, data):
            return data
    data = make()
    with contextlib.suppress(OSError):
        _store(path, data)
    return data


def _packed(array: np.ndarray) -> bytes:
    """Its type and shape as text, and then its numbers. Each array starts on a whole `_HEAD`."""
    head = " ".join(map(str, (array.dtype.str, *array.shape))).ljust(_HEAD)
    return head.encode() + array.tobytes() + bytes(-array.nbytes % _HEAD)


def _unpacked(data: bytes) -> Iterator[np.ndarray]:
    """As views of the data. `np.load` would take several times as long as all the rest."""
    at = 0
    while at < len(data):
        kind, *lengths = data[at : at + _HEAD].decode().split()
        shape = tuple(map(int, lengths))
        array = np.frombuffer(data, kind, prod(shape), at + _HEAD)
        at += _HEAD + array.nbytes + -array.nbytes % _HEAD
        yield array.reshape(shape)


def cached_table(texts: Iterable[str], build: Callable[[], Table]) -> Table:
    """The table that `build` compiles from `texts`. Its arrays cannot be written to."""

    def make() -> bytes:
        table = build()
        return b"".join(_packed(getattr(table, name)) for name in Table.FIELDS)

    compiler = (Path(__file__).with_name(module).read_bytes() for module in _COMPILER)
    encoded = (text.encode(errors="replace") for text in texts)
    return Table(*_unpacked(cached(chain(compiler, encoded), make)))
