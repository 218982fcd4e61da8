import { answerBindings } from "./bindings.js";
import { ReviewQueue } from "./queue.js";
import { dismiss } from "./dialog.js";
import { fill } from "./dom.js";
import { showHelp } from "./help.js";
import { listen } from "./keys.js";
import { playerBindings } from "./player/bindings.js";
import { isPresent, keepInTouch } from "./presence.js";
import { explain } from "./refusals.js";
import { interlude } from "./screens.js";
import { LocalStore } from "./store.js";
import { ReviewScreen } from "./review.js";
import { showStatus, update } from "./status.js";

const TICK_S = 0.25;

const page = document.getElementById("workstation").dataset;
const screen = document.getElementById("screen");
const store = new LocalStore(page.store);
const queue = new ReviewQueue(page.queue, page.expert, store);
const habits = {
  speed: 1,
  autoplay: !matchMedia("(prefers-reduced-motion)").matches,
  ...store.get("habits"),
};
const reviews = new Map();
let review = null;
let troubled = false;

/** Whether the episode on screen is only there to be looked at. */
const lingers = () => Boolean(queue.practised || queue.blocked);

function draw() {
  const wanted = new Map(
    [queue.current, ...queue.leased].filter(Boolean).map((one) => [one.id, one]),
  );
  for (const [id, assignment] of wanted)
    if (!reviews.has(id)) reviews.set(id, new ReviewScreen(assignment, queue));
  for (const [id, { player }] of reviews) {
    // The last submission keeps its footage, so that taking it back needs no connection.
    if (!wanted.has(id) && id !== queue.last?.assignment.id) {
      reviews.delete(id);
      player.close();
    } else if (troubled && !queue.trouble) player.retry();
  }
  troubled = Boolean(queue.trouble);
  show(queue.justQualified && !lingers() ? null : reviews.get(queue.current?.id));
  review?.block(queue.blocked && explain(queue.blocked.receipt));
  if (queue.lesson) review.teach(queue.lesson);
  showStatus(queue, page);
}

function show(next) {
  const previous = review;
  review = next;
  if (previous && previous !== next) {
    document.querySelectorAll("dialog.picker").forEach(dismiss);
    remember({ speed: previous.player.playhead.speed });
    previous.player.playhead.pause();
  }
  if (!next) update(screen, interlude(queue, page));
  else if (next !== previous) {
    fill(screen, next.element);
    next.begin(previous, habits);
  }
}

function remember(changes) {
  store.set("habits", Object.assign(habits, changes));
}

function toggleAutoplay() {
  remember({ autoplay: !habits.autoplay });
  review?.player.playhead[habits.autoplay ? "play" : "pause"]();
}

const watching = playerBindings(() => review.player);
watching.Look.push({
  shown: ["PgUp", "PgDn"],
  does: "Scroll the panel, down to the rubric",
  keys: { pageup: () => review.turnPage(-1), pagedown: () => review.turnPage(1) },
});
const answering = answerBindings(() => review, queue);
const always = [
  { shown: ["U"], does: "Take back the last submission", keys: { u: () => queue.takeBack() } },
  { shown: ["A"], does: "Play each episode on arrival, or not", keys: { a: toggleAutoplay } },
  { shown: ["?"], does: "These keys", keys: { "?": help } },
];
const between = {
  keys: {
    enter: () => screen.querySelector(".primary:not([hidden] *)")?.click(),
    "mod+z": () => queue.takeBack(),
  },
};

function help() {
  showHelp({ ...watching, ...answering, Decide: [...answering.Decide, ...always] });
}

listen(() => {
  if (!review) return [between, ...always];
  const others = lingers() ? [between] : Object.values(answering).flat();
  return [...Object.values(watching).flat(), ...others, ...always];
});
document.getElementById("help").addEventListener("click", help);
setInterval(() => isPresent() && review?.draft.spend(TICK_S), TICK_S * 1000);
queue.addEventListener("change", draw);
store.tidy();
keepInTouch(queue);
