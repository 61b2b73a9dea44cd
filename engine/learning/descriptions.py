"""Learn description rules, for each symbol and each common PAC description."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice, product

from ..language import statements as st
from ..language.editing import Draft
from ..language.knowledge import Knowledge
from ..rules.trace import Candidate
from .beliefs import believed_rules, in_turns
from .corpus import Report
from .replay import replayed
from .syllables import Examined
from .tms import Language

INDEXES = 4  # PAC descriptions; each is one more rule in the Rete network
FILE = "descriptions.kb"  # for the rules, if no file has any yet


class Slots:
    """A conjunction is a set of bits, one for each value that it accepts in each slot."""

    def __init__(self, knowledge: Knowledge) -> None:
        values = [value for slot in knowledge.slots.values() for value in slot]
        self._bit = {value: 1 << number for number, value in enumerate(values)}
        self._slots = [(slot, self._bits(slot)) for slot in knowledge.slots.values()]
        self._grades = [line.names for line in knowledge.all(st.Grades)]
        self.language = Language(
            lambda general, other: not other & ~general, cache(self._generalise)
        )

    def _bits(self, values: Iterable[str]) -> int:
        return sum(self._bit.get(value, 0) for value in set(values))

    def example(self, facts: Iterable[str]) -> int | None:
        """A slot that was not measured could have any value. None if none was."""
        seen = self._bits(facts)
        return sum(seen & whole or whole for _, whole in self._slots) if seen else None

    def _generalise(self, one: int, other: int) -> int | None:
        """Values of one scale widen to the range between them; others drop their selector."""
        result = 0
        for _, whole in self._slots:
            both = (one | other) & whole
            if both.bit_count() > 1:
                scale = next((names for names in self._grades if not both & ~self._bits(names)), ())
                used = [n for n, name in enumerate(scale) if both & self._bit[name]]
                both = self._bits(scale[used[0] : used[-1] + 1]) if used else whole
            result |= both
        return None if result.bit_count() == len(self._bit) else result

    def text(self, symbol: str, index: str, bits: int) -> str:
        slots = (
            st.ANY_VALUE
            if bits & whole == whole
            else "|".join(v for v in values if bits & self._bit[v])
            for values, whole in self._slots
        )
        return f"{symbol} := {' '.join(slots)}   when {index}"


def _opening(candidate: Candidate) -> str:
    """A syllable's PAC description: its cues as far as the loudest."""
    cues = candidate.cues
    loudest = max(range(len(cues)), key=lambda n: cues[n].attributes[0][1], default=-1)
    return " ".join(cue.name for cue in cues[: loudest + 1])


def _lines(knowledge: Knowledge, examined: Sequence[Examined], log: Report | None) -> Iterator[str]:
    """The best of the believed rules, for each plain word under each index."""
    slots = Slots(knowledge)
    under: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for take in examined:
        for candidate, said in zip(take.candidates, take.said):
            example = slots.example(fact.name for fact in candidate.findings.facts)
            if said in knowledge.words and example and (index := _opening(candidate)):
                under[index].append((said, example))
    common = sorted(under, key=lambda index: -len(under[index]))[:INDEXES]
    plain = [word.name for word in knowledge.words.values() if word.plain]
    for word, index in product(plain, common):
        positives = [example for said, example in under[index] if said == word]
        negatives = [example for said, example in under[index] if said != word]
        write = partial(slots.text, knowledge.names_of(word)[-1], index)
        examples = in_turns(positives, negatives)
        rules = believed_rules(slots.language, examples, knowledge.settings, write, log)
        for rule in rules[: int(knowledge.settings.description_rules)]:
            yield f"{write(rule.conjunction)}   for {rule.positive} against {rule.negative}"


def with_descriptions(
    knowledge: Knowledge, examined: Sequence[Examined], log: Report | None
) -> tuple[Knowledge, list[Examined]]:
    """With new rules for those that were learned before, and the syllables as they invoke them."""
    learned = [rule for rule in knowledge.all(st.Description) if rule.evidence]
    draft = Draft(knowledge)
    for statement in (*learned, *knowledge.all(st.Odds)):
        draft.remove(statement)
    draft.append(learned[0].place.file if learned else FILE, *_lines(knowledge, examined, log))
    knowledge = draft.knowledge()
    again = iter(replayed((c for take in examined for c in take.candidates), knowledge))
    return knowledge, [
        take._replace(candidates=list(islice(again, len(take.candidates)))) for take in examined
    ]
