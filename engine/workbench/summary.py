"""A contrast in a few sentences: who leads, what the two share, and what was not looked at."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..language.knowledge import Knowledge
from ..language.statements import OTHER
from ..rules.judging import VIEWS
from ..rules.trace import WHOLE
from . import wording
from .contrast import Contraster, Reading
from .contributions import Contribution, Hypothesis

NAMED = 5  # features that were not judged; more are only counted


def names(contraster: Contraster, ours: Reading, theirs: Reading) -> tuple[str, str]:
    """Two pronunciations of one word are told apart by their phones."""
    one, other = contraster.named(ours), contraster.named(theirs)
    if one == other and len(ours) == len(theirs) == 1:
        spelt = [" ".join(word.said.phones or word.said.sounds) for word in (*ours, *theirs)]
        return f"{one} as [{spelt[0]}]", f"{other} as [{spelt[1]}]"
    return one, other


def _likeness(
    knowledge: Knowledge, ours: Reading, theirs: Reading, found: Sequence[Contribution]
) -> Iterator[str]:
    one, other = ([x for word in own for x in word.said.sounds] for own in (ours, theirs))
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    both = dict.fromkeys(sound for start, _, size in blocks for sound in one[start : start + size])
    if one == other:
        yield f"Both are {wording.sounds_in_words(knowledge, one)}."
    elif both:
        yield f"Both have {wording.sounds_in_words(knowledge, both)}."
    differences = [knowledge.features[part.name] for part in found if part.kind == "feature"]
    differences += [part.name for part in found if part.kind == "detector"]
    if differences := ["their broad sounds"] * (one != other) + differences:
        yield f"They differ in {wording.listed(dict.fromkeys(differences))}."
    elif all(part.kind == "cost" for part in found):
        yield "Nothing that was heard parts them."


def headline(
    contraster: Contraster, ours: Reading, theirs: Reading, found: Sequence[Contribution]
) -> str:
    one, other = names(contraster, ours, theirs)
    one, margin = one[0].upper() + one[1:], sum(part.value for part in found)
    lead = f"{one}, not {other}," if margin >= 0 else f"{one} trails {other}"
    likeness = _likeness(contraster.knowledge, ours, theirs, found) if ours and theirs else ()
    return " ".join((f"{lead} by {abs(margin):.1f}.", *likeness))


class _Omission(NamedTuple):
    """A feature that was not judged where a word has it."""

    feature: str
    location: str  # such as "the coda of K"


def _find_omissions(
    contraster: Contraster, word: Hypothesis, rival: Hypothesis
) -> Iterator[_Omission]:
    """Yield the features of `word` that `rival` lacks, and that no rule judged there."""
    relations, judged = contraster.knowledge.relations, set()
    for judgement in contraster.judgements(word):
        judged.add((judgement.slot.number, VIEWS[judgement.view], relations[judgement.row].symbol))
    alike = len(word.said.syllables) == len(rival.said.syllables)
    for index, features in enumerate(word.said.features):
        syllable = f"syllable {index + 1} of " * (len(word.said.syllables) > 1)
        for part, name in sorted(features - rival.said.features[index] if alike else features):
            is_judged = (index, part, name) in judged or (index, WHOLE, name) in judged
            if name in contraster.knowledge.features and not is_judged:
                location = f"the {part} of " * bool(part) + syllable + contraster.named([word])
                yield _Omission(name, location)


def _list_features(features: Sequence[str]) -> str:
    return wording.listed(features) if len(features) <= NAMED else f"{len(features)} features"


def omissions(
    contraster: Contraster, ours: Reading, theirs: Reading, found: Sequence[Contribution]
) -> Iterator[str]:
    """Yield notes on the features that differ between two words, and that no written rule scored.

    `found` is their contrast. A feature whose rule fired on another part or syllable, or that the
    detector judged, gets its own note, so that no note contradicts the trace.
    """
    if not (len(ours) == len(theirs) == 1 and ours[0].candidate is theirs[0].candidate):
        return
    words, candidate = (ours[0], theirs[0]), ours[0].candidate
    if OTHER in (words[0].said.label, words[1].said.label):
        return
    omitted = [*_find_omissions(contraster, *words), *_find_omissions(contraster, *words[::-1])]
    fired_rules = {firing.rule for firing in candidate.firings}
    detected_dimensions = {part.name for part in found if part.kind == "detector"}
    unfired = list(dict.fromkeys(x.feature for x in omitted if x.feature not in fired_rules))
    detected = [x for x in unfired if contraster.knowledge.features[x] in detected_dimensions]
    word_names, active = names(contraster, ours, theirs), candidate.proposal.live
    pruned = [name for name, word in zip(word_names, words) if word.number not in active]
    cause = ""
    if pruned:
        cause = f"The segmenter put {pruned[-1]} too far behind to be a live rival, so "
    if unjudged := [feature for feature in unfired if feature not in detected]:
        lead = f"{cause}no rule judged" if cause else "No rule fired to judge"
        yield f"{lead} {_list_features(unjudged)}, in which the two differ."
    if detected:
        yield f"Only the detector judged {_list_features(detected)}."
    if elsewhere := [omission for omission in omitted if omission.feature in fired_rules]:
        features = list(dict.fromkeys(omission.feature for omission in elsewhere))
        locations = wording.listed(dict.fromkeys(x.location for x in elsewhere), "or")
        lead = f"{cause}the" if cause and not unjudged else "The"
        rules = f"rule{'s' * (len(features) > 1)} for {_list_features(features)}"
        yield f"{lead} {rules} fired, but not on {locations}."
