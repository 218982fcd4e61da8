/** An id for a tab or a submission. `crypto.randomUUID` is missing on a page served by plain HTTP. */
export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(36)).join("-");

/**
 * Answers, skips and take-backs, kept in order until the server has replied to each. All tabs share
 * them, and any may send them. Each is stored alone, so that no tab writes over another's.
 */
export class Outbox {
  constructor(store) {
    this.store = store;
    // Keepset 0.1 stored them as one list.
    for (const { id, url, action, body } of store.get("outbox") ?? [])
      this.add({ id, url, action, body });
    store.set("outbox", null);
  }

  get requests() {
    return this.store.all("letter:").sort((a, b) => a.order - b.order);
  }

  add(request) {
    const [key, order] = [newKey(), (this.requests.at(-1)?.order ?? 0) + 1];
    this.store.set(`letter:${key}`, { ...request, key, order });
  }

  has({ key }) {
    return this.store.get(`letter:${key}`) !== null;
  }

  remove({ key }) {
    this.store.set(`letter:${key}`, null);
  }
}
