import { fill, h, kbd } from "./dom.js";
import { GLYPHS } from "./player/marks.js";
import { interval, titled } from "./words.js";

export const criticalBadge = ({ critical }) => critical && h("span.badge.reject", {}, "critical");

export function markRow(mark, player, detail) {
  const attributes = {
    "data-kind": mark.kind,
    "aria-current": mark.id === player.selected?.id,
    onclick: () => player.visit(mark.id),
  };
  return h(".mark-row", attributes,
    h("i", {}, GLYPHS[mark.kind]), h("b", {}, mark.label), h("small.quiet", {}, interval(mark.start, mark.end)), detail);
}

export function instruction({ view, rubric }) {
  const fields = Object.entries(view.fields).map(([name, value]) => h("span", {}, h("span.quiet", {}, `${name} `), value));
  const absent = !view.instruction && h("span.badge.note", {}, "no instruction");
  return h("header.instruction", {}, h("h1", {}, view.instruction || rubric.task), absent, fields);
}

export function measuredSection(player) {
  const marks = player.measured.filter(({ check }) => check).sort((a, b) => (b.kind === "flag") - (a.kind === "flag"));
  const { unknown } = player.view;
  if (!marks.length && !unknown.length) return null;
  const list = h(".marks");
  const draw = () => {
    fill(list, marks.map((mark) => markRow(mark, player, h("p.quiet", {}, mark.message))));
    list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  };
  player.addEventListener("select", draw);
  draw();
  return h("section", {},
    h("h2", {}, "Measured", h("span", {}, kbd("↓"), " next ", kbd("F"), " make a failure")),
    list,
    unknown.length > 0 && h("p.quiet", {}, `Could not be checked: ${unknown.map(titled).join(", ")}.`));
}

export function rubricSection({ task, brief, reasons }) {
  const entry = (reason) => [h("dt", {}, reason.label, " ", criticalBadge(reason)), h("dd.quiet", {}, reason.guidance)];
  return h("section.rubric", {}, h("h2", {}, "Rubric"), h("p", {}, `${task} ${brief}`), h("dl", {}, reasons.map(entry)));
}
