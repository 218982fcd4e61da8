import { h } from "../dom.js";
import { getJson } from "./fetching.js";
import { isInstant, marksOf, neighbour } from "./marks.js";
import { Playhead } from "./playhead.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";
import { Tracks } from "./tracks.js";
import { transport } from "./transport.js";

const AROUND_S = 1;

/**
 * Cameras, timeline and plots for one episode; it knows nothing of reviewing. `url` is the folder
 * of `cameras/<n>.mp4`, `cameras/<n>.json`, `signals.json` and `tracks/<n>.json`, and `view` is the
 * judges' view. It starts loading at once, on screen or not. Emits `select`, and `load` when the
 * cameras settle.
 */
export class Player extends EventTarget {
  /** Lanes to show even when empty. */
  lanes = [];
  /** Where a range that ends at the playhead began. */
  openedAt = null;
  /** Called with (mark, edge, time) as an editable mark is dragged. */
  ondrag = null;
  signals = [];
  #charted = [];
  #selected = null;
  #plotsFailed = false;
  #closing = new AbortController();

  constructor(url, view) {
    super();
    Object.assign(this, { url, view });
    this.marks = this.measured = marksOf(view);
    this.playhead = new Playhead(view.duration_s ?? 0);
    this.stage = new Stage(url, view.cameras, this.playhead, () => this.#lead());
    this.timeline = new Timeline(this);
    this.element = h(".player", {}, this.stage.element, transport(this), this.timeline.element);
    this.#loadCameras(this.stage.cameras);
    this.#loadSignals();
  }

  get selected() {
    return this.marks.find(({ id }) => id === this.#selected);
  }

  get broken() {
    return this.stage.cameras.filter((camera) => camera.broken);
  }

  /** From `openedAt` to the playhead, in either order, with both frames inside. */
  get range() {
    if (this.openedAt === null) return null;
    const { frames, time } = this.playhead;
    const [first, last] = [this.openedAt, time].sort((a, b) => a - b);
    return { start: frames.moved(first, 0), end: frames.moved(last, 1) };
  }

  /** Show these marks beside the episode's own. */
  annotate(marks) {
    this.marks = [...this.measured, ...marks];
    this.timeline.drawMarks();
    this.playhead.dispatchEvent(new Event("move"));
  }

  /** Plot these signals above the episode's own. */
  chart(signals) {
    this.#charted = signals;
    this.timeline.plot([...signals, ...this.signals]);
  }

  select(id) {
    this.#selected = id;
    this.timeline.drawMarks();
    this.dispatchEvent(new Event("select"));
  }

  visit(id) {
    this.select(id);
    this.playhead.pause(this.selected.start ?? this.playhead.time);
  }

  jump(direction) {
    const mark = neighbour(this.marks, this.selected, this.playhead, direction);
    if (!mark) return;
    this.playhead.pause(mark.start ?? 0);
    this.select(mark.id);
  }

  loop({ start, end }) {
    const { duration, frames } = this.playhead;
    if (isInstant({ start, end })) [start, end] = [start - AROUND_S, start + AROUND_S];
    this.playhead.repeat({
      start: frames.startOf(frames.at(start ?? 0)),
      end: Math.min(end ?? duration, duration),
    });
  }

  toggleLoop() {
    if (this.playhead.loop) this.playhead.repeat(null);
    else this.loop(this.range ?? this.selected ?? {});
  }

  resetZoom() {
    this.playhead.zoom(0);
    for (const camera of this.stage.cameras) camera.zoom(0);
  }

  /** Fetch again whatever failed, as after a lost connection. */
  retry() {
    if (this.broken.length) this.#loadCameras(this.broken);
    if (this.#plotsFailed) this.#loadSignals();
  }

  close() {
    this.#closing.abort();
    this.stage.close();
    this.playhead.pause();
    this.timeline.observer.disconnect();
  }

  async #loadCameras(cameras) {
    await Promise.all(cameras.map((camera) => camera.load(this.#closing.signal)));
    this.#lead();
    this.dispatchEvent(new Event("load"));
  }

  async #loadSignals() {
    const found = await getJson(`${this.url}signals.json`, this.#closing.signal).catch(() => null);
    this.#plotsFailed = !found;
    if (!found)
      return this.timeline.plots.replaceChildren(
        h("p.quiet", {}, "The signals could not be loaded."),
      );
    this.signals = found.signals.filter(({ times }) => times.length);
    this.chart(this.#charted);
    if (this.signals.some(({ track }) => track))
      this.tracks ??= new Tracks(this.url, this.stage, this.playhead, this.#closing.signal);
  }

  #lead() {
    this.stage.arrange();
    if (this.stage.lead) this.playhead.stepBy(this.stage.lead.frames, this.view.duration_s ?? 0);
  }
}
