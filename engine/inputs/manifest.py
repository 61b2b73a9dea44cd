"""Manifests: tables of recordings with their transcripts."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .folders import find_sidecar, recordings_in
from .tables import read_table
from .text import read_text


class Entry(NamedTuple):
    path: Path
    text: str
    speaker: str
    where: str  # manifest:line, for messages
    weight: float = 1.0  # how often learning draws it, against the others


def read_manifest(path: Path, columns: tuple[str, ...] = ("path", "text")) -> list[Entry]:
    entries = []
    for line, row in read_table(path, columns):
        where, audio = f"{path}:{line}", path.parent / row["path"]
        if not row["path"]:
            raise InputError(f"{where}: the row has no path")
        if "\\" in row["path"] and not audio.exists():
            audio = path.parent / row["path"].replace("\\", "/")
        entries.append(
            Entry(audio, row.get("text", ""), " ".join(row.get("speaker", "").split()), where)
        )
    if not entries:
        raise InputError(f"{path}: the manifest has no rows")
    return entries


def _list_manifests(directory: Path) -> list[Path]:
    paths = directory.glob("*.[ct]sv", case_sensitive=False)
    return sorted(path for path in paths if not path.name.startswith("."))


def read_labelled(sources: Iterable[str]) -> list[Entry]:
    """Manifests, and folders that hold manifests or a .txt transcript beside each recording."""
    entries = []
    for source in map(Path, sources):
        tables = _list_manifests(source) if source.is_dir() else [source]
        for table in tables:
            entries += read_manifest(table)
        for audio in [] if tables else recordings_in(source):
            transcript = find_sidecar(audio, ".txt")
            entries.append(
                Entry(audio, read_text(transcript), audio.parent.name, f"{transcript}:1")
            )
    return entries
