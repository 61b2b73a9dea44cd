"""Expectations, kept beside the knowledge in .expect files.

recording audio/p.wav gives P
facts LDD SPK fire PR1 PR2
facts SDD LPK do not fire PR2
facts DOUBT place VOWEL fire labial
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import Fault, InputError, KnowledgeError, Place, suggestion
from ..evaluation import line_up
from ..inputs.text import read_text
from ..language.statements import DOUBT, OTHER
from ..language.transcript import Transcriber
from ..recognizer import Recognizer
from ..rules.planner import productions

_RECORDING = re.compile(r'recording\s+"?(?P<path>.+?)"?\s+gives(?:\s+(?P<text>.*))?')
_FACTS = re.compile(r"facts\s+(?P<facts>.+?)\s+(?P<never>do\s+not\s+)?fires?\s+(?P<rules>.+)")
_FACT = re.compile(rf"(?:{DOUBT} )?\S+")


class Outcome(NamedTuple):
    place: Place
    text: str
    failure: str  # empty if the expectation is met


def _recording(match: re.Match[str], folder: Path, place: Place, recognizer: Recognizer) -> str:
    knowledge = recognizer.knowledge
    text = (match["text"] or "").replace(OTHER, f" [{OTHER}] ")
    try:
        said = Transcriber(knowledge).words("" if text == "nothing" else text, str(place))
        result = recognizer.recognize(folder / match["path"])
    except InputError as error:
        return str(error)
    pairs = line_up(said, result.symbols, knowledge.stand_ins, result.words)
    return "" if all(pair.right for pair in pairs) else f"it gave {result.text or 'nothing'}"


def _facts(match: re.Match[str], recognizer: Recognizer) -> str:
    knowledge, rules = recognizer.knowledge, match["rules"].split()
    facts = _FACT.findall(" ".join(match["facts"].split()))
    names = {production.name for production in productions(knowledge)}
    for what, words, known in (("fact", facts, knowledge.facts | {"*"}), ("rule", rules, names)):
        if unknown := [word for word in words if word not in known]:
            return f"there is no {what} {unknown[0]}{suggestion(unknown[0], known)}"
    fired = {firing.rule for firing in recognizer.examiner.planner.suppose(facts).firings}
    wrong = [rule for rule in rules if (rule in fired) == bool(match["never"])]
    return f"{' '.join(wrong)} {'fired' if match['never'] else 'did not fire'}" if wrong else ""


def _strip_comment(line: str) -> str:
    return re.split(r"(?:^|\s)#", line)[0].strip()


def _iterate_lines(files: Mapping[str, str]) -> Iterator[tuple[Place, str]]:
    for name, content in files.items():
        for line_number, line in enumerate(content.split("\n"), 1):
            if text := _strip_comment(line):
                yield Place(name, line_number), text


def get_recording_path(line: str) -> str | None:
    """Return the FILE of a line `recording FILE gives TEXT`, or None for any other line."""
    match = _RECORDING.fullmatch(_strip_comment(line))
    return match["path"] if match else None


def find_syntax_errors(files: Mapping[str, str]) -> list[Fault]:
    """`files` maps the name of each .expect file to its text."""
    forms = "expected 'recording FILE gives TEXT' or 'facts FACT... [do not] fire RULE...'"
    return [
        Fault(location, forms)
        for location, text in _iterate_lines(files)
        if not (_RECORDING.fullmatch(text) or _FACTS.fullmatch(text))
    ]


def run_expectations(
    folder: Path, recognizer: Recognizer, files: Mapping[str, str] | None = None
) -> Iterator[Outcome]:
    """Run the .expect files in `folder`, or instead `files`, whose names are relative to it."""
    if files is None:
        paths = sorted(folder.rglob("*.expect", case_sensitive=False))
        files = {path.relative_to(folder).as_posix(): read_text(path) for path in paths}
    if errors := find_syntax_errors(files):
        raise KnowledgeError(errors)
    for place, text in _iterate_lines(files):
        home = (folder / place.file).parent
        if match := _RECORDING.fullmatch(text):
            yield Outcome(place, text, _recording(match, home, place, recognizer))
        elif match := _FACTS.fullmatch(text):
            yield Outcome(place, text, _facts(match, recognizer))
