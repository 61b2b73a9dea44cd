"""The recordings that the studio knows: those of manifests, and new ones that may be kept."""

import hashlib
import io
import re
import threading
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ..errors import InputError, SpellplanError, UsageError
from ..inputs.audio import Source, read_blocks
from ..inputs.manifest import Entry
from ..outputs import write_whole
from ..signal.spectrum import RATE
from .folder import Folder
from .kept_lists import HOME, LISTS, KeptList, Purpose

LONGEST_S = 300  # a recording is judged again after every edit
REMEMBERED = 8  # new recordings that are held in memory
Identity = bytes | Path  # the digest of a recording's samples, or its path if it is unreadable


class _New(NamedTuple):
    name: str
    samples: np.ndarray


def _read(source: Source, channel: int | None) -> np.ndarray:
    blocks, length = [], 0
    for block in read_blocks(source, channel=channel):
        blocks.append(block)
        length += len(block)
        if length > LONGEST_S * RATE:
            raise InputError(
                f"the recording is longer than the studio's limit of {LONGEST_S // 60} minutes; "
                "split it, or use 'spellplan report'"
            )
    return np.concatenate(blocks)


def _hash_samples(samples: np.ndarray) -> bytes:
    return hashlib.sha256(samples.astype(np.float32).tobytes()).digest()


@cache
def _hash_file(path: Path, channel: int | None, size: int, mtime_ns: int) -> Identity:
    """`size` and `mtime_ns` only invalidate the cache."""
    try:
        return _hash_samples(_read(path, channel))
    except SpellplanError:
        return path.absolute()


class Recordings:
    """A recording's key is its path as a manifest has it, or a number for a new one.

    Two recordings with equal samples are the same recording, whatever their file names.
    """

    def __init__(self, folder: Folder, given: Sequence[Entry], channel: int | None = None) -> None:
        self._folder, self._channel = folder, channel
        self._lists = {purpose: KeptList(folder, purpose) for purpose in LISTS}
        # The studio's lists are reread on every request, even if they were given as manifests.
        list_paths = {kept_list.path.resolve() for kept_list in self._lists.values()}
        self._given = [
            entry
            for entry in given
            if Path(entry.where.rpartition(":")[0]).resolve() not in list_paths
        ]
        self._new: dict[str, _New] = {}
        self._numbers = count(1)
        self._lock = threading.Lock()

    def kept(self, purpose: Purpose) -> list[Entry]:
        return self._lists[purpose].read_entries()

    def entries(self) -> list[Entry]:
        """Return the given entries, then the kept ones. A kept entry replaces its original."""
        kept: dict[Identity, Entry] = {}
        for entry in (*self.kept("manifest"), *self.kept("voice")):
            kept.setdefault(self._identify_file(entry.path), entry)
        if not kept:
            return list(self._given)
        given = [kept.get(self._identify_file(entry.path), entry) for entry in self._given]
        return list(dict.fromkeys((*given, *kept.values())))

    def voice_manifest(self) -> Path:
        if not self.kept("voice"):
            raise UsageError("record at least one of the lines first")
        return self._lists["voice"].path

    def add(self, name: str, content: bytes) -> str:
        """Remember an audio file, and give its key."""
        file = io.BytesIO(content)
        file.name = name
        samples = _read(file, self._channel)
        with self._lock:
            key = f"#{next(self._numbers)}"
            self._new[key] = _New(name, samples)
            for old in list(self._new)[:-REMEMBERED]:
                del self._new[old]
        return key

    def samples(self, key: str) -> np.ndarray:
        if new := self._new.get(key):
            return new.samples
        return _read(self._find_path(key), self._channel)

    def keep(self, key: str, text: str, purpose: Purpose) -> Path:
        """Store the sound in the knowledge folder, and list it with what was said.

        Keeping the same sound again corrects its line, and so does reading a prompt again.
        """
        samples, kept_list = self.samples(key), self._lists[purpose]
        with self._lock:
            name = self._new[key].name if key in self._new else key
            audio_path = self._store(Path(name).stem, samples)
            kept_list.add_line(audio_path, text, self._find_listed_paths(key, kept_list))
        return kept_list.path

    def is_kept(self, key: str) -> bool:
        return any(self._find_listed_paths(key, kept_list) for kept_list in self._lists.values())

    def remove(self, key: str) -> list[Path]:
        """Remove a recording from the studio's lists, and return their paths. Its audio stays."""
        with self._lock:
            matches = {x: self._find_listed_paths(key, x) for x in self._lists.values()}
            changed_lists = [kept_list for kept_list in matches if matches[kept_list]]
            if not changed_lists:
                raise UsageError("the recording is not kept, and given manifests are not changed")
            for kept_list in changed_lists:
                kept_list.remove_lines(matches[kept_list])
        return [kept_list.path for kept_list in changed_lists]

    def _list_stored_paths(self) -> list[Path]:
        return sorted((self._folder.root / HOME).glob("*.wav"))

    def _find_path(self, key: str) -> Path:
        entries = (*self._given, *self.kept("manifest"), *self.kept("voice"))
        for path in (*(entry.path for entry in entries), *self._list_stored_paths()):
            if key == str(path):
                return path
        raise UsageError("the studio does not have that recording; open it again")

    def _identify_file(self, path: Path) -> Identity:
        try:
            status = path.stat()
        except OSError:
            return path.absolute()
        return _hash_file(path, self._channel, status.st_size, status.st_mtime_ns)

    def _find_listed_paths(self, key: str, kept_list: KeptList) -> list[Path]:
        """Return the audio paths in `kept_list` that are the recording `key`."""
        new = self._new.get(key)
        identity = _hash_samples(new.samples) if new else self._identify_file(self._find_path(key))
        return [x for x in kept_list.read_audio_paths() if self._identify_file(x) == identity]

    def _store(self, name: str, samples: np.ndarray) -> Path:
        """Return a stored file that holds `samples`, writing a new one if there is none."""
        identity = _hash_samples(samples)
        for path in self._list_stored_paths():
            if self._identify_file(path) == identity:
                return path
        stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:60] or "recording"
        names = (f"{HOME}/{stem}-{number}.wav" for number in count(1))
        unused_name = next(x for x in names if not (self._folder.root / x).exists())
        # Floats read back exactly, and the file needs the channel that `--channel` selects.
        frames, content = np.tile(samples[:, None], self._channel or 1), io.BytesIO()
        soundfile.write(content, frames, RATE, "FLOAT", format="WAV")
        write_whole(path := self._folder.inside(unused_name), content.getvalue())
        return path
