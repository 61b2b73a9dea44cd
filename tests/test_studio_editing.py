"""In a browser: the studio loses no edit, reports every refusal, and links to the current lines."""

import pytest
from browsers import browser, page  # noqa: F401
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from studio_fixtures import OWN_RULE, edit, set_weight, settle, start  # noqa: F401
from support import K7BD3

# ruff: noqa: F811
ROWS = [(K7BD3, "K 7 B D 3")]
TYPO = OWN_RULE.replace("0.01 endless", "0.01 endles")


def get_text(page):
    page.expose_globals("draft")
    return page.value("window.exposed.draft.text('own.kb')")


def save_edits(page):
    page.value("document.getElementById('message').hidden = true")
    page.click("#save")
    page.find("#message", "Saved")


def press_undo(page, count=1):
    page.click(".cm-line")
    page.press("z" * count, held=Keys.CONTROL)


def test_the_studio_opens_without_arguments(start, page, tmp_path):
    start(arguments=())
    page.click(".cm-line")
    page.press(Keys.HOME, held=Keys.CONTROL)
    page.press("# edited", Keys.ENTER)
    save_edits(page)
    start(arguments=())
    assert page.text(".cm-line") == "# edited"
    assert (tmp_path / "my-english/features.kb").read_text().startswith("# edited\n")


def test_a_restart_is_reported_and_the_new_page_restores_the_edits(start, page, mine):
    server, path = start(), mine / "own.kb"
    edit(page, "my clause", " saved")
    save_edits(page)
    server.stop()
    page.find("#message", "does not answer")
    edit(page, "my clause", " unsaved")
    page.find("#message", "does not answer")
    page.click("#save")
    page.find("#message", "Not saved: The studio does not answer")
    server.restart()
    page.click("#save")
    page.find("#message", "Not saved: The studio was restarted")
    page.click("#undo-save")
    page.find("#message", "Not undone: The studio was restarted")

    path.write_text(external_text := path.read_text().replace("# Mine", "# Theirs"))
    page.open(server.address)
    page.find("#message", "Restored your unsaved edits of own.kb")
    save_edits(page)
    assert path.read_text() == external_text.replace("saved", "saved unsaved")

    edit(page, "my clause", " discarded")
    page.click("#discard")
    page.open(server.address)
    settle(page)
    assert get_text(page) == path.read_text()


def test_a_save_through_a_link_is_refused_and_the_edit_can_be_downloaded(
    start, page, mine, tmp_path
):
    target = (mine / "own.kb").rename(tmp_path / "outside.kb")
    (mine / "own.kb").symlink_to(target)
    start()
    edit(page, "my clause", " edited")
    page.press("s", held=Keys.CONTROL)
    page.find("#message", "Not saved: own.kb leads out of")
    assert target.read_text() == OWN_RULE

    directory = tmp_path / "downloads"
    directory.mkdir()
    page.driver.browser.set_download_behavior(allowed=True, destination_folder=str(directory))
    page.click("#download")
    expected = OWN_RULE.replace("my clause", "my clause edited")
    page.until(lambda: [path.read_text() for path in directory.glob("own.kb")] == [expected])


def test_undo_save_reports_a_conflict_and_can_itself_be_undone(start, page, mine):
    start()
    path = mine / "own.kb"
    edit(page, "my clause", " edited")
    save_edits(page)
    saved_text = path.read_text()
    page.click("#undo-save")
    page.find("#message", "back as before")
    press_undo(page)
    assert (path.read_text(), get_text(page)) == (OWN_RULE, saved_text)

    save_edits(page)
    path.write_text(external_text := saved_text + "# Theirs\n")
    page.click("#undo-save")
    page.find("#message", "Not undone: own.kb changed in another editor")
    assert path.read_text() == external_text


def test_ctrl_z_undoes_only_the_users_own_edits(start, page, mine):
    start()
    path = mine / "own.kb"
    edit(page, "my set", " edited")
    path.write_text(external_text := f"# First\n{OWN_RULE}# Last\n")
    page.find("#message", "changed in another editor")
    press_undo(page, 5)
    assert get_text(page) == external_text

    edit(page, "my clause")
    set_weight(page, "0.01", "0.5")
    save_edits(page)
    Select(page.find("#file")).select_by_value("plan.kb")
    path.write_text(external_text := external_text.replace("0.01", "0.55"))
    page.until(lambda: get_text(page) == external_text)
    Select(page.find("#file")).select_by_value("own.kb")
    press_undo(page, 5)
    assert get_text(page) == external_text


def test_errors_and_conflict_markers_are_saved_only_after_a_question(start, page, mine):
    start(ROWS)
    path = mine / "own.kb"
    edit(page, "# Mine", " edited")
    path.write_text(external_text := OWN_RULE.replace("# Mine", "# Theirs"))
    page.find("#faults", "merge conflict marker")
    page.press("s", held=Keys.CONTROL)
    page.find("#confirm-save", "merge conflict marker")
    page.press(Keys.ENTER)  # the default button does not save
    page.click("#discard")
    assert path.read_text() == external_text

    settle(page)
    edit(page, "B := when", "x")
    page.click("#save")
    page.find("#confirm-save", "own.kb:4")
    page.click("#save-anyway")
    page.find("#message", "Saved")
    assert "PE13x" in path.read_text()
    page.click("#moments button", "B")  # the last results without errors still respond
    page.find("#headline", "B, not")
    edit(page, "B := when", Keys.BACKSPACE)
    settle(page)


@pytest.mark.parametrize("is_recording_chosen", [False, True])
def test_a_typo_that_was_saved_before_the_start_can_be_fixed(
    start, page, mine, is_recording_chosen
):
    (mine / "own.kb").write_text(TYPO)
    start(ROWS, state="faulty")
    if is_recording_chosen:
        page.click("#tab-recordings")
        page.click("#recordings button")
        page.find("#message", "endles")
    edit(page, "my clause", Keys.HOME, Keys.ARROW_RIGHT * len("0.01 endles"), "s")
    settle(page)
    assert page.text("#heard") == "K 7 B D 3"
    page.click("#moments button", "B")
    assert page.in_window("#headline", "B, not")


def test_a_link_in_the_effects_panel_follows_its_line(start, page, mine):
    """The cause is a line of the baseline, which is then moved, and finally removed."""
    (mine / "own.kb").write_text(OWN_RULE.replace("0.01", "900") + "# End\n")
    start(ROWS)
    edit(page, "my clause")
    page.press("/", held=Keys.CONTROL)
    edit(page, "# Mine", Keys.ENTER, Keys.ENTER)
    settle(page)
    page.click(".shift .source", "own.kb:7")
    assert "my clause" in page.text(".cm-activeLine")

    edit(page, "# Mine", Keys.ENTER, "@")  # with an error, the panel keeps its last results
    page.find("body[data-state=faulty]")
    page.click(".shift .source", "own.kb:8")
    assert "my clause" in page.text(".cm-activeLine")
    page.press(Keys.END, held=Keys.SHIFT)
    page.press(Keys.DELETE, Keys.DELETE)
    page.find(".shift .source", "own.kb:8 (removed)")


def test_a_kept_recording_counts_once_and_can_be_removed(start, page):
    start([(K7BD3, "K 7 D D 3")])
    assert not page.value("document.getElementById('remove').checkVisibility()")
    page.find("#said").clear()
    page.find("#said").send_keys("K7BD3", Keys.ENTER)
    page.find("#totals", "symbol error 0.0%")
    page.click("#tab-recordings")
    assert len(page.all("#recordings button")) == 1
    page.click("#recordings button")
    page.click("#remove")
    page.find("#message", "Removed from")
    page.find("#totals", "symbol error 20.0%")
