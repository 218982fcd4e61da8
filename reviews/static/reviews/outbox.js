import { post } from "./api.js";

/** Answers, skips and take-backs, kept in order until the server has replied to each. */
export class Outbox {
  constructor(shelf) {
    this.shelf = shelf;
  }

  get letters() {
    return this.shelf.get("outbox") ?? [];
  }

  /** A later word on an episode replaces one not yet sent, but a take-back must still arrive. */
  add({ id, url }, action, body) {
    const standing = this.letters.filter((letter) => letter.id !== id || letter.action === "undo");
    this.shelf.set("outbox", [...standing, { stamp: Math.random(), id, url, action, body }]);
  }

  /** Throws `Trouble`, and keeps the letter, if there is no reply. Sent twice, each counts once. */
  async send(onreply) {
    for (let letter; (letter = this.letters[0]);) {
      const reply = await post(letter.url + letter.action, letter.body);
      const others = this.letters.filter(({ stamp }) => stamp !== letter.stamp);
      this.shelf.set("outbox", others);
      const overtaken = others.some(({ id }) => id === letter.id);
      if (!reply.ok || !overtaken) onreply(letter, reply);
    }
  }
}
