"""The overview while a batch runs, and the grid's thumbnails."""

import re
from contextlib import suppress

from playwright.sync_api import expect

from accounts.actions import tell
from accounts.models import Role
from tests.reviewing import answer, take
from tests.web.labelling import REJECT, label, url

HIDE = """hidden => {
  Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
  document.dispatchEvent(new Event('visibilitychange'));
}"""
MINUTE_MS = 60_000


def comes_to_say(part, text, clock):
    """Time that passes while the page awaits an answer brings its next look no nearer."""
    for _ in range(30):
        clock.fast_forward(MINUTE_MS)
        with suppress(AssertionError):
            return expect(part).to_contain_text(text, timeout=500)
    return expect(part).to_contain_text(text)


def test_the_overview_moves_under_a_reader_who_stays_put_and_thumbnails_scrub(seat, world, clock):
    world.add("good", 2)
    world.run()
    page, expert, home = seat.page, world.client(), url(world, "project")
    seat.log_in(world.client("boss", Role.CUSTOMER))
    page.set_viewport_size({"width": 375, "height": 600})
    page.goto(home)
    page.evaluate(HIDE, True)
    asked = []
    page.on("request", lambda request: request.url.endswith(home) and asked.append(request))
    page.get_by_text("Cancel…").click()
    (button := page.get_by_role("button", name="Cancel this batch")).focus()
    answer(expert, take(expert, world.project), "keep")
    world.settle()
    clock.fast_forward(MINUTE_MS)
    expect(page.locator("#usable .headline")).to_have_text("0")
    assert (asked, page.evaluate("document.documentElement.scrollWidth")) == ([], 375)

    page.evaluate(HIDE, False)
    expect(page.locator("#usable .headline")).to_have_text("1")
    expect(button).to_be_focused()
    expect(button).to_be_in_viewport()

    label(world, expert, *REJECT)
    comes_to_say(page.locator("#lost .headline"), re.compile(r"^\s*1\s*$"), clock)
    comes_to_say(page.locator("#top-reasons"), "Task not completed", clock)
    expect(page.locator("#answers")).to_have_attribute("data-live", "slow")
    tell(world.project, "A seat is lost.", kind="seat_lost", key="1")
    comes_to_say(page.locator("#pressing"), "A seat is lost.", clock)
    page.get_by_label("Notices: 1").click()
    page.locator("#told").get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("A seat is lost.")).to_have_count(0)

    page.goto(url(world, "episodes"))
    picture, strip = page.locator("[data-strip]").first, page.locator(".strip")
    for x, position in ((2, "0% 50%"), (picture.bounding_box()["width"] - 2, "100% 50%")):
        picture.hover(position={"x": x, "y": 60})
        expect(strip).to_have_css("object-position", position)
    page.mouse.move(0, 0)
    expect(strip).to_be_hidden()
