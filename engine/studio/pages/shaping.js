// The fuzzy set that the cursor is on, over the values that its cue has in the recordings.
class Shaping {
  measured = new Map(); // each cue's value in the syllable that is being explained
  #values = new Map();
  #asked = 0;
  snapshot = null; // of the files, when the recordings were last measured

  // `resolveLocation` maps a "file:line" of the glossary to where that line is now.
  constructor(draft, resolveLocation) {
    Object.assign(this, { draft, resolveLocation });
    onWidthChange($("shaping"), () => this.show());
  }

  // The recordings were measured again.
  forget() {
    this.#values.clear();
    this.show();
  }

  // The cue and set at the cursor, and the rule that the line belongs to.
  #subject() {
    const { doc, selection } = this.draft.view.state, line = doc.lineAt(selection.main.head);
    const names = namesIn(line.text), column = selection.main.head - line.from;
    const nearest = (found) => found.findLast(({ at }) => at <= column) ?? found[0];
    if (names[1]?.name === "in" && setsOf(names[0].name)) {
      const cue = names[0].name;
      return { cue, set: nearest(names.slice(2).filter(({ name }) => setsOf(cue).corners[name]))?.name, rule: "" };
    }
    const terms = names.slice(1).map(({ name }, n) => ({ cue: name, set: names[n].name, at: names[n].at }));
    const term = nearest(terms.filter(({ cue }) => setsOf(cue) || kindOf(cue) === "cue"));
    let head = line;
    while (head.number > 1 && !/^[^\s#]/.test(head.text)) head = doc.line(head.number - 1);
    const rule = head.text.match(/^(\S+)\s*:=/)?.[1] ?? "";
    return term && { ...term, rule };
  }

  async show() {
    if ($("set-plot").classList.contains("dragging")) return;
    const subject = this.#subject(), asked = ++this.#asked;
    if (!subject) {
      fill($("set-title"), soft("Put the cursor on a clause or a fuzzy set, to see the set over its cue's values and to drag its corners."));
      return fill($("set-plot"));
    }
    const { cue, set, rule } = subject, key = `${cue} ${rule}`;
    if (!this.#values.has(key) && this.snapshot) {
      this.#values.set(key, ask("values", { edits: this.draft.getEditsFor(this.snapshot), cue, rule }).catch(() => ({ groups: [] })));
    }
    const { groups = [] } = (await this.#values.get(key)) ?? {};
    if (asked !== this.#asked) return;
    const sets = setsOf(cue), numbers = sets && this.#numbers(sets.source, set), values = groups.map(({ values }) => values);
    fill($("set-title"),
      make("code", "", numbers && make("b", "", `${set} `), glossary.term(cue)),
      glossary.source(sets?.source),
      make("span", "keys", values.flat().length ? groupKeys(groups.map(({ name }) => name), values) : soft("no values in the recordings")));
    drawSet($("set-plot"), {
      corners: numbers?.corners,
      unit: sets?.unit ?? glossary.reference.terms[cue].unit,
      measured: this.measured.get(cue) ?? null,
      groups: values,
      move: (corners) => this.#write(sets.source, set, corners),
    });
  }

  // A set's corners as its line has them now, and where they stand in the file.
  #numbers(source, set) {
    const [, name, number] = this.resolveLocation(source).match(/^(.*):(\d+)$/), doc = this.draft.files.get(name)?.state.doc;
    if (!doc || number > doc.lines) return null;
    const line = doc.line(+number), body = line.text.split("#")[0];
    const found = [...body.matchAll(/(?<=[\s:])(\p{L}\S*)\s+((?:[-.\d][-.\de]*\s*){2,4})/gu)].find((match) => match[1] === set);
    if (!found) return null;
    const text = found[2].trimEnd(), from = line.from + found.index + found[0].length - found[2].length;
    const finite = text.replaceAll("..", "").split(/\s+/).map(Number);
    const corners = text.startsWith("..") ? [null, null, ...finite] : text.endsWith("..") ? [...finite, null, null] : finite;
    return corners.length === 4 && !finite.some(isNaN) ? { name, from, to: from + text.length, corners } : null;
  }

  #write(source, set, corners) {
    const { name, from, to } = this.#numbers(source, set), open = (corner) => (corner === null ? ".." : "");
    const insert = open(corners[0]) + corners.filter((corner) => corner !== null).join(" ") + open(corners[3]);
    this.draft.change(name, { changes: { from, to, insert } });
  }
}
