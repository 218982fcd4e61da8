import { h } from "../dom.js";
import { Frames } from "./frames.js";

// As in `judgments/track_feed.py`: so many span a picture.
const STEPS = 10000;
const INSET_PX = 100;
const LETTERS_ACROSS = 36;
const PATHS = ["edge", "bones", "bones doubted", "joints", "joints doubted", "holes"];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** One track's drawing. It has its picture's shape, and so is scaled and letterboxed with it. */
export class Figure {
  hasDoubted = false;
  #drawn = null;

  constructor({ name, kind, side }, camera) {
    Object.assign(this, { name, kind, side, camera });
    const { videoWidth: width = INSET_PX, videoHeight: height = INSET_PX } = camera?.video ?? {};
    const letter = Math.max(width, height) / LETTERS_ACROSS;
    this.size = [width, height];
    this.paths = PATHS.map((name) => svg("path", { class: name }));
    this.label = svg("text", { "font-size": letter, dx: "0.4em", dy: "1em" });
    // The inner one cuts off what lies outside the picture.
    const picture = svg("svg", { width, height }, ...this.paths, camera ? this.label : "");
    this.element = h(
      camera ? ".track" : ".track.inset",
      { "data-side": side, "data-track": kind },
      svg("svg", { viewBox: `0 0 ${width} ${height}` }, picture),
    );
  }

  /** Draws the row at this time, or nothing if `data` has not arrived. */
  draw(data, time) {
    const number = data && new Frames(data.times).at(time);
    const row = data?.points[number];
    if (row === this.#drawn) return;
    this.#drawn = row;
    const points = this.#pointsOf(row ?? []);
    const doubted = new Set(data?.doubted[number]);
    this.hasDoubted ||= Boolean(data?.doubted.some(({ length }) => length));

    const lines = (low) =>
      (data?.bones ?? [])
        .filter(([a, b]) => points[a] && points[b] && (doubted.has(a) || doubted.has(b)) === low)
        .map(([a, b]) => `M${points[a]}L${points[b]}`);
    const dots = (low) =>
      points.map((point, n) => (point && doubted.has(n) === low ? `M${point}h0` : ""));
    const [bones, joints, rings] = [lines(false), dots(false), dots(true)];
    [[...bones, ...joints], bones, lines(true), joints, rings, rings].forEach((pieces, n) =>
      this.paths[n].setAttribute("d", pieces.join("")),
    );

    const seen = (point) => point?.every((at, axis) => at >= 0 && at <= this.size[axis]);
    const anchor = [points[data?.anchor], ...points].find(seen);
    this.label.textContent = anchor ? data.label : "";
    if (!anchor) return;
    const room = 1.3 * this.label.getAttribute("font-size");
    this.label.setAttribute("x", Math.min(anchor[0], this.size[0] - room));
    this.label.setAttribute("y", Math.min(anchor[1], this.size[1] - room));
  }

  #pointsOf(row) {
    return Array.from({ length: row.length / 2 }, (_, n) =>
      row[2 * n] === null
        ? null
        : this.size.map((side, axis) => +((row[2 * n + axis] * side) / STEPS).toFixed(1)),
    );
  }
}
