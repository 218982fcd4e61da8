import { h } from "../dom.js";
import { streamName } from "../words.js";
import { Frames } from "./frames.js";

// Mid tones, which read on light and dark alike.
const COLOURS = ["#6b7bf2", "#e08a2e", "#2aa889", "#d9609b", "#3fa4d9", "#9b72dd", "#8c9a2f"];
const GRIPPER_COLOUR = "#808494";
const MOST_DRAWN = 32;

/** One signal under the timeline. Its label picks out one channel after another. */
export class Plot {
  #only = -1;

  constructor(signal, playhead) {
    this.playhead = playhead;
    this.samples = new Frames(signal.times);
    this.channels = channelsOf(signal);
    this.canvas = h("canvas", { role: "img", "aria-label": `Plot of ${signal.name}` });
    this.reading = h("small");
    const title = `${signal.name}. Click to pick out a channel.`;
    const label = h(
      "button.lane-name",
      { title, onclick: () => this.#next() },
      streamName(signal.name),
      this.reading,
    );
    this.element = h(".lane.plot", {}, label, this.canvas);
    playhead.addEventListener("move", () => this.#read());
    this.#read();
  }

  draw() {
    const { canvas, playhead, samples } = this;
    const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
    const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
    if (!width) return;
    const pen = canvas.getContext("2d");
    const first = samples.at(playhead.window.start);
    const last = Math.min(
      samples.at(playhead.window.start + playhead.window.span) + 1,
      samples.last,
    );
    this.channels.forEach(({ values, low, high, gripper }, number) => {
      const picked = number === this.#only;
      if (number >= MOST_DRAWN && !picked && !gripper) return;
      pen.strokeStyle = gripper ? GRIPPER_COLOUR : COLOURS[number % COLOURS.length];
      pen.lineWidth = (picked || gripper ? 1.75 : 1) * devicePixelRatio;
      pen.globalAlpha = this.#only < 0 || picked ? 0.9 : 0.12;
      pen.beginPath();
      for (let row = first; row <= last; row++) {
        if (values[row] === null) continue;
        const share = high > low ? (values[row] - low) / (high - low) : 0.5;
        const point = [playhead.share(samples.times[row]) * width, (0.9 - 0.8 * share) * height];
        if (values[row - 1] === null) pen.moveTo(...point);
        else pen.lineTo(...point);
      }
      pen.stroke();
    });
  }

  #next() {
    this.#only = this.#only + 1 < this.channels.length ? this.#only + 1 : -1;
    this.#read();
    this.draw();
  }

  #read() {
    const channel = this.channels.length === 1 ? this.channels[0] : this.channels[this.#only];
    const value = channel?.values[this.samples.at(this.playhead.time)];
    const name = this.channels.length > 1 ? `${channel?.name}: ` : "";
    const text = channel
      ? `${name}${value?.toPrecision(3) ?? "none"}`
      : `${this.channels.length} channels`;
    if (this.reading.textContent !== text) this.reading.textContent = text;
  }
}

/** Each channel fills the height, since units differ. */
function channelsOf({ values: rows, channels, grippers, range }) {
  return rows[0].map((_, number) => {
    const values = rows.map((row) => row[number]);
    const known = values.filter((value) => value !== null);
    return {
      values,
      name: channels?.[number] ?? `#${number}`,
      gripper: grippers?.includes(number),
      low: range?.[0] ?? known.reduce((a, b) => Math.min(a, b), Infinity),
      high: range?.[1] ?? known.reduce((a, b) => Math.max(a, b), -Infinity),
    };
  });
}
