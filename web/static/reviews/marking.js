import { criticalBadge } from "./guidance.js";
import { pick } from "./picker.js";
import { clamp } from "./player/frames.js";
import { failureMarks, isInstant } from "./player/marks.js";
import { interval, titled } from "./words.js";

export const SEVERITIES = ["high", "medium", "low"];
export const LANE = "Failures";
const AROUND_S = 0.5;

/** What an expert can do to a draft, at the player's playhead. */
export class Marking {
  constructor({ rubric, view }, draft, player) {
    Object.assign(this, { rubric, view, draft, player, playhead: player.playhead });
    player.lanes = [LANE];
    player.ondrag = (mark, edge, time) => this.moveEdge(edge, time, `drag ${mark.id} ${edge}`);
    const annotate = () =>
      player.annotate(failureMarks(draft.answer.failures, LANE, { editable: true }));
    draft.addEventListener("change", annotate);
    annotate();
  }

  /** The selected failure, if a failure is what is selected. */
  get failure() {
    const mark = this.player.selected;
    return mark?.lane === LANE ? this.draft.answer.failures[mark.number] : undefined;
  }

  /** The position of the caption under the playhead, or -1. Of several, the selected one. */
  get caption() {
    const { frames, frame } = this.playhead;
    const covers = ({ start_s, end_s }) =>
      frames.at(start_s) <= frame && frames.startOf(frame) < end_s;
    const chosen = this.player.selected?.caption;
    if (chosen !== undefined && covers(this.view.captions[chosen])) return chosen;
    return this.view.captions.findLastIndex(covers);
  }

  decide(verdict) {
    this.draft.change((answer) => (answer.verdict = verdict));
  }

  open() {
    this.player.openedAt = this.playhead.time;
    this.player.select(null);
  }

  /** With no start marked, the failure is this one frame. */
  close() {
    this.playhead.pause();
    if (this.player.openedAt === null) this.open();
    this.#add(this.player.range);
  }

  wholeEpisode() {
    this.#add({ start: null, end: null });
  }

  /** Turn the selected flag, event or caption into a failure. */
  adopt() {
    const mark = this.player.selected;
    if (!mark || this.failure) return;
    const { frames } = this.playhead;
    const around = () => ({
      start: frames.moved(mark.start - AROUND_S, 0),
      end: frames.moved(mark.start + AROUND_S, 1),
    });
    this.#add({ ...mark, ...(isInstant(mark) && around()) });
  }

  cancel() {
    this.player.openedAt = null;
    this.playhead.repeat(null);
    this.player.select(null);
  }

  edit(fields, gesture) {
    if (!this.failure) return;
    const { number } = this.player.selected;
    this.draft.change(
      ({ failures }) => Object.assign(failures[number], fields),
      gesture && `${number} ${gesture}`,
    );
  }

  remove() {
    if (!this.failure) return;
    const { number } = this.player.selected;
    this.player.select(null);
    this.draft.change(({ failures }) => failures.splice(number, 1));
  }

  nextSeverity() {
    this.edit({
      severity: SEVERITIES[(SEVERITIES.indexOf(this.failure?.severity) + 1) % SEVERITIES.length],
    });
  }

  /** Shows the frame that the edge now takes in. */
  nudge(edge, by) {
    if (!this.failure) return;
    const { frames } = this.playhead;
    this.moveEdge(edge, frames.moved(this.#bounds()[edge], by));
    const { start, end } = this.#bounds();
    this.playhead.pause(edge === "start" ? start : frames.moved(end, -1));
  }

  edgeToPlayhead(edge) {
    this.moveEdge(edge, this.playhead.frames.moved(this.playhead.time, edge === "end" ? 1 : 0));
  }

  /** A failure keeps at least one frame. */
  moveEdge(edge, time, gesture) {
    if (!this.failure) return;
    const [{ frames }, { start, end }] = [this.playhead, this.#bounds()];
    if (edge === "start")
      this.edit(this.#within(Math.min(time, frames.moved(end, -1)), end), gesture);
    else this.edit(this.#within(start, Math.max(time, frames.moved(start, 1))), gesture);
  }

  pickTag() {
    const { tags } = this.draft.answer;
    const option = ({ id, guidance }) => ({
      id,
      label: titled(id),
      hint: guidance,
      badge: tags.includes(id) && "✓",
    });
    pick("Add or remove a tag", this.rubric.tags.map(option), (tag) => this.toggleTag(tag));
  }

  toggleTag(tag) {
    this.draft.change((answer) => {
      answer.tags = answer.tags.includes(tag)
        ? answer.tags.filter((one) => one !== tag)
        : [...answer.tags, tag];
    });
  }

  toggleAspect(aspect, caption = this.caption) {
    if (caption >= 0)
      this.draft.change(({ spans }) => (spans[caption][aspect] = !spans[caption][aspect]));
  }

  #bounds() {
    return {
      start: this.failure.start_s ?? 0,
      end: this.failure.end_s ?? this.playhead.frames.end,
    };
  }

  #within(start, end) {
    const inside = (time) =>
      time == null ? null : +clamp(time, 0, this.view.duration_s ?? Infinity).toFixed(6);
    return { start_s: inside(start), end_s: inside(end) };
  }

  /** The reasons that the rubric ties to a flag's check come first. */
  #add({ start, end, check, stream }) {
    const { reasons } = this.rubric;
    const suggested = reasons.toSorted(
      (a, b) => b.checks.includes(check) - a.checks.includes(check),
    );
    const options = suggested.map((reason) => ({
      ...reason,
      hint: reason.guidance,
      badge: criticalBadge(reason),
    }));
    const artifact = (stream ?? this.player.stage.enlarged?.name ?? "").slice(0, 200);
    pick(`Reason, ${interval(start, end)}`, options, (reason) => {
      const { severity } = reasons.find(({ id }) => id === reason);
      const failure = {
        reason,
        severity,
        ...this.#within(start, end),
        artifact,
        place: "",
        note: "",
        fix: null,
      };
      this.player.openedAt = null;
      this.draft.change(({ failures }) => failures.push(failure));
      this.player.select(`${LANE}-${this.draft.answer.failures.length - 1}`);
    });
  }
}
