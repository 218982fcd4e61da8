import { h } from "./dom.js";

/** A modal that is gone once it is closed, by Escape, a click outside it, or `close()`. */
export function openDialog(kind, label, ...children) {
  const dialog = h(`dialog.${kind}`, { "aria-label": label }, children);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
