"""Mono recordings with no header, whose suffix names their coding and rate, as in Asterisk."""

from typing import NamedTuple

from .raw import TELEPHONE_RATE

G722 = "G722"


class HeaderlessFormat(NamedTuple):
    coding: str  # libsndfile's subtype, or `G722`
    rate: int = TELEPHONE_RATE  # Hz


_LINEAR_RATES = {
    "": TELEPHONE_RATE,
    "44": 44_100,
    **{str(khz): 1000 * khz for khz in (8, 12, 16, 24, 32, 48, 96, 192)},
}
HEADERLESS = {
    **dict.fromkeys((".ul", ".ulw", ".ulaw", ".mu", ".mulaw", ".pcmu"), HeaderlessFormat("ULAW")),
    **dict.fromkeys((".al", ".alw", ".alaw", ".pcma"), HeaderlessFormat("ALAW")),
    **{
        f"{stem}{khz}": HeaderlessFormat("PCM_16", rate)
        for stem in (".sln", ".slin")
        for khz, rate in _LINEAR_RATES.items()
    },
    ".gsm": HeaderlessFormat("GSM610"),
    ".g722": HeaderlessFormat(G722, 16_000),
}
# Asterisk's .pcm is mu-law and its .raw is 16-bit at 8 kHz; other programs use both for any coding.
AMBIGUOUS_SUFFIXES = (".raw", ".pcm")
