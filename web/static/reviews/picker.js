import { dismiss, openDialog } from "./dialog.js";
import { fill, h, kbd } from "./dom.js";

/** Lower is better: the label's start, its initials, its words' starts, then anywhere. */
function rank({ label, hint = "" }, typed) {
  const [name, parts] = [
    label.toLowerCase(),
    typed
      .toLowerCase()
      .split(/[\s_]+/)
      .filter(Boolean),
  ];
  const words = name.split(" ");
  return [
    name.startsWith(parts.join(" ")),
    words
      .map((word) => word[0])
      .join("")
      .startsWith(parts.join("")),
    parts.every((part) => words.some((word) => word.startsWith(part))),
    parts.every((part) => `${name} ${hint.toLowerCase()}`.includes(part)),
  ].indexOf(true);
}

/** A type-ahead over options of {id, label, hint, badge}. `extra` goes under the list. */
export function pick(title, options, onpick, extra = null) {
  let [matches, active] = [options, 0];
  const list = h("ul.plain", { id: "options", role: "listbox", tabindex: -1 });
  const input = h("input", {
    role: "combobox",
    placeholder: "Type to narrow",
    autocomplete: "off",
    "aria-label": title,
    "aria-controls": "options",
    "aria-expanded": true,
  });
  const keys = h(
    "p.quiet",
    {},
    kbd("↑"),
    kbd("↓"),
    " move ",
    kbd("Enter"),
    " choose ",
    kbd("Esc"),
    " cancel",
  );
  const dialog = openDialog(
    "picker",
    title,
    h(".stack", {}, h("h2", {}, title), input, list, extra, keys),
  );

  const choose = (option) => {
    dismiss(dialog);
    onpick(option.id);
  };
  const row = (option, n) =>
    h(
      "li",
      {
        id: `option-${n}`,
        role: "option",
        "aria-selected": n === active,
        onclick: () => choose(option),
      },
      h("b", {}, option.label),
      " ",
      option.badge,
      h("p.quiet", {}, option.hint),
    );
  const draw = () => {
    fill(list, matches.length ? matches.map(row) : h("li.quiet", {}, "Nothing matches."));
    input.setAttribute("aria-activedescendant", `option-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  };
  input.addEventListener("input", () => {
    const fit = (option) => rank(option, input.value);
    [matches, active] = [
      options.filter((option) => fit(option) >= 0).sort((a, b) => fit(a) - fit(b)),
      0,
    ];
    draw();
  });
  dialog.addEventListener("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing || (!move && event.key !== "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!matches.length) return;
    if (!move) return choose(matches[active]);
    active = (active + move + matches.length) % matches.length;
    draw();
  });
  draw();
}
