import { button, h, kbd } from "./dom.js";
import { objectionTo } from "./objections.js";
import { MOD, titled } from "./words.js";

export const VERDICTS = ["keep", "rework", "reject"];

/** The foot of the panel: tags, a note, the verdict, and whatever stands in its way. */
export function verdictSection(marking, { submit, skip }) {
  const { draft, rubric, player } = marking;
  const tags = rubric.tags.map(({ id, guidance }) =>
    h("button.chip", { name: id, title: guidance, onclick: () => marking.toggleTag(id) }),
  );
  const choices = VERDICTS.map((verdict, n) =>
    button(titled(verdict), `${n + 1}`, () => marking.decide(verdict), {
      name: verdict,
      class: verdict,
    }),
  );
  const note = h("input", {
    name: "evidence",
    placeholder: "Note on the episode (N)",
    "aria-label": "Note on the episode",
    maxlength: 10_000,
    autocomplete: "off",
    oninput: () => draft.change((answer) => (answer.evidence = note.value), "evidence"),
  });
  const objection = h("p.notice.reject.objection", { role: "alert" });
  const broken = h(
    "p.notice.rework",
    { hidden: true },
    "A camera does not play. That is no reason to reject: skip with ",
    kbd("S"),
    ".",
  );

  const draw = () => {
    const { answer } = draft;
    for (const tag of tags) {
      tag.ariaPressed = answer.tags.includes(tag.name);
      tag.textContent = `${answer.tags.includes(tag.name) ? "✓" : "+"} ${titled(tag.name)}`;
    }
    for (const choice of choices) choice.ariaPressed = choice.name === answer.verdict;
    if (note.value !== answer.evidence) note.value = answer.evidence;
    objection.textContent = objectionTo(answer, rubric);
  };
  draft.addEventListener("change", draw);
  player.addEventListener("load", () => (broken.hidden = !player.broken.length));
  draw();
  return h(
    "footer.verdict",
    {},
    tags.length > 0 && h(".tags", {}, tags, kbd("T")),
    note,
    broken,
    objection,
    h(".buttons", { role: "group", "aria-label": "Verdict" }, choices),
    h(
      ".buttons",
      {},
      button("Skip", "S", skip),
      button("Submit", `${MOD} ↵`, submit, { class: "primary" }),
    ),
  );
}
