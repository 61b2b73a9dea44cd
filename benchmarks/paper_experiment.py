"""The paper's five-symbol experiment: its figures, ablations, and the plan learned again."""

import subprocess
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import tables
import trials
from spellplan import Recognizer
from spellplan.evaluation import Evaluation
from spellplan.inputs.audio import read_audio
from spellplan.language import statements as st
from spellplan.language.knowledge import Knowledge, load_knowledge
from spellplan.language.productions import Production
from spellplan.learning.preconditions import learnable, unconditional
from spellplan.outputs import write_knowledge
from spellplan.signal.operators import OPERATORS
from spellplan.signal.tracks import FRAME_MS, PAD, make_tracks
from tables import ROOT, Rows

FIGURES = ROOT / "docs" / "figures"
SPEAKERS = {"an4/train-e1": "training speakers", "an4/dev-e1": "new speakers"}
# The paper's classes of error, with their shares in its Figure 4.
CLASSES = {
    "among P, T, K": (13, ["PT", "PK", "TK"]),
    "B and D": (6, ["BD"]),
    "cognates": (4, ["PB", "TD"]),
    "B and V": (13, ["BV"]),
    "E and P or T": (41, ["EP", "ET"]),
    "among G, C, 3": (10, ["GC", "G3", "C3"]),
    "other": (3, []),
}


def _run(data: Path, knowledge: Knowledge, name: str = "an4/dev-e1") -> Evaluation:
    recognizer = Recognizer(knowledge, trials.vocabulary_of(name), trace=True)
    return trials.evaluate(recognizer, trials.entries_of(data, name))


@cache
def _shipped(data: Path, name: str) -> Evaluation:
    return _run(data, load_knowledge("paper"), name)


def _save(name: str) -> None:
    FIGURES.mkdir(parents=True, exist_ok=True)
    plt.savefig(FIGURES / name, dpi=100, bbox_inches="tight")
    plt.close()


def _figure_2() -> None:
    path, recognizer = ROOT / "examples/audio/e3gpcb.wav", Recognizer("paper", trace=True)
    result = recognizer.recognize(path)
    tracks = make_tracks(read_audio(path), recognizer.knowledge.settings)
    times = (np.arange(len(tracks.loudness)) - PAD + 0.5) * FRAME_MS / 1000
    _, (top, bottom) = plt.subplots(2, sharex=True, figsize=(11, 3.8), height_ratios=(3, 1))
    top.plot(times, tracks.loudness, color="C0")
    top.set_ylabel("loudness, dB", color="C0")
    top.set_ylim(top=12)
    twin = top.twinx()
    twin.plot(times, tracks.crossings, "C1--", linewidth=1)
    twin.set_ylabel("zero crossings per ms", color="C1")
    twin.set_ylim(0, 18)
    for symbol in result.symbols:
        top.text((symbol.start + symbol.end) / 2, 5, symbol.symbol, ha="center", size=14)
    for cue in result.cues:
        bottom.axvspan(cue.start / 1000, cue.end / 1000, facecolor="0.93", edgecolor="0.6")
        bottom.text(
            (cue.start + cue.end) / 2000,
            0.5,
            cue.name,
            ha="center",
            va="center",
            rotation=90,
            size=8,
        )
    bottom.set(xlim=(0, result.duration), xlabel="seconds", ylabel="PAC", yticks=[])
    _save("figure-2.png")


def _figure_3(data: Path) -> None:
    plt.figure(figsize=(5.5, 3.4))
    for style, (name, title) in zip(("--", "-"), SPEAKERS.items()):
        missed = [100 - _shipped(data, name).top_percent(n) for n in (1, 2, 3)]
        plt.plot((1, 2, 3), missed, f"C0o{style}", label=title)
    plt.gca().set(
        xticks=(1, 2, 3), xlabel="the right symbol must be in the top", ylabel="error, %", ylim=0
    )
    plt.legend()
    _save("figure-3.png")


def _figure_4(data: Path) -> None:
    kinds = {frozenset(pair): name for name, (_, pairs) in CLASSES.items() for pair in pairs}
    shares = {"as published": [float(share) for share, _ in CLASSES.values()]}
    confusions = _shipped(data, "an4/dev-e1").total.confusions
    counts = Counter(kinds.get(frozenset(pair), "other") for pair in confusions.elements())
    shares["here, new speakers"] = [100 * counts[name] / counts.total() for name in CLASSES]
    plt.figure(figsize=(5.5, 3.4))
    for offset, colour, (title, values) in zip((-0.2, 0.2), ("0.7", "C0"), shares.items()):
        plt.barh(np.arange(len(CLASSES)) + offset, values, 0.4, color=colour, label=title)
    plt.gca().set(
        yticks=range(len(CLASSES)), yticklabels=list(CLASSES), xlabel="share of the errors, %"
    )
    plt.gca().invert_yaxis()
    plt.legend()
    _save("figure-4.png")


def protocol(data: Path) -> Rows:
    """Also draws Figures 2, 3 and 4."""
    _figure_2()
    _figure_3(data)
    _figure_4(data)
    yield "Speakers", "Symbol error %", "Not in top 2 %", "Not in top 3 %", "Segmentation error %"
    for name, title in SPEAKERS.items():
        own = _shipped(data, name)
        segmentation = 100 * (own.total.deletions + own.total.insertions) / own.total.symbols
        missed = (100 - own.top_percent(n) for n in (2, 3))
        yield title, own.total.error_percent, *missed, segmentation


def switched_off(data: Path) -> Rows:
    paper = load_knowledge("paper")

    def running(*operators: str) -> Callable[[st.Statement], bool]:
        return lambda s: isinstance(s, st.Rule) and s.action in operators

    used = [rule.action for rule in paper.all(st.Rule)]
    parts = {
        "nothing": running(),
        **{f"{name}, {OPERATORS[name].title}": running(name) for name in used},
        "PE11 to PE15": running(*(rule.action for rule in learnable(paper))),
        "the description rules": lambda s: isinstance(s, st.Description),
        "the grammar's rivals": lambda s: isinstance(s, Production) and s.cost > 0,
    }
    yield "Switched off", "Symbol error %"
    for title, unwanted in parts.items():
        yield title, _run(data, trials.without(paper, unwanted)).total.error_percent


def _rebuilt(data: Path, start: Knowledge, *options: str) -> Knowledge:
    with TemporaryDirectory() as temporary:
        folder, script = Path(temporary), ROOT / "examples/training/rebuild.sh"
        write_knowledge(start.contents, folder / "start")
        command = "sh", script, "paper", data, "", folder / "out", "--knowledge", folder / "start"
        subprocess.run([*command, *options], check=True, capture_output=True)
        return load_knowledge(folder / "out")


def learned_plan(data: Path) -> Rows:
    """Learn `paper`'s preconditions, and the rest again under them."""
    printed = load_knowledge("paper")
    learned, always = _rebuilt(data, printed, "--plan"), _rebuilt(data, unconditional(printed))
    new = {rule.name: rule for rule in learned.all(st.Rule)}
    yield "", "As printed", "Learned", "Always"
    for rule in learnable(printed):
        own = new[rule.name]
        evidence = own.text.partition(own.action)[2].strip()
        result = (
            f"`{own.condition.text}`, {evidence}" if evidence else "not learned: left as it was"
        )
        yield rule.name, f"`{rule.condition.text}`", result, "`SYLLABLE`"
    runs = [_run(data, knowledge) for knowledge in (printed, learned, always)]
    yield "Symbol error on an4/dev-e1, %", *(run.total.error_percent for run in runs)
    work = []
    for run in runs:
        heard = (pair.heard.syllable for pair in run.pairs if pair.heard and pair.heard.syllable)
        work.append(np.mean([sum(bool(f.operator) for f in s.findings.firings) for s in heard]))
    yield "Operators run for a symbol", *(f"{mean:.2f}" for mean in work)


if __name__ == "__main__":
    tables.main(__doc__, (protocol, switched_off, learned_plan))
