import { ASPECTS } from "./captions.js";
import { button, h } from "./dom.js";
import { markRow } from "./guidance.js";
import { failureMarks } from "./player/marks.js";
import { percent, titled } from "./words.js";

export function trainingBanner({ stage, done, of, pass_mark }) {
  const explained = {
    practice: "You will see the reference answer after each one. These do not count.",
    test: `No feedback now. Match the reference on ${percent(pass_mark)} to qualify.`,
  };
  return h(
    "section.training",
    {},
    h("b", {}, `${titled(stage)}: ${done + 1} of ${of}`),
    h("progress", { value: done, max: of }),
    h("p.quiet", {}, explained[stage]),
  );
}

/** Puts the reference's failures on the timeline, under the expert's own. */
export function feedbackPanel({ correct, gold }, answer, player, carryOn) {
  const marks = failureMarks(gold.failures, "Reference");
  player.lanes = [...player.lanes, "Reference"];
  player.annotate([...failureMarks(answer.failures, "Failures"), ...marks]);
  const detail = ({ severity, place, note }) =>
    h("p.quiet", {}, [titled(severity), place, note].filter(Boolean).join(" · "));
  const wrong = (gold.spans ?? []).flatMap((span) =>
    ASPECTS.filter((aspect) => !span[aspect]).map(
      (aspect) => `Caption ${span.caption + 1}: wrong ${aspect}.`,
    ),
  );
  return {
    section: h(
      `section.feedback.${correct ? "keep" : "reject"}`,
      { role: "status" },
      h("h3", {}, correct ? "✓ You match the reference" : "✕ The reference differs"),
      h("p", {}, `You said ${titled(answer.verdict)}. The reference says ${titled(gold.verdict)}.`),
      !correct &&
        gold.verdict === answer.verdict &&
        h("p", {}, "The critical reasons must match too."),
      h(
        ".marks",
        {},
        marks.map((mark, n) => markRow(mark, player, detail(gold.failures[n]))),
      ),
      [...wrong, gold.evidence].map((line) => line && h("p.quiet", {}, line)),
    ),
    footer: h("footer.verdict", {}, button("Continue", "↵", carryOn, { class: "primary" })),
  };
}
