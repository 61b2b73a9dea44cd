"""The knowledge folder on disk: saves that are whole, can be undone and overwrite nobody's work."""

import hashlib
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import UsageError
from ..inputs.text import read_text
from ..outputs import write_whole

KNOWLEDGE, EXPECTATIONS = ".kb", ".expect"
Contents = Mapping[str, bytes | None]  # by file name; None for a file that is not there


class Conflict(UsageError):
    """A file is no longer as the studio last saw it."""


class File(NamedTuple):
    text: str
    version: str  # of the bytes on disk that the text is, or was edited from; "" if there are none


class _Save(NamedTuple):
    before: Contents
    after: Contents


def _version(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def _editable(name: str) -> bool:
    path = PurePosixPath(name)
    plain = not path.is_absolute() and not any(part.startswith(".") for part in path.parts)
    return (
        plain and path.suffix.lower() in (KNOWLEDGE, EXPECTATIONS) and not {"\\", "\0"} & set(name)
    )


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._decoded: dict[str, File] = {}
        self._saves: list[_Save] = []
        self._lock = threading.RLock()

    def inside(self, name: str) -> Path:
        """A path to write to, which no link leads out of the folder."""
        path = self.root / name
        if not path.resolve().is_relative_to(self.root.resolve()):
            raise UsageError(f"{name} leads out of {self.root}, so the studio does not write to it")
        return path

    def files(self) -> dict[str, File]:
        """The knowledge and its expectations, as they are on disk now."""
        paths = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*")}
        found = {}
        with self._lock:
            for name, path in sorted(paths.items()):
                if _editable(name) and (version := _version(self._content(name))):
                    known = self._decoded.get(name)
                    unchanged = known and known.version == version
                    found[name] = known if known and unchanged else File(read_text(path), version)
            self._decoded = found
        return found

    def texts(self, edits: Mapping[str, str]) -> dict[str, str]:
        """The text of each file, with the edits that are not saved yet."""
        self._check_names(edits)
        return {name: file.text for name, file in self.files().items()} | dict(edits)

    @property
    def can_undo(self) -> bool:
        return bool(self._saves)

    def check_writable(self, files: Mapping[str, File]) -> None:
        """Raise if one of `files` is not editable, is outside the directory or changed on disk."""
        self._check_names(files)
        for name in files:
            self.inside(name)
        self._check_versions({name: file.version for name, file in files.items()})

    def save(self, files: Mapping[str, File]) -> dict[str, str]:
        """Write all of the files or none, and give their new versions."""
        with self._lock:
            self.check_writable(files)
            before = {name: self._content(name) for name in files}
            after = {name: _encoded(file.text, before[name]) for name, file in files.items()}
            self._replace(before, after)
            self._saves.append(_Save(before, after))
        return {name: _version(content) for name, content in after.items()}

    def undo(self) -> list[str]:
        """Put back the bytes that the last save replaced, and give the files' names."""
        with self._lock:
            if not self._saves:
                raise UsageError("there is no save to undo")
            before, after = self._saves[-1]
            self._check_versions({name: _version(content) for name, content in after.items()})
            self._replace(after, before)
            self._saves.pop()
        return list(before)

    def _content(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def _check_names(self, files: Mapping[str, object]) -> None:
        if wrong := [name for name in files if not _editable(name)]:
            raise UsageError(f"{wrong[0]!r} is not a .kb or .expect file in {self.root}")

    def _check_versions(self, versions: Mapping[str, str]) -> None:
        stale = [name for name in versions if versions[name] != _version(self._content(name))]
        if stale:
            raise Conflict(f"{', '.join(stale)} changed in another editor, so nothing was written")

    def _replace(self, old: Contents, new: Contents) -> None:
        paths = {name: self.inside(name) for name in new}
        with ExitStack() as undo:
            for name, path in paths.items():
                _put(path, new[name])
                undo.callback(_put, path, old[name])
            undo.pop_all()


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
    else:
        write_whole(path, content)


def _encoded(text: str, old: bytes | None) -> bytes:
    """UTF-8, with the line ends that the file had."""
    ending = "\r\n" if old and b"\r\n" in old else "\n"
    return text.replace("\n", ending).encode(errors="replace")
