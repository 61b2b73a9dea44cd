"""Bytes from a file or a pipe, with a look ahead."""

from collections.abc import Iterator
from math import inf
from typing import BinaryIO

CHUNK = 1 << 16  # bytes


class Reader:
    """On an unbuffered pipe, `read` gives what has arrived and waits for no more."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._ahead = file, bytearray()
        self.position = 0

    def peek(self, count: int, at: int = 0) -> bytes:
        """`count` bytes from `at` bytes ahead, left unread; fewer only at the end."""
        while len(self._ahead) < at + count and (more := self._file.read(CHUNK)):
            self._ahead += more
        return bytes(self._ahead[at : at + count])

    def read(self, most: int) -> bytes:
        data = bytes(self._ahead[:most]) or self._file.read(most)
        del self._ahead[:most]
        self.position += len(data)
        return data

    def chunks(self, count: float = inf) -> Iterator[bytes]:
        """The next `count` bytes, or as many as there are."""
        end = self.position + count
        while self.position < end and (data := self.read(int(min(CHUNK, end - self.position)))):
            yield data

    def skip(self, count: int) -> None:
        for _ in self.chunks(count):
            pass
