"""The main job, end to end, on synthesised speech."""

import dataclasses
import io

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as some
from lattices import hear
from spellplan import Recognizer, Symbol, UsageError
from spellplan.evaluation import Tally, line_up
from spellplan.inputs.audio import read_audio
from spellplan.inputs.manifest import read_manifest
from spellplan.learning.corpus import Take, aligned
from spellplan.learning.timing import cut, joined, shifted, stretched
from spellplan.scoring.lattice import Readings
from support import AUDIO, K7BD3, RATE, quiet
from trials import HANDLINGS, evaluate

TEXT = "K 7 B D 3"


def take_of(recognizer, name, text):
    samples = read_audio(AUDIO / name)
    return Take(samples, aligned(samples, text.split(), recognizer.segmenter.network)[0])


def test_the_examples(recognizer):
    assert evaluate(recognizer, read_manifest(AUDIO / "examples.tsv")).total.errors <= 3


def test_a_result_is_typed_and_immutable(recognizer):
    result = recognizer.recognize(K7BD3)
    assert (result.status, result.text) == ("ok", TEXT)
    assert all(a.start < a.end <= b.start for a, b in zip(result.symbols, result.symbols[1:]))
    assert all(
        s.confidence + sum(x.confidence for x in s.alternatives) < 1.001 for s in result.symbols
    )
    assert all(x.symbol != "?" for s in result.symbols for x in s.alternatives)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.text = ""


@pytest.mark.parametrize("handling", HANDLINGS)
def test_level_does_not_matter(recognizer, speech, handling):
    assert (
        recognizer.recognize(HANDLINGS[handling](speech / np.abs(speech).max()), RATE).text == TEXT
    )


@pytest.mark.parametrize(
    ("ratio", "vowels", "consonants"), [(1, 2, 1.3), (1, 0.7, 0.7), (0.85, 1, 1), (1.15, 1, 1)]
)
def test_slow_fast_low_and_high_voices(recognizer, ratio, vowels, consonants):
    take = take_of(recognizer, "digits.flac", "0 4 5 6 8")
    sounds = recognizer.knowledge.sounds
    factors = [
        np.repeat(
            [vowels if sounds[name].kind == "vowel" else consonants for name in token.sounds],
            [sounds[name].phases for name in token.sounds],
        )
        for token in take.tokens
    ]
    assert (
        recognizer.recognize(shifted(stretched(take, factors), ratio).samples, RATE).text
        == "0 4 5 6 8"
    )


@pytest.mark.parametrize(
    ("name", "text", "number"),
    [
        ("e3gpcb.wav", "E 3 G P C B", 0),
        ("digits.flac", "0 4 5 6 8", 0),
        ("postcode.wav", "S W 1 A 2 A A", 0),
    ],
)
def test_a_tight_single_symbol_and_its_repeats(recognizer, name, text, number):
    piece, symbol = cut(take_of(recognizer, name, text), number, 160, 160), text.split()[number]
    assert recognizer.recognize(piece.samples, RATE).text == symbol
    assert (
        recognizer.recognize(joined([piece] * 3, [800] * 4).samples, RATE).text.split()
        == [symbol] * 3
    )


def test_a_long_recording_with_pauses_and_changes_of_level(recognizer, speech):
    parts = [part for gain in (1, 1, 0.03, 0.03, 1, 0.3) for part in (gain * speech, quiet(3.37))]
    result = recognizer.recognize(np.concatenate(parts), RATE)
    assert result.text == " ".join([TEXT] * 6)
    assert [a.end for a in result.cues[:-1]] == [b.start for b in result.cues[1:]]


@pytest.mark.parametrize(
    "kind", ["silence", "hiss", "hum", "beeps", "clicks", "breaths", "nothing"]
)
def test_what_is_not_speech_gives_no_symbol(recognizer, kind):
    time = np.arange(6 * RATE) / RATE
    noise = np.random.default_rng(0).normal(size=len(time))
    sounds = {
        "silence": 0 * time,
        "hiss": noise,
        "hum": np.sign(np.sin(2 * np.pi * 60 * time)) + 0.01 * noise,
        "beeps": np.sin(2 * np.pi * 880 * time) * (time % 1 < 0.25),
        "clicks": noise * (time % 0.7 < 0.003),
        "breaths": np.convolve(noise, np.hanning(6), "same")
        * np.sin(np.pi * time / 1.2).clip(0) ** 2,
        "nothing": time[:0],
    }
    assert not recognizer.recognize(sounds[kind], RATE).text.strip("? ")


@pytest.mark.parametrize(
    ("container", "codec", "rate"), [("WAV", "ULAW", 8000), ("OGG", "OPUS", 48000)]
)
def test_a_telephone_and_a_voice_note(recognizer, container, codec, rate):
    stream = io.BytesIO()
    soundfile.write(
        stream,
        soxr.resample(read_audio(AUDIO / "digits.flac"), RATE, rate),
        rate,
        codec,
        format=container,
    )
    heard, _ = soundfile.read(io.BytesIO(stream.getvalue()))
    assert recognizer.recognize(soxr.resample(heard, rate, 44100), 44100).text == "0 4 5 6 8"


def test_vocabularies(english):
    assert Recognizer(english, "K7B3").recognize(K7BD3).text in ("K 7 B B 3", "K 7 B ? 3")
    assert Recognizer(english, "K73").recognize(K7BD3).text.startswith("K 7 ")  # not "seventy"
    assert Recognizer(english, "digits").recognize(AUDIO / "letters.flac").status == "no-match"
    assert hear(english, "4 O 7", vocabulary="digits").text == "4 0 7"
    with pytest.raises(UsageError, match="did you mean digits"):
        Recognizer(english, "digit$")


def test_min_confidence_writes_a_question_mark(english, recognizer):
    symbols = recognizer.recognize(K7BD3).symbols
    least = min(symbol.confidence for symbol in symbols)
    expected = [s.symbol if s.confidence > least else "?" for s in symbols]
    assert (
        Recognizer(english, min_confidence=least + 1e-6).recognize(K7BD3).text.split() == expected
    )


@pytest.mark.parametrize(
    ("said", "heard", "counts"),
    [
        ("A B C", "A D", (1, 1, 0)),
        ("A B", "A ? B", (0, 0, 1)),
        ("A B", "A ?", (1, 0, 0)),
        ("O 0", "0 O", (1, 0, 0)),
        ("[go] A [on]", "? ? A", (0, 0, 0)),
        ("[sixty] A", "6 T A", (0, 0, 2)),
    ],
)
def test_symbol_error(said, heard, counts):
    tally = Tally()
    tally.add(line_up(said.split(), [Symbol(x, 0, 0, 1, ()) for x in heard.split()], {"O": "0"}))
    assert (tally.substitutions, tally.deletions, tally.insertions) == counts


@given(
    some.lists(
        some.tuples(some.integers(0, 8), some.integers(1, 4), some.floats(-4, 4)), max_size=6
    )
)
def test_the_lattice_agrees_with_listing_every_reading(arcs):
    spans = [(a, a + n) for a, n, _ in arcs]
    scores = np.array([[x] for *_, x in arcs]).reshape(-1, 1)
    subsets = ([n for n in range(len(arcs)) if bits >> n & 1] for bits in range(2 ** len(arcs)))
    apart = [
        s
        for s in subsets
        if all(
            spans[a][1] <= spans[b][0] or spans[b][1] <= spans[a][0] for a in s for b in s if a < b
        )
    ]
    odds = np.array([np.exp(scores[s].sum()) for s in apart])
    shares, total = Readings(spans).probabilities(scores)
    assert total == pytest.approx(np.log(odds.sum()))
    assert shares[:, 0] == pytest.approx(
        [odds[[n in s for s in apart]].sum() / odds.sum() for n in range(len(arcs))]
    )
    assert scores[Readings(spans).best(scores[:, 0])].sum() == pytest.approx(
        np.log(odds.max()), abs=1e-9
    )
