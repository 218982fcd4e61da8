import { answerBindings } from "./bindings.js";
import { Desk } from "./desk.js";
import { dismiss } from "./dialog.js";
import { fill } from "./dom.js";
import { showHelp } from "./help.js";
import { listen } from "./keys.js";
import { playerBindings } from "./player/bindings.js";
import { isPresent, keepInTouch } from "./presence.js";
import { explain } from "./refusals.js";
import { interlude } from "./screens.js";
import { Shelf } from "./shelf.js";
import { Sitting } from "./sitting.js";
import { showStatus, update } from "./status.js";

const TICK_S = 0.25;

const page = document.getElementById("workstation").dataset;
const screen = document.getElementById("screen");
const shelf = new Shelf(page.shelf);
const desk = new Desk(page.queue, page.expert, shelf);
const habits = {
  speed: 1,
  autoplay: !matchMedia("(prefers-reduced-motion)").matches,
  ...shelf.get("habits"),
};
const sittings = new Map();
let sitting = null;
let troubled = false;

/** Whether the episode on screen is only there to be looked at. */
const lingers = () => Boolean(desk.practised || desk.blocked);

function draw() {
  const wanted = new Map(
    [desk.current, ...desk.hand].filter(Boolean).map((one) => [one.id, one]),
  );
  for (const [id, assignment] of wanted)
    if (!sittings.has(id)) sittings.set(id, new Sitting(assignment, desk));
  for (const [id, { player }] of sittings) {
    // The last submission keeps its footage, so that taking it back needs no connection.
    if (!wanted.has(id) && id !== desk.last?.assignment.id) {
      sittings.delete(id);
      player.close();
    } else if (troubled && !desk.trouble) player.retry();
  }
  troubled = Boolean(desk.trouble);
  show(desk.justQualified && !lingers() ? null : sittings.get(desk.current?.id));
  sitting?.block(desk.blocked && explain(desk.blocked.receipt));
  if (desk.lesson) sitting.teach(desk.lesson);
  showStatus(desk, page);
}

function show(next) {
  const previous = sitting;
  sitting = next;
  if (previous && previous !== next) {
    document.querySelectorAll("dialog.picker").forEach(dismiss);
    remember({ speed: previous.player.playhead.speed });
    previous.player.playhead.pause();
  }
  if (!next) update(screen, interlude(desk, page));
  else if (next !== previous) {
    fill(screen, next.element);
    next.begin(previous, habits);
  }
}

function remember(changes) {
  shelf.set("habits", Object.assign(habits, changes));
}

function toggleAutoplay() {
  remember({ autoplay: !habits.autoplay });
  sitting?.player.playhead[habits.autoplay ? "play" : "pause"]();
}

const watching = playerBindings(() => sitting.player);
watching.Look.push({
  shown: ["PgUp", "PgDn"],
  does: "Scroll the panel, down to the rubric",
  keys: { pageup: () => sitting.turnPage(-1), pagedown: () => sitting.turnPage(1) },
});
const answering = answerBindings(() => sitting, desk);
const always = [
  { shown: ["U"], does: "Take back the last submission", keys: { u: () => desk.takeBack() } },
  { shown: ["A"], does: "Play each episode on arrival, or not", keys: { a: toggleAutoplay } },
  { shown: ["?"], does: "These keys", keys: { "?": help } },
];
const between = {
  keys: {
    enter: () => screen.querySelector(".primary:not([hidden] *)")?.click(),
    "mod+z": () => desk.takeBack(),
  },
};

function help() {
  showHelp({ ...watching, ...answering, Decide: [...answering.Decide, ...always] });
}

listen(() => {
  if (!sitting) return [between, ...always];
  const others = lingers() ? [between] : Object.values(answering).flat();
  return [...Object.values(watching).flat(), ...others, ...always];
});
document.getElementById("help").addEventListener("click", help);
setInterval(() => isPresent() && sitting?.draft.spend(TICK_S), TICK_S * 1000);
desk.addEventListener("change", draw);
shelf.tidy();
keepInTouch(desk);
