// The studio's flow: after every edit, check the text, judge the recording, then score the manifests.
const SETTLE_MS = 150; // of no typing, before an edit is tried
const SYNC_MS = 2000; // between looks at the files on disk
const studio = {
  recording: null, // the key of the chosen recording
  loadedRecording: null, // the key of the one on the timeline
  requestedTime: undefined, // to select when the chosen recording has been judged
  snapshot: null, // of the files, when they last had no error
  timer: null,
  revision: 0,
  get edits() {
    return this.snapshot ? draft.getEditsFor(this.snapshot) : draft.edits;
  },
};

const draft = new Draft({
  changed() {
    studio.revision++;
    document.body.dataset.state = "editing";
    clearTimeout(studio.timer);
    studio.timer = setTimeout(tryEdits, SETTLE_MS);
  },
  moved: () => shaping.show(),
});
const saving = new Saving(draft);
const sourceLinks = new SourceLinks(draft);
const resolveLocation = (location) => sourceLinks.resolve(location, studio.snapshot).location;
const shaping = new Shaping(draft, resolveLocation);
const effects = new Effects({ open: openRecording, play: playRecording, sourceLinks });
const voice = new Voice(draft, async (...recording) => {
  await openRecording(...recording);
  score();
});
const inspector = new Inspector({
  async reasons({ time }, versus) {
    const found = await ask("reasons", { edits: studio.edits, recording: studio.loadedRecording, time, versus });
    const clauses = found.contrast.contributions.flatMap(({ parts = [] }) => parts);
    shaping.measured = new Map(clauses.map(({ cue, measured }) => [cue, measured]));
    shaping.show();
    return found;
  },
  showClause: (clause, byUser) => byUser && draft.goTo(resolveLocation(clause.source), { focus: false }),
});
glossary.source = (place) => place && sourceLinks.create(place, studio.snapshot);

const tryEdits = coalesced(async () => {
  sourceLinks.updateLabels();
  const { edits } = draft, { revision } = studio, { faults, reference } = await ask("check", { edits });
  if (revision !== studio.revision) return;
  draft.showFaults(faults);
  document.body.classList.toggle("faulty", !reference);
  if (!reference) {
    document.body.dataset.state = "faulty";
    return;
  }
  studio.snapshot = draft.takeSnapshot();
  glossary.load(reference);
  shaping.show();
  const [first] = effects.recordings, judged = first && !studio.recording ? openRecording(first.key, first) : judge();
  await judged.catch((error) => tell(error.message, "trouble")); // the others can still be scored
  if (!voice.prompts.length) await voice.load(studio.edits);
  if (revision === studio.revision) document.body.dataset.state = "judged";
  score();
});

// Put the chosen recording on the timeline if it is not there yet, and show what it gives.
const judge = coalesced(async () => {
  const { recording } = studio;
  if (!recording) return;
  if (recording !== studio.loadedRecording) {
    try {
      await inspector.open(await ask("picture", { edits: studio.edits, recording }));
      studio.loadedRecording = recording;
    } catch (error) {
      studio.loadedRecording = null;
      inspector.close(studio.snapshot ? error.message : "The recording will open when the knowledge has no errors.");
      throw error;
    }
  }
  const heard = await ask("hear", { edits: studio.edits, recording });
  if (recording !== studio.recording) return;
  const time = studio.requestedTime;
  studio.requestedTime = undefined;
  $("heard").value = heard.text || "no speech";
  await inspector.show(heard, time);
});

const score = coalesced(() => busy($("effects"), async () => {
  if (!$("totals").firstChild) fill($("totals"), soft(`Listening to ${plural(effects.recordings.length, "recording")}…`));
  const { edits, revision, snapshot } = studio, scored = await ask("score", { edits });
  effects.show(scored, snapshot);
  shaping.snapshot = snapshot;
  shaping.forget();
  if (revision === studio.revision && document.body.dataset.state === "judged") document.body.dataset.state = "scored";
}));

async function openRecording(key, { name, said = "" }, time) {
  studio.recording = effects.current = key;
  studio.requestedTime = time;
  $("recording-name").textContent = $("recording-name").title = name;
  $("said").value = said;
  $("heard").value = "";
  $("keep").hidden = false;
  $("remove").hidden = true;
  if (time !== undefined) inspector.openTab("reasons");
  await Promise.all([updateRemoveButton(), judge()]);
}

async function playRecording(key, { start, end }) {
  const sound = await Sound.from(await ask("picture", { edits: studio.edits, recording: key }));
  sound.play(start - 0.1, end + 0.1);
}

async function openNew(key, name) {
  inspector.openTab("reasons");
  await openRecording(key, { name });
}

async function openFile(file) {
  if (file.size > data.max_bytes) throw new Error(`${file.name} is larger than the limit of ${data.max_bytes / 1e6} MB.`);
  await openNew((await ask("upload", file, { name: file.name })).key, file.name);
}

recordWith($("record"), "microphone", (key) => openNew(key, "From the microphone"));
$("browse").onclick = () => $("upload").click();
$("upload").onchange = async () => {
  const [file] = $("upload").files;
  if (file) await openFile(file).finally(() => ($("upload").value = ""));
};
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation(); // or the editor would take the file for text
    if (type === "drop") openFile(event.dataTransfer.files[0]);
  }, true);
}

async function updateKeptRecordings() {
  await Promise.all([updateRemoveButton(), saving.sync()]);
  score();
}

async function updateRemoveButton() {
  const { recording } = studio, { is_kept } = await ask("kept", { recording }).catch(() => ({}));
  if (recording === studio.recording) $("remove").hidden = !is_kept;
}

$("keep").onsubmit = async (event) => {
  event.preventDefault();
  const { edits, recording } = studio;
  const { file } = await ask("keep", { edits, recording, text: $("said").value, purpose: event.submitter.value });
  tell(`Kept in ${file}.`);
  await updateKeptRecordings();
};
$("remove").onclick = async () => {
  const { files } = await ask("remove", { recording: studio.recording });
  tell(`Removed from ${files.join(" and ")}. Its sound file is not deleted.`);
  await updateKeptRecordings();
  if (studio.recording !== studio.loadedRecording) studio.recording = null; // it was unreadable
  await voice.load(studio.edits);
};
$("rebase").onclick = async () => {
  await ask("rebase", { edits: studio.edits });
  score();
};
$("fit").onclick = () => busy($("fit"), async () => {
  const place = await draft.applyFrom(async () => {
    const { edits, lines } = await ask("fit", { edits: draft.edits });
    tell(lines.length ? `Fitted, and not saved yet:\n${lines.join("\n")}` : "The weights already fit these recordings.");
    return edits;
  });
  if (place) draft.goTo(place, { focus: false });
});
offerSeparation(draft);

saving.sync();
setInterval(() => document.hidden || saving.sync(), SYNC_MS);
