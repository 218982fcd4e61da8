"""Two passes of one footage, side by side."""

from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import Role
from tests.rework.test_passes import two_days


def test_both_passes_show_the_frame_that_either_is_moved_to(seat, world):
    two_days(world)
    seat.log_in(world.client("boss", Role.CUSTOMER))
    digest = world.intake("swap").episode.digest
    seat.page.goto(reverse("passes", args=[world.project.public_id, digest]))
    videos = "[...document.querySelectorAll('.pass video')]"
    seat.page.wait_for_function(f"() => {videos}.filter((v) => v.readyState > 1).length === 2")
    clocks = seat.page.locator(".transport b")
    start = clocks.first.text_content()
    seat.page.keyboard.press("ArrowRight")
    expect(clocks.last).not_to_have_text(start)
    expect(clocks.first).to_have_text(clocks.last.text_content())
    seat.page.get_by_role("button", name="Identity swap").first.click()
    seat.page.keyboard.press("ArrowLeft")
    expect(clocks).to_have_text([start, start])
