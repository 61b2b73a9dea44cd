"""Share the work on recordings among processes, in pieces that do not depend on their number."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..language.knowledge import Knowledge
from ..language.statements import Description
from ..rules.examiner import Examiner
from ..runtime.processes import worker_pool
from ..segmenter.kinds import segmenter_for
from ..segmenter.network import Network
from .augment import Augmenter, Variety, unknown
from .corpus import Recording, Report, Take, Token, aligned, speech_seconds
from .syllables import Examined, examine

SHARD = 1200  # recordings in one piece of work; only one piece's audio is in a worker's memory
MISFIT = 0.4  # share of the speech's evidence that a transcript may miss


class Supply(NamedTuple):
    """Where training audio comes from, and how much of it is made."""

    recordings: Sequence[Recording]
    noises: Sequence[np.ndarray]
    variety: Variety
    seconds: float
    seed: int = 0
    described: bool = False  # keep the cues and facts, even if no description rule needs them


def _shards(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """Each speaker is whole in one shard, and each shard has speakers of every manifest."""
    speakers: dict[str, list[Recording]] = {}
    for recording in recordings:
        speakers.setdefault(recording.speaker, []).append(recording)
    count = min(len(speakers), 2 * -(-len(recordings) // (2 * SHARD)))
    groups = list(speakers.values())
    return [[recording for group in groups[n::count] for recording in group] for n in range(count)]


def _run[T](work: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
    workers = min(len(jobs), os.cpu_count() or 1, 8)
    if workers < 2:
        yield from (work(*job) for job in jobs)
        return
    with worker_pool(workers) as pool:
        yield from pool.map(work, *zip(*jobs))


def _network(knowledge: Knowledge) -> Network:
    """Of the plain words and unknown speech, which between them can fit anything."""
    plain = [name for name, word in knowledge.words.items() if word.plain]
    return segmenter_for(knowledge, plain).network


def _align(
    recordings: list[Recording], knowledge: Knowledge, misfit: float
) -> list[tuple[Token, ...] | str]:
    """For each recording, its tokens or why it has none."""
    network, results = _network(knowledge), list[tuple[Token, ...] | str]()
    for recording in recordings:
        try:
            if recording.is_talk:
                results.append(recording.tokens)
                continue
            found = aligned(recording.read(), recording.words, network)
            fits = found and found[1] <= misfit
            results.append(found[0] if found and fits else "the transcript does not fit the audio")
        except InputError as error:
            results.append(str(error))
    return results


def align_all(
    recordings: Sequence[Recording], knowledge: Knowledge, report: Report, misfit: float = MISFIT
) -> list[Recording]:
    """The recordings whose transcripts fit their audio, with tokens. The others are reported."""
    shards = _shards(recordings)
    results = _run(_align, [(shard, knowledge, misfit) for shard in shards])
    found = {r: x for own, shard in zip(results, shards) for r, x in zip(shard, own)}
    kept = []
    for recording in recordings:
        tokens = found[recording]
        if isinstance(tokens, str):
            report(f"left out {recording}: {tokens}")
        else:
            kept.append(replace(recording, tokens=tokens))
    if not speech_seconds(kept):
        raise InputError("no transcript fits its audio, so there is nothing to learn from")
    return kept


def make_takes(supply: Supply, knowledge: Knowledge) -> Iterable[Take]:
    augmenter = Augmenter(supply.recordings, supply.noises, knowledge, supply.variety)
    return augmenter.takes(supply.seconds, np.random.default_rng(supply.seed))


def _syllables(supply: Supply, knowledge: Knowledge) -> list[Examined]:
    # With more rivals than a run examines, since a pattern or a list calls up more.
    segmenter = segmenter_for(knowledge, knowledge.words, 2 * knowledge.settings.rival_margin)
    takes = map(unknown, make_takes(supply, knowledge))
    needed = bool(knowledge.settings.description_rules or knowledge.all(Description))
    return examine(takes, segmenter, Examiner(knowledge), supply.described or needed)


def _jobs(supply: Supply, knowledge: Knowledge) -> list[tuple[Supply, Knowledge]]:
    shards = _shards(supply.recordings)
    each = supply._replace(seconds=supply.seconds / len(shards))
    return [
        (each._replace(recordings=shard, seed=1000 * supply.seed + number), knowledge)
        for number, shard in enumerate(shards)
    ]


def make_syllables(supply: Supply, knowledge: Knowledge) -> list[Examined]:
    """Made with another seed than `make_takes`, so an adapted model has not heard them."""
    jobs = _jobs(supply._replace(seed=supply.seed + 1), knowledge)
    return [take for shard in _run(_syllables, jobs) for take in shard]
