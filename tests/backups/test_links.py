from django.test import Client

from accounts import passes
from accounts.actions import ensure_user, make_login_link
from accounts.models import Project


def test_a_restore_brings_back_no_spent_link_and_no_ended_session(keepset, empty, tmp_path):
    with keepset.running():
        owner, browser = ensure_user("owner"), Client()
        browser.force_login(owner)
        invitation = passes.invite("Ann", ["expert"], project=Project.objects.first(), actor=owner)
        link = make_login_link(owner)
    keepset("backup", tmp_path / "b")
    empty("restore", tmp_path / "b")
    with empty.running():
        answers = [Client().post(link), Client().get(invitation), browser.get("/")]
    assert [one.status_code for one in answers] == [410, 410, 302]
