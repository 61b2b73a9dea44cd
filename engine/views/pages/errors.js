// The errors of an evaluation, by confusion and by cause. Each opens with its sound and reasons.
let shownError = null, lastRequestId = 0;
const inspector = new Inspector({ reasons: async (moment) => (moment.label ? shownError.reasons : null) });
const confusion = ({ said, heard }) => `${said} heard as ${heard}`;

async function showError(error, play) {
  const requestId = ++lastRequestId;
  if (!error.detail) {
    inspector.close(`This page holds the sound and reasons of ${data.most_explained} errors. For this one, use spellplan report on ${error.name}.`);
    return;
  }
  const detail = await unpack(error.detail);
  if (requestId !== lastRequestId) return;
  await inspector.open(detail.picture);
  if (requestId !== lastRequestId) return;
  shownError = detail;
  $("heard").value = confusion(error);
  if ($("panel-firings").hidden) inspector.openTab("reasons");
  await inspector.show(detail.heard);
  if (!play) return;
  inspector.timeline.playMoment(detail.heard.moments[0]);
  // In one column the inspector is below the lists. Keyboard users keep the focused row in view.
  if (!document.activeElement.matches(":focus-visible")) $("inspector").scrollIntoView({ block: "nearest" });
}

function showGroup(title, errors, play = true) {
  $("group-title").textContent = `${title}: ${plural(errors.length, "error")}`;
  const rows = errors.map((error) => make("button", "",
    make("span", "", make("b", "", confusion(error)), soft(` in ${error.name} at ${error.start.toFixed(2)} s`)),
    make("span", "mono", `said ${error.said_text || "nothing"}; heard ${error.heard_text || "nothing"}`),
    soft(`Cause: ${error.cause.text}`)));
  choices($("errors"), rows, (n) => showError(errors[n], true))(0);
  $("errors").scrollTop = 0;
  return showError(errors[0], play);
}

// The commonest first.
function rank(parent, key, source = () => "") {
  const groups = [...Map.groupBy(data.errors, key)].sort(([, one], [, other]) => other.length - one.length);
  const rows = groups.map(([title, errors]) => make("button", "",
    make("b", "", errors.length), bar(errors.length / groups[0][1].length),
    make("span", "", `${title} `, glossary.source(source(errors[0])))));
  choices(parent, rows, (n) => showGroup(...groups[n]))(0);
  return new Map(groups);
}

function drawMatrix(groups) {
  const heading = (scope, text) => make("th", { scope }, text);
  const cell = (said, heard, count) => {
    const title = confusion({ said, heard });
    if (!groups.has(title)) return make("td", count ? "right" : "", count || "");
    return make("td", "", make("button", { title, ariaLabel: title, onclick: () => showGroup(title, groups.get(title)) }, count));
  };
  const { rows, columns, counts } = data.matrix;
  fill($("matrix"), make("table", "",
    make("thead", "", make("tr", "", heading("col", "said ↓ heard →"), columns.map((heard) => heading("col", heard)))),
    make("tbody", "", rows.map((said, row) =>
      make("tr", "", heading("row", said), columns.map((heard, column) => cell(said, heard, counts[row][column])))))));
}

(async () => {
  glossary.load(await unpack(data.reference));
  makeTabs($("views"));
  rank($("causes"), ({ cause }) => cause.text, ({ cause }) => cause.source);
  const confusions = rank($("confusions"), confusion), [commonest] = confusions;
  drawMatrix(confusions);
  if (commonest) await showGroup(...commonest, false);
  document.body.dataset.ready = "";
})();
