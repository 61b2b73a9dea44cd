// "What separates these two?": the cues ranked, each drawn, with a clause that could be added.
function offerSeparation(draft) {
  let asked = 0;

  async function showCue(pair, { cue, unit, meaning, share, ours, theirs }) {
    const plot = make("div", ""), verdict = make("div", "", note("Trying a clause on it…")), mine = ++asked;
    fill($("offer"),
      make("p", "", make("code", "", make("b", "", cue)), soft(` ${meaning}`)),
      make("div", "", groupKeys([pair.first, pair.second], [ours, theirs])), plot,
      note(`Given one of each, this cue tells which is ${pair.first} ${Math.round(100 * share)}% of the time. Chance is 50%.`),
      verdict);
    drawSet(plot, { unit, groups: [ours, theirs] });
    const propose = async () => (await ask("offer", { edits: draft.edits, ...pair, cue })).offer;
    await new Promise((resolve) => setTimeout(resolve, 300)); // the arrow keys may only be passing
    const offer = mine === asked && (await propose());
    if (!offer) return fill(verdict, note("No rule that tells these two apart can use this cue."));
    const add = button("Add the clause", () => busy(add, async () => {
      let current; // the files may have been edited since `offer`
      await draft.applyFrom(async () => {
        current = await propose();
        if (!current) throw new Error("The knowledge has changed; rank the cues again.");
        return current.edits;
      });
      draft.goTo(current.source);
      fill(verdict, note("Added. It is not saved yet."));
    }), offer.after < offer.before ? "primary" : "");
    fill(verdict,
      make("p", "", "For the rule ", make("b", "", offer.rule), ":"),
      make("pre", "", [offer.clause, offer.sets].filter(Boolean).map((line) => line.trim()).join("\n")),
      make("div", "toolbar", add, `Errors in these recordings: ${offer.before} → ${offer.after}`));
  }

  $("separate").onsubmit = (event) => {
    event.preventDefault();
    busy(event.submitter, async () => {
      const pair = { first: $("first").value.trim(), second: $("second").value.trim() };
      fill($("ranking"));
      fill($("offer"), note("Measuring every cue in the recordings that have them…"));
      const { cues } = await ask("separate", { edits: draft.edits, ...pair }).finally(() => fill($("offer")));
      const rows = cues.map(({ cue, share, meaning }) =>
        make("button", { title: meaning }, make("code", "", cue), make("span", "for", bar(2 * share - 1)), `${Math.round(100 * share)}%`));
      choices($("ranking"), rows, (n) => showCue(pair, cues[n]));
      rows[0]?.click();
    });
  };
}
