// While some part of the page is marked `data-live`, keeps each such part as a fresh copy has it.
// If all are marked "slow", no change is expected, and it only looks now and then.
// The document gets a `live` event after each change, and a `looked` event after each look.

import { patch } from "./patch.js";

// A run can take days, so it asks less and less often while nothing changes.
const FIRST_MS = 2000;
const LONGEST_MS = 30000;
// It rests this many times as long as an answer took, which leaves a busy server to its work.
const REST = 10;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const seen = () => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

for (let wait = FIRST_MS; document.querySelector("[data-live]"); ) {
  await pause(document.querySelector("[data-live]:not([data-live=slow])") ? Math.min(wait, LONGEST_MS) : LONGEST_MS);
  while (document.hidden) await seen();
  const began = performance.now();
  const response = await fetch(location.href).catch(() => null);
  const text = await response?.text().catch(() => null);
  wait = Math.min(1.3 * wait, LONGEST_MS);
  if (!text || response.status >= 500 || response.status === 429) continue;
  if (!response.ok || response.redirected) break;
  const page = new DOMParser().parseFromString(text, "text/html");
  let changed = false;
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) changed = patch(shown, fresh) || changed;
    else delete shown.dataset.live;
  }
  document.dispatchEvent(new Event("looked"));
  if (changed) {
    wait = Math.max(FIRST_MS, REST * (performance.now() - began));
    document.dispatchEvent(new Event("live"));
  }
}
