from django.urls import reverse
from playwright.sync_api import expect

from accounts.actions import ensure_user
from accounts.models import Role
from batches.models import Repair
from batches.rulings import overrule
from rubrics.answers import Answer, Failure


def test_a_customer_edits_a_proposal_adds_a_fix_and_confirms(seat, world, live_server):
    [name] = world.add("good")
    world.run()
    failure = Failure(reason="poor_execution", start_s=0.8, fix="trim", note="A hand resets it.")
    overrule(
        world.intake(name), Answer(verdict="rework", failures=[failure]), actor=ensure_user("owner")
    )
    session = world.client("owner", Role.CUSTOMER).cookies["sessionid"].value
    page = seat.page
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(reverse("rework", args=[world.project.public_id]))
    page.get_by_role("link", name="0.80 s").click()
    expect(page.locator("[data-visit][aria-current=true]")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Here").last.click()
    expect(page.locator("#result")).to_contain_text("from 0.00 s to 0.70 s")
    page.get_by_label("Add a fix").select_option("instruction")
    page.get_by_role("textbox", name="Instruction").fill("<i>Lift</i>")
    expect(page.locator("#result")).to_contain_text("Instruction: <i>Lift</i>")
    page.get_by_role("button", name="Confirm and apply").click()
    expect(page.locator(".work-list")).to_contain_text("Being fixed")
    assert Repair.objects.get().fixes == [
        {"kind": "trim", "start_s": 0, "end_s": 0.7},
        {"kind": "instruction", "text": "<i>Lift</i>"},
    ]
