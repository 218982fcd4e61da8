import { h } from "../dom.js";
import { streamName } from "../words.js";
import { getJson } from "./fetching.js";
import { Figure } from "./figure.js";

// As in `judgments/track_feed.py`.
const PART_S = 10;
const MOST_PARTS = 12;
const RETRY_MS = 3000;

/** Hands and objects over their cameras, or in insets. The server says where each point lies. */
export class Tracks {
  #parts = new Map();
  #figures = new Map();
  #insets = h(".insets");
  #legend = h(".track-legend");

  constructor(url, stage, playhead, closing) {
    Object.assign(this, { url, stage, playhead, closing });
    stage.element.append(this.#insets, this.#legend);
    for (const camera of stage.cameras) camera.onshow = () => this.#draw();
    playhead.addEventListener("move", () => this.#draw());
    this.#draw();
  }

  #draw() {
    const { time, duration, rate } = this.playhead;
    const ahead = time + (rate < 0 ? -PART_S : PART_S);
    // A picture lags the playhead while it seeks, so each is given the row of its own frame.
    const shown = this.stage.cameras.map((camera) => [camera, camera.shownAt]);
    let failed = false;
    for (const [camera, at] of [...shown, [null, time]]) {
      if (at === null) continue;
      const part = this.#part(at);
      const own = part.figures.filter((one) => one.camera === (camera?.number ?? null));
      for (const data of own) this.#figure(data, camera);
      for (const figure of this.#figures.values()) {
        if (figure.camera !== camera) continue;
        const data = own.find(({ name }) => name === figure.name);
        figure.draw(data, at);
      }
      failed ||= part.failed;
    }
    if (ahead > 0 && ahead < duration) this.#part(ahead);
    this.#explain(failed);
  }

  #part(time) {
    const number = Math.max(Math.floor(time / PART_S), 0);
    const part = this.#parts.get(number) ?? this.#fetch(number);
    this.#parts.delete(number);
    this.#parts.set(number, part);
    if (this.#parts.size > MOST_PARTS) this.#parts.delete(this.#parts.keys().next().value);
    return part;
  }

  #fetch(number) {
    const part = { figures: [], failed: false };
    getJson(`${this.url}tracks/${number}.json`, this.closing)
      .then(({ figures }) => (part.figures = figures))
      .catch(() => {
        part.failed = true;
        setTimeout(() => {
          this.#parts.delete(number);
          if (!this.closing.aborted) this.#draw();
        }, RETRY_MS);
      })
      .then(() => this.closing.aborted || this.#draw());
    return part;
  }

  #figure(data, camera) {
    const key = `${data.camera} ${data.name}`;
    if (this.#figures.has(key)) return;
    const figure = new Figure(data, camera);
    this.#figures.set(key, figure);
    if (camera) camera.picture.append(figure.element);
    else {
      figure.element.append(h("span", {}, streamName(data.name)));
      this.#insets.append(figure.element);
    }
  }

  /** Without a word, tracks that did not arrive would look like tracks that were lost. */
  #explain(failed) {
    const figures = [...this.#figures.values()];
    const hand = (side) => figures.some((one) => one.kind === "hand" && one.side === side);
    const entries = failed
      ? [["failed", "The tracks could not be loaded."]]
      : [
          hand("left") && ["left", "Left"],
          hand("right") && ["right", "Right"],
          figures.some(({ kind }) => kind === "object") && ["object", "Object"],
          figures.some(({ hasDoubted }) => hasDoubted) && ["doubted", "Low confidence"],
          figures.length && ["hide", "H hides"],
        ].filter(Boolean);
    if (this.#legend.textContent === entries.map(([, text]) => text).join("")) return;
    this.#legend.replaceChildren(
      ...entries.map(([key, text]) => h("span", { "data-key": key }, text)),
    );
  }
}
