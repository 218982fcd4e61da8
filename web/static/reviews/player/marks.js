import { titled } from "../words.js";

// A mark is {id, lane, kind, label, start, end}, with no times if it covers the episode.
export const GLYPHS = {
  flag: "⚑",
  note: "○",
  grasp: "▼",
  release: "△",
  high: "■",
  medium: "◧",
  low: "□",
  advancing: "▸",
  wasted: "↺",
  idle: "‖",
  goal: "★",
  failed: "✕",
  estimated: "≈",
  recovered: "✓",
};

/** A note on the whole episode has no place in time, and would only crowd the timeline. */
export const isAside = ({ level, start_s }) => level !== "flag" && start_s === null;

export function marksOf({ findings, events, captions }) {
  const checked = findings
    .filter((finding) => !isAside(finding))
    .map(({ level, check, stream, message, start_s: start, end_s: end }, n) => ({
      id: `finding-${n}`,
      lane: "Checks",
      kind: level,
      label: titled(check),
      start,
      end,
      check,
      stream,
      message,
    }));
  const moments = events.map(({ kind, side, stream, time_s: start }, n) => ({
    id: `event-${n}`,
    lane: "Grasps",
    kind,
    label: titled(side ? `${side} ${kind}` : kind),
    start,
    end: start,
    stream,
  }));
  const spans = captions.map(({ text, start_s: start, end_s: end }, n) => ({
    id: `caption-${n}`,
    lane: "Captions",
    kind: "caption",
    label: text,
    start,
    end,
    caption: n,
  }));
  return [...checked, ...moments, ...spans];
}

export function failureMarks(failures, lane, attributes = {}) {
  return failures.map(({ reason, severity, start_s: start, end_s: end }, n) => ({
    id: `${lane}-${n}`,
    lane,
    kind: severity,
    label: titled(reason),
    start,
    end,
    number: n,
    ...attributes,
  }));
}

export const isInstant = ({ start, end }) => start != null && (end ?? start) === start;

/** The mark after or before the playhead. Several on one frame are visited in turn. */
export function neighbour(marks, current, playhead, direction) {
  const frameOf = (mark) => playhead.frames.at(mark.start ?? 0);
  const ordered = marks.toSorted((a, b) => frameOf(a) - frameOf(b));
  if (direction < 0) ordered.reverse();
  if (current && frameOf(current) === playhead.frame) return ordered[ordered.indexOf(current) + 1];
  return ordered.find((mark) => (frameOf(mark) - playhead.frame) * direction >= 0);
}
