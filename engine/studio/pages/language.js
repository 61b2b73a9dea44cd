// The knowledge language in the editor: colours, completion and explanations under the pointer.
const NAME = /[\p{L}_][\p{L}\d_.-]*/u;
const INNER_KEYWORDS = new Set("when and not in otherwise pinned prior gain cost for against of fire do gives".split(" "));

const kindOf = (name) => (Object.hasOwn(glossary.reference.terms, name) ? glossary.reference.terms[name].kind : "");
const setsOf = (cue) => (Object.hasOwn(glossary.reference.sets, cue) ? glossary.reference.sets[cue] : null);

const knowledgeLanguage = editing.StreamLanguage.define({
  languageData: { commentTokens: { line: "#" } },
  startState: () => ({ names: 0 }), // in a clause, the first name is a set and the next is its cue
  token(stream, state) {
    const first = stream.sol();
    if (first || stream.peek() === "|") state.names = 0;
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^(\.\.)?-?\d+(\.\d+)?(e-?\d+)?(\.\.)?(?![\w.])/)) return "number";
    if (stream.match(/^(:=|->|[<>]=?|[|*+=:/-])/)) return "operator";
    if (!stream.match(/^[^\s()|*+:=<>#]+/)) {
      stream.next();
      return null;
    }
    const word = stream.current();
    if (first) return stream.match(/^\s*(:?=|in\s)/, false) ? "heading" : "keyword";
    if (INNER_KEYWORDS.has(word)) return "keyword";
    if (stream.match(/^\s*:=/, false)) return "heading";
    const isCue = stream.indentation() ? state.names++ > 0 : word.includes(".");
    return isCue ? "propertyName" : /^[A-Z]/.test(word) ? "atom" : null;
  },
});

const colours = editing.HighlightStyle.define([
  { tag: editing.tags.comment, color: "#667085" },
  { tag: editing.tags.number, color: "#a8480b" },
  { tag: [editing.tags.keyword, editing.tags.operator], color: "#7635c9" },
  { tag: editing.tags.heading, fontWeight: "700" },
  { tag: editing.tags.propertyName, color: "#1757c2" },
  { tag: editing.tags.atom, color: "#0a6b5e" },
]);

// After the name of a fuzzy set, the cues that have it come first.
function complete(context) {
  const word = context.matchBefore(NAME), line = context.state.doc.lineAt(context.pos);
  const before = line.text.slice(0, (word?.from ?? context.pos) - line.from);
  if (before.includes("#") || !(word || context.explicit)) return null;
  const { terms, sets } = glossary.reference, previous = before.trim().split(/\s+/).at(-1);
  const setNames = new Set(Object.values(sets).flatMap(({ corners }) => Object.keys(corners)));
  const options = [
    ...Object.entries(terms).map(([label, { kind, meaning }]) =>
      ({ label, detail: kind, info: meaning || undefined, boost: setsOf(label)?.corners[previous] ? 2 : kind === "cue" ? 0 : -1 })),
    ...[...setNames].map((label) => ({ label, detail: "fuzzy set", boost: 1 })),
  ];
  return { from: word?.from ?? context.pos, options, validFor: new RegExp(`^${NAME.source}$`, "u") };
}

// The names on a line before its comment, each with where it starts.
const namesIn = (text) => [...text.split("#")[0].matchAll(new RegExp(NAME, "gu"))].map((match) => ({ name: match[0], at: match.index }));

const meanings = editing.hoverTooltip((view, position) => {
  const line = view.state.doc.lineAt(position), column = position - line.from;
  const word = namesIn(line.text).find(({ name, at }) => at <= column && column <= at + name.length);
  if (!word || !glossary.meaning(word.name)) return null;
  return { pos: line.from + word.at, above: true, create: () => ({ dom: make("div", "meaning", glossary.describe(word.name)) }) };
});

const languageSupport = [
  knowledgeLanguage,
  editing.syntaxHighlighting(colours),
  editing.autocompletion({ override: [complete], icons: false }),
  meanings,
];
