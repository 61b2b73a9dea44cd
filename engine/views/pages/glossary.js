// What the knowledge calls things. `reference` comes from terms.py.
const glossary = {
  reference: { terms: {}, plan: [], sets: {} },

  load(reference) {
    this.reference = reference;
    $("find-term").oninput = () => this.list();
    this.list();
  },

  meaning(name) {
    return Object.hasOwn(this.reference.terms, name) ? this.reference.terms[name].meaning : "";
  },

  describe(name) {
    return [name, this.meaning(name)].filter(Boolean).join(": ");
  },

  term(name, className = "") {
    return make("abbr", { className, title: this.describe(name) }, name);
  },

  // A line of the knowledge, as "file:line". The studio makes it a link.
  source(place) {
    return place && make("span", "source", place);
  },

  list() {
    const wanted = $("find-term").value.trim().toLowerCase();
    const matches = (text) => text.toLowerCase().includes(wanted);
    const named = (name) => name.toLowerCase() === wanted;
    const terms = Object.entries(this.reference.terms)
      .filter(([name, { kind, meaning }]) => matches(`${name} ${kind} ${meaning}`))
      .sort(([one], [other]) => named(other) - named(one));
    for (const entry of $("legend").children) entry.hidden = !matches(entry.textContent);
    fill($("terms"), terms.map(([name, { kind, meaning, source }]) =>
      make("div", "", make("dt", "mono", name), make("dd", "", meaning, " ", soft(`(${kind}) `), this.source(source)))));
    // Tab passes over a long list, which a search makes short.
    for (const link of $("terms").querySelectorAll("button")) link.tabIndex = terms.length > 10 ? -1 : 0;
  },
};
