import { Trouble, post } from "../reviews/api.js";
import { LocalStore } from "../reviews/store.js";

const TROUBLES = {
  offline: "The server cannot be reached.",
  logged_out: "You are logged out. Log in again in another tab, then save.",
  server: "The server failed. Try again.",
};
const GONE = "This annotation is no longer open to you. Reload the page.";

/** Someone's changes to an annotation's spans, kept in the browser until saved. Emits `change`. */
export class Correction extends EventTarget {
  /** Why the last save failed. */
  objections = [];
  /** What someone else saved first, as {id, spans}. */
  theirs = null;
  busy = false;
  justSaved = false;
  #undone = [];
  #gesture = null;

  constructor({ id, spans }, { url, store }) {
    super();
    Object.assign(this, { url, store: new LocalStore(store), saved: { id, spans } });
    // A draft keeps the id that it began from, so that a reload cannot hide a conflict.
    const draft = this.store.get(url) ?? this.saved;
    [this.supersedes, this.spans] = [draft.id, structuredClone(draft.spans)];
    if (!this.unsaved) this.supersedes = id;
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && !this.store.durable) event.preventDefault();
    });
  }

  get unsaved() {
    return JSON.stringify(this.spans) !== JSON.stringify(this.saved.spans);
  }

  /** Changes in a row that name the same gesture are undone as one. */
  change(edit, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#undone.push(structuredClone(this.spans));
    this.#gesture = gesture;
    edit(this.spans);
    this.#changed();
  }

  undo() {
    const before = this.#undone.pop();
    if (!before) return;
    [this.spans, this.#gesture] = [before, null];
    this.#changed();
  }

  /** Even this can be undone. */
  discard() {
    this.#standOn(this.theirs ?? this.saved);
    this.change((spans) => Object.assign(spans, structuredClone(this.saved.spans)));
  }

  overrule() {
    this.#standOn(this.theirs);
    this.save();
  }

  async save() {
    if (this.busy || !this.unsaved) return this.#changed();
    const sent = JSON.stringify(this.spans);
    this.busy = true;
    this.#changed();
    try {
      const { ok, body } = await post(this.url, { supersedes: this.supersedes, spans: this.spans });
      if (ok) {
        this.#standOn(body);
        this.justSaved = true;
        if (sent === JSON.stringify(this.spans)) this.spans = structuredClone(body.spans);
      } else [this.objections, this.theirs] = [body?.messages ?? [GONE], body?.latest ?? null];
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      this.objections = [`${TROUBLES[error.message]} Your changes are still here.`];
    }
    this.busy = false;
    this.#changed();
  }

  #standOn(saved) {
    if (saved === this.theirs) this.justSaved = true;
    Object.assign(this, { saved, supersedes: saved.id, theirs: null, objections: [] });
  }

  #changed() {
    this.store.set(this.url, this.unsaved ? { id: this.supersedes, spans: this.spans } : null);
    this.dispatchEvent(new Event("change"));
  }
}
