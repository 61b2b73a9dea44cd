"""Which acoustic model and which segmenter a knowledge base uses."""

from collections.abc import Collection
from functools import lru_cache

from ..acoustics.model import AcousticModel
from ..errors import Fault, KnowledgeError, Place
from ..language.knowledge import Knowledge
from .segmenter import Segmenter


@lru_cache(4)
def load_acoustic_model(knowledge: Knowledge) -> AcousticModel:
    """Return the encoder of format 3, or else the tables, which are empty under a grammar."""
    if knowledge.needs_model_file:
        from ..acoustics.phone_model import PhoneModel

        return PhoneModel(knowledge)
    if not (knowledge.phases or knowledge.grammar):
        message = "no phases; carry your edits over to a new copy from 'spellplan init'"
        raise KnowledgeError([Fault(Place("learned", 1), message)])
    from ..acoustics.table_model import TableModel

    return TableModel(knowledge)


def segmenter_for(knowledge: Knowledge, words: Collection[str], margin: float = 0) -> Segmenter:
    """The knowledge's grammar if it has one, and else the search over its acoustic model."""
    model = load_acoustic_model(knowledge)
    if not knowledge.grammar:
        return Segmenter(knowledge, model, words, margin)
    from .grammar import Grammar

    return Grammar(knowledge, model, words, margin)
