// A binding is {keys: {name: action}, shown: [keycaps], does: "sentence"}. The same tables
// drive the keyboard and the help, so the two cannot disagree.

const FIELDS = "input, select, textarea";
const SHIFTED = { "<": "shift+,", ">": "shift+." };
// Holding one of these down is meant. A held Enter would judge episodes unseen.
const REPEATING = /arrow|[,.[\]{}]$/;

/** In a layout such as Russian or Greek, a letter stands for the Latin one on the same key. */
function keyOf({ key, code }) {
  if (key === " ") return "space";
  const foreign = /^(?!\p{Script=Latin})[\p{L}\p{M}]$/u.test(key);
  return (foreign && code.startsWith("Key") ? code.slice(3) : key).toLowerCase();
}

function nameOf(event) {
  const key = keyOf(event);
  if (key in SHIFTED) return SHIFTED[key];
  // Many layouts need Shift, Option or AltGr to reach a digit or a bracket.
  const symbol = /^[^a-z]$/.test(key);
  const mod = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  const held = [
    mod && "mod",
    !symbol && event.altKey && "alt",
    !symbol && event.shiftKey && "shift",
  ];
  return [...held.filter(Boolean), key].join("+");
}

/** `bindings()` gives the bindings in force at the moment of each key. */
export function listen(bindings) {
  document.addEventListener("keydown", (event) => {
    if (!event.key || event.isComposing || event.target.closest("dialog")) return;
    const name = nameOf(event);
    if (event.target.matches(FIELDS) && name !== "mod+enter") {
      if (name === "escape" || name === "enter") {
        event.preventDefault();
        event.target.blur();
      }
      return;
    }
    if (event.target.matches("button, a, summary") && ["space", "enter"].includes(name)) return;
    const action = bindings().find(({ keys }) => name in keys)?.keys[name];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(name)) action();
  });
  // A clicked button would keep the focus, and take the next Space for itself.
  document.addEventListener("click", (event) => {
    if (event.detail) event.target.closest("button, summary")?.blur();
  });
}
