// Step through what the rules did for one syllable. `syllables` comes from moments.py, and is
// undefined if the page has no trace for the chosen time.
function showFirings(syllables, timeline) {
  $("no-firings").textContent = syllables
    ? "These reasons involve no examined syllable, so there are no firings to show."
    : "This page does not hold the firings for this time. Choose one of the boxes under the spectrogram.";
  syllables ??= [];
  $("stepper").hidden = !syllables.length;
  $("no-firings").hidden = syllables.length > 0;
  const names = syllables.map((syllable, n) => make("button", "", `Syllable ${n + 1}`));
  $("syllables").hidden = names.length < 2;
  choices($("syllables"), names, (n) => stepThrough(syllables[n], timeline))(0);
  if (syllables.length) stepThrough(syllables[0], timeline);
  else timeline.mark(null);
}

function stepThrough(syllable, timeline) {
  const { facts, firings } = syllable, named = (numbers) => numbers.map((n) => facts[n].name).join(" ");
  const concluded = ({ name, degree }) => (degree === 1 ? name : `${name} ${degree.toFixed(2)}`);
  const outcome = ({ asserted, invoked }) =>
    (invoked ? `calls up ${plural(invoked, "rule")}` : asserted.map((n) => concluded(facts[n])).join(" ") || "nothing new");
  const rows = [
    make("button", "", soft(0), make("span", "", "The segmenter's facts, before any rule")),
    ...firings.map((firing, n) => make("button", "", soft(n + 1), make("span", "",
      make("b", "", firing.rule), soft(` on ${named(firing.matched)}`), ` → ${outcome(firing)}`))),
  ];
  const go = (step) => {
    mark(step);
    keepInView($("firings"), rows[step]);
    $("step").textContent = `${step} of ${firings.length}`;
    $("back").onclick = () => go(Math.max(step - 1, 0));
    $("forward").onclick = () => go(Math.min(step + 1, firings.length));
    showStep(syllable, step, timeline);
  };
  const mark = choices($("firings"), rows, go);
  go(0);
}

function showStep(syllable, step, timeline) {
  const { facts, firings } = syllable, firing = firings[step - 1];
  const stretch = firing?.looked_at ?? syllable;
  timeline.mark(firing?.looked_at);
  $("listen").onclick = () => timeline.play(stretch.start, stretch.end);
  $("listen").textContent = `Hear ${during(stretch)}`;
  fill($("firing"), firing ? [
    make("b", "", firing.rule), " fired on ", make("code", "", firing.condition), " ", glossary.source(firing.source),
    firing.operator && make("div", "soft", `Ran ${glossary.describe(firing.operator)}, on the yellow stretch.`),
  ] : soft("Step forward to see each rule fire."));
  const waiting = firing ? firing.agenda : firings.slice(0, 1).map(({ rule }) => rule);
  fill($("agenda"), waiting.length ? waiting.map((rule) => glossary.term(rule, "chip")) : soft("empty"));

  const later = new Set(firings.slice(step).flatMap(({ asserted }) => asserted));
  const known = facts.map((fact, n) => ({ ...fact, n })).filter(({ n }) => !later.has(n));
  const role = (n) => (firing?.asserted.includes(n) ? "new" : firing?.matched.includes(n) ? "matched" : "");
  const rank = ({ n }) => ["new", "matched", ""].indexOf(role(n));
  fill($("memory"), known.toSorted((one, other) => rank(one) - rank(other)).map((fact) => make("li", role(fact.n),
    make("b", "mono", fact.name), " ", role(fact.n) && make("span", "role", role(fact.n)), " ",
    soft([glossary.meaning(fact.name), fact.part, during(fact)].filter(Boolean).join(", ")),
    fact.degree < 1 && make("div", "", `holds to ${fact.degree.toFixed(2)}`),
    make("div", "", fact.values.map(([name, value]) => make("span", "reading", glossary.term(name), ` ${value}`))))));
  $("memory").scrollTop = 0;
  showPlan(syllable, step, new Set(known.map(({ name }) => name)));
}

function showPlan({ firings, unfired }, step, known) {
  const done = firings.slice(0, step).map(({ rule }) => rule);
  fill($("plan"), glossary.reference.plan.map((rule) => {
    const state = done.at(-1) === rule.name ? "fired now" : done.includes(rule.name) ? "fired" : "";
    return make("li", state,
      make("span", "rule", rule.name),
      make("span", "",
        rule.facts.map((name) => glossary.term(name, known.has(name) ? "chip lit" : "chip")),
        ` → ${glossary.describe(rule.action)}`,
        unfired[rule.name] && make("small", "", `Does not fire: ${unfired[rule.name]}.`)));
  }));
  const now = $("plan").querySelector(".now");
  if (now) keepInView($("plan"), now);
}
