"""Keep a pool for the newest sound version of the files.

An edit gets new processes, so loading it holds up no call, and each call keeps the version that it
began with.
"""

import asyncio

from ..errors import SpellplanError
from .log import log
from .metrics import RELOADS
from .pool import Pool
from .sources import Sources

LOOK_S = 1.0  # between looks at the files


class Reloader:
    def __init__(self, sources: Sources, jobs: int) -> None:
        self._sources, self._jobs = sources, jobs
        self._stamps = sources.stamps()
        self.pool = Pool(jobs)
        self.version = 1
        self.edit_refused = False

    async def watch(self) -> None:
        seen = self._stamps
        while True:
            await asyncio.sleep(LOOK_S)
            before, seen = seen, await asyncio.to_thread(self._sources.stamps)
            if seen == before != self._stamps:  # edited, and no longer being written
                self._stamps = seen
                await self._reload()

    async def _reload(self) -> None:
        spare = Pool(self._jobs)
        try:
            await spare.start(self._sources)
        except SpellplanError as error:
            self.edit_refused = True
            log.error("the edit was refused, and version %d goes on:\n%s", self.version, error)
        else:
            self.pool, spare = spare, self.pool
            self.version, self.edit_refused = self.version + 1, False
            log.info("the edit was loaded, as version %d", self.version)
        finally:
            spare.retire()
        RELOADS.labels("refused" if self.edit_refused else "loaded").inc()
