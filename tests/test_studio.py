"""The studio's jobs, from the command to the files on disk, in a browser."""

import re

from browsers import browser, page  # noqa: F401
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from spellplan.inputs.manifest import read_labelled
from studio_fixtures import OWN_RULE, edit, record, set_weight, settle, start  # noqa: F401
from support import AUDIO, K7BD3

# ruff: noqa: F811
DROP = """(() => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(arguments[0])], arguments[1]));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
})()"""
KEEP_AS_TAKE = """window.exposed.ask("keep", { edits: {}, text: arguments[0], purpose: "voice",
  recording: window.exposed.studio.recording }).then(() => window.exposed.voice.load({}))"""


def test_an_edit_is_judged_scored_saved_and_undone(start, page, mine, recognizer):
    start([(K7BD3, "K 7 B D 3"), (AUDIO / "digits.flac", "0")])
    assert page.text("#heard") == "K 7 B D 3"
    page.click("#moments button", "B")
    edit(page, "my clause")
    set_weight(page, "0.01", "900")
    settle(page)
    assert "B" not in page.text("#heard") and "1 broken" in page.text("#totals")
    assert (mine / "own.kb").read_text() == OWN_RULE
    assert all(page.in_window(part) for part in ("#headline", "#set-plot", ".shift"))
    page.played()
    page.click(".shift [aria-label^=Play]")
    b, (start_s, end_s) = recognizer.recognize(K7BD3).symbols[2], page.played()
    assert start_s < (b.start + b.end) / 2 < end_s < start_s + 1.5

    Select(page.find("#file")).select_by_value("plan.kb")
    page.click(".shift .source", "own.kb:5")
    assert "900 endless own.length" in page.text(".cm-activeLine")
    page.press("s", held=Keys.CONTROL)
    page.find("#message", "Saved own.kb")
    assert (mine / "own.kb").read_text() == OWN_RULE.replace("0.01", "900")
    page.click("#undo-save")
    page.find("#heard", "K 7 B D 3")
    assert (mine / "own.kb").read_text() == OWN_RULE


def test_by_keyboard_at_the_width_of_a_phone(start, page, mine):
    start([(K7BD3, "K 7 B D 3")], 380)
    page.tab_to("#moments button")
    page.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    page.find("#headline", "B, not")
    for _ in page.all("#tabs button"):
        page.tab_to("#tabs [aria-selected=true]")
        assert page.fits_the_width()
        page.press(Keys.ARROW_RIGHT)
    page.tab_to("#file")
    page.press("own")
    page.tab_to(".cm-content")
    page.press(Keys.END, held=Keys.CONTROL)
    page.press("  0.02 not endless own.len")
    page.find("#faults", "did you mean own.length")
    page.find(".cm-lintRange-error", "own.len")
    page.find(".cm-tooltip-autocomplete [aria-selected]", "own.length")
    page.press(Keys.TAB)
    settle(page)

    page.tab_to(".corner")
    page.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
    page.tab_to("#save")
    page.press(Keys.ENTER)
    page.find("#message", "Saved")
    expected = OWN_RULE.replace("3000", "2980") + "  0.02 not endless own.length"
    assert (mine / "own.kb").read_text() == expected and page.fits_the_width()


def test_dragging_a_corner_over_the_cues_values_rewrites_its_line(start, page):
    start([(K7BD3, "K 7 B D 3")])
    edit(page, "my set")
    page.find("#set-title", "endless own.length")
    assert int(re.search(r"syllables \((\d+)\)", page.text("#set-title"))[1]) >= 2
    ActionChains(page.driver).drag_and_drop_by_offset(page.find(".corner"), -100, 0).perform()
    line = page.text(".cm-activeLine")
    corner = re.fullmatch(r"own.length in ms:  endless (\d+) 4000\.\.   # my set", line)[1]
    assert 1500 < int(corner) < 2500
    edit(page, "my set")
    page.press("/", held=Keys.CONTROL)
    page.find("#faults", "unknown set endless")


def test_a_change_in_another_editor_is_merged_and_never_overwritten(start, page, mine):
    start()
    own = mine / "own.kb"
    edit(page, "my clause", " and more")
    own.write_text(theirs := OWN_RULE.replace("# Mine", "# Theirs"))
    page.find("#message", "changed in another editor")
    assert own.read_text() == theirs
    page.click("#save")
    page.find("#message", "Saved")
    assert own.read_text() == theirs.replace("my clause", "my clause and more")

    edit(page, "# Theirs", " and mine")
    own.write_text(OWN_RULE.replace("# Mine", "# Theirs alone"))
    page.find("#message", "the same lines")
    assert all(x in page.text(".cm-content") for x in ("# Theirs and mine", "# Theirs alone"))
    page.click("#discard")
    settle(page)


def test_speaking_dropping_a_file_and_keeping_them(start, page, mine, cli):
    start()
    record(page, "#record")
    page.find("#recording-name", "microphone")
    page.find("#heard", "K 7 B D 3" if page.browser == "chromium" else " ")
    page.find("#said").send_keys("k7bd3", Keys.ENTER)
    page.find("#totals", "symbol error")
    [entry] = read_labelled([str(mine / "recordings/kept.tsv")])
    assert entry.text == "K 7 B D 3" and entry.path.stat().st_size > 200_000

    page.value(DROP, list(b"no sound in here"), "<b>notes.wav")
    page.find("#message", "<b>notes.wav: not audio")
    page.value(DROP, list(K7BD3.read_bytes()), "dropped.wav")
    page.find("#recording-name", "dropped.wav")
    page.find("#heard", "K 7 B D 3")
    page.find("#said").send_keys("K 7 D D 3")
    page.click("#keep button", "expectation")
    page.find("#shifts", "it gave K 7 B D 3")
    assert "dropped-1.wav gives K 7 D D 3" in cli("test", mine, status=1).stdout


def test_reading_a_prompt_and_adapting(start, page, mine):
    start()
    page.click("#tab-voice")
    prompt = page.text("#prompt")
    other_line = page.all("#prompts button")[3]
    record(page, "#read", while_recording=other_line.click)
    voice = mine / "recordings/voice.tsv"
    if page.browser == "firefox":  # its fake microphone gives a tone, so speech is uploaded
        page.find("#message", "The take was not kept")
        page.value(DROP, list(K7BD3.read_bytes()), "take.wav")
        page.find("#heard", "K 7 B D 3")
        page.expose_globals("ask", "studio", "voice")
        page.value(KEEP_AS_TAKE, prompt)
        page.click("#tab-voice")
    page.find("#adapting", "1 of")
    assert page.text("#prompt") != prompt
    assert [entry.text for entry in read_labelled([str(voice)])] == [prompt]

    # No fake microphone can read the prompt, so the list is given speech that fits its text.
    voice.write_text(f"path\ttext\n{K7BD3}\tK 7 B D 3\n")
    before = {path: path.read_bytes() for path in mine.rglob("*.kb")}
    page.click("#adapt")
    page.find("#adapting", "Adapted")
    settle(page)
    assert all(path.read_bytes() == content for path, content in before.items())
    page.click("#save")
    page.find("#message", "Saved")
    assert any(path.read_bytes() != content for path, content in before.items())


def test_what_separates_two_features_becomes_a_clause_whose_weight_is_fitted(start, page, mine):
    """The rules for both are emptied first, so that there is something to gain."""
    features = mine / "features.kb"
    emptied = re.sub(r"(?m)^((labial|alveolar) :=.*\n)( .*\n)+", r"\1", features.read_text())
    features.write_text(emptied)
    start([(entry.path, entry.text) for entry in read_labelled([str(AUDIO / "examples.tsv")])])
    (mine / "own.kb").unlink()
    page.click("#tab-separate")
    page.find("#first").send_keys("B")
    page.find("#second").send_keys("Q", Keys.ENTER)
    page.find("#message", "record at least")
    for field, name in (("#first", "labial"), ("#second", "alveolar")):
        page.find(field).clear()
        page.find(field).send_keys(name)
    page.press(Keys.ENTER)
    for row in page.until(lambda: page.all("#ranking button")):
        row.click()
        page.until(lambda: re.search("Add the clause|No rule", page.text("#offer")))
        if page.all("#offer button") and float(page.text("#offer pre").split()[0]) > 1:
            break  # this clause helps, and does not only tell the tokens apart
    assert len(page.all("#offer .bars")) == 2
    weight, *clause = page.text("#offer pre").split("\n")[0].split()
    page.click("#offer button")
    page.find("#offer", "Added")
    assert page.text(".cm-activeLine").split() == [weight, *clause]

    set_weight(page, weight, "0")
    page.click("#fit")
    page.find("#message", "Fitted")
    assert features.read_text() == emptied
    page.click("#save")
    page.find("#message", "Saved")
    [line] = (x.split() for x in features.read_text().split("\n") if x.split()[1:] == clause)
    assert float(line[0]) > 0
