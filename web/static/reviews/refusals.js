import { button, h } from "./dom.js";
import { interval, titled } from "./words.js";

/** Why an episode cannot be answered, from the server's receipt, if it gave one. */
export function explain(receipt) {
  const verdict = titled(receipt?.answer?.verdict ?? "");
  const reasons = {
    // It may yet be taken back, and these words may stay on the page.
    held: `You had already answered ${verdict}.`,
    final: `Your earlier answer, ${verdict}, stands.`,
    open: "This episode is not on offer just now. Your draft is kept.",
    skipped: "You have skipped this episode.",
    closed: "This episode no longer needs your answer.",
  };
  return reasons[receipt?.state] ?? "This episode is no longer yours to answer.";
}

/** What did not count. Each stays, in every tab and through reloads, until the expert dismisses it. */
export class Refusals {
  constructor(store) {
    this.store = store;
  }

  get all() {
    return this.store.all("refusal:").sort((a, b) => a.at - b.at);
  }

  /** {key, id, action, title, answer, why}, and `mendable` if the episode can be answered again. */
  add(refusal) {
    this.store.set(`refusal:${refusal.key}`, { ...refusal, at: Date.now() });
  }

  dismiss({ key }) {
    this.store.set(`refusal:${key}`, null);
  }
}

const HEADINGS = {
  answer: (verdict) => `Your answer ${titled(verdict)} did not count.`,
  undo: () => "Too late to take it back.",
  skip: () => "Your skip did not count.",
  draft: () => "An answer that you began was not submitted.",
};

export function refusalNotice({ key, action, title, answer, why }, dismiss) {
  const failures = (answer?.failures ?? []).map((failure) => {
    const { reason, severity, start_s, end_s, artifact, place, note, fix } = failure;
    return [titled(reason), severity, interval(start_s, end_s), artifact, place, note, fix];
  });
  const captions = (answer?.spans ?? []).flatMap(({ caption, ...aspects }) => {
    const wrong = Object.keys(aspects).filter((aspect) => !aspects[aspect]);
    return wrong.length ? [[`Caption ${caption + 1}: wrong ${wrong.join(", ")}`]] : [];
  });
  const lines = [...failures, ...captions, (answer?.tags ?? []).map(titled), [answer?.evidence]];
  return h(
    ".notice.reject.refusal",
    { "data-refusal": key },
    h(
      "div",
      {},
      h("p", {}, h("b", {}, HEADINGS[action](answer?.verdict)), ` ${why}`),
      title && h("p.quiet", {}, `Episode: ${title}`),
      lines
        .map((parts) => parts.filter(Boolean).join(" · "))
        .map((line) => line && h("p.quiet", {}, line)),
    ),
    button("Dismiss", null, dismiss),
  );
}
