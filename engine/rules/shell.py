"""experta, with a deterministic agenda and cheaper bookkeeping. Only this module imports it."""

import collections
import collections.abc
import logging
from bisect import insort_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from operator import attrgetter
from typing import Any


@contextmanager
def _host_untouched() -> Iterator[None]:
    """Lend experta the `collections.Mapping` that it needs, and undo its `basicConfig()`."""
    lent = "Mapping" not in vars(collections)
    handlers = list(logging.root.handlers)
    if lent:
        vars(collections)["Mapping"] = collections.abc.Mapping
    try:
        yield
    finally:
        if lent:
            del vars(collections)["Mapping"]
        for handler in set(logging.root.handlers) - set(handlers):
            logging.root.removeHandler(handler)


with _host_untouched():
    from experta import AND, AS, NOT, OR, TEST, Fact, InitialFact, KnowledgeEngine, P, Rule, W
    from experta.abstract import Strategy
    from experta.activation import Activation
    from experta.agenda import Agenda
    from experta.factlist import FactList
    from experta.matchers import ReteMatcher
    from experta.matchers.rete import nodes
    from experta.matchers.rete.check import FactCapture, SameContextCheck, WhereCheck
    from experta.matchers.rete.token import Token
    from experta.matchers.rete.utils import generate_checks

__all__ = [
    "AND",
    "AS",
    "NOT",
    "OR",
    "TEST",
    "FileOrder",
    "KnowledgeEngine",
    "LeanEngine",
    "LeanMatcher",
    "P",
    "Rule",
    "Strategy",
    "Timed",
    "W",
]

_KEY = attrgetter("key")
_VALID, _INVALID = Token.TagType.VALID, Token.TagType.INVALID
_token = partial(tuple.__new__, Token)  # without the checks of its arguments


class Timed(Fact):
    """A fact whose fields are plain numbers and text, which need none of experta's freezing."""

    __init__ = dict.__init__
    __factid__ = None


def _order(activation: Any) -> tuple[int, list[int]]:
    return activation.rule.salience, sorted([-fact.__factid__ for fact in activation.facts])


class FileOrder(Strategy):
    """Fire by salience, then on the oldest facts, and only once for each `subject`.

    `chosen` is the activation that the engine takes next, which the trace records. Each
    activation is given its `subject`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.subject: Callable[[Any], Hashable] = attrgetter("rule.salience")
        self.chosen: Any = None
        self._agenda: Any = None
        self._matches: dict[Hashable, list[Any]] = {}  # the activations that wait, the first last
        self._fired: set[Hashable] = set()

    def _update_agenda(self, agenda: Any, added: list[Any], removed: list[Any]) -> None:
        waiting = agenda.activations
        if agenda is not self._agenda:  # the engine was reset
            self._agenda, self._matches, self._fired = agenda, {}, set()
        elif self.chosen and not (waiting and waiting[-1] is self.chosen):
            self._fired.add(self.chosen.subject)
            del self._matches[self.chosen.subject]
        for activation in removed:
            own, gone = self._matches.get(self.subject(activation), []), _order(activation)
            own[:] = [other for other in own if other.key != gone]
        for activation in added:
            activation.subject = self.subject(activation)
            if activation.subject not in self._fired:
                activation.key = _order(activation)
                insort_left(self._matches.setdefault(activation.subject, []), activation, key=_KEY)
        if added or removed:
            waiting[:] = sorted([own[-1] for own in self._matches.values() if own], key=_KEY)
        self.chosen = waiting[-1] if waiting else None


class _Facts(FactList):
    """experta's working memory, without its logging and its checks of schemas."""

    @staticmethod
    def _get_fact_id(fact: Any) -> tuple[type, frozenset[Any]]:
        return type(fact), frozenset(fact.items())

    def declare(self, fact: Any) -> Any:
        content = self._get_fact_id(fact)
        if content in self.reference_counter:
            return None
        self.reference_counter[content] = 1
        fact.__factid__ = self.last_index
        self[self.last_index] = fact
        self.last_index += 1
        self.added.append(fact)
        return fact


class _Field(nodes.FeatureTesterNode):
    """Tests a field. That may bind a variable, so the token's bindings are copied."""

    def activate(self, token: Any) -> None:
        self._activate(_token((token.tag, token.data, dict(token.context))))


class _Capture(nodes.FeatureTesterNode):
    """Binds a fact to its name, in a token of its own."""

    def activate(self, token: Any) -> None:
        tag, facts, context = token
        (fact,) = facts
        bound = _token((tag, facts, {**context, self.matcher.bind: fact}))
        for child in self.children:
            child.callback(bound)


class _Join(nodes.OrdinaryMatchNode):
    """experta's join, without its logging and its frozen copies of each token."""

    def _meet(self, token: Any, own: list[Any], others: list[Any], is_left: bool) -> None:
        tag, facts, context = token
        if tag is _VALID:
            own.append((facts, context))
        elif (facts, context) in own:
            own.remove((facts, context))
        for other_facts, other in others:
            if self.matcher(context, other) if is_left else self.matcher(other, context):
                bound = {k: v for k, v in (context | other).items() if type(k) is not tuple}
                joined = _token((tag, facts | other_facts, bound))
                for child in self.children:
                    child.callback(joined)

    def _activate_left(self, token: Any) -> None:
        self._meet(token, self.left_memory, self.right_memory, True)

    def _activate_right(self, token: Any) -> None:
        self._meet(token, self.right_memory, self.left_memory, False)


class _Terminal(nodes.ConflictSetNode):
    """Reports to two lists that all rules share. A set would hash the whole rule each time."""

    def __init__(self, rule: Any, added: list[Any], removed: list[Any]) -> None:
        super().__init__(rule)
        self.added, self.removed, self.memory = added, removed, list[Any]()

    def activate(self, token: Any) -> None:
        tag, facts, context = token
        if ((facts, context) in self.memory) == (tag is _VALID):
            return
        if tag is _VALID:
            self.memory.append((facts, context))
            own, opposite = self.added, self.removed
        else:
            self.memory.remove((facts, context))
            own, opposite = self.removed, self.added
        bound = {k: v for k, v in context.items() if type(k) is not tuple}
        activation = Activation(self.rule, facts, bound)
        if activation in opposite:
            opposite.remove(activation)
        else:
            own.append(activation)


class LeanMatcher(ReteMatcher):
    """The network that experta would build, with its checks and less bookkeeping in the nodes.

    A rule has one condition: an AND of patterns, TESTs and NOTs of a pattern, or an OR of those.
    Rewriting rules into that form would be most of the time that a network takes to build.
    """

    def build_network(self) -> None:
        self._added: list[Any] = []
        self._removed: list[Any] = []
        self._memories = [self._added, self._removed]
        self._nots: list[Any] = []
        self._entries: dict[type, Any] = {}  # the first node for each class of fact
        for rule in self.engine.get_rules():
            rule._wrapped_self = None  # as in experta's own copy: the run loop passes the engine
            (condition,) = rule
            for branch in condition if isinstance(condition, OR) else [condition]:
                first, *rest = (InitialFact(), *branch) if isinstance(branch[0], NOT) else branch
                terminal = _Terminal(rule, self._added, self._removed)
                last = reduce(self._joined, rest, self._matching(first))
                last.add_child(terminal, terminal.activate)
                self._memories.append(terminal.memory)

    def _matching(self, pattern: Any) -> Any:
        """The node that passes on the facts that meet a pattern. Patterns share their checks."""
        _, *checks = generate_checks(pattern)  # the first is of its class
        node = self._entries.setdefault(type(pattern), nodes.BusNode())
        for check in sorted(checks, key=lambda check: isinstance(check, FactCapture)):
            child = next((x.node for x in node.children if x.node.matcher is check), None)
            if child is None:
                child = (_Capture if isinstance(check, FactCapture) else _Field)(check)
                node.add_child(child, child.activate)
            node = child
        return node

    def _joined(self, left: Any, element: Any) -> Any:
        """The node that passes on what has met `left` and also meets one more element."""
        if isinstance(element, TEST):
            node = nodes.WhereNode(WhereCheck(element[0]))
            left.add_child(node, node._activate)
            return node
        if isinstance(element, NOT):
            node, right = nodes.NotNode(SameContextCheck()), self._matching(element[0])
            self._nots.append(node)
        else:
            node, right = _Join(SameContextCheck()), self._matching(element)
            self._memories += node.left_memory, node.right_memory
        left.add_child(node, node._activate_left)
        right.add_child(node, node._activate_right)
        return node

    def changes(
        self, adding: Iterable[Any] = (), deleting: Iterable[Any] = ()
    ) -> tuple[list, list]:
        for tag, facts in ((_INVALID, deleting), (_VALID, adding)):
            for fact in facts:
                if entry := self._entries.get(type(fact)):
                    token = _token((tag, {fact}, {}))
                    for child in entry.children:
                        child.callback(token)
        changes = self._added[:], self._removed[:]
        self._added.clear()
        self._removed.clear()
        return changes

    def reset(self) -> None:
        for memory in filter(None, self._memories):
            memory.clear()
        for node in self._nots:
            node._reset()


class LeanEngine(KnowledgeEngine):
    __matcher__ = LeanMatcher
    __strategy__ = FileOrder

    def reset(self) -> None:
        """Without experta's search of all the members for facts to start with; there is one."""
        self.agenda, self.facts, self.running = Agenda(), _Facts(), False
        self.matcher.reset()
        self.facts.declare(InitialFact())

    def declare(self, *facts: Any) -> Any:
        """Without experta's search of each fact for patterns, which a `Timed` one never holds."""
        last = None
        for fact in facts:
            last = self.facts.declare(fact)
        if not self.running:
            self.strategy.update_agenda(self.agenda, *self.get_activations())
        return last
