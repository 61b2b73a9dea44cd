"""What the edited knowledge does on all the recordings, and what they suggest for it."""

from typing import Any

from ..errors import InputError, UsageError
from ..inputs.manifest import Entry
from ..language.knowledge import Knowledge
from ..language.transcript import Transcriber
from ..views.records import Record
from ..workbench.bench import Bench, Side
from ..workbench.changes import changes
from ..workbench.comparison import Shift, shifts
from ..workbench.fitting import fit
from ..workbench.offers import offer
from ..workbench.separation import Separation, cue_values, separate
from .recordings import Recordings

RANKED = 20  # cues that are shown for a pair of sounds


def entry_record(entry: Entry) -> Record:
    return {"key": str(entry.path), "name": entry.path.name, "said": entry.text}


def _shift(shift: Shift) -> Record:
    record: Record = entry_record(shift.entry) | {"before": shift.before, "after": shift.after}
    record |= {"gain": shift.gain, "start": shift.start, "end": shift.end}
    if cause := shift.cause:
        record["cause"] = {
            "text": f"{cause.name}: {cause.text}",
            "source": str(cause.place),
            "is_in_baseline": shift.is_cause_in_old,
        }
    return record


def _edits(old: Knowledge, new: Knowledge) -> dict[str, str]:
    return {name: text for name, text in new.files.items() if text != old.files.get(name)}


class Trials:
    """`options` are those of a `Recognizer`."""

    def __init__(self, recordings: Recordings, **options: Any) -> None:
        self.baseline: Knowledge | None = None  # what edits are compared with; the first scored
        self._recordings, self._bench = recordings, Bench([], **options)
        self._before: tuple[object, Side] | None = None

    def _load(self, knowledge: Knowledge) -> dict[Entry, str]:
        """Put the recordings on the bench. The result says why any had to be left off."""
        transcriber, refused = Transcriber(knowledge), {}
        entries = self._recordings.entries()
        for entry in entries:
            try:
                transcriber.words(entry.text, entry.where)
            except InputError as error:
                refused[entry] = str(error)
        self._bench.entries = [entry for entry in entries if entry not in refused]
        return refused

    def _scored_before(self, baseline: Knowledge) -> Side:
        self._load(baseline)
        asked = baseline, self._bench.entries
        if not self._before or self._before[0] != asked:
            self._before = asked, self._bench.score(baseline)
        return self._before[1]

    def score(self, knowledge: Knowledge) -> Record:
        self.baseline = self.baseline or knowledge
        old, refused = self._scored_before(self.baseline), self._load(knowledge)
        new = self._bench.score(knowledge)
        recordings = [
            entry_record(entry)
            | {"heard": new.results[entry].text, "errors": sum(not p.right for p in own)}
            for entry, own in new.pairs.items()
        ]
        recordings += [
            entry_record(e) | {"failure": why} for e, why in (new.unread | refused).items()
        ]
        return {
            "recordings": recordings,
            "baseline_files": _edits(knowledge, old.knowledge),  # for the causes' line numbers
            "before": old.evaluation.total.error_percent,
            "now": new.evaluation.total.error_percent,
            "shifts": [_shift(x) for x in sorted(shifts(old, new), key=lambda x: x.gain)],
        }

    def values(self, knowledge: Knowledge, cue: str, rule: str) -> Record:
        """For a feature's rule, they are parted by whether the sound that was said has it."""
        self._load(knowledge)
        feature = rule if rule in knowledge.features else None
        found = cue_values(self._bench.score(knowledge), cue, feature)
        names = {True: feature, False: f"not {feature}"} if feature else {None: "syllables"}
        return {
            "groups": [
                {"name": name, "values": [x.value for x in found if x.has_feature is has]}
                for has, name in names.items()
            ]
        }

    def _separations(self, knowledge: Knowledge, first: str, second: str) -> list[Separation]:
        self._load(knowledge)
        return separate(self._bench, knowledge, first, second)[:RANKED]

    def separate(self, knowledge: Knowledge, first: str, second: str) -> Record:
        return {"cues": [x._asdict() for x in self._separations(knowledge, first, second)]}

    def offer(self, knowledge: Knowledge, first: str, second: str, cue: str) -> Record | None:
        chosen = [x for x in self._separations(knowledge, first, second) if x.cue == cue]
        if not chosen:
            raise UsageError("the knowledge has changed; rank the cues again")
        if not (found := offer(self._bench, knowledge, first, second, chosen[0])):
            return None
        record = {
            name: getattr(found, name) for name in ("rule", "clause", "sets", "before", "after")
        }
        return record | {"source": str(found.place), "edits": _edits(knowledge, found.knowledge)}

    def fit(self, knowledge: Knowledge) -> Record:
        self._load(knowledge)
        fitted = fit(self._bench, knowledge)
        lines = [line for change in changes(knowledge, fitted) for line in change.lines()]
        return {"edits": _edits(knowledge, fitted), "lines": lines}
