import { ASPECTS } from "./captions.js";
import { askToSkip } from "./skipping.js";
import { VERDICTS } from "./verdict.js";
import { MOD } from "./words.js";

/** The keys that write an answer. `review()` gives whichever is on screen. */
export function answerBindings(review, queue) {
  const mark =
    (action, ...details) =>
    () =>
      review().marking[action](...details);
  const digits = (first, action, choices) =>
    Object.fromEntries(choices.map((one, n) => [first + n, mark(action, one)]));
  const undo = () => (review().draft.edited ? review().draft.undo() : queue.takeBack());
  return {
    Mark: [
      {
        shown: ["I", "O"],
        does: "Start and end a failure",
        keys: { i: mark("open"), o: mark("close") },
      },
      { shown: ["W"], does: "A failure of the whole episode", keys: { w: mark("wholeEpisode") } },
      { shown: ["F"], does: "Make the selection a failure", keys: { f: mark("adopt") } },
      {
        shown: ["[", "]"],
        does: "Nudge its start by a frame",
        keys: { "[": mark("nudge", "start", -1), "]": mark("nudge", "start", 1) },
      },
      {
        shown: ["{", "}"],
        does: "Nudge its end",
        keys: { "{": mark("nudge", "end", -1), "}": mark("nudge", "end", 1) },
      },
      {
        shown: ["Shift", "I", "O"],
        does: "Move its start or end here",
        keys: {
          "shift+i": mark("edgeToPlayhead", "start"),
          "shift+o": mark("edgeToPlayhead", "end"),
        },
      },
      { shown: ["V"], does: "Change its severity", keys: { v: mark("nextSeverity") } },
      {
        shown: ["E"],
        does: "Edit it: Tab moves on, Enter ends",
        keys: { e: () => review().focus("reason") },
      },
      {
        shown: ["Delete"],
        does: "Remove it",
        keys: { delete: mark("remove"), backspace: mark("remove") },
      },
      {
        shown: ["Esc"],
        does: "Drop the range, loop and selection",
        keys: { escape: mark("cancel") },
      },
    ],
    Decide: [
      { shown: ["1", "2", "3"], does: "Keep, Rework, Reject", keys: digits(1, "decide", VERDICTS) },
      { shown: [MOD, "Enter"], does: "Submit", keys: { "mod+enter": () => review().submit() } },
      {
        shown: ["4", "5", "6"],
        does: "This caption's scene, objects or action is wrong",
        keys: digits(4, "toggleAspect", ASPECTS),
      },
      { shown: ["T"], does: "Add or remove a tag", keys: { t: mark("pickTag") } },
      {
        shown: ["N"],
        does: "Note on the failure, or the episode",
        keys: { n: () => review().focus(review().marking.failure ? "note" : "evidence") },
      },
      {
        shown: [MOD, "Z"],
        does: "Undo; redo with Shift",
        keys: { "mod+z": undo, "mod+shift+z": () => review().draft.redo() },
      },
      { shown: ["S"], does: "Skip, with a cause", keys: { s: () => askToSkip(queue) } },
    ],
  };
}
