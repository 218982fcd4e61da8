export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

export const titled = (id) => id.charAt(0).toUpperCase() + id.slice(1).replaceAll("_", " ");
export const streamName = (name) => name.replace(/^observation\.(images\.)?/, "");
export const titleOf = ({ view, rubric }) => view.instruction || rubric.task;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function interval(start, end) {
  if (start == null && end == null) return "whole episode";
  if (end == null || start === end) return `${start.toFixed(2)} s`;
  return `${(start ?? 0).toFixed(2)}–${end.toFixed(2)} s`;
}
