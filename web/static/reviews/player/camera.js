import { h, place } from "../dom.js";
import { streamName } from "../words.js";
import { getClip, getJson } from "./fetching.js";
import { Frames, clamp } from "./frames.js";

const MOST_ZOOM = 12;
const IN_STEP_S = 0.025;
const ADRIFT_S = 0.3;

/** One picture, kept on the playhead, with its own zoom. */
export class Camera {
  frames = null;
  broken = false;
  /** Called when another frame is on screen. */
  onshow = null;
  #shown = 0;
  #zoom = { scale: 1, x: 0, y: 0 };
  #sought = null;
  #ranTo = 0;

  constructor(url, { number, name }, playhead) {
    Object.assign(this, { url, number, name, playhead });
    this.video = h("video", { playsinline: true, preload: "metadata", "aria-label": name });
    this.video.muted = true;
    this.picture = h(".picture", {}, this.video);
    this.status = h("p.camera-status", {}, "Preparing the video…");
    this.magnified = h("span");
    const caption = h("figcaption", {}, streamName(name), this.magnified);
    this.element = h("figure.camera", {}, this.picture, caption, this.status);

    // A video that is off the page presents no frames, so the end of a seek counts too.
    this.video.addEventListener("seeked", () => {
      if (!this.video.seeking) this.#show(this.video.currentTime);
      this.follow();
    });
    this.#watchFrames();
    this.video.addEventListener("error", () => this.#fail());
    this.element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.element.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons)
        this.pan(movementX / this.element.clientWidth, movementY / this.element.clientHeight);
    });
  }

  async load(signal) {
    this.broken = false;
    try {
      const { times } = await getJson(`${this.url}.json`, signal);
      this.video.src = await getClip(`${this.url}.mp4`, signal);
      await new Promise((resolve, reject) => {
        this.video.onloadedmetadata = resolve;
        this.video.onerror = reject;
      });
      this.frames = new Frames(times);
      this.status.hidden = true;
      this.#sought = null;
      this.#show(0);
      this.follow();
    } catch {
      this.#fail();
    }
  }

  /** When the frame that is on screen begins, or null if there is none. */
  get shownAt() {
    return this.frames && !this.broken ? this.frames.startOf(this.frames.at(this.#shown)) : null;
  }

  get stalled() {
    if (this.broken) return false;
    return (
      !this.frames || this.video.seeking || this.video.readyState < this.video.HAVE_CURRENT_DATA
    );
  }

  follow() {
    const { video, frames, playhead } = this;
    if (!frames || this.broken) return;
    const { time, rate } = playhead;
    const frame = frames.at(time);
    // Browsers cannot play backwards, so that is done by seeking, as stepping is.
    const running = rate > 0 && frame < frames.last && time >= frames.startOf(0);
    if ((!running || playhead.stalled()) && !video.paused) video.pause();
    if (video.seeking) return;
    if (!video.requestVideoFrameCallback) this.#show(video.currentTime);
    if (running) this.#run(time, rate);
    else if (this.#sought !== frame) {
      this.#sought = frame;
      // The first frame waits at 0, from where it plays without another seek.
      video.currentTime = frame && frames.middleOf(frame);
    }
  }

  #run(time, rate) {
    const { video } = this;
    const drift = video.currentTime - time;
    const tolerated = this.#sought === null ? ADRIFT_S : IN_STEP_S;
    const looped = this.#sought === null && time < this.#ranTo;
    [this.#sought, this.#ranTo] = [null, time];
    if (looped || video.ended || Math.abs(drift) > tolerated) {
      video.currentTime = time + 1e-4;
    } else if (!this.playhead.stalled()) {
      const wanted = rate * (Math.abs(drift) < IN_STEP_S ? 1 : 1 - 0.2 * Math.sign(drift));
      if (video.playbackRate !== wanted) video.playbackRate = wanted;
      // A pause that overtakes this rejects it, and that is no fault.
      if (video.paused) video.play().catch(() => {});
    }
  }

  /** `x` and `y` name the point that stays put, as shares of the tile from its centre. */
  zoom(factor, x = 0, y = 0) {
    const old = this.#zoom;
    const scale = clamp(old.scale * factor, 1, MOST_ZOOM);
    const grown = scale / old.scale;
    this.#frame(scale, x - (x - old.x) * grown, y - (y - old.y) * grown);
  }

  pan(x, y) {
    this.#frame(this.#zoom.scale, this.#zoom.x + x, this.#zoom.y + y);
  }

  close() {
    URL.revokeObjectURL(this.video.src);
    this.frames = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  #watchFrames() {
    this.video.requestVideoFrameCallback?.((_, { mediaTime }) => {
      this.#watchFrames();
      this.#show(mediaTime);
    });
  }

  #show(time) {
    this.#shown = time;
    this.onshow?.();
  }

  #frame(scale, x, y) {
    const reach = (scale - 1) / 2;
    [x, y] = [clamp(x, -reach, reach), clamp(y, -reach, reach)];
    this.#zoom = { scale, x, y };
    place(this.picture, { transform: `translate(${x * 100}%, ${y * 100}%) scale(${scale})` });
    place(this.picture, { "--zoom": scale });
    this.magnified.textContent = scale > 1 ? ` · ${scale.toFixed(1)}×` : "";
  }

  #wheel(event) {
    event.preventDefault();
    const box = this.element.getBoundingClientRect();
    const [x, y] = [(event.x - box.x) / box.width, (event.y - box.y) / box.height];
    this.zoom(Math.exp(-event.deltaY / 400), x - 0.5, y - 0.5);
  }

  #fail() {
    this.broken = true;
    this.status.textContent = "This camera does not play.";
    this.status.hidden = false;
  }
}
