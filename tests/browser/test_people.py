from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import Role


def test_removing_someone_asks_first_and_moves_nothing_else(seat, world):
    world.add("good")
    world.run()
    world.client("ann")
    seat.log_in(world.client("owner", Role.CUSTOMER))
    page = seat.page
    page.goto(reverse("people", args=[world.project.public_id]))
    table = page.locator("table").bounding_box()
    page.get_by_role("row").filter(has_text="owner").get_by_text("Remove…").click()
    seat.sees("Your own access")
    page.get_by_role("row").filter(has_text="Remove ann").get_by_text("Remove…").click()
    expect(page.get_by_text("Your own access")).to_be_hidden()
    assert page.locator("table").bounding_box() == table
    page.get_by_role("button", name="Remove ann").click()
    seat.sees("ann is no longer in this project.")
