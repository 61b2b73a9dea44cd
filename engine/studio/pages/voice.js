// Read the prompts, and adapt the knowledge to them.
class Voice {
  prompts = [];
  index = 0;
  #isRecording = false;

  constructor(draft, open) {
    const keepTake = async (key, said) => {
      await ask("keep", { edits: draft.edits, recording: key, text: said, purpose: "voice" });
      await this.load(draft.edits, { advance: this.prompts[this.index].text === said });
      await open(key, { name: "A prompt", said });
    };
    recordWith($("read"), "prompt", keepTake, {
      onStart: () => {
        this.#setRecording(true);
        return this.prompts[this.index].text;
      },
      onStop: () => this.#setRecording(false),
    });
    $("adapt").onclick = () => busy($("adapt"), async () => {
      await draft.applyFrom(() => this.#adapt(draft.edits));
      $("adapting").textContent = "Adapted. Try it, then save or discard.";
    });
  }

  // With `advance`, the first unread line is selected, unless a take is being recorded.
  async load(edits, { advance = true } = {}) {
    ({ prompts: this.prompts } = await ask("prompts", { edits }));
    const read = this.prompts.filter(({ done }) => done).length;
    const choose = (n) => {
      this.index = n;
      $("prompt").textContent = this.prompts[n].text;
    };
    const buttons = this.prompts.map(({ text, done }, n) =>
      make("button", { className: done ? "done" : "", title: text, ariaLabel: `Line ${n + 1}${done ? ", read" : ""}`, disabled: this.#isRecording }, n + 1));
    const firstUnread = Math.max(0, this.prompts.findIndex(({ done }) => !done));
    if (!this.#isRecording) choose(advance ? firstUnread : Math.min(this.index, this.prompts.length - 1));
    choices($("prompts"), buttons, choose)(this.index);
    $("read").disabled = false;
    $("adapt").disabled = !read;
    $("adapting").textContent = `${read} of ${this.prompts.length} lines read`;
  }

  // The displayed line cannot change during a take.
  #setRecording(isRecording) {
    this.#isRecording = isRecording;
    for (const line of $("prompts").children) line.disabled = isRecording;
  }

  // The answer comes as one JSON record to a line.
  async #adapt(edits) {
    $("adapting").textContent = "Starting…";
    const reader = (await send("adapt", { edits })).body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece; !(piece = await reader.read()).done;) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop();
      for (const record of lines.map((line) => JSON.parse(line))) {
        if (record.edits) return record.edits;
        if (record.error) throw new Error(record.error);
        $("adapting").textContent = record.progress;
      }
    }
    throw new Error("Adapting was stopped.");
  }
}
