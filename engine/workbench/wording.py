"""Sounds, words and conditions in plain English."""

import re
from collections.abc import Iterable, Sequence

from ..language import statements as st
from ..language.knowledge import Knowledge
from ..language.lexicon import Pronunciation, Word
from ..signal.operators import OPERATORS
from ..signal.syllable import CODA, NUCLEUS, ONSET

PAUSE = "a pause"
UNKNOWN_SPEECH = "unknown speech"
_TAKES_AN = re.compile(r"[aeiou]|[fhlmnrsx]-")
_EXAMPLE = re.compile(r"(\w+)(,|$)")


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def sound_in_words(sound: st.Sound) -> str:
    """A vowel is named by the word that its comment starts with, if it does."""
    if sound.is_any:
        return f"some {sound.kind}"
    if sound.kind == "vowel" and (example := _EXAMPLE.match(sound.comment)):
        return f'the vowel of "{example[1]}"'
    article = "an" if _TAKES_AN.match(sound.name) else "a"
    return f"{article} " + re.sub(r"(?<=\w\w)-", " ", sound.name)


def sounds_in_words(knowledge: Knowledge, names: Iterable[str]) -> str:
    return listed(sound_in_words(knowledge.sounds[name]) for name in names)


def symbol_of(knowledge: Knowledge, label: str) -> str:
    """What a word stands for by itself, if that is one symbol."""
    word = knowledge.words.get(label)
    return word.values[0] if word and word.kind == Word.SYMBOL and len(word.values) == 1 else ""


def word_in_words(knowledge: Knowledge, label: str) -> str:
    """`B`, `B ("bravo")` or `"double"`."""
    if label == st.OTHER:
        return UNKNOWN_SPEECH
    symbol = symbol_of(knowledge, label)
    if symbol and knowledge.words[label].plain:
        return symbol
    return f'{symbol} ("{label}")' if symbol else f'"{label}"'


def sounds_of_part(
    knowledge: Knowledge, said: Pronunciation, syllable: int, part: str
) -> tuple[str, ...]:
    span = said.syllables[syllable]
    sounds = said.sounds[span.start : span.stop]
    at = [knowledge.sounds[name].kind for name in sounds].index("vowel")
    return {ONSET: sounds[:at], NUCLEUS: sounds[at : at + 1], CODA: sounds[at + 1 :]}[part]


def condition_in_words(condition: st.Condition) -> str:
    def step(s: st.Step) -> str:
        if s.fuzzy_set:
            return f"{s.fact} is {'not ' * s.absent}{s.fuzzy_set}"
        if s.fact in OPERATORS:
            return f"the {OPERATORS[s.fact].title} {'not ' * s.absent}measured"
        if s.fact.startswith(st.DOUBT + " "):
            return f"{s.fact.partition(' ')[2]} {'not ' * s.absent}in doubt"
        return "no " * s.absent + s.fact

    def link(s: st.Step) -> str:
        return " and " if not s.ordered else " directly before " if s.directly else " before "

    def branch(steps: Sequence[st.Step]) -> str:
        return step(steps[0]) + "".join(link(s) + step(s) for s in steps[1:])

    if condition == st.ALWAYS:
        return "in every syllable"
    operators = [OPERATORS.get(s.fact) for s, *rest in condition.branches if not (rest or s.absent)]
    if len(operators) == len(condition.branches) and all(operators):
        return f"with the {listed((x.title for x in operators if x), 'or')} measured"
    either = " or " if all(len(steps) == 1 for steps in condition.branches) else ", or "
    return "with " + either.join(map(branch, condition.branches))
