import { Trouble, post } from "./api.js";
import { Outbox, newKey } from "./outbox.js";
import { Refusals, explain } from "./refusals.js";
import { titleOf } from "./words.js";

const RETRY_MS = 4000;
const MOST_DRAFTS_ASKED = 20;

/**
 * The expert's leases, kept in step with the server. It never makes them wait for it, but reports an
 * act as done only on a receipt: the server's statement of what it holds for that episode.
 */
export class ReviewQueue extends EventTarget {
  leased = [];
  /** The server's latest counts and training stage; null until it first replies. */
  progress = null;
  trouble = null;
  /** The last submission while it can be taken back, with `undoS` once the server holds it. */
  last = null;
  /** The practice episode that stays on screen for its feedback. */
  practised = null;
  /** Its receipt, with the reference's answer in `feedback`. */
  lesson = null;
  /** {assignment, receipt}: the episode stays on screen, though it cannot be answered. */
  blocked = null;
  busy = false;
  /** The expert has acted since the server last sent the leases. */
  behind = false;
  #tab = newKey();
  #again = false;
  #retry = 0;

  constructor(url, expert, store) {
    super();
    const [outbox, refusals] = [new Outbox(store), new Refusals(store)];
    Object.assign(this, { url, expert, store, outbox, refusals });
  }

  get current() {
    return this.practised ?? this.blocked?.assignment ?? this.leased[0];
  }

  get justQualified() {
    return Boolean(this.progress && !this.progress.training && this.store.get("training"));
  }

  submit({ answer, seconds }) {
    const { current: assignment, progress } = this;
    const body = { answer, seconds, submission: newKey() };
    if (progress.training?.stage === "practice") this.practised = assignment;
    this.last = progress.training ? null : { assignment, ...body, at: Date.now() };
    this.#dispose(assignment, "answer", body);
    // Only now that the outbox has the answer.
    this.store.set(`draft:${assignment.id}`, null);
  }

  skip(cause, note) {
    this.#dispose(this.current, "skip", { cause, note });
  }

  takeBack() {
    if (!this.last) return;
    const { assignment, answer, seconds, submission } = this.last;
    const { id, url } = assignment;
    this.#restoreDraft({ id, title: titleOf(assignment) }, { answer, seconds });
    this.last = this.blocked = null;
    this.leased = [assignment, ...this.leased.filter((one) => one.id !== id)];
    // An answer that got no reply may have arrived, so the server is told even then.
    const unsent = this.outbox.requests.filter(({ body }) => body?.submission === submission);
    const about = { title: titleOf(assignment), verdict: answer.verdict };
    this.outbox.add({ id, url, ...about, action: "undo", body: { submission } });
    for (const request of unsent) this.outbox.remove(request);
    this.sync();
  }

  unskip() {
    this.outbox.add({ url: this.url, action: "unskip" });
    this.sync();
  }

  /** Leave a practice episode's feedback, a blocked episode, or the news of having qualified. */
  carryOn() {
    const { assignment, receipt } = this.blocked ?? {};
    if (assignment && isOver(receipt)) this.store.set(`draft:${assignment.id}`, null);
    if (this.justQualified && !this.practised && !assignment) this.store.set("training", null);
    this.practised = this.lesson = this.blocked = null;
    this.changed();
  }

  dismiss(refusal) {
    this.refusals.dismiss(refusal);
    this.changed();
  }

  leave() {
    this.#post(`${this.url}leave?tab=${this.#tab}`, {}, { keepalive: true }).catch(() => {});
  }

  /** Send what is in the outbox, then fetch and renew the leases. One call at a time. */
  async sync() {
    const running = this.busy;
    this.busy = this.#again = true;
    this.changed();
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
      this.changed();
    }
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  async #exchange() {
    for (let request; (request = this.outbox.requests[0]);) {
      const reply = await this.#post(request.url + request.action, request.body);
      // It is gone if it was taken back meanwhile, or another tab has had the reply.
      if (this.outbox.has(request)) this.#replied(request, reply);
      this.outbox.remove(request);
      this.changed();
    }
    this.#again = false;
    const drafts = this.store.names("draft:").slice(0, MOST_DRAFTS_ASKED);
    const unfinished = new Set([(this.blocked?.assignment ?? this.leased[0])?.id, ...drafts]);
    const asked = [
      ["tab", this.#tab],
      ...[...unfinished].map((id) => ["unfinished", id]),
      ...[this.last?.assignment, this.practised].map((one) => ["answered", one?.id]),
    ];
    const query = new URLSearchParams(asked.filter(([, value]) => value));
    const { ok, body } = await this.#post(`${this.url}next?${query}`);
    this.trouble = ok ? null : "no_access";
    // Leases from before the expert's latest act, in any tab, know nothing of it.
    if (this.outbox.requests.length) this.#again = true;
    if (ok && !this.#again) this.#accept(body, unfinished);
  }

  async #post(url, body, options) {
    const reply = await post(url, body, { ...options, headers: { "Keepset-Expert": this.expert } });
    // Our own refusals have a body. Any other may be a proxy's, and nothing is given up for it.
    if (!reply.ok && !reply.body?.state && !reply.body?.messages) throw new Trouble("server");
    return reply;
  }

  #accept({ assignments, receipts, ...progress }, unfinished) {
    const receiptOf = (id) => receipts.find((one) => one.id === id);
    const shown = this.blocked?.assignment ?? (this.practised ? null : this.leased[0]);
    // The expert went on to it while the request was under way.
    if (shown && !unfinished.has(shown.id)) return void (this.#again = true);
    this.leased = assignments.toSorted((a, b) => (b.id === shown?.id) - (a.id === shown?.id));
    const lost = shown && this.leased[0]?.id !== shown.id;
    this.blocked = lost ? { assignment: shown, receipt: receiptOf(shown.id) } : null;
    for (const id of unfinished)
      if (id !== shown?.id && isOver(receiptOf(id))) this.#closeDraft(id, receiptOf(id));
    for (const one of [this.last?.assignment, this.practised])
      if (one) this.#confirm(one.id, receiptOf(one.id));
    [this.progress, this.behind] = [progress, false];
    if (progress.training) this.store.set("training", true);
  }

  #dispose(assignment, action, body) {
    const { id, url } = assignment;
    this.behind = true;
    this.leased = this.leased.filter((one) => one.id !== id);
    this.outbox.add({ id, url, title: titleOf(assignment), action, body });
    this.sync();
  }

  #replied({ key, id, title, action, body: sent }, { ok, status, body }) {
    if (ok && action === "answer") {
      for (const one of this.refusals.all)
        if (one.id === id && one.mendable) this.refusals.dismiss(one);
      if (this.last?.submission === sent.submission || this.practised) this.#confirm(id, body);
    } else if (!ok && id) {
      const mendable = action === "answer" && (status === 400 || body.state === "open");
      const why = body.messages?.join(" ") ?? (mendable ? "Submit it again." : explain(body));
      this.refusals.add({ key, id, action, title, answer: sent?.answer, why, mendable });
      if (mendable) this.#restoreDraft({ id, title }, sent);
      if (this.last && this.last.submission === sent?.submission) this.last = null;
      if (this.practised?.id === id) this.practised = null;
    }
  }

  /** Bring the last submission, or the practice episode, into line with its receipt. */
  #confirm(id, receipt) {
    if (this.practised?.id === id) {
      this.lesson = receipt?.feedback ? receipt : null;
      if (!this.lesson) this.practised = null;
    }
    const { last } = this;
    if (last?.assignment.id !== id) return;
    const refused = this.refusals.all.some((one) => one.id === id && one.at >= last.at);
    if (receipt?.state !== "held" || refused) return void (this.last = null);
    if (last.undoS !== undefined && last.submission === receipt.submission) return;
    const { answer, submission, undo_s: undoS } = receipt;
    Object.assign(last, { answer, submission, undoS });
    setTimeout(() => {
      if (this.last === last) this.last = null;
      this.changed();
    }, undoS * 1000);
  }

  #restoreDraft({ id, title }, { answer, seconds }) {
    this.store.set(`draft:${id}`, { title, answer, seconds, savedAt: Date.now() });
  }

  /** A draft that is not on screen, and can never be submitted, is shown before it is dropped. */
  #closeDraft(id, receipt) {
    const draft = this.store.get(`draft:${id}`);
    if (!draft) return;
    const { title, answer } = draft;
    this.refusals.add({ key: id, id, action: "draft", title, answer, why: explain(receipt) });
    this.store.set(`draft:${id}`, null);
  }
}

/** Whether the expert can never answer it. With no receipt, it is no longer theirs. */
const isOver = (receipt) => !["open", "skipped"].includes(receipt?.state);
