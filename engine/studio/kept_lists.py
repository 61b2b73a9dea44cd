"""The lists in which the studio records kept audio files and their transcripts."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..inputs.manifest import Entry, read_manifest
from ..inputs.tables import read_table
from ..inputs.text import read_text
from ..outputs import write_whole
from ..workbench.expectations import get_recording_path
from .folder import Folder

Purpose = Literal["manifest", "expectation", "voice"]
HOME = "recordings"  # in the knowledge directory
LISTS: dict[Purpose, str] = {
    "manifest": f"{HOME}/kept.tsv",
    "expectation": f"{HOME}/kept.expect",
    "voice": f"{HOME}/voice.tsv",
}
_HEADER = "path\ttext"


class KeptList:
    """One of `LISTS`. Lines that the user wrote, such as comments, are preserved."""

    def __init__(self, folder: Folder, purpose: Purpose) -> None:
        self._folder, self._purpose = folder, purpose
        self.path = folder.root / LISTS[purpose]

    def read_entries(self) -> list[Entry]:
        """Return the rows of a list that is a manifest."""
        has_rows = self.path.is_file() and read_table(self.path, ("path",))
        return read_manifest(self.path) if has_rows else []

    def read_audio_paths(self) -> list[Path]:
        if self._purpose == "expectation":
            return list(filter(None, map(self._get_audio_path, self._read_lines())))
        return [entry.path for entry in self.read_entries()]

    def add_line(self, audio_path: Path, text: str, replaced_paths: Collection[Path]) -> None:
        """Append a line, removing those of `replaced_paths` and an earlier take of a prompt."""
        lines = self._read_lines_without(replaced_paths)
        if self._purpose == "voice":
            lines = [line for line in lines if not line.endswith(f"\t{text}")]
        if self._purpose == "expectation":
            self._write_lines([*lines, f"recording {audio_path.name} gives {text}"])
        else:
            self._write_lines([*(lines or [_HEADER]), f"{audio_path.name}\t{text}"])

    def remove_lines(self, audio_paths: Collection[Path]) -> None:
        self._write_lines(self._read_lines_without(audio_paths))

    def _get_audio_path(self, line: str) -> Path | None:
        is_expectation = self._purpose == "expectation"
        name = get_recording_path(line) if is_expectation else line.partition("\t")[0].strip(' "')
        return self.path.parent / name if name else None

    def _read_lines(self) -> list[str]:
        return read_text(self.path).splitlines() if self.path.is_file() else []

    def _read_lines_without(self, audio_paths: Collection[Path]) -> list[str]:
        lines = self._read_lines()
        if self._purpose != "expectation" and lines and lines[0] != _HEADER:
            raise InputError(f"{self.path}:1: the studio edits only the columns path and text")
        return [line for line in lines if self._get_audio_path(line) not in audio_paths]

    def _write_lines(self, lines: list[str]) -> None:
        write_whole(self._folder.inside(LISTS[self._purpose]), "".join(f"{x}\n" for x in lines))
