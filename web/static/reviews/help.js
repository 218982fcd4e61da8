import { dismiss, openDialog } from "./dialog.js";
import { h, kbd } from "./dom.js";

export function showHelp(groups) {
  const entry = ({ shown, does }) => [h("dt", {}, shown.map(kbd)), h("dd", {}, does)];
  const sections = Object.entries(groups).map(([name, bindings]) =>
    h("section", {}, h("h2", {}, name), h("dl", {}, bindings.map(entry))),
  );
  const mouse =
    "With a mouse: scroll to zoom, drag to pan or scrub, " +
    "Shift-drag the timeline to loop, and drag a failure's edge to move it.";
  const dialog = openDialog(
    "help",
    "Keys",
    h("div", {}, h(".groups", {}, sections), h("p.quiet", {}, mouse)),
  );
  dialog.addEventListener("keydown", ({ key }) => key === "?" && dismiss(dialog));
}
