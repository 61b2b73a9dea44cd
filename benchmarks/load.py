"""Live calls at once to `spellplan serve`, and a soak among clients that misbehave.

The service is started on 127.0.0.1, and the callers run in this process, on the same cores.
"""

import argparse
import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import psutil
import soxr
from serving import Service, running_service
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import read_manifest
from spellplan.signal.spectrum import RATE
from tables import Rows, publish
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

LINE_RATE = 8000  # Hz, of 16-bit samples
BYTES_PER_S = 2 * LINE_RATE
ANSWERS = 3  # in a call
GAP_S = 2  # after each answer
WITHIN_S = 0.7
STAGGER_S = 3  # over which the first calls begin
IDLE_S = 10  # the service's limit, low enough that it drops the stalled clients again and again
LATE_S = 30  # a call that is not over this long after its audio has failed
EOF = json.dumps({"eof": 1})
Message = tuple[float, dict[str, Any]]  # with the seconds since its call began


@dataclass(frozen=True)
class Script:
    audio: bytes
    pattern: str
    texts: list[str]  # of its answers, when it is the only call


@dataclass
class Tally:
    delays: list[float] = field(default_factory=list)
    calls: Counter[str] = field(default_factory=Counter)  # "same", "different" or "failed"
    nuisances: int = 0
    refusal_count: int = 0


def calls_from(manifest: Path) -> Iterator[bytes]:
    """For each speaker, a few recordings with pauses between them, at a telephone's rate."""
    entries = sorted(read_manifest(manifest), key=attrgetter("speaker"))
    for _, spoken in groupby(entries, attrgetter("speaker")):
        parts = []
        for entry in islice(spoken, ANSWERS):
            samples = soxr.resample(read_audio(entry.path), RATE, LINE_RATE)
            parts += [samples, np.resize(samples[: LINE_RATE // 20], GAP_S * LINE_RATE)]
        yield (32767 * np.concatenate(parts).clip(-1, 1)).astype("<i2").tobytes()


def dial(service: Service, pattern: str = "") -> connect:
    url = service.ws + ("?" + urlencode({"pattern": pattern}) if pattern else "")
    return connect(url, proxy=None, compression=None, ping_interval=None, close_timeout=1)


async def call(
    service: Service, audio: bytes, chunk_s: float, live: bool, pattern: str = ""
) -> list[Message]:
    """A live call sends each chunk at the moment that its last sample would have been spoken."""

    async def speak(socket: ClientConnection) -> None:
        size = 2 * round(chunk_s * LINE_RATE)
        for end in range(size, len(audio) + size, size):
            if live:
                await asyncio.sleep(began + end / BYTES_PER_S - time.monotonic())
            await socket.send(audio[end - size : end])
        await socket.send(EOF)

    async def listen(socket: ClientConnection) -> list[Message]:
        messages, last = [], None
        async for text in socket:
            if text != last:
                messages.append((time.monotonic() - began, json.loads(last := text)))
        return messages

    async with asyncio.timeout(len(audio) / BYTES_PER_S + LATE_S), dial(service, pattern) as socket:
        began = time.monotonic()
        messages, _ = await asyncio.gather(listen(socket), speak(socket))
    return messages


def texts(messages: Sequence[Message]) -> list[str]:
    return [message["text"] for _, message in messages if message.get("text")]


def delays(messages: Sequence[Message]) -> Iterator[float]:
    """From the end of each symbol to the message that gave it and was not taken back."""
    shown: list[tuple[str, float]] = []
    for moment, message in messages:
        words = message.get("result", [])
        symbols = [word["word"] for word in words] or message.get("partial", "").split()
        shown = [
            shown[n] if n < len(shown) and shown[n][0] == symbol else (symbol, moment)
            for n, symbol in enumerate(symbols)
        ]
        if words:
            yield from (since - word["end"] for (_, since), word in zip(shown, words))
            shown = []


async def caller(
    service: Service, scripts: Iterator[Script], chunk_s: float, until: float, tally: Tally
) -> None:
    while time.monotonic() < until:
        script = next(scripts)
        try:
            messages = await call(service, script.audio, chunk_s, True, script.pattern)
        except InvalidStatus:
            tally.refusal_count += 1
            await asyncio.sleep(1)
        except OSError, WebSocketException:
            tally.calls["failed"] += 1
            await asyncio.sleep(1)
        else:
            tally.calls["same" if texts(messages) == script.texts else "different"] += 1
            tally.delays += delays(messages)


async def request(service: Service, data: bytes) -> None:
    """Send these bytes, and wait until the service answers or hangs up."""
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
    writer.write(data)
    await reader.read(1)
    writer.close()


async def stall(service: Service, audio: bytes) -> None:
    async with dial(service) as socket:
        await socket.send(audio[: 2 * BYTES_PER_S])
        await asyncio.gather(socket.wait_closed(), request(service, random.randbytes(4000)))


async def drop(service: Service, audio: bytes) -> None:
    async with dial(service) as socket:
        await socket.send(audio[:BYTES_PER_S])
        await socket.recv()
        socket.transport.abort()


async def rubbish(service: Service, audio: bytes) -> None:
    async with dial(service) as socket:
        await socket.send(random.randbytes(BYTES_PER_S + 1))
        await socket.send(random.choice(["{", '{"config": {"pattern": "(("}}', "[]"]))
        await socket.wait_closed()
    upload = b"POST /recognize HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000\r\n\r\n"
    await request(service, random.randbytes(4000) + b"\r\n\r\n")
    await request(service, upload + random.randbytes(4000))


async def hurry(service: Service, audio: bytes) -> None:
    await call(service, audio[: 5 * BYTES_PER_S], 1, live=False)


NUISANCES = (stall, drop, rubbish, hurry)


async def nuisance(act: Any, service: Service, audio: bytes, until: float, tally: Tally) -> None:
    while time.monotonic() < until:
        with suppress(OSError, WebSocketException):
            await asyncio.wait_for(act(service, audio), LATE_S)
        tally.nuisances += 1
        await asyncio.sleep(2)


def family(service: Service) -> list[psutil.Process]:
    first = psutil.Process(service.process.pid)
    return [first, *first.children()]


def processor_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(p.cpu_times().user + p.cpu_times().system for p in processes)


async def hold(
    service: Service, scripts: list[Script], count: int, seconds: float, chunk_s: float, soak: bool
) -> dict[str, object]:
    """Keep so many calls going, and give a row of figures."""
    tally, began, turns = Tally(), time.monotonic(), cycle(scripts)
    until = began + seconds
    before = processor_seconds(family(service)), time.process_time()
    memory = []
    psutil.cpu_percent(percpu=True)  # the next reading counts from here
    async with asyncio.TaskGroup() as tasks:
        for act in NUISANCES if soak else ():
            tasks.create_task(nuisance(act, service, scripts[0].audio, until, tally))
        for _ in range(count):
            tasks.create_task(caller(service, turns, chunk_s, until, tally))
            await asyncio.sleep(min(STAGGER_S, seconds / 2) / count)
        for share in (0.25, 0.5, 0.75, 1):
            await asyncio.sleep(began + share * seconds - time.monotonic())
            memory.append(sum(p.memory_info().rss for p in family(service)) / 1e6)
        elapsed = time.monotonic() - began
        served = (processor_seconds(family(service)) - before[0]) / elapsed
        called = (time.process_time() - before[1]) / elapsed
        others = max(0, sum(psutil.cpu_percent(percpu=True)) / 100 - served - called)
    waits = np.array(tally.delays or [np.inf])
    same = f"{tally.calls['same']} of {tally.calls.total()}"
    row: dict[str, object] = {
        "calls at once": count,
        "seconds": round(seconds),
        "symbols": len(tally.delays),
        f"within {WITHIN_S * 1000:.0f} ms, %": 100 * float(np.mean(waits <= WITHIN_S)),
        "median, ms": f"{1000 * np.quantile(waits, 0.5, method='higher'):.0f}",
        "99th percentile, ms": f"{1000 * np.quantile(waits, 0.99, method='higher'):.0f}",
        "calls with the same text as alone": same,
        "cores: service, callers, other programs": f"{served:.2f}, {called:.2f}, {others:.2f}",
    }
    if tally.refusal_count:
        row["calls with the same text as alone"] = f"{same}; {tally.refusal_count} attempts refused"
    if soak:
        row["bad clients"] = tally.nuisances
        row["MB after each quarter"] = ", ".join(f"{size:.0f}" for size in memory)
    return row


def table(rows: Sequence[dict[str, object]]) -> Rows:
    return [list(rows[0]), *(list(row.values()) for row in rows)]


async def measure(options: argparse.Namespace) -> None:
    chunk_s, most = options.chunk_ms / 1000, max(options.calls)
    max_calls = None if options.admit_by_load else most + 2 * len(NUISANCES)
    with running_service("--idle-seconds", IDLE_S, max_calls=max_calls) as service:
        scripts = [
            Script(
                audio,
                options.pattern,
                texts(await call(service, audio, chunk_s, False, options.pattern)),
            )
            for audio in islice(calls_from(options.manifest), most)
        ]
        if options.seconds:
            rows = [
                await hold(service, scripts, count, options.seconds, chunk_s, soak=False)
                for count in options.calls
            ]
            publish("load", table(rows), options.write)
        if options.soak:
            row = await hold(service, scripts, options.calls[0], options.soak, chunk_s, soak=True)
            publish("soak", table([row]), options.write)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="the callers' recordings, such as an4/dev.tsv")
    parser.add_argument(
        "--calls", type=int, nargs="+", default=[40], help="calls at once; the soak takes the first"
    )
    parser.add_argument("--seconds", type=float, default=60, help="for each number of calls, or 0")
    parser.add_argument("--soak", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--pattern", default="", help="of every call")
    parser.add_argument("--chunk-ms", type=int, default=20)
    parser.add_argument(
        "--admit-by-load", action="store_true", help="let the service refuse calls, as by default"
    )
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/")
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
