// Line-based comparison of two versions of a file.
const splitLines = (text) => text.split(/(?<=\n)/); // each line keeps its terminator

// Return the lengths of the common prefix and suffix of two strings or arrays. They do not overlap.
function measureCommonEnds(left, right) {
  const limit = Math.min(left.length, right.length);
  let prefix = 0, suffix = 0;
  while (prefix < limit && left[prefix] === right[prefix]) prefix++;
  while (suffix < limit - prefix && left.at(-1 - suffix) === right.at(-1 - suffix)) suffix++;
  return [prefix, suffix];
}

// Return the hunks that turn `oldLines` into `newLines`. Indexes count from 0.
function diffLines(oldLines, newLines) {
  const [prefix, suffix] = measureCommonEnds(oldLines, newLines), hunks = [];
  const middles = [oldLines, newLines].map((lines) => lines.slice(prefix, lines.length - suffix));
  let oldIndex = prefix, newIndex = prefix;
  for (const { common, buffer1: removed, buffer2: added } of editing.diffComm(...middles)) {
    if (!common) hunks.push({ oldIndex, newIndex, removed, added });
    oldIndex += (common ?? removed).length;
    newIndex += (common ?? added).length;
  }
  return hunks;
}

// Return the minimal CodeMirror changes from `oldText` to `newText`, in document order.
function computeChanges(oldText, newText) {
  const oldLines = splitLines(oldText), offsets = [0];
  for (const line of oldLines) offsets.push(offsets.at(-1) + line.length);
  return diffLines(oldLines, splitLines(newText)).map((hunk) => {
    const removed = hunk.removed.join(""), added = hunk.added.join(""), offset = offsets[hunk.oldIndex];
    const [prefix, suffix] = measureCommonEnds(removed, added);
    return { from: offset + prefix, to: offset + removed.length - suffix, insert: added.slice(prefix, added.length - suffix) };
  });
}

// Return the new index of the old line `index`. An edited line maps to the added line that shares
// most of its tokens. If none shares half, it counts as removed, and maps to the start of its hunk.
function mapLineIndex(hunks, index) {
  const hunk = hunks.findLast(({ oldIndex }) => oldIndex <= index);
  if (!hunk) return { index };
  const { oldIndex, newIndex, removed, added } = hunk, offset = index - oldIndex;
  if (offset >= removed.length) return { index: newIndex + offset + added.length - removed.length };
  const tokenize = (line) => new Set(line.match(/[^\s#]+/g)), tokens = tokenize(removed[offset]);
  const overlaps = added.map((line) => tokenize(line).intersection(tokens).size), best = Math.max(0, ...overlaps);
  return best > 0 && 2 * best >= tokens.size ? { index: newIndex + overlaps.indexOf(best) } : { index: newIndex, isRemoved: true };
}

// Three-way merge. `author` labels the side of `theirs` in conflict markers.
function mergeTexts(ours, ancestor, theirs, author = "") {
  if (ours === ancestor) return { text: theirs, conflict: false };
  const versions = [ours, ancestor, theirs].map((text) => text.split("\n"));
  const { result, conflict } = editing.merge(...versions, { label: { a: "yours", b: `from ${author}` } });
  return { text: result.join("\n"), conflict };
}
