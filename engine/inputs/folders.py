"""The recordings in a folder."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .containers import SIGNATURE_BYTES, has_header
from .headerless import HEADERLESS

AUDIO = (
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"),
    *(".sph", ".nist", ".ogg", ".oga", ".opus", ".mp3", ".mp2", ".m4a", ".aac", ".ac3", ".webm"),
    *(".amr", ".wma", ".mp4", ".3gp", ".mka", ".voc", *HEADERLESS),
)
# What commonly lies beside recordings, and is passed over without a word.
_COMPANIONS = (".txt", ".tsv", ".csv", ".textgrid", ".lab", ".json", ".jsonl", ".md", ".html")
_NAMED = 3  # of the files that are left out


def _files(folder: Path, ancestors: tuple[str, ...] = ()) -> Iterator[Path]:
    """Through links too, but not round in circles. A folder that cannot be listed is yielded."""
    if (real := os.path.realpath(folder)) in ancestors:
        return
    try:
        paths = list(folder.iterdir())
    except OSError:
        yield folder
        return
    for path in paths:
        if not os.path.isdir(path):
            yield path
        elif not path.name.startswith("."):
            yield from _files(path, (*ancestors, real))


def _is_recording(path: Path) -> bool:
    if path.suffix.lower() in AUDIO:
        return True
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return has_header(file.read(SIGNATURE_BYTES))
    return False


def recordings_in(folder: Path) -> list[Path]:
    """The audio files in and under a folder, told by suffix or content, in order of name.

    What is left out, and might have been a recording, is named on standard error.
    """
    found, left_out = [], []
    for path in sorted(_files(folder)):
        if path.suffix.lower() in _COMPANIONS or path.name.startswith("._"):  # macOS's metadata
            continue
        hidden, is_recording = path.name.startswith("."), _is_recording(path)
        if is_recording and not hidden:
            found.append(path)
        elif is_recording or not hidden:
            left_out.append(str(path.relative_to(folder)))
    names = ", ".join(left_out[:_NAMED]) + ", ..." * (len(left_out) > _NAMED)
    note = f"left out {len(left_out)} hidden, unreadable or unknown file(s): {names}"
    if not found:
        raise InputError(f"{folder}: no recordings in this folder" + f"; {note}" * bool(left_out))
    if left_out:
        print(f"{folder}: {note}", file=sys.stderr)
    return found


def find_sidecar(recording: Path, suffix: str) -> Path:
    """Return the path of `recording` with `suffix`, in the letter case that exists, if any."""
    paths = [recording.with_suffix(x) for x in (suffix, suffix.lower(), suffix.upper())]
    return next((path for path in paths if path.exists()), paths[0])
