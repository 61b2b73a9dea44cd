// Unsaved edits in localStorage, so that they survive a reload, a crash or a restart of the server.
class Backup {
  isWorking = true; // false if the browser refused the last write
  #prefix = `spellplan-draft:${JSON.stringify(data.directory)}:`;
  #written = new Map(); // by file name, the JSON that this tab stored

  // Return [name, { text, saved }] pairs, where `saved` is the disk version that `text` derives from.
  read() {
    return this.#access(() => Object.entries(localStorage)
      .filter(([key]) => key.startsWith(this.#prefix))
      .map(([key, json]) => [key.slice(this.#prefix.length), JSON.parse(json)])) ?? [];
  }

  // Store `drafts`, a Map of such pairs. An entry that another tab wrote is not removed.
  write(drafts) {
    this.#access(() => {
      for (const [name, json] of this.#written) {
        if (drafts.has(name)) continue;
        if (localStorage.getItem(this.#prefix + name) === json) localStorage.removeItem(this.#prefix + name);
        this.#written.delete(name);
      }
      for (const [name, draft] of drafts) {
        const json = JSON.stringify(draft);
        if (json !== this.#written.get(name)) localStorage.setItem(this.#prefix + name, json);
        this.#written.set(name, json);
      }
    });
  }

  // Remove an entry that has been restored.
  remove(name) {
    this.#access(() => localStorage.removeItem(this.#prefix + name));
  }

  // Storage may be disabled or full, which must not stop the editor.
  #access(operation) {
    try {
      this.isWorking = true;
      return operation();
    } catch {
      this.isWorking = false;
    }
  }
}
