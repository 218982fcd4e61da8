// Two passes of one footage, whose players keep the same time.

import { fill } from "../reviews/dom.js";
import { showHelp } from "../reviews/help.js";
import { listen } from "../reviews/keys.js";
import { playerBindings } from "../reviews/player/bindings.js";
import { Player } from "../reviews/player/player.js";
import { readData } from "./player.js";

const sections = document.querySelectorAll(".pass");
// The one that was last touched has the clock and the keys.
let leader;
const players = readData("players-data").flatMap((data, at) => (data ? [open(data, at)] : []));
leader = players.at(-1);

function open({ url, view, marks }, at) {
  const player = new Player(url, view);
  fill(sections[at].querySelector(".pass-player"), player.element);
  player.annotate(marks);
  for (const event of ["pointerdown", "focusin"])
    sections[at].addEventListener(event, () => (leader = player), { capture: true });
  sections[at].addEventListener("click", ({ target }) => {
    const id = target.closest("[data-visit]")?.dataset.visit;
    if (id) player.visit(id);
  });
  player.playhead.addEventListener("move", () => player === leader && follow(player.playhead));
  return player;
}

function follow({ time, rate }) {
  for (const { playhead } of players) {
    if (playhead === leader.playhead) continue;
    if (!rate) playhead.pause(time);
    else {
      playhead.time = time;
      if (playhead.rate !== rate) playhead.play(rate);
    }
  }
}

const help = () => showHelp(keys);
const keys = {
  ...(leader ? playerBindings(() => leader) : {}),
  Page: [{ shown: ["?"], does: "These keys", keys: { "?": help } }],
};
listen(() => Object.values(keys).flat());
document.getElementById("help").addEventListener("click", help);
addEventListener("online", () => players.forEach((player) => player.retry()));
