"""Phrase rules as experta rules over word facts."""

from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

from ..language.knowledge import Knowledge
from ..language.phrases import Phrase, Slot, is_variable
from ..rules.compiler import bound_test, fact_class
from ..rules.shell import AND, AS, OR, LeanEngine, Rule, Strategy, W
from .attention import Item

Conclude = Callable[[Phrase, dict[int, int]], None]  # a rule, and the fact in each of its slots

_IDLE: WeakKeyDictionary[Knowledge, list[PhraseEngine]] = WeakKeyDictionary()


def word_fact(name: str, number: int, item: Item) -> Any:
    """Each word and each kind is a class of fact."""
    meaning = item.meaning
    return fact_class(name)(
        number=number,
        names=item.names,
        value=meaning.symbols,  # what a variable is bound to
        start=meaning.span[0],
        end=meaning.span[1],
        onset=meaning.tokens[0].start,  # of its speech
        offset=meaning.tokens[-1].end,
        before=item.before,
        score=meaning.score,
        after=item.after,
    )


def _slack(facts: Sequence[Any]) -> float:
    """How far the best reading with these facts in a row is behind the best of all."""
    return -(facts[0]["before"] + sum([fact["score"] for fact in facts]) + facts[-1]["after"])


def _is_none_of(barred: tuple[str, ...]) -> Callable[[Any], bool]:
    return lambda fact: fact["names"].isdisjoint(barred)


def _left_hand_side(slots: Sequence[Slot], follows: Callable[[str, str], Any]) -> Any:
    """A branch for each choice of names. The fact in slot n is bound as fn, and `follows` gives
    the test of two such facts."""
    branches = []
    for names in product(*((*slot.names, *[""] * slot.optional) for slot in slots)):
        elements, previous = [], ""
        for number, (slot, name) in enumerate(zip(slots, names)):
            if not name:
                continue
            bound = f"f{number}"
            fields = {"value": W(str(slot.variable))} if slot.variable else {}
            elements.append(getattr(AS, bound) << fact_class(name)(**fields))
            if previous:
                elements.append(follows(previous, bound))
            if slot.barred:
                elements.append(bound_test(_is_none_of(slot.barred), bound))
            previous = bound
        branches.append(AND(*elements))
    return OR(*branches) if len(branches) > 1 else branches[0]


class LikeliestFirst(Strategy):
    """Fire on the likeliest words first, then on the shortest, then by salience and age."""

    def _update_agenda(self, agenda: Any, added: list[Any], removed: list[Any]) -> None:
        assert not removed  # no phrase rule retracts a fact or needs one to be absent
        for activation in added:
            slots = sorted(name for name in activation.context if not is_variable(name))
            facts = [activation.context[name] for name in slots]
            ages = [-fact.__factid__ for fact in facts]
            length = facts[-1]["end"] - facts[0]["start"]
            activation.key = (
                -max(_slack(facts), 0),
                -length,
                activation.rule.salience,
                ages,
                slots,
            )
            insort(agenda.activations, activation, key=attrgetter("key"))


class PhraseEngine:
    """One experta engine with all the phrase rules. `borrowed` lends it to one thread at a time."""

    def __init__(self, knowledge: Knowledge, base: type = LeanEngine) -> None:
        longest, beam = knowledge.settings.longest_pause, knowledge.settings.partner_beam

        def follows(earlier: Any, later: Any) -> bool:
            """Next in time, with no long pause and no clearly heard word between."""
            return (
                earlier["end"] <= later["start"]
                and later["onset"] - earlier["offset"] <= longest
                and _slack((earlier, later)) <= beam
            )

        follows_test = cache(partial(bound_test, follows))
        members: dict[str, Any] = {"__strategy__": LikeliestFirst}
        for number, phrase in enumerate(knowledge.all(Phrase)):
            rule = Rule(_left_hand_side(phrase.slots, follows_test), salience=-number)
            members[f"rule{number}"] = rule(self._right_hand_side(phrase))
        self._engine = type("Phrases", (base,), members)()
        self._conclude: Conclude | None = None

    def _right_hand_side(self, phrase: Phrase) -> Callable[..., None]:
        def fire(_: Any, **bound: Any) -> None:
            assert self._conclude
            filled = (n for n in range(len(phrase.slots)) if f"f{n}" in bound)
            self._conclude(phrase, {n: bound[f"f{n}"]["number"] for n in filled})

        return fire

    def declare(self, facts: Sequence[Any]) -> None:
        self._engine.declare(*facts)

    def run(self, facts: Sequence[Any], conclude: Conclude, most: int) -> None:
        """Start from these facts, and fire until the agenda is empty or `most` have fired."""
        self._conclude = conclude
        self._engine.reset()
        self.declare(facts)
        self._engine.run(most)
        self._conclude = None


@contextmanager
def borrowed(knowledge: Knowledge) -> Iterator[PhraseEngine]:
    """An engine that nobody else is using. One that an exception interrupted is not used again."""
    idle = _IDLE.setdefault(knowledge, [])
    try:
        engine = idle.pop()
    except IndexError:
        engine = PhraseEngine(knowledge)
    yield engine
    idle.append(engine)
