// Synchronisation of the draft with the disk: Save, Undo save and changes by other editors.
class Saving {
  static LISTED_ERRORS = 5; // in the confirmation dialog
  #queue = Promise.resolve();
  #lastError = null; // polling does not repeat this message
  #isRestored = false;

  constructor(draft) {
    this.draft = draft;
    $("save").onclick = () => this.save();
    $("undo-save").onclick = () => this.undoSave();
    $("download").onclick = () => this.#downloadEdits();
    $("cancel-save").onclick = () => $("confirm-save").close();
    $("save-anyway").onclick = () => {
      $("confirm-save").close();
      this.save({ allowErrors: true });
    };
    addEventListener("keydown", (event) => {
      if (event.key?.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.save();
    });
  }

  // Load what changed on disk and, the first time, the edits that an earlier page left unsaved.
  sync() {
    return this.#enqueue(async () => {
      await this.#loadChanges();
      if (!this.#isRestored) this.draft.restoreBackup();
      this.#isRestored = true;
      this.#lastError = null;
    }, (error) => error.message !== this.#lastError && this.#reportFailure("", error));
  }

  save({ allowErrors = false } = {}) {
    return this.#enqueue(async () => {
      if (await this.#loadChanges()) return; // the user sees the other editor's change before saving
      const { draft } = this, names = Object.keys(draft.edits);
      if (!names.length) return;
      const files = Object.fromEntries(names.map((name) => [name, { text: draft.text(name), version: draft.files.get(name).version }]));
      const { versions } = await ask("save", { files, allow_errors: allowErrors });
      for (const name of names) draft.markSaved(name, files[name].text, versions[name]);
      $("undo-save").disabled = false;
      tell(`Saved ${names.join(", ")}.`);
    }, (error) => (error.status === 422 ? this.#confirmSave(error.message) : this.#reportFailure("Not saved: ", error)));
  }

  undoSave() {
    return this.#enqueue(async () => {
      const { files } = await ask("undo");
      if (!(await this.#loadChanges(files))) tell(`${files.join(", ")}: back as before the last save.`);
    }, (error) => this.#reportFailure("Not undone: ", error));
  }

  // Run `operation` after those already queued.
  #enqueue(operation, handleError) {
    return (this.#queue = this.#queue.then(operation).catch(handleError));
  }

  // Return whether unsaved edits had to be merged. The changes to `revertedNames` are the user's own.
  async #loadChanges(revertedNames = []) {
    const versions = Object.fromEntries([...this.draft.files].map(([name, { version }]) => [name, version]));
    const { changed, can_undo } = await ask("files", { versions });
    $("undo-save").disabled = !can_undo;
    return this.draft.mergeDiskChanges(changed, revertedNames);
  }

  #reportFailure(prefix, error) {
    const hasEdits = Object.keys(this.draft.edits).length > 0;
    const storage = this.draft.backup.isWorking ? "Your unsaved edits are kept in this browser" : "Your unsaved edits are only in this page";
    this.#lastError = error.message;
    $("download").hidden = !hasEdits;
    tell(prefix + error.message + (hasEdits ? `\n${storage}; “Download edits” gives you a copy.` : ""), "trouble");
  }

  #confirmSave(message) {
    const errors = message.split("\n"), hiddenCount = errors.length - Saving.LISTED_ERRORS;
    $("confirm-title").textContent = `Save with ${plural(errors.length, "error")}?`;
    fill($("confirm-errors"),
      errors.slice(0, Saving.LISTED_ERRORS).map((error) => make("li", "mono", error)),
      hiddenCount > 0 && make("li", "soft", `and ${hiddenCount} more`));
    $("confirm-save").showModal();
  }

  #downloadEdits() {
    for (const [name, text] of Object.entries(this.draft.edits)) {
      const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
      make("a", { href, download: name.replaceAll("/", "-") }).click();
    }
  }
}
