"""Time Spellplan beside PocketSphinx on one core, and then each of its other paths. Linux only."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled

import cProfile
import json
import pstats
import random
import re
import shutil
import statistics
import string
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import disturbances
import numpy as np
import soundfile
import soxr
import tables
import trials
from peer import Peer, write_model
from spellplan import Answer, Recognizer, Result
from spellplan.inputs.audio import read_audio
from spellplan.inputs.tables import read_table
from spellplan.language.knowledge import knowledge_folder, load_knowledge
from spellplan.learning.preconditions import unconditional
from spellplan.signal.spectrum import RATE
from spellplan.views.records import result_record
from spellplan.views.trace import trace_lines
from tables import Rows

ROUNDS = 3  # runs of which each figure is the median
STARTS = 21  # and of a new process, which is short and varies more
SPELLPLAN = (sys.executable, "-m", "spellplan")
# A child of this large process would be charged its memory, so a small one starts each command.
_METER = """import os, subprocess, sys, time
began = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(status, time.perf_counter() - began, usage.ru_maxrss / 1024)"""


@contextmanager
def _one_core() -> Iterator[Path]:
    """Also gives a scratch folder."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    with TemporaryDirectory() as folder:
        yield Path(folder)
    os.sched_setaffinity(0, cores)


def _process(
    *command: object, repeats: int = ROUNDS, before: Callable[[], object] | None = None
) -> tuple[float, float]:
    """The median seconds and the peak MB of a command that must succeed."""
    meter, runs = [sys.executable, "-S", "-c", _METER, *map(str, command)], []
    for _ in range(repeats):
        if before:
            before()
        runs.append(subprocess.check_output(meter).split())
    if any(int(run[0]) for run in runs):
        raise SystemExit(f"failed: {command}")
    return statistics.median(float(run[1]) for run in runs), max(float(run[2]) for run in runs)


def _in_turn(
    works: Sequence[Callable[[Path], object]], paths: Sequence[Path], rounds: int = ROUNDS
) -> list[float]:
    """The median seconds that each takes over all the paths, taking turns file by file."""
    seconds = np.zeros((rounds, len(works)))
    for row in seconds:
        for path in paths:
            for column, work in enumerate(works):
                began = time.perf_counter()
                work(path)
                row[column] += time.perf_counter() - began
    return np.median(seconds, axis=0).tolist()


def _paths(data: Path, name: str = "an4/dev") -> list[Path]:
    return [entry.path for entry in trials.entries_of(data, name)]


def _three_seconds(data: Path) -> Path:
    return min(_paths(data), key=lambda path: abs(soundfile.info(path).duration - 3))


def side_by_side(data: Path) -> Rows:
    yield "On one core", "PocketSphinx", "Spellplan", "Ratio"
    recognizer = Recognizer()
    with _one_core() as folder:
        peer = Peer(write_model(folder, [*string.ascii_uppercase, *string.digits]))
        for name in ("an4/dev", "an4/dev-room", "fsdd/fsdd"):
            paths = _paths(data, name)
            audio = sum(soundfile.info(path).duration for path in paths)
            rounds = [
                [_in_turn([work], paths, 1)[0] for work in (peer.recognize, recognizer.recognize)]
                for _ in range(ROUNDS)
            ]
            theirs, ours = np.median(rounds, axis=0).tolist()
            yield (
                f"{name}, times real time",
                audio / theirs,
                audio / ours,
                f"{theirs / ours:.2f} x the throughput",
            )
        file = _three_seconds(data)
        starts = (
            (sys.executable, Path(__file__).with_name("peer.py"), folder, file),
            (*SPELLPLAN, "run", file),
        )
        # They take turns. The first turn compiles the code and fills the cache, and is left out.
        turns = [[_process(*start, repeats=1) for start in starts] for _ in range(1 + STARTS)]
        their, our = np.median(turns[1:], axis=0).tolist()
        yield (
            "A new process on a 3 s file, s",
            f"{their[0]:.3f}",
            f"{our[0]:.3f}",
            f"{our[0] / their[0]:.2f} x the time",
        )
        yield (
            "Its peak memory, MB",
            round(their[1]),
            round(our[1]),
            f"{our[1] / their[1]:.2f} x the memory",
        )


def overheads(data: Path) -> Rows:
    plain, traced, paths = Recognizer(), Recognizer(trace=True), _paths(data)
    eager = Recognizer(unconditional(plain.knowledge))
    listed = Recognizer(entries=_million_words())
    works: dict[str, Callable[[Path], object]] = {
        "the defaults": plain.recognize,
        "`--json`": lambda path: json.dumps(result_record("", plain.recognize(path))),
        "`--trace`": lambda path: "\n".join(
            trace_lines(traced.recognize(path), traced.knowledge, False)
        ),
        "a pattern": Recognizer(pattern=r"[A-Z]+\d*|\d+").recognize,
        "a list of a million entries, once loaded": listed.recognize,
        "PR1-PR5 firing for every syllable": eager.recognize,
        "`--words plain`": plain.asking(words="plain").recognize,
    }
    with _one_core():
        seconds = _in_turn(list(works.values()), paths[::2])
    yield "From Python, on half of an4/dev", "ms a recording", "Against the defaults"
    for name, own in zip(works, seconds):
        yield name, 1000 * own / len(paths[::2]), f"{own / seconds[0]:.2f} x"


def _million_words() -> list[str]:
    chance = random.Random(0)
    return [
        "".join(chance.choices(string.ascii_uppercase, k=chance.randint(3, 12)))
        for _ in range(10**6)
    ]


def _raise_a_weight(file: Path) -> None:
    """That of the first clause, by a tenth."""
    weight, text = re.compile(r"(?m)(?<=^    )\d+(\.\d+)?"), file.read_text("utf-8")
    file.write_text(weight.sub(lambda old: f"{float(old[0]) + 0.1:.2f}", text, count=1), "utf-8")


def commands(data: Path) -> Rows:
    dev, short = data / "an4/dev.tsv", _three_seconds(data)
    speech = np.concatenate([read_audio(path) for path in _paths(data)])
    yield "Command, in a new process", "Seconds", "Peak MB"
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SPELLPLAN_CACHE"] = str(folder / "cache")
        for minutes in (5, 6, 60):
            soundfile.write(folder / f"{minutes}.wav", np.resize(speech, minutes * 60 * RATE), RATE)
        soundfile.write(folder / "silence.wav", np.zeros(3600 * RATE, np.int16), RATE)
        wide = soxr.resample(np.resize(speech, 360 * RATE), RATE, 48000)
        soundfile.write(folder / "stereo.wav", np.stack((wide, wide / 2), axis=1), 48000)
        (folder / "list.txt").write_text("\n".join(_million_words()))
        lessons = [e for e in trials.entries_of(data, "room/room") if e.speaker == "user02"]
        (folder / "lessons.tsv").write_text(
            "path\ttext\n" + "".join(f"{e.path}\t{e.text}\n" for e in lessons)
        )
        mine = Path(shutil.copytree(knowledge_folder("english"), folder / "mine"))

        def timed(
            title: str, *arguments: object, before: Callable[[], object] | None = None
        ) -> Sequence[object]:
            seconds, memory = _process(*SPELLPLAN, *arguments, before=before)
            return title, f"{seconds:.2f}", round(memory)

        def removal(name: str) -> Callable[[], None]:
            return partial(shutil.rmtree, folder / name, ignore_errors=True)

        edit, own = partial(_raise_a_weight, mine / "features.kb"), ("--knowledge", mine, short)
        yield timed("`run`, 3 s, with an empty cache", "run", short, before=removal("cache"))
        yield timed("`run`, 3 s, after an edit of a feature", "run", *own, before=edit)
        yield timed("`run`, one letter", "run", _paths(data, "voices/voices")[0])
        yield timed("`run`, 6 minutes of speech", "run", folder / "6.wav")
        yield timed("`run`, an hour of speech", "run", folder / "60.wav")
        yield timed("`run`, an hour of silence", "run", folder / "silence.wav")
        yield timed("`run`, 6 minutes at 48 kHz in stereo", "run", folder / "stereo.wav")
        yield timed(
            "`run --list`, a million entries, loading included",
            "run",
            "--list",
            folder / "list.txt",
            short,
        )
        for jobs in (1, 2):
            yield timed(
                f"`run --jobs {jobs}`, an4/dev four times", "run", "--jobs", jobs, *[dev] * 4
            )
        yield timed("`explain`, 3 s", "explain", short, "--at", 1)
        yield timed("`explain`, symbol 600 of 5 minutes", "explain", folder / "5.wav", "--at", 600)
        yield timed("`report`, 3 s", "report", short, "-o", folder / "page.html")
        yield timed("`report`, 5 minutes", "report", folder / "5.wav", "-o", folder / "page.html")
        yield timed("`check`", "check", mine)
        diff = "diff", "english", mine, dev
        yield timed("`diff` on an4/dev, the first time", *diff, before=removal("cache"))
        yield timed("`diff` on an4/dev, after another edit", *diff, before=edit)
        yield timed("`measure`, an4/dev", "measure", dev)
        adapt = "adapt", folder / "lessons.tsv", "-o", folder / "adapted"
        yield timed("`adapt`, 69 s of one speaker", *adapt, before=removal("adapted"))
        del os.environ["SPELLPLAN_CACHE"]


def _ends_of_speech(data: Path) -> dict[str, float]:
    """For each recording of an4/dev by name, the second at which its last sound ends."""
    rows = read_table(data / "an4/dev-times.tsv", ("path", "end_s"))
    return {Path(row["path"]).name: float(row["end_s"]) for _, row in rows}


def _answer(recognizer: Recognizer, samples: np.ndarray) -> Answer:
    """The first, when the recording's background goes on after it."""
    call = recognizer.call(RATE)
    events = call.feed(np.concatenate((samples, disturbances.background(samples, 2 * RATE))))
    return next(event for event in (*events, *call.finish()) if isinstance(event, Answer))


def _read_preview(recognizer: Recognizer, path: Path) -> Result:
    """Return the symbols that a stream has given a second after the recording, before `finish`."""
    samples, stream = read_audio(path), recognizer.stream(RATE)
    stream.feed(np.concatenate((samples, disturbances.background(samples, RATE))))
    return Result("ok", "", tuple(stream.symbols))


def _spread(seconds: Sequence[float]) -> str:
    return " / ".join(f"{1000 * x:.0f}" for x in np.percentile(seconds, (50, 99, 100)))


def calls(data: Path) -> Rows:
    recognizer, entries = Recognizer(), trials.entries_of(data, "an4/dev")
    paths, delays, ends = _paths(data), list[float](), _ends_of_speech(data)
    streamed = trials.evaluate(recognizer, entries, trials.streamed(recognizer, delays))
    whole = trials.evaluate(recognizer, entries)
    yield "On an4/dev, in chunks of 20 ms", "Measured"
    same_count = sum(a == b for a, b in zip(streamed.recordings, whole.recordings))
    yield (
        "Final results that equal the file's, confidences included",
        f"{same_count} of {len(paths)}",
    )
    stream_error = trials.evaluate(recognizer, entries, partial(_read_preview, recognizer)).total
    errors = stream_error.error_percent, whole.total.error_percent
    yield "Symbol error %, partial / final", "{:.1f} / {:.1f}".format(*errors)
    yield "ms from a symbol's end to its return: median / 99% / most", _spread(delays)
    finals = []
    for entry in entries:
        answer = _answer(recognizer.asking(entries=[entry.text]), read_audio(entry.path))
        if answer.reason == "complete":
            finals.append(answer.time - ends[entry.path.name])
    yield (
        "Answers that end as `complete`, each with a list of itself",
        f"{len(finals)} of {len(paths)}",
    )
    yield "ms from their last sound to their end: median / 99% / most", _spread(finals)
    with _one_core():
        file, stream = _in_turn((recognizer.recognize, trials.streamed(recognizer, [])), paths)
    yield "Work of a stream against a file", f"{stream / file:.2f} x"


def profile(data: Path) -> Rows:
    recognizer, profiler = Recognizer(load_knowledge()), cProfile.Profile()
    profiler.runcall(lambda: [recognizer.recognize(path) for path in _paths(data)])
    spent = {
        (Path(file).stem, name): row[3]
        for (file, _, name), row in vars(pstats.Stats(profiler))["stats"].items()
    }
    parts = {
        "reading the file": spent["audio", "read_blocks"],
        "tracks": spent["tracks", "make_tracks"],
        "the acoustic model": spent["window", "state_scores"] - spent["tracks", "make_tracks"],
        "searching the shapes": spent["viterbi", "sweep"]
        + spent["viterbi", "__init__"]
        + spent["rivals", "find_spans"],
        "experta": spent["planner", "run"] - spent["examiner", "operate"],
        "the operators": spent["examiner", "operate"],
        "scoring the words": spent["scorer", "lattice"],
        "phrases and the decision": spent["decider", "add"] + spent["decider", "result"],
    }
    whole = spent["recognizer", "recognize"]
    yield "Stage, under cProfile on an4/dev", "Share %"
    yield from ((name, round(100 * seconds / whole)) for name, seconds in parts.items())
    yield "the rest", round(100 - 100 * sum(parts.values()) / whole)


if __name__ == "__main__":
    tables.main(__doc__, (side_by_side, overheads, calls, commands, profile))
