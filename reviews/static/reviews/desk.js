import { Trouble, post } from "./api.js";
import { Outbox } from "./outbox.js";

const RETRY_MS = 4000;
const NOT_YOURS = "This episode is no longer yours to answer.";

/** The expert's hand, kept in step with the server. It never makes them wait for it. */
export class Desk extends EventTarget {
  hand = [];
  /** The server's latest counts and training stage; null until it first replies. */
  standing = null;
  trouble = null;
  /** What the server last refused, in its words. */
  refusal = null;
  /** The last submission, while it can be taken back. */
  last = null;
  /** {correct, gold}, after an answer in practice. */
  feedback = null;
  /** The practice episode that stays on screen for its feedback. */
  practised = null;
  busy = false;
  /** The expert has acted since the hand was dealt. */
  behind = false;
  #again = false;
  #retry = 0;

  constructor(url, shelf) {
    super();
    Object.assign(this, { url, shelf, outbox: new Outbox(shelf) });
  }

  get current() {
    return this.practised ?? this.hand[0];
  }

  get justQualified() {
    return Boolean(this.standing && !this.standing.training && this.shelf.get("training"));
  }

  submit(draft) {
    const { current: assignment, standing } = this;
    if (standing.training?.stage === "practice") this.practised = assignment;
    this.last = standing.training
      ? null
      : { assignment, answer: draft.answer, seconds: draft.seconds };
    this.#dispose(assignment, "answer", { answer: draft.answer, seconds: draft.seconds });
  }

  skip(cause, note) {
    this.#dispose(this.current, "skip", { cause, note });
  }

  takeBack() {
    if (!this.last) return;
    const { assignment, answer, seconds } = this.last;
    this.shelf.set(`draft:${assignment.id}`, { answer, seconds, savedAt: Date.now() });
    this.last = this.refusal = null;
    this.hand = [assignment, ...this.hand.filter(({ id }) => id !== assignment.id)];
    this.outbox.add(assignment, "undo");
    this.sync();
  }

  unskip() {
    this.outbox.add({ id: "queue", url: this.url }, "unskip");
    this.sync();
  }

  /** Leave a practice episode's feedback, or the news of having qualified. */
  carryOn() {
    if (this.justQualified && !this.practised) this.shelf.set("training", null);
    this.practised = this.feedback = null;
    this.#changed();
  }

  leave() {
    post(`${this.url}leave`, {}, { keepalive: true }).catch(() => {});
  }

  /** Send what is owed, then ask for the hand, which renews its leases. One call at a time. */
  async sync() {
    const running = this.busy;
    this.busy = this.#again = true;
    this.#changed();
    if (running) return;
    clearTimeout(this.#retry);
    try {
      while (this.#again) await this.#exchange();
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      this.trouble = error.message;
      this.#retry = setTimeout(() => this.sync(), RETRY_MS);
    } finally {
      this.busy = false;
      this.#changed();
    }
  }

  async #exchange() {
    await this.outbox.send((letter, reply) => this.#replied(letter, reply));
    this.#again = false;
    const { ok, body } = await post(`${this.url}next`);
    this.trouble = ok ? null : "no_access";
    // A hand that was dealt before the expert's latest act knows nothing of it.
    if (this.outbox.letters.length) this.#again = true;
    else if (ok) this.#deal(body);
  }

  #deal({ assignments, ...standing }) {
    const shown = this.hand[0]?.id;
    this.hand = assignments.toSorted((a, b) => (b.id === shown) - (a.id === shown));
    if (shown && this.hand[0]?.id !== shown) this.refusal ??= [NOT_YOURS];
    [this.standing, this.behind] = [standing, false];
    if (standing.training) this.shelf.set("training", true);
  }

  #dispose(assignment, action, body) {
    [this.refusal, this.behind] = [null, true];
    this.hand = this.hand.filter(({ id }) => id !== assignment.id);
    this.outbox.add(assignment, action, body);
    this.sync();
  }

  #replied({ id, action }, { ok, body }) {
    const last = this.last?.assignment.id === id ? this.last : null;
    if (!ok) {
      const which = {
        answer: "Your last answer was not accepted.",
        undo: "Too late to take it back.",
      };
      this.refusal = [which[action] ?? "", ...(body?.messages ?? [NOT_YOURS])];
      this.practised = null;
      if (last) this.last = null;
    } else if (action === "answer") {
      this.shelf.set(`draft:${id}`, null);
      if (this.practised) this.feedback = body.feedback;
      if (last) this.#sealAfter(last, body.undo_s);
    }
    this.#changed();
  }

  #sealAfter(last, seconds) {
    last.undoS = seconds;
    setTimeout(() => {
      if (this.last === last) this.last = null;
      this.#changed();
    }, seconds * 1000);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
