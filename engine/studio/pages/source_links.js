// Links to "file:line". Each refers to a snapshot of the files, and follows its line through later edits.
class SourceLinks {
  #targets = new WeakMap(); // by link element: its `location` and `snapshot`
  #diffs = new WeakMap(); // by old document: the `hunks` that lead to `newDoc`

  constructor(draft) {
    this.draft = draft;
  }

  create(location, snapshot) {
    const link = button("", () => this.draft.goTo(this.resolve(location, snapshot).location), "link source");
    this.#targets.set(link, { location, snapshot });
    this.#updateLabel(link);
    return link;
  }

  updateLabels() {
    document.querySelectorAll("button.source").forEach((link) => this.#updateLabel(link));
  }

  // Return where the line at `location` in `snapshot` is now, and whether it was removed.
  resolve(location, snapshot) {
    const [, name, lineNumber] = location.match(/^(.*):(\d+)$/);
    const oldDoc = snapshot?.get(name), newDoc = this.draft.files.get(name)?.state.doc;
    if (!oldDoc || oldDoc === newDoc) return { location };
    if (!newDoc) return { location, isRemoved: true };
    if (this.#diffs.get(oldDoc)?.newDoc !== newDoc) {
      this.#diffs.set(oldDoc, { newDoc, hunks: diffLines(splitLines(oldDoc.toString()), splitLines(newDoc.toString())) });
    }
    const { index, isRemoved } = mapLineIndex(this.#diffs.get(oldDoc).hunks, lineNumber - 1);
    return { location: `${name}:${index + 1}`, isRemoved };
  }

  #updateLabel(link) {
    const target = this.#targets.get(link), { location, isRemoved } = this.resolve(target.location, target.snapshot);
    link.textContent = isRemoved ? `${location} (removed)` : location;
  }
}
