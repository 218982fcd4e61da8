"""An expert's browser. It asks for reduced motion, so each episode opens paused on frame 0."""

from django.urls import reverse
from playwright.sync_api import expect

from judgments.models import Assignment, Judgment
from tests.footage import BIT_PX, BITS

SUBMIT = "Control+Enter"
# A video stops `seeking` a moment before its `seeked` event, on which the player may seek again. So
# it is marked from each seek until that event, which a capturing listener hears before the player.
WATCH_SEEKS = """{
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLMediaElement.prototype, 'currentTime');
  function seek(time) {
    this.sought = true;
    this.addEventListener('seeked', () => (this.sought = false), { capture: true, once: true });
    const thisSeek = (this.unpresented = {});
    this.requestVideoFrameCallback?.(() => {
      if (this.unpresented === thisSeek) this.unpresented = null;
    });
    set.call(this, time);
  }
  Object.defineProperty(HTMLMediaElement.prototype, 'currentTime', { get, set: seek });
}"""
STILL = """() => {
  const videos = [...document.querySelectorAll('video')];
  const still = v => v.readyState >= 2 && !v.seeking && !v.sought && v.paused;
  return videos.length && videos.every(still);
}"""
# On a busy machine, Chromium ends a seek before its frame can be drawn. A seek within the frame
# that is on screen may present none, so this waits only for a while.
PRESENTED = """async () => {
  const waiting = () => [...document.querySelectorAll('video')].some(v => v.unpresented);
  for (let n = 0; n < 100 && waiting(); n++) await new Promise(done => setTimeout(done, 10));
}"""
NUMBERS = """([bits, px]) => [...document.querySelectorAll('video')].map(video => {
  const pen = new OffscreenCanvas(bits * px, px).getContext('2d');
  pen.drawImage(video, 0, 0);
  const { data } = pen.getImageData(0, px / 2, bits * px, 1);
  const bit = n => data[4 * (n * px + px / 2)] > 127;
  return Array.from({ length: bits }, (_, n) => bit(n) << n).reduce((a, b) => a + b);
})"""


class Seat:
    def __init__(self, page, world):
        self.page, self.world, self.errors, self.allowed = page, world, [], []
        page.set_default_timeout(15_000)
        expect.set_options(timeout=15_000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def log_in(self, client):
        session = client.cookies["sessionid"].value
        cookie = {"name": "sessionid", "value": session, "domain": "localhost", "path": "/"}
        self.page.context.add_cookies([cookie])

    def sit(self, name="expert"):
        self.log_in(self.world.client(name))
        self.page.goto(reverse("queue", args=[self.world.project.public_id]))
        self.ready()

    def another_tab(self):
        tab = Seat(self.page.context.new_page(), self.world)
        # Tabs share one outbox, so either may be the one to send an answer and see it fail.
        tab.errors = self.errors
        tab.page.goto(self.page.url)
        tab.ready()
        return tab

    def heartbeat(self):
        """Have the page ask for its episodes now, as it does twice a minute."""
        with self.page.expect_response("**/next*"):
            self.page.evaluate("dispatchEvent(new Event('online'))")

    def ready(self):
        self.page.wait_for_function(STILL)
        expect(self.page.locator(".frame")).to_contain_text("frame")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def choose(self, text):
        self.type(text)
        self.press("Enter")

    def submit(self, *keys):
        """Press these and Submit, and wait for the episode to go."""
        shown = self.page.locator(f"[data-assignment='{self.assignment.public_id}']")
        self.press(*keys, SUBMIT)
        expect(shown).to_have_count(0)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    @property
    def assignment(self):
        shown = self.page.locator(".review-screen").get_attribute("data-assignment")
        return Assignment.objects.get(public_id=shown)

    def numbers(self):
        """The number in each camera's pixels, once they are all at rest."""
        self.page.wait_for_function(STILL)
        self.page.evaluate(PRESENTED)
        return self.page.evaluate(NUMBERS, [BITS, BIT_PX])

    def answers(self, count):
        """What the server has sealed, once it has heard this many."""
        self.sees(f"{count} done today")
        self.world.settle()
        sealed = Judgment.objects.filter(source="expert").order_by("assignment__held_until")
        return [judgment.answer for judgment in sealed]
