// Fills the parts marked `data-late`, from the addresses that `data-late-from` gives.
// They follow a live page's changes. One marked `data-moves-alone` may change when nothing else does.
import { patchChildren } from "./patch.js";

// They cost more to count than the rest of a page, so a live page asks for them less often.
const REST = 30;

async function fill(source) {
  const response = await fetch(source);
  // A redirect leads to the login page.
  if (!response.ok || response.redirected) return;
  const parts = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const slot of document.querySelectorAll("[data-late]")) {
    const part = parts.getElementById(slot.id);
    if (part) patchChildren(slot, part);
  }
}

function follower(source) {
  let isStale = true;
  let isBusy = false;
  return async () => {
    isStale = true;
    if (isBusy) return;
    for (isBusy = true; isStale; ) {
      isStale = false;
      const began = performance.now();
      await fill(source).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, Math.min(REST * (performance.now() - began), 60000)));
    }
    isBusy = false;
  };
}

const followers = new Map();

// A live page may gain such a part after it has opened.
function follow(selector) {
  for (const { dataset } of document.querySelectorAll(selector)) {
    if (!followers.has(dataset.lateFrom)) followers.set(dataset.lateFrom, follower(dataset.lateFrom));
    followers.get(dataset.lateFrom)();
  }
}

document.addEventListener("live", () => follow("[data-late-from]:not([data-moves-alone])"));
document.addEventListener("looked", () => follow("[data-late-from][data-moves-alone]"));
follow("[data-late-from]");
