/** An id for a tab or a submission. `crypto.randomUUID` is missing on a page served by plain HTTP. */
export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(36)).join("-");

/**
 * Answers, skips and take-backs, kept in order until the server has replied to each. All tabs share
 * them, and any may send them. Each is stored alone, so that no tab writes over another's.
 */
export class Outbox {
  constructor(shelf) {
    this.shelf = shelf;
    // Keepset 0.1 stored them as one list.
    for (const { id, url, action, body } of shelf.get("outbox") ?? [])
      this.add({ id, url, action, body });
    shelf.set("outbox", null);
  }

  get letters() {
    return this.shelf.all("letter:").sort((a, b) => a.order - b.order);
  }

  add(letter) {
    const [key, order] = [newKey(), (this.letters.at(-1)?.order ?? 0) + 1];
    this.shelf.set(`letter:${key}`, { ...letter, key, order });
  }

  has({ key }) {
    return this.shelf.get(`letter:${key}`) !== null;
  }

  remove({ key }) {
    this.shelf.set(`letter:${key}`, null);
  }
}
