import { h, place } from "../dom.js";
import { Camera } from "./camera.js";

const GAP_PX = 2;

/** All the cameras, as large as they fit, or one enlarged beside the rest. */
export class Stage {
  enlarged = null;

  constructor(url, cameras, playhead, onchange) {
    this.onchange = onchange;
    this.cameras = cameras.map((one) => new Camera(`${url}cameras/${one.number}`, one, playhead));
    const tiles = this.cameras.map((camera) => camera.element);
    const none = h("p.camera-status", {}, "This episode has no picture that can be played.");
    this.element = h(".stage", {}, tiles.length ? tiles : none);
    for (const camera of this.cameras) {
      camera.element.ondblclick = () => this.enlarge(camera === this.enlarged ? null : camera);
      playhead.addEventListener("move", () => camera.follow());
    }
    playhead.stalled = () => this.cameras.some((camera) => camera.stalled);
    this.observer = new ResizeObserver(() => this.arrange());
    this.observer.observe(this.element);
  }

  /** The camera whose frames are stepped through and counted. */
  get lead() {
    if (this.enlarged?.frames) return this.enlarged;
    const loaded = this.cameras.filter((camera) => camera.frames);
    return loaded.sort((a, b) => b.frames.last - a.frames.last)[0];
  }

  get inFocus() {
    return this.enlarged ? [this.enlarged] : this.cameras;
  }

  enlargeNext() {
    this.enlarge(this.cameras[this.cameras.indexOf(this.enlarged) + 1] ?? null);
  }

  arrange() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { length } = this.cameras;
    for (const { element } of this.cameras) element.style.gridColumn = "";
    if (this.enlarged && length > 1) {
      return place(this.element, { "grid-template": `repeat(${length - 1}, 1fr) / 4fr 1fr` });
    }
    const video = this.lead?.video;
    const aspect = video?.videoWidth / video?.videoHeight || 4 / 3;
    const size = (columns) =>
      Math.min(width / columns, (height / Math.ceil(length / columns)) * aspect);
    const columns = this.cameras.reduce(
      (best, _, n) => (size(n + 1) > size(best) ? n + 1 : best),
      1,
    );
    const rows = Math.ceil(length / columns) || 1;
    // Tiles span two half-columns, so that a short last row can be centred.
    const half = rows > 1 ? `${Math.floor(size(columns) / 2) - GAP_PX}px` : "1fr";
    place(this.element, {
      "grid-template": `repeat(${rows}, 1fr) / repeat(${2 * columns}, ${half})`,
    });
    this.cameras.forEach(({ element }, n) => {
      const opensLastRow = n === (rows - 1) * columns;
      element.style.gridColumn = `${opensLastRow ? rows * columns - length + 1 : "auto"} / span 2`;
    });
  }

  close() {
    this.observer.disconnect();
    for (const camera of this.cameras) camera.close();
  }

  enlarge(chosen) {
    this.enlarged = chosen;
    for (const camera of this.cameras)
      camera.element.classList.toggle("enlarged", camera === chosen);
    this.onchange();
  }
}
