import { h } from "../dom.js";
import { streamName } from "../words.js";
import { Frames } from "./frames.js";

const STALE_S = 0.25;
// The usual 21 points: the wrist, then four along each finger.
const FINGERS = [1, 5, 9, 13, 17].map((knuckle) => [
  0,
  knuckle,
  knuckle + 1,
  knuckle + 2,
  knuckle + 3,
]);

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Draws a track over its camera. One in world units has no place there, and gets an inset. */
export function showTrack(signal, stage, playhead) {
  const { units, dimensions, kind } = signal.track;
  const named = stage.cameras.find(({ name }) => name === signal.track.camera);
  const camera = named ?? (stage.cameras.length === 1 ? stage.cameras[0] : null);
  const overlaid = units !== "world" && camera?.frames;
  const { box, project } = overlaid ? onPicture(camera.video, units) : fitted(signal);
  const [bones, joints] = [svg("path", { class: "bones" }), svg("path", { class: "joints" })];
  const drawing = svg("svg", { viewBox: box.join(" ") }, bones, joints);
  const caption = !overlaid && h("span", {}, streamName(signal.name));
  const element = h(
    overlaid ? ".track" : ".track.inset",
    { "data-side": signal.side },
    drawing,
    caption,
  );
  (overlaid ? camera.picture : stage.element).append(element);

  const samples = new Frames(signal.times);
  const draw = () => {
    const sample = samples.at(playhead.time);
    const fresh = Math.abs(playhead.time - signal.times[sample]) <= Math.max(STALE_S, samples.step);
    const points = pointsOf(fresh ? signal.values[sample] : [], dimensions).map(
      (p) => p && project(p),
    );
    const chains = kind === "hand" && points.length === 21 ? FINGERS : [];
    const pairs = chains.flatMap((chain) =>
      chain.slice(1).map((to, n) => [points[chain[n]], points[to]]),
    );
    bones.setAttribute("d", pairs.map(([a, b]) => (a && b ? `M${a}L${b}` : "")).join(""));
    joints.setAttribute("d", points.map((point) => (point ? `M${point}h0` : "")).join(""));
  };
  playhead.addEventListener("move", draw);
  draw();
}

export function pointsOf(row, dimensions) {
  return Array.from({ length: Math.floor(row.length / dimensions) }, (_, n) => {
    const point = row.slice(n * dimensions, (n + 1) * dimensions);
    return point.includes(null) ? null : point;
  });
}

function onPicture({ videoWidth: width, videoHeight: height }, units) {
  const [across, down] = units === "normalised" ? [width, height] : [1, 1];
  return { box: [0, 0, width, height], project: ([x, y]) => [x * across, y * down] };
}

/** Seen along the axis on which the track moves least. */
function fitted({ values, track }) {
  const points = values.flatMap((row) => pointsOf(row, track.dimensions)).filter(Boolean);
  const axes = Array.from({ length: track.dimensions }, (_, axis) => {
    const low = points.reduce((least, point) => Math.min(least, point[axis]), Infinity);
    return {
      axis,
      low,
      span: points.reduce((most, point) => Math.max(most, point[axis] - low), 0),
    };
  });
  const widest = axes.toSorted((a, b) => b.span - a.span).slice(0, 2);
  const seen = axes.filter((axis) => widest.includes(axis));
  const scale = 100 / (widest[0].span || 1);
  const project = (point) =>
    seen.map(({ axis, low, span }) => 50 + (point[axis] - low - span / 2) * scale);
  return { box: [-5, -5, 110, 110], project };
}
