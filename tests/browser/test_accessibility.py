"""A page of each kind. `python -m bench.accessibility` visits them all."""

from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import Role
from tests.browser.accessibility import GRAVE, NARROW, examine
from tests.browser.recordings import run_annotated


def grave(page, *, for_phones):
    return [fault for fault in examine(page, for_phones=for_phones) if fault[0] in GRAVE]


def test_the_workstation_and_the_overview_have_no_serious_fault(seat, world):
    run_annotated(world)
    seat.sit()
    assert grave(seat.page, for_phones=False) == []
    seat.page.set_viewport_size(NARROW)
    expect(seat.page.get_by_role("button", name="Loop")).to_be_in_viewport(ratio=1)
    seat.log_in(world.client("customer", Role.CUSTOMER))
    seat.page.goto(reverse("project", args=[world.project.public_id]))
    assert grave(seat.page, for_phones=True) == []
    seat.page.goto(reverse("export-file", args=[world.project.public_id, "report.html"]))
    for media, colour in (("screen", "rgb(15, 16, 19)"), ("print", "rgb(255, 255, 255)")):
        seat.page.emulate_media(media=media, color_scheme="dark")
        expect(seat.page.locator("body")).to_have_css("background-color", colour)


def test_faults_that_show_only_in_the_dark_or_on_a_phone_are_found(browser):
    with browser.new_page() as page:
        page.set_content("""<html lang="en"><title>Faulty</title>
          <body style="color-scheme: light dark; background: light-dark(#fff, #000)">
          <p style="color: #333; width: 500px">Words""")
        found = {(rule, look) for _, rule, look, _ in grave(page, for_phones=True)}
    assert found == {("color-contrast", "wide-dark"), ("scrolls-sideways", "narrow-light")}
