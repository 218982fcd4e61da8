// The workstation's player on a customer's page. It fills web/player.html.

import { fill } from "../reviews/dom.js";
import { showHelp } from "../reviews/help.js";
import { listen } from "../reviews/keys.js";
import { playerBindings } from "../reviews/player/bindings.js";
import { Player } from "../reviews/player/player.js";

export const readData = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/**
 * Gives the player; `mark(more)`, which shows marks beside the server's; and `keys`, the groups
 * of bindings, to which a page may add. A click on `data-visit="ID"` goes to that mark, and so
 * does opening the page at `#ID`.
 */
export function openPlayer() {
  const { url, view, marks } = readData("player-data");
  const player = new Player(url, view);
  const mark = (more = []) => player.annotate([...marks, ...more]);
  const visit = (id) => player.marks.some((one) => one.id === id) && player.visit(id);
  const follow = (rel) => () => document.querySelector(`a[rel=${rel}]`)?.click();
  const help = () => showHelp(keys);
  const keys = {
    ...playerBindings(() => player),
    Page: [
      {
        shown: ["P", "N"],
        does: "Previous or next episode",
        keys: { p: follow("prev"), n: follow("next") },
      },
      { shown: ["?"], does: "These keys", keys: { "?": help } },
    ],
  };

  fill(document.getElementById("player"), player.element);
  mark();
  listen(() => Object.values(keys).flat());
  document.getElementById("help")?.addEventListener("click", help);
  document.addEventListener("click", ({ target }) => {
    visit(target.closest("[data-visit]")?.dataset.visit);
  });
  // Until the cameras load, the playhead knows no frames to stop on.
  player.addEventListener("load", () => visit(location.hash.slice(1)), { once: true });
  player.addEventListener("select", () => {
    for (const row of document.querySelectorAll("[data-visit]"))
      row.ariaCurrent = row.dataset.visit === player.selected?.id;
    document.querySelector("[data-visit][aria-current=true]")?.scrollIntoView({ block: "nearest" });
  });
  addEventListener("online", () => player.retry());
  return { player, mark, keys };
}
