import { h } from "./dom.js";
import { pick } from "./picker.js";

const CAUSES = [
  { id: "playback", label: "It does not play", hint: "Broken playback is no reason to reject." },
  { id: "unsure", label: "Cannot tell", hint: "The footage or the rubric does not settle it." },
  { id: "conflict", label: "I have a stake in it", hint: "For example, you recorded it." },
  { id: "other", label: "Another cause", hint: "Say what in the note." },
];

export function askToSkip(queue) {
  const { id } = queue.current;
  const note = h("input", {
    placeholder: "Note, if any (Tab)",
    "aria-label": "Note",
    maxlength: 10_000,
  });
  const causes = queue.progress.training ? CAUSES.slice(0, 1) : CAUSES;
  pick(
    "Why skip this episode?",
    causes,
    (cause) => queue.current?.id === id && !queue.blocked && queue.skip(cause, note.value),
    note,
  );
}
