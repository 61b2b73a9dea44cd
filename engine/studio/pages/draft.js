// The files in the editor. An edit stays in this page until it is saved.
const Transaction = editing.EditorState.create().update().constructor; // the bundle does not export it

class Draft {
  // By name: the editor's `state`, the `saved` text with its `version`, and `historyBase`, which is
  // the text after undoing every step.
  files = new Map();
  backup = new Backup();
  faults = [];

  // `changed` is called after any change of text, and `moved` when the cursor may have moved.
  constructor({ changed, moved }) {
    const { EditorView, keymap } = editing;
    this.changed = changed;
    this.extensions = [
      editing.lineNumbers(),
      EditorView.lineWrapping,
      editing.lintGutter(),
      editing.highlightActiveLine(),
      editing.highlightSelectionMatches(),
      editing.history(),
      languageSupport,
      keymap.of([
        { key: "Tab", run: editing.acceptCompletion },
        ...editing.defaultKeymap, ...editing.historyKeymap, ...editing.searchKeymap, ...editing.lintKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "The text of the file" }),
      EditorView.updateListener.of((update) => {
        this.files.get(this.name).state = update.state;
        if (update.docChanged) this.#noteChange();
        else if (update.selectionSet) moved();
      }),
    ];
    this.view = new EditorView({ parent: $("editor") });
    $("file").onchange = () => this.open($("file").value);
    $("discard").onclick = () => this.apply(Object.fromEntries(this.#edited().map(([name, file]) => [name, file.saved])));
    addEventListener("beforeunload", (event) => this.#edited().length && event.preventDefault());
  }

  text(name) {
    return this.files.get(name).state.doc.toString();
  }

  // The text of each file that differs from the one on disk.
  get edits() {
    return Object.fromEntries(this.#edited().map(([name]) => [name, this.text(name)]));
  }

  // Return an immutable copy of every file's document, by name.
  takeSnapshot() {
    return new Map([...this.files].map(([name, { state }]) => [name, state.doc]));
  }

  // Return the edits that turn the files now on disk into `snapshot`.
  getEditsFor(snapshot) {
    const laterFiles = [...this.files.keys()].filter((name) => !snapshot.has(name));
    const differing = [...snapshot].filter(([name, doc]) => !this.files.get(name)?.savedDoc.eq(doc));
    return Object.fromEntries([...laterFiles.map((name) => [name, ""]), ...differing.map(([name, doc]) => [name, doc.toString()])]);
  }

  #edited() {
    return [...this.files].filter(([, { state, savedDoc }]) => !state.doc.eq(savedDoc));
  }

  open(name) {
    if (name === this.name) return;
    this.name = $("file").value = name;
    this.view.setState(this.files.get(name).state);
    this.#underline();
  }

  // Put the cursor at "file:line".
  goTo(place, { focus = true, column = 1 } = {}) {
    const [, name, number] = place.match(/^(.*):(\d+)$/);
    if (!this.files.has(name)) return;
    this.open(name);
    const { doc } = this.view.state, line = doc.line(Math.min(Math.max(+number, 1), doc.lines));
    const anchor = Math.min(line.from + column - 1, line.to);
    this.view.dispatch({ selection: { anchor }, effects: editing.EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 70 }) });
    if (focus) this.view.focus();
  }

  // Change a file, whether or not it is the one in view.
  change(name, specification) {
    if (name === this.name) return this.view.dispatch(specification);
    const file = this.files.get(name);
    file.state = file.state.update(specification).state;
    this.#noteChange();
  }

  // Give files new texts, each as one step for Ctrl+Z. The result is where the first differs.
  apply(texts) {
    return Object.entries(texts).map(([name, text]) => {
      if (!this.files.has(name)) this.#add(name, "", "");
      const changes = computeChanges(this.text(name), text);
      this.change(name, { changes, annotations: editing.isolateHistory.of("full") });
      return `${name}:${this.files.get(name).state.doc.lineAt(changes[0]?.from ?? 0).number}`;
    })[0];
  }

  // Ask the server for edits. They are made from the text as it was, so typing meanwhile is merged.
  async applyFrom(work) {
    const before = new Map([...this.files.keys()].map((name) => [name, this.text(name)]));
    const texts = Object.entries(await work());
    const merged = texts.map(([name, text]) => [name, before.has(name) ? mergeTexts(this.text(name), before.get(name), text, "the studio").text : text]);
    return this.apply(Object.fromEntries(merged));
  }

  showFaults(faults) {
    this.faults = faults;
    this.#underline();
    choices($("faults"), faults.slice(0, 50).map(({ file, line, severity, message }) =>
      make("button", severity, make("b", "", severity), make("span", "", message, " ", make("span", "source", `${file}:${line}`)))),
    (n) => this.goTo(`${faults[n].file}:${faults[n].line}`, faults[n]));
  }

  #underline() {
    const { doc } = this.view.state;
    const own = this.faults.filter(({ file, line }) => file === this.name && line >= 1 && line <= doc.lines);
    this.view.dispatch(editing.setDiagnostics(this.view.state, own.map(({ line, column, severity, message }) => {
      const { from, text } = doc.line(line), start = Math.min(column - 1, text.length);
      return { from: from + start, to: from + start + text.slice(start).match(/^\s*\S*/)[0].length, severity, message };
    })));
  }

  markSaved(name, text, version) {
    this.#setSaved(name, text, version);
    this.#showState();
  }

  // Merge `changed`, the new { text, version } by name, and return whether any had unsaved edits.
  // The changes to `revertedNames` come from Undo save, so Ctrl+Z can take them back.
  mergeDiskChanges(changed, revertedNames) {
    const edited = new Map(this.#edited()), merged = [], conflicting = [];
    for (const [name, { text, version }] of Object.entries(changed)) {
      if (!this.files.has(name)) this.#add(name, text, version);
      else if (!version && !edited.has(name)) this.files.delete(name);
      else {
        const result = version ? mergeTexts(this.text(name), this.files.get(name).saved, text, "the other editor") : null;
        if (result && revertedNames.includes(name)) this.apply({ [name]: result.text });
        else if (result) this.#applyExternalChange(name, result.text);
        if (edited.has(name)) (result?.conflict ? conflicting : merged).push(name);
        this.#setSaved(name, text, version);
      }
    }
    if (!this.files.has(this.name)) this.open(this.files.has(data.first_file) ? data.first_file : [...this.files.keys()][0]);
    if (Object.keys(changed).length) this.#noteChange();
    if (merged.length) tell(`${merged.join(", ")} changed in another editor. Both sets of changes are now here; save to keep them.`, "trouble");
    this.#reportConflicts(conflicting);
    return merged.length + conflicting.length > 0;
  }

  // Reapply the edits that an earlier page left unsaved, merged with what changed on disk since.
  restoreBackup() {
    const conflicting = [];
    for (const [name, { text, saved }] of this.backup.read()) {
      const result = this.files.has(name) ? mergeTexts(text, saved, this.text(name), "the other editor") : { text };
      this.backup.remove(name);
      this.apply({ [name]: result.text });
      if (result.conflict) conflicting.push(name);
    }
    const names = Object.keys(this.edits);
    if (!names.length) return;
    this.open(names[0]);
    tell(`Restored your unsaved edits of ${names.join(", ")}. Save or discard them.`, "notice");
    this.#reportConflicts(conflicting);
  }

  #reportConflicts(names) {
    if (names.length) tell(`Another editor changed the same lines of ${names.join(", ")}. Both versions are now here, between <<<<<<< and >>>>>>>. Keep the one you want, and save.`, "trouble");
  }

  // Another editor's change is no undo step. If it overlaps the steps in the history, undoing them
  // would corrupt it, so the history is cleared.
  #applyExternalChange(name, text) {
    const file = this.files.get(name), base = mergeTexts(file.historyBase, this.text(name), text);
    this.change(name, { changes: computeChanges(this.text(name), text), annotations: Transaction.addToHistory.of(false) });
    file.historyBase = base.conflict ? text : base.text;
    if (!base.conflict) return;
    file.state = editing.EditorState.create({ doc: text, selection: file.state.selection, extensions: this.extensions });
    if (name === this.name) this.view.setState(file.state);
  }

  #add(name, text, version) {
    this.files.set(name, { state: editing.EditorState.create({ doc: text, extensions: this.extensions }), historyBase: text });
    this.#setSaved(name, text, version);
  }

  #setSaved(name, saved, version) {
    const file = this.files.get(name);
    const savedDoc = saved === this.text(name) ? file.state.doc : file.state.toText(saved); // quick to compare
    Object.assign(file, { saved, version, savedDoc });
  }

  #noteChange() {
    this.#showState();
    this.changed();
  }

  // The files that people write come first, and those in subfolders after them.
  #showState() {
    const edited = new Map(this.#edited());
    const names = [...this.files.keys()].sort((one, other) => one.includes("/") - other.includes("/") || one.localeCompare(other));
    fill($("file"), names.map((name) => new Option(edited.has(name) ? `${name} •` : name, name)));
    $("file").value = this.name;
    $("save").disabled = $("discard").disabled = !edited.size;
    $("save").textContent = edited.size > 1 ? `Save ${edited.size} files` : "Save";
    if (!edited.size) $("download").hidden = true;
    this.backup.write(new Map([...edited].map(([name, { saved }]) => [name, { text: this.text(name), saved }])));
  }
}
