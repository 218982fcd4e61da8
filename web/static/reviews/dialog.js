import { h } from "./dom.js";

/** A modal that is gone after Escape, a click outside it, or `dismiss`. */
export function openDialog(kind, label, ...children) {
  const dialog = h(`dialog.${kind}`, { "aria-label": label }, children);
  for (const name of ["cancel", "close"]) dialog.addEventListener(name, () => dismiss(dialog));
  dialog.addEventListener("click", ({ target }) => target === dialog && dismiss(dialog));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog that is only closed can keep the focus for a moment, and swallow the next key. */
export function dismiss(dialog) {
  dialog.close();
  dialog.remove();
}
