import { h, kbd } from "./dom.js";
import { interval, titled } from "./words.js";

export const ASPECTS = ["scene", "objects", "action"];

/** Each caption stands as right on all three counts until the expert says otherwise. */
export function captionsSection(marking) {
  const { draft, player, view } = marking;
  if (!view.captions.length) return null;
  const rows = view.captions.map(({ text, start_s, end_s }, n) => {
    const toggles = ASPECTS.map((aspect) =>
      h("button.chip", { name: aspect, onclick: () => marking.toggleAspect(aspect, n) }),
    );
    const words = h(
      "p",
      { onclick: () => player.visit(`caption-${n}`) },
      text,
      " ",
      h("small.quiet", {}, interval(start_s, end_s)),
    );
    return { toggles, element: h(".caption", {}, words, toggles) };
  });

  const draw = () =>
    rows.forEach(({ toggles }, n) => {
      for (const toggle of toggles) {
        const right = draft.answer.spans[n][toggle.name];
        toggle.textContent = right ? `✓ ${titled(toggle.name)}` : `✕ Wrong ${toggle.name}`;
        toggle.ariaPressed = !right;
      }
    });
  let current;
  const follow = () => {
    const element = rows[marking.caption]?.element;
    if (element === current) return;
    current?.removeAttribute("aria-current");
    current = element;
    current?.setAttribute("aria-current", true);
    if (!marking.failure) current?.scrollIntoView({ block: "nearest" });
  };
  draft.addEventListener("change", draw);
  player.addEventListener("select", follow);
  player.playhead.addEventListener("move", follow);
  draw();
  const keys = h(
    "span",
    {},
    ASPECTS.map((aspect, n) => [kbd(`${n + 4}`), ` ${aspect} `]),
  );
  return h(
    "section",
    {},
    h("h2", {}, "Captions", keys),
    rows.map(({ element }) => element),
  );
}
