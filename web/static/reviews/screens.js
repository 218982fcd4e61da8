import { button, h } from "./dom.js";
import { count, percent } from "./words.js";

const screen = (title, text, ...actions) =>
  h(
    "section.card.narrow.stack",
    {},
    h("h1", {}, title),
    h("p.quiet", {}, text),
    h("p.row", {}, actions),
  );

/** What to show when there is no episode to. */
export function interlude(queue, { home }) {
  const { progress, trouble } = queue;
  const projects = h("a.button", { href: home }, "Projects");
  if (queue.justQualified) {
    const start = button("Start", "↵", () => queue.carryOn(), { class: "primary" });
    return screen("You have qualified", "From here on, your answers decide episodes.", start);
  }
  if (trouble)
    return screen(
      "No episode to show yet",
      "The next one comes as soon as the server answers.",
      projects,
    );
  if (!progress || queue.behind)
    return h("p.narrow.quiet.waiting", {}, "Fetching the next episode…");
  const { training, waiting, skipped } = progress;
  if (training?.stage === "waiting")
    return screen(
      "Your test is not ready yet",
      "The rubric has too few reference episodes to test you on. The test appears here once it has enough, or the project's owner can waive it.",
      projects,
    );
  if (training) {
    const marks = `You matched the reference on ${percent(training.score)}, and the pass mark is ${percent(training.pass_mark)}.`;
    return screen(
      "You did not pass the test",
      `${marks} Ask the project's owner what to do next.`,
      projects,
    );
  }
  const unskip =
    skipped > 0 &&
    button(`Bring back ${count(skipped, "skipped episode")}`, "↵", () => queue.unskip(), {
      class: "primary",
    });
  const text = waiting
    ? `The queue has ${count(waiting, "episode")} that you cannot take now. Any that another expert leaves will appear here.`
    : "New episodes appear here as soon as they are measured. You can leave this page open, or go back to your projects.";
  return screen("Nothing is waiting for you", text, unskip, projects);
}
