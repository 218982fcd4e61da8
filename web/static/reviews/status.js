import { button, fill, h } from "./dom.js";
import { refusalNotice } from "./refusals.js";
import { count, titled } from "./words.js";

const TROUBLES = {
  offline: "No connection.",
  server: "The server is not answering properly.",
  logged_out: "You have been logged out.",
  no_access: "You can no longer review in this project.",
};

/** Redraws only on a change, so that a screen reader says each thing once. */
export function update(element, ...children) {
  const fresh = fill(h("div"), children);
  if (fresh.innerHTML !== element.innerHTML) fill(element, [...fresh.childNodes]);
}

export function showStatus(queue, { login }) {
  const { progress, last, trouble } = queue;
  const { requests } = queue.outbox;
  const takingBack = requests.findLast(({ action, verdict }) => action === "undo" && verdict);
  const unsent = requests.filter(({ action }) => action === "answer").length;
  const kept = unsent
    ? `${count(unsent, "answer")} will be sent as soon as possible.`
    : "Your work is kept in this browser.";
  const again = h(
    "a",
    { href: `${login}?next=${encodeURIComponent(location.pathname)}` },
    "Log in again",
  );
  update(
    document.getElementById("notices"),
    trouble &&
      h("p.notice.rework", {}, `${TROUBLES[trouble]} ${kept} `, trouble === "logged_out" && again),
    trouble &&
      takingBack &&
      h(
        "p.notice.rework",
        {},
        `${titled(takingBack.verdict)} is not taken back yet. If it has reached the server, it may stand.`,
      ),
    queue.refusals.all.map((one) => refusalNotice(one, () => queue.dismiss(one))),
    !queue.store.durable &&
      h(
        "p.notice.rework",
        {},
        "This browser's storage is full or turned off. Unsent work will not survive a reload.",
      ),
  );
  update(
    document.getElementById("progress"),
    progress &&
      !progress.training &&
      `${progress.done_today} done today · ${progress.waiting} waiting`,
  );
  update(
    document.getElementById("receipt"),
    !last &&
      takingBack && [
        h(`span.badge.${takingBack.verdict}`, {}, titled(takingBack.verdict)),
        "taking back…",
      ],
    last && [
      h(`span.badge.${last.answer.verdict}`, {}, titled(last.answer.verdict)),
      last.undoS !== undefined ? "submitted" : trouble ? "not sent yet" : "sending…",
      button(
        "Take back",
        "U",
        () => queue.takeBack(),
        last.undoS ? { class: "sealing", style: { "--seconds": `${last.undoS}s` } } : {},
      ),
    ],
  );
}
