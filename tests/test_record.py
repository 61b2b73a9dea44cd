"""The records that stand in for frozen dataclasses."""

import copy
import pickle
from functools import cached_property

import pytest
from spellplan.signal.record import Record


class Span(Record):
    start: int
    end: int = 10

    @cached_property
    def length(self):
        return self.end - self.start


def test_a_changed_copy_works_its_properties_out_again():
    span = Span(2)
    assert (span.length, repr(span)) == (8, "Span(start=2, end=10)")
    assert copy.replace(span, end=5).length == 3
    assert pickle.loads(pickle.dumps(Span(1, end=4))).length == 3


def test_a_record_cannot_be_changed():
    with pytest.raises(AttributeError, match="start"):
        Span(2).start = 3
