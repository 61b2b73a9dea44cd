"""The report and the errors page, as a student would use them in a browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browsers import browser, page  # noqa: F401
from selenium.webdriver import Keys
from small import small_knowledge
from spellplan.outputs import write_knowledge
from spellplan.views.pictures import LOSSLESS_S
from spellplan.workbench.explanation import Explainer
from support import AUDIO, DATA, K7BD3, RATE, edited, needs_data, quiet

# ruff: noqa: F811
# How dark the spectrogram's darkest pixel is, between two shares of its width, from 0 to 255.
# Only red is read, so that the formants' dots do not count.
DARKEST = """((canvas) => 255 - canvas.getContext("2d")
    .getImageData(arguments[0] * canvas.width, 40, (arguments[1] - arguments[0]) * canvas.width, 90)
    .data.reduce((least, value, n) => (n % 4 ? least : Math.min(least, value)))
)(document.getElementById("tracks"))"""


def opened(page, width=1280):
    """page.html, moved away from everything else. It must ask for nothing."""
    Path("moved").mkdir()
    page.open(Path("page.html").rename("moved/page.html").resolve().as_uri(), width)
    page.find("body[data-ready]")
    assert not page.value("performance.getEntriesByType('resource').length")


def go_to(page, time):
    page.find("#time").click()
    page.press("a", held=Keys.CONTROL)
    page.press(time, Keys.ENTER)


def test_a_symbols_reasons_name_their_side_and_add_up(cli, page, recognizer, speech):
    cli("report", K7BD3, "-o", "page.html")
    opened(page)
    explainer = Explainer(recognizer, speech)
    symbol, rival = explainer.result.symbols[2], explainer.at(3).rivals[1].name
    page.click("#moments .symbol", "B")
    assert page.played() == pytest.approx([symbol.start, symbol.end], abs=0.05)
    page.find("#headline", "B, not")
    page.click("#rivals button:nth-child(2)")
    expected = explainer.at(3, rival)
    page.find("#headline", expected.headline)
    assert [worth.text.replace("−", "-") for worth in page.all(".line .worth")] == [
        f"{x.value:+.1f} for {'B' if x.value >= 0 else expected.versus}"
        for x in expected.contributions
    ]

    page.click("#rivals button", "D")
    page.find("#headline", "B, not D")
    page.click(".part button")
    assert page.in_window("#headline") and page.in_window("#clause svg")
    for _ in range(3):
        page.click("#zoom-in")
    assert page.in_window("#moments [aria-pressed=true]", "B")
    assert not page.in_window("#moments .symbol", "K")


def test_the_firings_step_forward_and_back_and_their_codes_are_explained(cli, page, recognizer):
    cli("report", K7BD3, "-o", "page.html")
    opened(page)
    firings = recognizer.recognize(K7BD3).symbols[2].syllable.findings.firings
    step, firing = next((n, x) for n, x in enumerate(firings, 1) if x.operator == "PE13")
    page.click("#moments .symbol", "B")
    page.find("#headline", "B, not")
    page.click("#tab-firings")
    assert len(page.all("#firings button")) == 1 + len(firings)
    for _ in range(step):
        page.click("#forward")
    assert str(firing.place) in page.text("#firing")
    assert page.text("#agenda").replace(" ", "") == "".join(firing.agenda).replace(" ", "")
    assert firing.rule in page.text("#plan .now") and len(page.all("#plan .fired")) == step
    assert all(x in page.text("#memory .new") for x in ("PE13", "voice onset", " ms"))
    page.click("#listen")
    assert page.played() == pytest.approx([x / 1000 for x in firing.asserted[0][1:3]], abs=0.001)
    page.click("#back")
    assert "PE13" not in page.text("#memory")

    page.click("#tab-glossary")
    for term, meaning in (("PAC", "Primary Acoustic Cue"), ("NST", "no step"), ("ZQ", "cross")):
        page.find("#find-term").clear()
        page.find("#find-term").send_keys(term)
        assert page.in_window("#panel-glossary dd", meaning)


def test_a_loud_stretch_with_no_word_can_be_heard_and_explained(cli, page, speech):
    noise = np.random.default_rng(0).normal(0, speech.std(), RATE * 3 // 2).astype(np.float32)
    soundfile.write("noise.wav", np.concatenate((speech, noise, quiet(0.5))), RATE)
    cli("report", "noise.wav", "-o", "page.html")
    opened(page)
    time = len(speech) / RATE + 0.7
    go_to(page, f"{time:.2f}")
    start, end = page.played()
    assert start < time < end
    page.until(lambda: "Symbol 1 " not in page.text("#headline"))
    assert page.in_window(".reason")


@needs_data
def test_the_stretch_that_a_room_swallows_is_explained(cli, page):
    cli("report", DATA / "an4/room/cen4-fjam-b.flac", "-o", "page.html")
    opened(page)
    go_to(page, "1.55")
    start, end = page.played()
    assert start < 1.55 < end and page.in_window(".reason")


def test_a_long_recording_by_keyboard_at_the_width_of_a_phone(cli, page, speech):
    name = '<img src=x onerror="x()">.wav'
    hush = np.random.default_rng(0).normal(0, 1e-4, LOSSLESS_S * RATE)
    soundfile.write(name, np.concatenate((speech, hush, speech)), RATE)
    cli("report", name, "-o", "page.html")
    assert Path("page.html").stat().st_size < 1_500_000
    opened(page, 380)
    assert page.text("h1") == name
    page.tab_to("#moments button")
    page.press(Keys.END)
    page.find("#headline", "Symbol 10 is 3")
    assert page.in_window("#moments [aria-pressed=true]") and page.fits_the_width()
    assert page.played()[0] > LOSSLESS_S
    assert page.value(DARKEST, 0.7, 1) > 100

    page.tab_to("#time")
    page.press("0:30", Keys.ENTER)
    page.find("#headline", "30.00 s")
    assert page.value(DARKEST, 0, 1) < 40
    page.tab_to("#play")
    page.press(Keys.ENTER)
    assert page.played()[0] == 30
    page.tab_to("#zoom-all")
    page.press(Keys.ENTER)
    assert page.value(DARKEST, 0, 0.05) > 100 and page.value(DARKEST, 0.95, 1) > 100
    for _ in ("firings", "glossary"):
        page.tab_to("#tabs [aria-selected=true]")
        page.press(Keys.ARROW_RIGHT)
        assert page.fits_the_width()


def test_every_kind_of_error_leads_to_its_sound_and_its_cause(cli, page, recognizer):
    shutil.copy(K7BD3, "<b>.wav")
    texts = "K 7 D D 3", "K 7 D D 3", "K 7 B D 3 X", "K B D 3"
    Path("m.tsv").write_text("path\ttext\n" + "".join(f"<b>.wav\t{text}\n" for text in texts))
    cli("evaluate", "m.tsv", "--report", "page.html")
    Path("<b>.wav").unlink()
    opened(page)
    assert page.text("#confusions button").split() == ["2", "D", "heard", "as", "B"]
    page.click("#confusions button", "X heard as nothing")
    page.find("#headline", "X was left out")
    assert page.played()

    page.click("#view-matrix")
    page.click("#matrix [aria-label='D heard as B']")
    page.find("#headline", "B, not D")
    assert "<b>.wav" in page.text("#errors button") and page.in_window(".reason")
    symbol, (start, end) = recognizer.recognize(K7BD3).symbols[2], page.played()
    assert end - start == pytest.approx(symbol.end - symbol.start, abs=0.1)
    page.click("#view-causes")
    page.click("#causes button", "the segmenter")
    page.find("#errors", "Cause: the segmenter")


def test_the_matrix_keeps_its_headings_and_an_option_takes_its_own_blame(cli, page):
    Path("m.tsv").write_text(f"path\ttext\n{K7BD3}\tK7BD3\n{K7BD3}\tACEFGHIJLMNOPQRSTUVWXYZ\n")
    cli("evaluate", "m.tsv", "--min-confidence", "1", "--report", "page.html")
    opened(page, 380)
    page.click("#view-causes")
    page.find("#causes button", "--min-confidence")
    page.click("#view-matrix")
    page.value("document.getElementById('matrix').scrollTo(9999, 9999)")
    assert page.in_window("#matrix thead th", "nothing") and page.in_window("#matrix tbody th", "Z")
    assert page.fits_the_width()


def test_a_typed_time_takes_effect_without_enter(cli, page, recognizer):
    cli("report", K7BD3, "-o", "page.html")
    opened(page)
    symbol = recognizer.recognize(K7BD3).symbols[2]
    time_s = round((symbol.start + symbol.end) / 2, 2)
    for text, expected_s in (
        (f"{time_s} s", time_s),
        ("0:00,5", 0.5),
    ):  # the second during playback
        page.click("#time")
        page.press("a", held=Keys.CONTROL)
        page.press(text)
        page.click("#play")
        assert page.played()[0] == expected_s
        if expected_s == time_s:
            page.find("#headline", "Symbol 3 is B")


def test_a_time_without_a_trace_is_not_said_to_have_no_firings(cli, page, speech):
    soundfile.write("padded.wav", np.concatenate((speech, quiet(2))), RATE)
    cli("report", "padded.wav", "-o", "page.html")
    opened(page)
    go_to(page, f"{len(speech) / RATE + 1.5:.2f}")
    page.find("#headline", "no reasons")
    page.click("#tab-firings")
    assert "does not hold the firings" in page.text("#no-firings")


def test_clicking_a_word_opens_its_reasons_unless_its_firings_are_shown(cli, page):
    cli("report", K7BD3, "-o", "page.html")
    opened(page)
    page.click("#tab-glossary")
    page.click("#moments .symbol", "B")
    assert page.in_window("#headline", "B, not")
    page.click("#tab-firings")
    page.click("#moments .symbol", "D")
    assert page.in_window("#stepper")


@pytest.fixture
def misleading_rule_page(cli):
    """Write an errors page in which B is heard as D, and the largest clauses support B."""
    clauses = "    prior 60\n    4 not long D\n" + "".join(
        f"    {weight} never {cue}\n" for weight, cue in zip((20, 21, 22), ("a.D", "b.D", "c.D"))
    )
    definitions = "".join(
        f"measure {cue} in ms := D\n{cue} in ms: never 3000 4000..\n"
        for cue in ("a.D", "b.D", "c.D")
    )
    knowledge = edited(small_knowledge(), "features.kb", "", definitions)
    knowledge = edited(knowledge, "features.kb", "    prior -0.2\n", clauses)
    write_knowledge(knowledge.contents, Path("knowledge"))
    Path("m.tsv").write_text(f"path\ttext\n{AUDIO / 'e3gpcb.wav'}\tE3GPCB\n")
    cli("evaluate", "m.tsv", "--knowledge", "knowledge", "--report", "page.html")


@pytest.mark.parametrize("width", [1280, 1024])
def test_the_blamed_clause_is_highlighted_and_in_view(misleading_rule_page, page, width):
    opened(page, width)
    page.click("#confusions button", "B heard as D")
    page.find("#headline", "Cause: the rule for alveolar")
    [highlighted] = page.all(".part [aria-pressed=true]")
    assert highlighted.text.startswith("+") and "D is not long" in highlighted.text
    assert page.in_window(".part [aria-pressed=true]") and page.in_window("#clause svg")


def test_an_error_and_a_chosen_clause_scroll_into_view_in_one_column(misleading_rule_page, page):
    opened(page, 600)
    page.click("#confusions button", "B heard as D")
    page.until(lambda: page.in_window("#moments button"))
    page.click(".part button")
    assert page.in_window("#clause svg")


def test_a_deletion_plays_its_context_and_highlights_no_clause(cli, page):
    texts = "X K 7 B D 3", "K 7 B Y D 3", "K 7 B D 3 Z"
    Path("m.tsv").write_text("path\ttext\n" + "".join(f"{K7BD3}\t{text}\n" for text in texts))
    cli("evaluate", "m.tsv", "--report", "page.html")
    opened(page)
    for symbol in "XYZ":
        page.click("#confusions button", f"{symbol} heard as nothing")
        page.find("#headline", f"{symbol} was left out")
        start_s, end_s = page.played()
        assert end_s - start_s >= 0.5 and page.find("#moments button").size["width"] > 30
        assert not page.all(".part [aria-pressed=true]") or "the rule" in page.text("#errors")
