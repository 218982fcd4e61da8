import { titleOf } from "./words.js";

const LONGEST_LOOK_S = 24 * 3600;

/** The answer being written, saved on every change, with its history. Emits `change`. */
export class Draft extends EventTarget {
  #past = [];
  #future = [];
  #gesture = null;

  constructor(assignment, store) {
    super();
    const { id, view } = assignment;
    Object.assign(this, { store, name: `draft:${id}`, title: titleOf(assignment) });
    const saved = store.get(this.name);
    const spans = view.captions.map((_, caption) => ({
      caption,
      scene: true,
      objects: true,
      action: true,
    }));
    this.answer = saved?.answer ?? { verdict: null, failures: [], tags: [], evidence: "", spans };
    this.seconds = saved?.seconds ?? 0;
  }

  get edited() {
    return this.#past.length + this.#future.length > 0;
  }

  spend(seconds) {
    this.seconds = Math.min(this.seconds + seconds, LONGEST_LOOK_S);
  }

  /** `edit` alters a copy. Changes in a row that name one `gesture`, as typing does, undo together. */
  change(edit, gesture = null) {
    if (!gesture || gesture !== this.#gesture) this.#past.push(this.answer);
    const answer = structuredClone(this.answer);
    edit(answer);
    this.#future = [];
    this.#become(answer, gesture);
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.answer);
    this.#become(from.pop(), null);
  }

  #become(answer, gesture) {
    [this.answer, this.#gesture] = [answer, gesture];
    const { title, seconds } = this;
    this.store.set(this.name, { title, answer, seconds, savedAt: Date.now() });
    this.dispatchEvent(new Event("change"));
  }
}
