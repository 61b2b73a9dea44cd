// The recordings of the manifests, and what the edits did to them.
class Effects {
  static LISTED = 300;
  recordings = data.recordings;

  // `open(key, recording, time)` shows a recording, and `play(key, stretch)` only plays it.
  constructor({ open, play, sourceLinks }) {
    Object.assign(this, { open, play, sourceLinks });
    $("find-recording").oninput = $("only-wrong").onchange = () => this.list();
    this.list();
  }

  // `snapshot` holds the files that were scored, and `baseline_files` those that differed before.
  show({ recordings, before, now, shifts, expectations, baseline_files }, snapshot) {
    const baselineDocs = Object.entries(baseline_files).map(([name, doc]) => [name, editing.EditorState.create({ doc }).doc]);
    const baseline = new Map([...snapshot, ...baselineDocs]);
    const count = (sign) => shifts.filter(({ gain }) => Math.sign(gain) === sign).length;
    const unmet = expectations.filter(({ failure }) => failure);
    this.recordings = recordings;
    this.list();
    $("rebase").hidden = !shifts.length;
    fill($("totals"), recordings.length ? [
      make("span", count(1) ? "tag fixed" : "tag", `${count(1)} fixed`),
      make("span", count(-1) ? "tag broken" : "tag", `${count(-1)} broken`),
      make("span", { title: `In ${plural(recordings.length, "recording")}` }, soft("symbol error "), shifts.length > 0 && `${before.toFixed(1)}% → `, make("b", "", `${now.toFixed(1)}%`)),
    ] : soft("Keep a recording, or give a manifest, to see what each edit fixes and breaks."));
    fill($("shifts"),
      unmet.map(({ source, text, failure }) =>
        make("div", "shift", make("span", "tag broken", "not met"), make("span", "", `${text}: ${failure} `, this.sourceLinks.create(source, snapshot)))),
      shifts.slice(0, Effects.LISTED).map((shift) => this.#row(shift, shift.cause?.is_in_baseline ? baseline : snapshot)),
      !shifts.length && recordings.length > 0 && note(`No edit has changed what any of the ${plural(recordings.length, "recording")} gives.`),
      !unmet.length && expectations.length > 0 && note(`${plural(expectations.length, "expectation")} met.`));
  }

  #row(shift, causeSnapshot) {
    const { key, name, said, before, after, gain, start, end, cause } = shift;
    const verdict = gain > 0 ? "fixed" : gain < 0 ? "broken" : "changed";
    const play = button("▶", () => this.play(key, shift), "quiet");
    play.ariaLabel = `Play the change in ${name}`;
    return make("div", "shift",
      make("span", `tag ${verdict}`, verdict), play,
      button(name, () => this.open(key, shift, (start + end) / 2), "link"),
      make("span", { className: "mono", title: `Said ${said}` }, difference(before, after)),
      cause && make("span", "soft cause", `by ${cause.text} `, this.sourceLinks.create(cause.source, causeSnapshot)));
  }

  list() {
    const wanted = $("find-recording").value.trim().toLowerCase();
    const found = this.recordings.filter(({ name, said, errors, failure }) =>
      `${name} ${said}`.toLowerCase().includes(wanted) && (errors || failure || !$("only-wrong").checked));
    const rows = found.slice(0, Effects.LISTED).map(({ name, said, heard, errors, failure }) => make("button", "",
      make("span", "", name),
      failure ? soft(failure) : make("span", "mono", errors ? difference(said, heard) : said),
      errors > 0 && make("span", "tag broken", plural(errors, "error"))));
    choices($("recordings"), rows, (n) => this.open(found[n].key, found[n]))(found.findIndex(({ key }) => key === this.current));
    $("recordings-note").textContent = !found.length ? "No recordings." : found.length > rows.length ? `And ${found.length - rows.length} more.` : "";
  }
}

// Two texts as one, with what only the first has struck out.
function difference(before, after) {
  const words = (text) => text.split(" ").filter(Boolean);
  return editing.diffComm(words(before), words(after)).flatMap(({ common, buffer1 = [], buffer2 = [] }) => [
    common?.join(" "),
    buffer1.length > 0 && make("del", "", buffer1.join(" ")),
    buffer2.length > 0 && make("ins", "", buffer2.join(" ")),
  ].filter(Boolean).flatMap((piece) => [piece, " "]));
}
