"""How long an expert waits between pressing Submit and seeing the next episode.

python -m bench.next_episode DATASET [--episodes 20] [--look 1.5]
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from bench.processes import KEEPSET

SHOWING = "[...document.querySelectorAll('video')].some(video => video.currentTime > 0)"
# The clock stops at the second animation frame, by which time the first has been painted.
STOPWATCH = """() => {
  const frame = () => new Promise(requestAnimationFrame);
  const before = document.querySelector('.review-screen');
  const arrived = () => {
    const videos = [...document.querySelectorAll('video')];
    return !before.isConnected && videos.length && videos.every(video => video.readyState >= 2);
  };
  window.waited = new Promise(resolve => addEventListener('keydown', async function time(event) {
    if (event.key !== 'Enter') return;
    removeEventListener('keydown', time, true);
    do await frame(); while (!arrived());
    await frame();
    resolve(performance.now() - event.timeStamp);
  }, true));
}"""


@contextmanager
def served(dataset: Path) -> Iterator[str]:
    """The login link of a new Keepset that has imported the dataset, and made no clip yet."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "KEEPSET_HOME": folder, "DATABASE_URL": "", "REDIS_URL": ""}
        subprocess.run([*KEEPSET, "run", dataset], cwd=folder, env=env, stdout=2, check=True)
        serve = [*KEEPSET, "serve", "--port", "0"]
        with subprocess.Popen(serve, env=env, text=True, stdout=subprocess.PIPE) as server:
            try:
                yield next(line for line in server.stdout or () if "/login/" in line).split()[-1]
            finally:
                server.terminate()


def waits_ms(page: Page, episodes: int, look_s: float) -> Iterator[float]:
    for _ in range(episodes):
        page.wait_for_function(SHOWING)
        page.wait_for_timeout(look_s * 1000)
        if page.get_by_text("· 1 waiting").count():
            return
        page.evaluate(STOPWATCH)
        page.keyboard.press("1")
        page.keyboard.press("Control+Enter")
        yield page.evaluate("waited")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--look", type=float, default=1.5, help="seconds spent on each episode")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with served(options.dataset.resolve()) as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(link)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("link", name=re.compile("Review")).first.click()
        waits = list(waits_ms(page, options.episodes, options.look))
    if not waits:
        sys.exit("This needs at least two episodes that reach an expert.")
    print(
        f"{len(waits)} submissions: median {median(waits):.0f} ms, slowest {max(waits):.0f} ms "
        f"(load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)"
    )


if __name__ == "__main__":
    main()
