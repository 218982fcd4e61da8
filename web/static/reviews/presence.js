const HEARTBEAT_MS = 30_000;
const EMPTY_QUEUE_MS = 5000;
const AWAY_MS = 10 * 60_000;

let seenAt = Date.now();

export const isPresent = () => !document.hidden && Date.now() - seenAt < AWAY_MS;

/** Leases are renewed while the expert is here, and lapse when they walk away. */
export function keepInTouch(queue) {
  let askedAt = 0;
  const ask = () => {
    askedAt = Date.now();
    if (!queue.busy) queue.sync();
  };
  setInterval(() => {
    const due = Date.now() - askedAt > (queue.current ? HEARTBEAT_MS : EMPTY_QUEUE_MS);
    if (due && Date.now() - seenAt < AWAY_MS) ask();
  }, 1000);
  for (const name of ["keydown", "pointermove"])
    addEventListener(name, () => (seenAt = Date.now()));
  addEventListener("online", () => queue.sync());
  addEventListener("focus", () => queue.trouble && ask());
  addEventListener("pageshow", ({ persisted }) => persisted && ask());
  addEventListener("storage", () => queue.changed());
  addEventListener("beforeunload", (event) => {
    if (!queue.store.durable && queue.outbox.requests.length) event.preventDefault();
  });
  addEventListener("pagehide", () => queue.leave());
  ask();
}
