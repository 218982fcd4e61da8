import { Frames, SLACK_S, clamp } from "./frames.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4];
const NARROWEST_S = 0.5;

/** The one clock that cameras, timeline and plots follow. Emits `move` and `layout`. */
export class Playhead extends EventTarget {
  time = 0;
  speed = 1;
  /** Signed, and 0 when paused. */
  rate = 0;
  loop = null;
  /** Says whether a camera needs the clock to wait for it. */
  stalled = () => false;
  #request = 0;

  constructor(duration) {
    super();
    this.stepBy(new Frames([0]), duration);
  }

  stepBy(frames, duration) {
    const zoomed = this.window?.span < this.duration && this.window;
    this.frames = frames.through(duration);
    this.duration = Math.max(duration, this.frames.end);
    this.#show(zoomed.start ?? 0, Math.min(zoomed.span ?? Infinity, this.duration));
  }

  get frame() {
    return this.frames.at(this.time);
  }

  seek(time) {
    this.time = this.frames.startOf(this.frames.at(time));
    this.#moved();
  }

  pause(time = this.time) {
    cancelAnimationFrame(this.#request);
    this.rate = 0;
    this.seek(time);
  }

  step(frames) {
    this.pause(this.frames.startOf(this.frame + frames));
  }

  /** Goes at least one frame, even across a gap longer than the leap. */
  leap(seconds) {
    if (this.frames.at(this.time + seconds) === this.frame) this.step(Math.sign(seconds));
    else this.seek(this.time + seconds);
  }

  play(rate = this.speed) {
    cancelAnimationFrame(this.#request);
    if (rate > 0 && this.frame === this.frames.last) this.time = 0;
    this.rate = rate;
    this.#tick(performance.now());
  }

  toggle() {
    if (this.rate) this.pause();
    else this.play();
  }

  /** Each further press in the same direction doubles the speed. */
  shuttle(direction) {
    const speed = this.rate * direction > 0 ? Math.abs(this.rate) * 2 : this.speed;
    this.play(direction * Math.min(speed, SPEEDS.at(-1)));
  }

  changeSpeed(by) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + by, 0, SPEEDS.length - 1)];
    this.rate = Math.sign(this.rate) * this.speed;
    this.#moved();
  }

  repeat(range) {
    this.loop = range;
    this.dispatchEvent(new Event("layout"));
    if (!range) return this.#moved();
    this.time = range.start;
    this.play();
  }

  zoom(factor, around = this.time) {
    const span = Math.min(Math.max(this.window.span / factor, NARROWEST_S), this.duration);
    this.#show(around - this.share(around) * span, span);
  }

  /** How far across the visible stretch of the timeline this time lies. */
  share(time) {
    return (time - this.window.start) / this.window.span;
  }

  #show(start, span) {
    this.window = { start: clamp(start, 0, this.duration - span), span };
    this.dispatchEvent(new Event("layout"));
    this.dispatchEvent(new Event("move"));
  }

  #moved() {
    const share = this.share(this.time);
    if (share < 0 || share > 1) this.#show(this.time - this.window.span / 2, this.window.span);
    else this.dispatchEvent(new Event("move"));
  }

  #tick(before) {
    const now = performance.now();
    // A hidden tab gets no ticks, and should not leap ahead on its return.
    if (!this.stalled()) this.time += Math.min((now - before) / 1000, 0.25) * this.rate;
    const { start, end } = this.loop ?? { start: 0, end: this.duration };
    if (this.time < start || this.time + SLACK_S >= end) {
      if (!this.loop) return this.pause();
      this.time = this.rate > 0 ? start : Math.max(start, end - 1e-3);
    }
    this.#request = requestAnimationFrame(() => this.#tick(now));
    this.#moved();
  }
}
