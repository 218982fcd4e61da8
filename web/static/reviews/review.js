import { captionsSection } from "./captions.js";
import { button, fill, h } from "./dom.js";
import { Draft } from "./draft.js";
import { failuresSection } from "./failures.js";
import { instruction, measuredSection, rubricSection } from "./guidance.js";
import { Marking } from "./marking.js";
import { objectionTo } from "./objections.js";
import { Player } from "./player/player.js";
import { askToSkip } from "./skipping.js";
import { feedbackPanel, trainingBanner } from "./training.js";
import { verdictSection } from "./verdict.js";

// A second press of Submit lands on the next episode, and was not meant for it.
const BOUNCE_MS = 500;
const PAGE = 0.8;

/** One assignment's whole screen. It is built, and loading, before its turn comes. */
export class ReviewScreen {
  #shownAt = 0;
  #shownAnswer = null;
  #taught = false;

  constructor(assignment, queue) {
    this.queue = queue;
    this.draft = new Draft(assignment, queue.store);
    this.player = new Player(assignment.url, assignment.view);
    this.marking = new Marking(assignment, this.draft, this.player);
    const { training } = queue.progress;
    this.rubric = rubricSection(assignment.rubric);
    this.sections = h(
      ".sections",
      {},
      training && trainingBanner(training),
      failuresSection(this.marking),
      captionsSection(this.marking),
      measuredSection(this.player),
      this.rubric,
    );
    this.footer = verdictSection(this.marking, {
      submit: () => this.submit(),
      skip: () => askToSkip(queue),
    });
    this.blockage = h(
      "footer.verdict",
      { hidden: true },
      h("p.notice.rework", { role: "alert" }),
      button("Continue", "↵", () => queue.carryOn(), { class: "primary" }),
    );
    this.element = h(
      ".review-screen",
      { "data-assignment": assignment.id },
      h(".viewer", {}, instruction(assignment), this.player.element),
      h("aside.panel", {}, this.sections, this.footer, this.blockage),
    );
  }

  /** Takes on how the last episode was being watched. */
  begin(previous, { speed, autoplay }) {
    const { player } = this;
    [this.#shownAt, this.#shownAnswer] = [performance.now(), this.draft.answer];
    if (previous) player.element.className = previous.player.element.className;
    const enlarged = previous?.player.stage.enlarged?.name;
    player.stage.enlarge(player.stage.cameras.find(({ name }) => name === enlarged) ?? null);
    player.playhead.speed = speed;
    if (autoplay) player.playhead.play();
    else player.playhead.pause();
  }

  submit() {
    const { draft, queue } = this;
    if (queue.practised || queue.blocked) return;
    const untouched = draft.answer === this.#shownAnswer;
    if (untouched && performance.now() - this.#shownAt < BOUNCE_MS) return;
    const objection = this.#objection();
    if (!objection) return queue.submit(draft);
    const notice = this.footer.querySelector(".objection");
    notice.textContent = objection;
    notice.animate({ opacity: [0.2, 1] }, 300);
  }

  turnPage(direction) {
    this.sections.scrollBy({ top: direction * PAGE * this.sections.clientHeight });
  }

  focus(field) {
    this.element.querySelector(`[name=${field}]`)?.focus();
  }

  /** Shows why no answer can be given, in place of the verdict; or with null, the verdict again. */
  block(why) {
    this.footer.hidden = Boolean(why);
    this.blockage.hidden = !why;
    const notice = this.blockage.querySelector(".notice");
    if (why && notice.textContent !== why) notice.textContent = why;
  }

  teach({ feedback, answer }) {
    if (this.#taught) return;
    this.#taught = true;
    const { section, footer } = feedbackPanel(feedback, answer, this.player, () =>
      this.queue.carryOn(),
    );
    fill(this.sections, section, this.rubric);
    this.footer.replaceWith(footer);
  }

  #objection() {
    const { answer } = this.draft;
    const { broken, stage } = this.player;
    if (broken.length && broken.length === stage.cameras.length)
      return "No camera plays, so there is nothing to judge. Reload the page, or skip with S.";
    if (this.player.openedAt !== null)
      return "A failure is still open. End it with O, or drop it with Esc.";
    if (!answer.verdict) return "Choose a verdict first: 1, 2 or 3.";
    return objectionTo(answer, this.marking.rubric);
  }
}
