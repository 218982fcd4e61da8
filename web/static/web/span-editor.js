import { button, fill, h } from "../reviews/dom.js";
import { MOD, interval, titled } from "../reviews/words.js";
import { LISTS, progressSignals, recoveryMarks, spanMarks } from "./spans.js";

const NEW_SPAN_S = 1;

/** Lists the spans beside the player, with a form under the selected one. */
export class SpanEditor {
  #typing = false;
  #progress = "";

  constructor(correction, fields, player, mark) {
    Object.assign(this, { correction, fields, player, mark });
    player.ondrag = ({ id }, edge, time) => this.#moveEdge(edge, time, `drag ${id} ${edge}`);
    correction.addEventListener("change", () => this.#draw());
    player.addEventListener("select", () => this.#list());
    this.#draw();
  }

  get bindings() {
    const { correction } = this;
    const remove = () => this.remove();
    return [
      {
        shown: ["I", "O"],
        does: "Start or end the selected span here; with none selected, mark a new phase",
        keys: { i: () => this.edgeHere("start"), o: () => this.edgeHere("end") },
      },
      { shown: ["Delete"], does: "Delete the span", keys: { delete: remove, backspace: remove } },
      { shown: ["Esc"], does: "Select nothing", keys: { escape: () => this.#select(null) } },
      { shown: [MOD, "Z"], does: "Undo", keys: { "mod+z": () => correction.undo() } },
      { shown: [MOD, "↵"], does: "Save", keys: { "mod+enter": () => correction.save() } },
    ];
  }

  /** The selected mark, if it is a span. */
  get selected() {
    return this.player.selected?.list && this.player.selected;
  }

  edgeHere(edge) {
    const { player } = this;
    const { frames, time } = player.playhead;
    if (this.selected) return this.#moveEdge(edge, frames.moved(time, edge === "end" ? 1 : 0));
    if (edge === "end") return player.openedAt !== null && this.add("phases");
    player.openedAt = time;
    player.select(null);
  }

  /** Over the range that was opened with I, or else from the playhead. */
  add(list) {
    const { playhead, range } = this.player;
    playhead.pause();
    const { start, end } = range ?? { start: playhead.time, end: playhead.time + NEW_SPAN_S };
    const blank = Object.entries(this.fields[list]).map(([name, field]) => [name, blankOf(field)]);
    const span = { ...Object.fromEntries(blank), start_s: this.#fit(start), end_s: this.#fit(end) };
    const spans = this.correction.spans[list];
    if (list === "phases") {
      const before = spans.findLast(({ start_s }) => start_s <= start) ?? spans[0];
      Object.assign(span, { hand: before?.hand ?? "only", progress: before?.progress ?? 0 });
    }
    const number = spans.findLastIndex(({ start_s }) => start_s <= start) + 1;
    this.correction.change((all) => all[list].splice(number, 0, span));
    this.#select(`${list}-${number}`);
    document.querySelector(".editor [type=text]")?.focus();
  }

  remove() {
    if (!this.selected) return;
    const { list, number } = this.selected;
    this.#select(null);
    this.correction.change((spans) => spans[list].splice(number, 1));
  }

  #select(id) {
    this.player.openedAt = null;
    this.player.select(id);
  }

  #fit(time) {
    return +Math.min(time, this.player.view.duration_s ?? time).toFixed(6);
  }

  /** An edge that passes the other pushes it along, so that a frame is left between. */
  #moveEdge(edge, time, gesture) {
    const { list, number, start, end } = this.selected;
    const { frames } = this.player.playhead;
    const [first, last] =
      edge === "start"
        ? [time, end > time ? end : frames.moved(time, 1)]
        : [start < time ? start : frames.moved(time, -1), time];
    const times = { start_s: this.#fit(first), end_s: this.#fit(last) };
    this.correction.change((spans) => Object.assign(spans[list][number], times), gesture);
  }

  #draw() {
    const { spans } = this.correction;
    const marks = Object.keys(LISTS).flatMap((list) => spanMarks(spans, list));
    const hands = marks.filter(({ list }) => list === "phases").map(({ lane }) => lane);
    this.player.lanes = [...new Set(hands)].sort();
    this.mark([...marks, ...recoveryMarks(spans)]);
    const progress = progressSignals(spans, this.player.playhead.duration);
    if (this.#progress !== (this.#progress = JSON.stringify(progress))) this.player.chart(progress);
    // Drawing the form again would take the caret from someone typing in it.
    if (this.#typing) this.#current().replaceWith(this.#row(this.selected));
    else this.#list();
  }

  #current() {
    return document.querySelector(`[data-visit="${this.selected.id}"]`);
  }

  #list() {
    for (const section of document.querySelectorAll("[data-spans]")) {
      const list = section.dataset.spans;
      const { title } = LISTS[list];
      const named = { class: "link", "aria-label": `Add to ${title.toLowerCase()}` };
      const add = button("Add", null, () => this.add(list), named);
      const rows = spanMarks(this.correction.spans, list).map((mark) => [
        this.#row(mark),
        mark.id === this.selected?.id && this.#form(mark),
      ]);
      fill(section, h("h2", {}, title, h("span", {}, add)), rows);
    }
    document.querySelector(".editor")?.scrollIntoView({ block: "nearest" });
  }

  #row({ id, kind, label, start, end, details, number }) {
    const current = id === this.selected?.id;
    return h(
      "button.visit",
      { type: "button", "data-visit": id, "data-kind": kind, "aria-current": current },
      h("b", {}, `${number + 1}. ${label}`),
      h("small", {}, interval(start, end)),
      h("span", {}, details.filter(Boolean).join(" · ")),
    );
  }

  #form({ id, list, number }) {
    const controls = Object.entries(this.fields[list]).map(([name, field]) => {
      const write = (value) => {
        this.#typing = true;
        this.correction.change((spans) => (spans[list][number][name] = value), `${id} ${name}`);
        this.#typing = false;
      };
      const input = control(field, this.correction.spans[list][number][name], write);
      return h("label", {}, h("span", {}, titled(name.replace(/_s$/, ", s"))), input);
    });
    const actions = [
      button("Start here", "I", () => this.edgeHere("start")),
      button("End here", "O", () => this.edgeHere("end")),
      button("Delete", null, () => this.remove()),
    ];
    return h(".editor", {}, controls, h("p.row", {}, actions));
  }
}

const blankOf = (field) =>
  field.optional ? null : (field.enum?.[0] ?? (field.type === "string" ? "" : 0));

function control(field, value, write) {
  const numeric = ["number", "integer"].includes(field.type);
  const oninput = ({ target: { value: typed } }) =>
    write(typed === "" ? blankOf(field) : numeric ? Number(typed) : typed);
  if (field.enum) {
    const option = (name) =>
      h("option", { value: name, selected: name === (value ?? "") }, titled(name) || "None");
    return h("select", { oninput }, [...(field.optional ? [""] : []), ...field.enum].map(option));
  }
  const limits = numeric
    ? { type: "number", min: 0, max: field.maximum, step: field.type === "integer" ? 1 : "any" }
    : { type: "text", maxlength: field.maxLength };
  return h("input", { value, oninput, ...limits });
}
