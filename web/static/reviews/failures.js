import { button, fill, h, kbd } from "./dom.js";
import { markRow } from "./guidance.js";
import { LANE, SEVERITIES } from "./marking.js";
import { interval, streamName, titled } from "./words.js";

const FIXES = ["trim", "split", "mask", "relabel", "swap_cameras", "retime", "reprocess"];
const MEANINGS = { high: "unusable", medium: "fixable", low: "harmless" };

/** The draft's failures, and a form for the selected one. */
export function failuresSection(marking) {
  const { draft, player, rubric } = marking;
  const [list, hint, streams] = [h(".marks"), h("p.quiet"), h("datalist", { id: "streams" })];
  const options = (ids, label = titled) => ids.map((id) => h("option", { value: id }, label(id)));
  const select = (name, ...choices) => h("select", { name }, choices);
  const seconds = (name) => h("input", { name, type: "number", min: 0, step: "any" });
  const text = (name, more) => h("input", { name, maxlength: 200, autocomplete: "off", ...more });
  const field = (label, control) => h("label", {}, h("span", {}, label), control);
  const form = h(
    "form.editor",
    { "aria-label": "Selected failure", onsubmit: (event) => event.preventDefault() },
    field("Reason", select("reason", options(rubric.reasons.map(({ id }) => id)))),
    field(
      "Severity",
      select(
        "severity",
        options(SEVERITIES, (id) => `${titled(id)}: ${MEANINGS[id]}`),
      ),
    ),
    field("Start, s", seconds("start_s")),
    field("End, s", seconds("end_s")),
    field("Seen in", text("artifact", { list: "streams", placeholder: "camera or signal" })),
    field("Place", text("place", { placeholder: "where in the scene" })),
    field("Note", text("note", { maxlength: 10_000 })),
    field("Fix", select("fix", h("option", { value: "" }, "None"), options(FIXES))),
    h(
      "p.quiet",
      {},
      kbd("E"),
      " edit ",
      kbd("["),
      kbd("]"),
      " start ",
      kbd("{"),
      kbd("}"),
      " end ",
      button("Delete", null, () => marking.remove(), { class: "link" }),
    ),
    streams,
  );

  form.addEventListener("input", ({ target: { name, type, value } }) => {
    const time = value === "" ? null : Math.min(Math.max(+value, 0), player.playhead.duration);
    marking.edit(
      { [name]: type === "number" ? time : name === "fix" ? value || null : value },
      name,
    );
  });
  form.addEventListener("focusin", () => {
    const names = [...player.view.cameras, ...player.signals].map(({ name }) => name);
    if (streams.children.length !== names.length) fill(streams, options(names, streamName));
  });

  const draw = () => {
    const { failure } = marking;
    const marks = player.marks.filter(({ lane }) => lane === LANE);
    fill(
      list,
      marks.map((mark) => markRow(mark, player, h("span.badge", {}, mark.kind))),
    );
    hint.hidden = marks.length > 0 && player.openedAt === null;
    fill(
      hint,
      player.openedAt === null
        ? [kbd("I"), " start · ", kbd("O"), " end · ", kbd("W"), " whole episode"]
        : [
            `Started at ${interval(player.openedAt)}. `,
            kbd("O"),
            " ends it, ",
            kbd("Esc"),
            " cancels.",
          ],
    );
    form.hidden = !failure;
    for (const [name, value] of Object.entries(failure ?? {})) {
      const control = form.elements[name];
      if (control !== document.activeElement)
        control.value = typeof value === "number" ? +value.toFixed(3) : (value ?? "");
    }
  };
  draft.addEventListener("change", draw);
  player.addEventListener("select", () => {
    draw();
    if (marking.failure) form.scrollIntoView({ block: "nearest" });
  });
  draw();
  return h("section", {}, h("h2", {}, "Failures"), list, hint, form);
}
