"""The one place that writes files: whole or not at all, and never over a user's own work."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from .errors import InputError, UsageError

WRITTEN = ".spellplan-written"  # in a knowledge folder: the SHA-256 of each file, as it was written
MODEL_FILE = "learned/acoustic.safetensors"  # in a knowledge folder
_HEAD = 4096  # bytes by which a file's kind is told


class Kind(NamedTuple):
    """A kind of output, and how every file of that kind begins."""

    name: str
    signature: bytes


PAGE = Kind("a Spellplan page", rb'(?s).{0,400}name="generator" content="Spellplan"')
RESULTS = Kind("a file of Spellplan's results", rb'\{"path": ".*", "status": "')
TEXTGRID = Kind(
    "a TextGrid that Spellplan made",
    rb'(?s)File type = "ooTextFile"\s.{0,100}\ssize = 4\s.{0,100}\sname = "symbols"',
)
LATTICE = Kind("a lattice", rb"(\d+\s\d+\s\S+\s\S+(\s\S+)?|\d+(\s\S+)?)\n")
SYMBOL_TABLE = Kind("a lattice's symbol table", rb"<eps>\s0\n")


def check_output(path: Path, kind: Kind, force: bool, alternative: str = "") -> None:
    """Refuse to replace a file, unless it is an earlier output of this kind and `force` is set."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb") as file:
        if not re.match(kind.signature, file.read(_HEAD)):
            raise UsageError(f"{path} exists and is not {kind.name}; choose another name")
    if not force:
        raise UsageError(f"{path} exists; replace it with --force{alternative}")


def write_output(path: Path, text: str, kind: Kind, force: bool) -> None:
    """`check_output`, then `write_whole`. A file that already holds this text is left alone."""
    data = text.encode(errors="replace")
    if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data):
        check_output(path, kind, force)
        write_whole(path, data)


def write_whole(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Write all of the content, or leave the file as it was. Its mode and links to it stay."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    chunks = [data] if isinstance(data, bytes) else data
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(b"".join(chunks))
        return
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = _mode(target) if target.exists() else None
        with _scratch(target.parent) as scratch:
            with (scratch / "new").open("wb") as draft:
                draft.writelines(chunks)
                draft.flush()
                os.fsync(draft.fileno())
            if mode is not None:
                (scratch / "new").chmod(mode)
            (scratch / "new").replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def append_line(path: Path, line: str) -> None:
    """Add to a file that `write_whole` began. A kill may leave the line unfinished."""
    try:
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(line + "\n")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _mode(path: Path) -> int:
    """Of a file that is about to be replaced, which renaming would do even to a read-only one."""
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, f"{path.name} is read-only")
    return stat.S_IMODE(path.stat().st_mode)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A private folder for drafts, on the same disk as what they will replace."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix=".spellplan-", dir=parent) as folder:
        yield Path(folder)


def _digest(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()


def _written(folder: Path) -> dict[str, str]:
    """The digest of each file that was last written to a knowledge folder."""
    record = folder / WRITTEN
    lines = record.read_text("utf-8", "replace").splitlines() if record.is_file() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def has_knowledge_files(directory: Path) -> bool:
    """Return whether `directory` itself holds a .kb file, with the suffix in any letter case."""
    return any(directory.glob("*.kb", case_sensitive=False))


def _knowledge_files(folder: Path) -> list[str]:
    paths = (*folder.rglob("*.kb", case_sensitive=False), folder / MODEL_FILE)
    names = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return sorted(name for name in names if "/." not in "/" + name)


def check_destination(folder: Path, overwrite: bool, names: Iterable[str] = ()) -> None:
    """Refuse a folder that holds anything, unless asked to replace the one knowledge base in it.

    `names` are the files to be written. A subfolder that has .kb files, and that neither they nor
    the last writing use, may be another knowledge base or a backup.
    """
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not has_knowledge_files(folder):
        raise UsageError(f"{folder} exists and is not a knowledge folder; choose another")
    if not overwrite:
        raise UsageError(f"{folder} exists; choose another folder, or replace it with --force")
    used = {Path(name).parent for name in (WRITTEN, *names, *_written(folder))}
    for name in _knowledge_files(folder):
        if Path(name).parent not in used and name != MODEL_FILE:
            raise UsageError(
                f"{folder / Path(name).parent} has .kb files that may be other knowledge or a "
                f"backup; move it out of {folder}, or choose another folder"
            )


def write_knowledge(
    files: Mapping[str, str | bytes], folder: Path, overwrite: bool = False
) -> Path | None:
    """Write all the files or none. Other .kb files and any old model go; the rest stays.

    If the old knowledge was edited since it was written, it is kept whole in a hidden subfolder,
    which is returned.
    """
    check_destination(folder, overwrite, files)
    encoded = {name: x.encode() if isinstance(x, str) else x for name, x in files.items()}
    digests = {name: _digest(content) for name, content in encoded.items()}
    record = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
    try:
        with ExitStack() as undo:
            if not folder.exists():
                folder.mkdir(parents=True)
                undo.callback(shutil.rmtree, folder)
            old = {*_knowledge_files(folder), *(n for n in files if (folder / n).is_file())}
            written = _written(folder)
            edited = any(
                _digest((folder / name).read_bytes()) not in (written.get(name), digests.get(name))
                for name in old
            )
            backups = (folder / f".replaced-{number}" for number in count(1))
            backup = next(path for path in backups if not path.exists()) if edited else None
            old |= {WRITTEN} if (folder / WRITTEN).exists() else set()
            _exchange(folder, sorted(old), {**encoded, WRITTEN: record.encode()}, backup)
            undo.pop_all()
    except OSError as error:
        raise InputError(f"{folder}: not written: {error.strerror or error}") from None
    return backup


def _exchange(folder: Path, old: list[str], new: Mapping[str, bytes], backup: Path | None) -> None:
    """Draft the new files, move the old ones out and the new ones in; on failure, move all back."""
    modes = {name: _mode(folder / name) for name in old}
    with _scratch(folder) as scratch, ExitStack() as undo:
        drafts, aside = scratch / "new", backup or scratch / "old"
        for name, content in new.items():
            (drafts / name).parent.mkdir(parents=True, exist_ok=True)
            (drafts / name).write_bytes(content)
            if name in modes:
                (drafts / name).chmod(modes[name])
        moves = [(folder / name, aside / name) for name in old]
        moves += [(drafts / name, folder / name) for name in new]
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
    for emptied in {(folder / name).parent for name in old}:
        if not any(emptied.iterdir()):
            emptied.rmdir()
