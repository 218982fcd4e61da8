// Keeps each busy submission's progress up to date, and reloads the page when one comes to rest.

const POLL_MS = 700;

async function follow(shown) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const response = await fetch(shown.dataset.following).catch(() => null);
    if (!response || response.status >= 500) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("[data-following]");
    if (!fresh) return location.replace(location.pathname + location.search);
    if (fresh.innerHTML !== shown.innerHTML) shown.replaceChildren(...fresh.childNodes);
  }
}

document.querySelectorAll("[data-following]").forEach(follow);
