import { button, fill, h } from "../reviews/dom.js";
import { MOD } from "../reviews/words.js";

/** Whose annotation this is, the buttons that save it, and why a save failed. */
export function showSaving(correction, footer) {
  const objections = h(".notice.error", { role: "alert" });
  const status = h("span.grow.quiet", { role: "status" });
  const discard = button("", null, () => correction.discard());
  const save = button("Save", `${MOD} ↵`, () => correction.save(), { class: "primary" });
  const overrule = button("Save mine over theirs", null, () => correction.overrule());
  fill(footer, objections, h(".row", {}, status, discard, save, overrule));

  const draw = () => {
    const { unsaved, busy, theirs, justSaved } = correction;
    fill(
      objections,
      correction.objections.map((text) => h("p", {}, text)),
    );
    objections.hidden = !correction.objections.length;
    const saved = justSaved ? "Correction saved" : footer.dataset.status;
    status.textContent = unsaved ? "Unsaved changes" : saved;
    discard.textContent = theirs ? "Take theirs" : "Discard";
    discard.disabled = save.disabled = busy || !unsaved;
    save.hidden = status.hidden = Boolean(theirs);
    overrule.hidden = !theirs;
  };
  correction.addEventListener("change", draw);
  draw();
}
