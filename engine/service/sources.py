"""The knowledge bases and lists on disk, under the names that clients know them by."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..outputs import MODEL_FILE

Stamps = dict[Path, tuple[int, int]]


@dataclass(frozen=True)
class Sources:
    knowledge: Mapping[str, Path]  # the first is the default
    lists: Mapping[str, Path]
    columns: Mapping[str, str] = field(default_factory=dict)  # the entries' column, by list name

    def stamps(self) -> Stamps:
        """The time and size of each file, which change when it is edited."""
        paths = list(self.lists.values())
        for folder in self.knowledge.values():
            paths.append(folder / MODEL_FILE)
            for parent, _, names in os.walk(folder):
                paths += (Path(parent, name) for name in names if name.lower().endswith(".kb"))
        stamps = {}
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps
