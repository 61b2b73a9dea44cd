"""A small knowledge base in format 2. It has the frozen segmenter, which no retraining moves."""

from spellplan.language.knowledge import Knowledge, read_files
from spellplan.language.layout import formatted
from support import FROZEN

WORDS = """
phone p  := voiceless-stop labial aspirated
phone t  := voiceless-stop alveolar aspirated
phone k  := voiceless-stop aspirated
phone b  := voiced-stop labial unaspirated
phone d  := voiced-stop alveolar unaspirated
phone v  := weak-fricative
phone s  := sibilant
phone jh := affricate
phone r  := r-liquid
phone iy := front-high-vowel
phone ey := front-gliding-vowel
dimension place := labial alveolar
dimension aspiration := aspirated unaspirated

word bee := b iy -> B
word dee := d iy -> D
word pee := p iy -> P
word tee := t iy -> T
word kay := k ey -> K
word vee := v iy -> V
word cee := s iy -> C
word gee := jh iy -> G
word ee := iy -> E
word three := v r iy | t r iy cost 1 -> 3
word baby := b ey b iy -> B
plain bee dee pee tee kay vee cee gee ee three

shape ? := any-consonant any-vowel
shape ? := any-consonant any-vowel any-consonant any-vowel any-consonant
setting doubt-margin := 8
setting word-cost := 1
"""
FEATURES = """
measure burst.highness in dB := burst.high - burst.mid   # how far the burst leans to the treble
burst.highness in dB: low ..-5 5   high -5 5..

labial := when DOUBT place
    3 low burst.highness   # no cavity lies in front of the lips
    1 low burst.strength   # nothing amplifies the burst

alveolar := when DOUBT place
    prior -0.2
    3 high burst.highness   # a short cavity rings high
    1 not low burst.strength   # and the teeth make it loud

aspirated := when DOUBT onset
    2 long D   # the voice starts late

unaspirated := when DOUBT onset
    2 not long D   # the voice starts at once
"""
PLAN = """
PR6 = DOUBT place -> PE14
PR7 = DOUBT onset -> PE13
ASK = REQUESTED -> PE16
"""


def small_knowledge():
    files = read_files(FROZEN)
    kept = {name: files[name] for name in ("phases.kb", "sets.kb", "sounds.kb")}
    kept["cues.kb"] = files["cues.kb"].replace("format 1", "format 2")
    plan = "PR0 = SYLLABLE -> PE10\n" + files["plan.kb"] + PLAN
    own = {"words.kb": WORDS, "features.kb": FEATURES, "plan.kb": plan}
    return Knowledge(kept | {name: formatted(text) for name, text in own.items()})
