"""The paper's truth-maintenance learner."""

import random
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as some
from spellplan.learning import preconditions
from spellplan.learning.descriptions import Slots
from spellplan.learning.tms import Language, Network

FAMILY = {
    "LDD": "deep",
    "SDD": "deep",
    "LPK": "peak",
    "SPK": "peak",
    "MNS": "noise",
    "MVI": "voice",
}
CUES = Language(preconditions.covers, partial(preconditions.generalise, FAMILY))
SETS = Language(lambda general, other: general <= other, lambda one, other: one & other or None)
EXAMPLES = some.lists(
    some.tuples(some.frozensets(some.integers(0, 3), min_size=1), some.sampled_from("xy")),
    max_size=25,
)


def cues(text):
    return preconditions.sequent(text.split())


@pytest.mark.parametrize(
    ("one", "other", "general"),
    [
        ("LDD LPK", "SDD LPK", "(LDD + SDD) LPK"),
        ("LDD MNS LPK", "LDD LPK", "LDD * LPK"),
        ("LDD MNS SPK MVI", "MNS LPK", "MNS (LPK + SPK)"),
    ],
)
def test_generalising_widens_values_drops_selectors_and_keeps_order(one, other, general):
    result = CUES.generalise(cues(one), cues(other))
    assert preconditions.text(result) == general
    assert CUES.covers(result, cues(one))
    assert CUES.covers(result, cues(other))
    assert not CUES.covers(result, cues(one)[::-1])


def test_descriptions_widen_along_grades(paper):
    slots = Slots(paper)
    one, other = (
        slots.example(text.split()) for text in ("BU1 BZ ST BUR PBU", "BU BZ NST BUR PBU")
    )
    assert (
        slots.text("B", "LDD", slots.language.generalise(one, other))
        == "B := BU|BU2|BU1 BZ _ BUR PBU   when LDD"
    )


def test_a_planted_rule_is_recovered_despite_exceptions():
    chance, network = random.Random(1), Network(CUES, 2, 25, 60)
    for _ in range(700):
        example = [
            chance.choice(own)
            for own in (["LDD", "SDD", "MVI"], ["MNS", ""], ["LPK", "SPK"], ["MVI", "LDD", ""])
        ]
        planted = example[0] == "LDD"
        network.learn(
            cues(" ".join(example)), "run" if planted != (chance.random() < 0.08) else "skip"
        )
    assert [
        preconditions.text(node.conjunction) for node in network.characteristic_rule("run")
    ] == ["LDD * (LPK + SPK)"]


def test_a_belief_goes_out_and_comes_back_in():
    history, example = [], frozenset("a")
    network = Network(
        SETS, 2, 3, 9, lambda node: node.concept == "x" and history.append(node.is_in)
    )
    for concept in "xxx" + "yy" + "x":
        network.learn(example, concept)
    assert history == [True, False, True]


def test_a_general_rule_falls_with_its_support():
    network, general = Network(SETS, 2, 3, 9), (frozenset("a"), "x")
    for letters in ["ab", "ac"] * 10:
        network.learn(frozenset(letters), "x")
    for believed in (True, True, False):  # the exception counts once it can be judged
        network.learn(frozenset("ad"), "y")
        assert network.nodes[general].is_in == believed


@given(EXAMPLES, some.randoms(use_true_random=False), some.sampled_from([3, 99]))
def test_the_network_is_bounded_stable_and_consistent_in_any_order(examples, chance, capacity):
    states = []
    for order in (examples, chance.sample(examples, len(examples))):
        network = Network(SETS, 2, 2, capacity)
        for example in order:
            network.learn(*example)
        nodes = list(network.nodes.values())
        assert len(nodes) <= 2 * capacity
        for node in nodes:
            covered = [
                concept == node.concept for own, concept in examples if node.conjunction <= own
            ]
            assert (node.positive, node.negative) == (covered.count(True), covered.count(False))
            below = [
                n
                for n in nodes
                if node.conjunction < n.conjunction and n.positive + n.negative >= 2
            ]
            supported = all(n.is_in == (n.concept == node.concept) for n in below)
            assert node.is_in == (
                supported and len(covered) >= 2 and node.positive >= 2 * node.negative
            )
        states.append({key: node.is_in for key, node in network.nodes.items()})
    assert capacity == 3 or states[0] == states[1]
