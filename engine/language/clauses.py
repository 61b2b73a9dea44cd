"""Read clauses and fuzzy sets. They are most of the text, so they are read only when needed."""

from math import inf

from ..errors import Fault, KnowledgeError, Place
from .statements import Block, Body, Clause, Corners, Sets, Term
from .tokens import Tokens, is_name

MAX_CLAUSES = 12  # what a reader can take in of a feature's rule; `check` warns past it
CLAUSE_LIMIT = 128


def parse_terms(tokens: Tokens) -> tuple[Term, ...]:
    terms: list[Term] = []
    while not terms or tokens.accept("|"):
        negated = tokens.accept("not")
        fuzzy_set = tokens.name("a fuzzy set, such as 'long'")
        if tokens.accept("("):
            measure = tokens.name("a measure")
            tokens.require("-")
            terms.append(Term(fuzzy_set, measure, tokens.name("a measure"), negated))
            tokens.require(")")
        else:
            terms.append(Term(fuzzy_set, tokens.name("a measure"), "", negated))
    return tuple(terms)


def parse_evidence(tokens: Tokens) -> tuple[int, int]:
    tokens.require("for")
    positive = tokens.count("the examples for")
    tokens.require("against")
    return positive, tokens.count("the examples against")


def _clause(tokens: Tokens) -> Clause:
    weight = 1.0 if is_name(tokens.next) else tokens.number("a weight or a fuzzy set")
    if weight < 0:
        tokens.go_to(tokens.at - 1)
        tokens.fail("a weight cannot be negative; put 'not' before the set")
    return Clause(weight, parse_terms(tokens), tokens.pinned, tokens.place, tokens.comment)


def parse_body(block: Block, faults: list[Fault]) -> Body:
    """A block's clauses and numbers. Lines that cannot be read go to `faults`."""
    clauses, body = list(block.inline), Body()
    for number, line in enumerate(block.source.split("\n")[1:], block.place.line + 1):
        try:
            tokens = Tokens(line, Place(block.place.file, number))
            if tokens.accept("prior"):
                body = body._replace(prior=tokens.number())
            elif tokens.accept("gain"):
                body = body._replace(gain=tokens.number())
            elif tokens.next == "for":
                body = body._replace(evidence=parse_evidence(tokens))
            elif tokens.next:
                clauses.append(_clause(tokens))
            tokens.end()
        except KnowledgeError as error:
            faults += error.faults
    if len(clauses) > CLAUSE_LIMIT:
        message = f"{len(clauses)} clauses are past the limit of {CLAUSE_LIMIT}; drop the lightest"
        faults.append(Fault(block.place, message))
    return body._replace(clauses=tuple(clauses[:CLAUSE_LIMIT]))


def is_pinned(block: Block, word: str) -> bool:
    """Whether a block's `prior` or `gain` line is pinned."""
    lines = (line for line in block.source.split("\n") if line.split()[:1] == [word])
    return any(Tokens(line, block.place).pinned for line in lines)


def parse_corners(statement: Sets, faults: list[Fault]) -> dict[str, Corners]:
    """The sets of one line, by name: `short ..18 35`, `mid 10 20 30 40`, `long 25 55..`."""
    tokens = Tokens(statement.text, statement.place)
    tokens.go_to(tokens.words.index(":") + 1)
    sets: dict[str, Corners] = {}
    try:
        while tokens.next:
            if tokens.next in sets:
                tokens.fail(f"{statement.measure} already has a set {tokens.next}; remove one")
            start, name = tokens.at, tokens.name("the name of a set")
            if tokens.next.startswith(".."):
                corners = [-inf, -inf, tokens.number(prefix=".."), tokens.number("a corner")]
            else:
                corners = [tokens.number("a corner")]
                if tokens.next.endswith(".."):
                    corners += [tokens.number(suffix=".."), inf, inf]
                else:
                    corners += [tokens.number("four corners, or two with '..'") for _ in range(3)]
            sets[name] = Corners(*sorted(corners))
            if corners != sorted(corners):
                message = f"the corners of {name} are out of order; write them from low to high"
                faults.append(tokens.fault(message, start))
    except KnowledgeError as error:
        faults += error.faults
    return sets
