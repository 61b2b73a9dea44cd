// Why one reading and not another. A plus always speaks for the reading that is named first.
const SHOWN_CLAUSES = 3; // of one reason, until the rest are asked for
let chosenClause = null; // its source; it stays chosen when the reasons change

// Text in which each "file.kb:line" is a source.
const withSources = (text) => text.split(/([\w/-]+\.kb:\d+)/).map((piece, n) => (n % 2 ? glossary.source(piece) : piece));

function worth(value, contrast) {
  const winner = (value < 0 ? contrast.versus : contrast.symbol) || "a pause";
  return make("span", `worth ${value < 0 ? "against" : "for"}`, signed(value), make("small", "", ` for ${winner}`));
}

// `found` is null where the page has no reasons. `compare` is called with a rival's name.
function showReasons(found, { moment, versus, compare, showClause }) {
  const contrast = found?.contrast, rivals = contrast?.rivals ?? [];
  $("versus").hidden = rivals.length < 2;
  $("versus").firstChild.textContent = moment.kind === "symbol" || moment.kind === "word" ? "Compare with" : "Why not";
  fill($("clause"));
  if (!contrast) {
    fill($("reasons"));
    return fill($("headline"), note(`This page has no reasons for ${moment.time.toFixed(2)} s. Choose one of the boxes under the spectrogram.`));
  }
  const [, lead, rest] = contrast.headline.match(/^(.*?\d\.(?= |$))?(.*)$/);
  fill($("headline"), make("p", "", lead && make("b", "", lead), rest), note(withSources([contrast.verdict, contrast.cause && `Cause: ${contrast.cause}.`, ...contrast.notes].filter(Boolean).join(" "))));
  const buttons = rivals.map(({ name, confidence }) => make("button", "", make("b", "", name), ` ${confidence.toFixed(2)}`));
  choices($("rivals"), buttons, (n) => compare(rivals[n].name))(Math.max(0, rivals.findIndex(({ name }) => name === versus)));

  const largest = Math.max(...contrast.contributions.map(({ value }) => Math.abs(value)));
  const rows = new Map(); // the button of each clause
  const choose = (part, byUser) => {
    rows.forEach((row, other) => (row.ariaPressed = other === part));
    if (byUser) chosenClause = part.source;
    showClause(part, byUser);
    if (byUser) $("clause").scrollIntoView({ block: "nearest" }); // in one column, it is below the reasons
  };
  const partOf = (part) => partRow(part, () => choose(part, true), rows);
  fill($("reasons"), contrast.contributions.map((reason) => reasonRow(reason, contrast, largest, partOf)));
  [...$("reasons").querySelectorAll("details")].slice(0, 2).forEach((reason) => (reason.open = true));
  const initial = findInitialClause([...rows.keys()], contrast);
  if (!initial) return;
  choose(initial, false);
  const row = rows.get(initial);
  if (row.isConnected) row.closest("details").open = true;
  if (initial.is_blamed) scrollPanelTo(row);
}

// For an error, only the clause that caused it is highlighted. Otherwise it is the user's last
// choice, or the first clause that supports the leading reading.
function findInitialClause(clauses, { cause, margin }) {
  if (cause) return clauses.find(({ is_blamed }) => is_blamed);
  return clauses.find(({ source }) => source === chosenClause) ?? clauses.find(({ value }) => value * margin > 0);
}

// Scroll the reasons panel, and nothing around it, until the bottom of `row` is visible.
function scrollPanelTo(row) {
  const panel = $("panel-reasons");
  panel.scrollTop += Math.max(0, row.getBoundingClientRect().bottom + 8 - panel.getBoundingClientRect().bottom);
}

function reasonRow(reason, contrast, largest, partOf) {
  const { value, text, source, parts = [] } = reason;
  const line = [
    worth(value, contrast),
    make("span", `length ${value < 0 ? "against" : "for"}`, bar(Math.abs(value) / largest)),
    make("span", "", text),
  ];
  if (!parts.length) return make("div", "reason", make("div", "line", line), glossary.source(source));
  const shownCount = Math.max(SHOWN_CLAUSES, parts.findIndex(({ is_blamed }) => is_blamed) + 1);
  const rows = parts.map(partOf), list = make("div", "parts", rows.slice(0, shownCount));
  const rest = parts.slice(shownCount), sum = rest.reduce((sum, part) => sum + part.value, 0);
  const more = button(`${signed(sum, 2)} from ${rest.length} more`, () => {
    more.replaceWith(...rows.slice(shownCount));
    rows[shownCount].querySelector("button")?.focus();
  }, "link more");
  if (rest.length) list.append(more);
  return make("div", "reason", make("details", "", make("summary", "line", line), list), glossary.source(source));
}

function partRow(part, onclick, rows) {
  const content = [
    make("span", `worth ${part.value < 0 ? "against" : "for"}`, signed(part.value, 2)),
    make("span", "", part.finding ?? part.text, part.comment && soft(` · ${part.comment}`)),
  ];
  if (!part.cue) return make("div", "part", make("div", "", content), glossary.source(part.source));
  const row = make("button", { ariaPressed: "false", title: glossary.describe(part.cue), onclick }, content);
  rows.set(part, row);
  return make("div", "part list", row, glossary.source(part.source));
}

// One clause: its line, its fuzzy set with the measured value, and what its cue means.
function drawClause({ text, source, cue, set, unit, measured, membership, weight, value, name }) {
  const { sets } = glossary.reference, plot = make("div", "");
  fill($("clause"),
    make("h2", "", `A clause of ${name}`),
    make("p", "", make("code", "", `${weight} ${text}`), " ", glossary.source(source)),
    plot,
    make("p", "", measured === null
      ? `${cue} was not measured, so the clause counts for neither side.`
      : `The line is the fuzzy set “${set}”. The clause holds to ${membership.toFixed(2)}, on a scale from 0 to 1, which is worth ${signed(value, 2)} here.`),
    namesOf(cue).map((name) => note(make("code", "", name), `: ${glossary.meaning(name)}.`)));
  drawSet(plot, { corners: (sets[cue] ?? sets[`difference in ${unit}`])?.corners[set], unit, measured });
}

// A cue may be the difference of two: "(a - b)".
const namesOf = (cue) => cue.replace(/[()]/g, "").split(" - ");
