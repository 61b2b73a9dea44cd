"""Adapt unsaved knowledge to the prompts that were read.

`adapt` forks workers, which a server with threads must not do, so it runs as its own command.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from ..language.knowledge import read_files
from ..outputs import write_knowledge
from ..views.records import Record


async def adapted(files: Mapping[str, str | bytes], manifest: Path) -> AsyncIterator[Record]:
    """Each line of `progress`, and at the end either the `edits` or an `error`."""
    with TemporaryDirectory() as scratch:
        start, output = Path(scratch, "start"), Path(scratch, "adapted")
        write_knowledge(files, start)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "spellplan", "adapt", manifest.resolve()),
            *("--knowledge", start, "-o", output),
            cwd=scratch,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        assert process.stderr
        line = "adapting was stopped"
        try:
            async for written in process.stderr:
                line = written.decode(errors="replace").strip()
                yield {"progress": line}
            await process.wait()
        finally:
            if process.returncode is None:  # the page was closed
                process.kill()
        if process.returncode:
            yield {"error": line}
        else:
            learned = read_files(output).items()
            yield {"edits": {name: text for name, text in learned if text != files.get(name)}}
