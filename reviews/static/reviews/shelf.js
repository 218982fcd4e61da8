const KEPT_MS = 14 * 24 * 3600 * 1000;

/** One expert's things for one project, in localStorage, or in memory if that is full or barred. */
export class Shelf {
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

  /** Forget drafts of episodes that never came back. */
  tidy() {
    this.set("tidied", Date.now());
    if (!this.durable) return;
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) {
      const name = key.slice(this.prefix.length);
      if (Date.now() - this.get(name)?.savedAt > KEPT_MS) this.set(name, null);
    }
  }
}
