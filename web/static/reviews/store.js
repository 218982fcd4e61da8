const KEPT_MS = 14 * 24 * 3600 * 1000;

/** One expert's things for one project, in localStorage, or in memory if that is full or barred. */
export class LocalStore {
  #unsaved = new Map();

  constructor(owner) {
    this.prefix = `keepset:${owner}:`;
  }

  get durable() {
    return this.#unsaved.size === 0;
  }

  get(name) {
    if (this.#unsaved.has(name)) return this.#unsaved.get(name);
    try {
      return JSON.parse(localStorage.getItem(this.prefix + name));
    } catch {
      return null;
    }
  }

  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(this.prefix + name);
      else localStorage.setItem(this.prefix + name, JSON.stringify(value));
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, value);
    }
  }

  /** What follows `start` in each name that begins with it. */
  names(start) {
    let stored = [];
    try {
      stored = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    } catch {
      // Storage is barred, so all is in memory.
    }
    const names = [...stored.map((key) => key.slice(this.prefix.length)), ...this.#unsaved.keys()];
    const found = names.filter((name) => name.startsWith(start) && this.get(name) !== null);
    return [...new Set(found)].map((name) => name.slice(start.length));
  }

  all(start) {
    return this.names(start)
      .map((rest) => this.get(start + rest))
      .filter(Boolean);
  }

  /** Forget drafts of episodes that never came back. */
  tidy() {
    this.set("tidied", Date.now());
    for (const name of this.names(""))
      if (Date.now() - this.get(name)?.savedAt > KEPT_MS) this.set(name, null);
  }
}
