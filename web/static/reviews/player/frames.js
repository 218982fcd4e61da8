// Times that have been through JSON and rounding may fall just short of their frame.
export const SLACK_S = 2e-4;
const USUAL_STEP_S = 0.1;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** When each frame starts. Nothing here assumes a steady rate. */
export class Frames {
  constructor(times) {
    this.times = times;
    this.last = times.length - 1;
    this.step = this.last > 0 ? times[this.last] - times[this.last - 1] : USUAL_STEP_S;
    this.end = times[this.last] + this.step;
  }

  /** The frame on screen at this time. */
  at(time) {
    let [low, high] = [0, this.last];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.times[middle] <= time + SLACK_S) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  startOf(frame) {
    return frame > this.last ? this.end : this.times[Math.max(frame, 0)];
  }

  /** A browser that is sent to a frame's very start may round down to the one before. */
  middleOf(frame) {
    return (this.startOf(frame) + this.startOf(frame + 1)) / 2;
  }

  /** The boundary between frames that lies `by` frames from this time. */
  moved(time, by) {
    return this.startOf((time + SLACK_S >= this.end ? this.last + 1 : this.at(time)) + by);
  }

  /** These frames, then even steps through whatever outlasts them. */
  through(duration) {
    const step = Math.max(this.step, USUAL_STEP_S);
    const length = duration - this.end > 0.5 ? Math.floor((duration - this.end) / step) : 0;
    return new Frames(this.times.concat(Array.from({ length }, (_, n) => this.end + n * step)));
  }
}
