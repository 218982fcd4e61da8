from accounts.actions import ensure_user
from evaluators.corrections import correct_spans
from evaluators.models import Annotated
from tests.browser.seat import SUBMIT
from tests.web.advising import advised, page_of, reader


def test_a_correction_is_frame_exact_and_outlives_a_reload_and_a_conflict(seat, world):
    [name] = world.add("bad")
    world.run()
    advice = advised(world)
    seat.log_in(reader(world, advice))
    seat.page.goto(page_of(world, advice, name) + "#Failures-0")
    seat.sees("frame 7 /")
    assert seat.numbers() == [7]
    seat.page.locator("[data-visit=phases-1]").click()
    assert seat.numbers() == [4]

    seat.press("ArrowRight", "i", "ArrowRight", "o")
    seat.page.get_by_label("Action").fill("knock")
    seat.page.locator("[data-visit=phases-0]").click()
    seat.press("Delete", "End", "i", "o")
    seat.type("rest")
    correct_spans(Annotated.objects.get(), {"phases": []}, actor=ensure_user("mate"))
    seat.page.reload()
    seat.sees("Unsaved changes")
    seat.allowed.append("409")
    seat.press(SUBMIT)
    seat.sees("mate saved a correction first")
    seat.page.get_by_text("Save mine over theirs").click()
    seat.sees("Correction saved")

    phases = Annotated.objects.get(successor=None).annotation.phases
    assert [(one.action, one.start_s, one.end_s) for one in phases] == [
        ("knock", 0.5, 0.7),
        ("rest", 0.9, 1.0),
    ]
