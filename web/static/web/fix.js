// Choosing an episode's fixes. The server says what they would make.

import { openPlayer, readData } from "./player.js";

const { player, mark } = openPlayer();
const duration = readData("player-data").view.duration_s;
const form = document.getElementById("fixes");
const rows = document.getElementById("rows");
let asking;

const field = (row, name) => row.querySelector(`[name$="-${name}"]`);
const seconds = (input) => (input.value === "" ? null : Number(input.value));

function showOnTimeline() {
  const timed = [...rows.children].filter((row) => field(row, "start_s"));
  mark(
    timed
      .filter((row) => field(row, "ticked").checked)
      .map((row, index) => {
        const { kind, label } = row.dataset;
        const start = seconds(field(row, "start_s")) ?? 0;
        const open = kind === "split" ? null : duration;
        const end = seconds(field(row, "end_s")) ?? open;
        const named = kind === "trim" ? "Kept" : label;
        return { id: `fix-${index}`, lane: "Fixes", kind: "low", label: named, start, end };
      }),
  );
}

async function preview() {
  showOnTimeline();
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const body = new FormData(form);
  body.set("preview", "");
  const result = document.getElementById("result");
  try {
    const response = await fetch(location.pathname, { method: "POST", body, signal });
    if (!response.ok || response.redirected) throw new Error(response.statusText);
    result.innerHTML = await response.text();
  } catch {
    if (!signal.aborted) result.textContent = "The server cannot say what this would make.";
  }
}

function add({ target }) {
  const row = document.getElementById(`blank-${target.value}`).content.cloneNode(true).children[0];
  for (const input of row.querySelectorAll("[name]"))
    input.name = input.name.replace("NEW", rows.children.length);
  if (player.range && field(row, "start_s")) {
    field(row, "start_s").value = player.range.start;
    field(row, "end_s").value = player.range.end ?? "";
  } else if (target.value === "split") field(row, "start_s").value = now();
  rows.append(row);
  target.value = "";
  target.blur();
  preview();
}

// Rounded down, so that the frame on screen is the first of what follows.
const now = () => Math.floor(player.playhead.time * 1e4 + 1e-6) / 1e4;

function edited(control) {
  const row = control.closest(".fix");
  if (control.type !== "checkbox") field(row, "ticked").checked = true;
  if (control === field(row, "caption"))
    field(row, "text").value = control.selectedOptions[0].dataset.text;
  preview();
}

if (rows) {
  document.getElementById("add").addEventListener("change", add);
  rows.addEventListener("input", ({ target }) => edited(target));
  rows.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-playhead]")) return;
    target.previousElementSibling.value = now();
    edited(target.previousElementSibling);
  });
  // Enter in a field must not confirm what is half typed.
  rows.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
  player.addEventListener("load", showOnTimeline, { once: true });
}
