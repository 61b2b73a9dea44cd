"""The editable copy of a shipped knowledge base that the studio opens by default."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from ..inputs.text import read_text
from ..language.knowledge import SHIPPED, load_knowledge
from ..outputs import has_knowledge_files, write_knowledge


class WorkingCopy(NamedTuple):
    directory: Path
    is_new: bool


def open_working_copy(name: str) -> WorkingCopy:
    """Return the directory `my-NAME`, copying the shipped knowledge `name` if it does not exist.

    It is in the working directory, or in the user's data directory if that is read-only. An
    existing copy is never modified. If `my-NAME` is not knowledge, `my-NAME-2` is tried, and so on.
    """
    parent = Path() if os.access(".", os.W_OK) else user_data_path("spellplan")
    directory, suffixes = parent / f"my-{name}", count(2)
    while os.path.lexists(directory):
        if has_knowledge_files(directory):
            return WorkingCopy(directory, is_new=False)
        directory = parent / f"my-{name}-{next(suffixes)}"
    expectations = {path.name: read_text(path) for path in (SHIPPED / name).glob("*.expect")}
    write_knowledge(load_knowledge(name).contents | expectations, directory)
    return WorkingCopy(directory, is_new=True)
