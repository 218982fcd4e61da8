from unittest.mock import patch

import pytest
from django.contrib.sessions.models import Session

from accounts.actions import ensure_user, make_login_link, make_token
from accounts.models import LoginLink, Role, Token, User
from evaluators.corrections import correct_spans
from evaluators.models import Annotated
from judgments.models import Judgment
from reviews.models import Gold
from tests.integrity.erasing import KEPT, SECRET, assert_sound, holders_of, rule
from tests.records.making import keepset
from tests.reviewing import answer, post, take
from tests.watchers.annotating import PHASE, SPAN, annotation


def test_an_erased_person_leaves_only_an_id_and_verdicts(world, home, settings):
    world.add("good", 4)
    world.run()
    name = "expert-of-the-night-shift"
    theirs = world.client(name, Role.EXPERT, Role.CUSTOMER)
    user, failure = ensure_user(name), {"reason": "poor_execution", "note": SECRET}
    make_token(SECRET, actor=user), make_login_link(user)
    answer(theirs, judged := take(theirs, world.project), "rework", failure, evidence=SECRET)
    post(theirs, take(theirs, world.project), "skip", cause="other", note=SECRET)
    world.settle()
    # Joins only now, or a draw for a second label could have left the episode undecided.
    other = world.client("other")
    machine = rule(world, judged.episode.name, KEPT)
    latest = machine.annotations.create(content=annotation(phases=[SPAN | PHASE]).model_dump())
    for actor, words in ((user, {"action": SECRET}), (ensure_user("other"), {"object": KEPT})):
        phase = latest.content["phases"][0] | words
        latest = correct_spans(latest, {"phases": [phase]}, actor=actor)
    settings.KEEPSET_UNDO_S = 60
    answer(theirs, held := take(theirs, world.project), "keep", evidence=SECRET)
    assert holders_of(SECRET, home) > {"Judgment", "Text", "Assignment", "Annotated", "Skip"}

    crash = patch("operations.erasing.people._erase_in", side_effect=RuntimeError)
    with crash, pytest.raises(RuntimeError):
        keepset("erase", "person", name, "--yes")
    assert "Signed as record" in keepset("erase", "person", name, "--yes").stdout

    assert holders_of(SECRET, home) == holders_of(name, home) == set()
    assert holders_of(KEPT, home) >= {"Judgment", "Text", "Annotated"}
    assert Annotated.objects.latest("pk").annotation.phases[0].action == "[erased]"
    assert Judgment.objects.get(judge=user.public_id).verdict == "rework"
    assert not User.objects.get(public_id=user.public_id).has_usable_password()
    assert (Token.objects.count(), LoginLink.objects.count(), Session.objects.count()) == (0, 0, 1)
    held.refresh_from_db()
    assert (held.state, held.judge, take(other, world.project) is None) == ("open", "", False)
    assert "Free texts erased or withheld: 2" in assert_sound(world)
    assert "erased already" in keepset("erase", "person", user.public_id).stdout


def test_the_name_of_their_label_file_goes_with_the_person(world):
    world.add("good", label="keep,")
    world.run()
    assert "Left with no customer" in keepset("erase", "person", "owner", "--yes").stdout
    assert Gold.objects.get().source == ""
    assert "Free texts erased or withheld: 1" in assert_sound(world)
