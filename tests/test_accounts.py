import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.actions import ensure_project, ensure_user, grant, make_login_link
from accounts.models import LoginLink, Role, Token
from inputs.errors import BadInput

pytestmark = pytest.mark.django_db


def me(secret):
    return Client().get(reverse("api-me"), headers={"Authorization": f"Bearer {secret}"})


def test_a_new_person_has_no_password():
    assert not ensure_user("owner").has_usable_password()


def test_a_login_link_survives_a_preview_and_works_once(client):
    link = make_login_link(ensure_user("owner"))
    assert client.get(link).status_code == 200
    assert client.get("/").status_code == 302
    client.post(link)
    assert client.get("/").status_code == 200
    assert Client().post(link).status_code == 410


@pytest.mark.parametrize(
    ("wanted", "lands"), [("/account/tokens/", "/account/tokens/"), ("//a.test/", "/"), ("x", "/")]
)
def test_a_login_link_leads_on_only_to_our_own_pages(client, wanted, lands):
    link = make_login_link(ensure_user("owner"))
    assert client.post(f"{link}?next={wanted}").url == lands


def test_a_login_link_expires(client):
    link = make_login_link(ensure_user("owner"))
    LoginLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(link).status_code == 410


def test_a_person_sets_a_password_and_logs_in_with_it(client):
    client.post(make_login_link(ensure_user("owner")))
    chosen = "four unlikely words here"
    client.post(reverse("password"), {"new_password1": chosen, "new_password2": chosen})
    visitor = Client()
    page = visitor.get(reverse("tokens"), follow=True).text
    fields = dict(re.findall(r'<input type="\w+" name="(\w+)"(?: value="([^"]*)")?', page))
    assert fields.keys() == {"csrfmiddlewaretoken", "username", "password", "next"}
    refused = visitor.post(reverse("login"), fields | {"username": "owner", "password": "wrong"})
    assert "Please enter a correct username and password" in refused.text
    given = fields | {"username": "owner", "password": chosen}
    assert visitor.post(reverse("login"), given).url == reverse("tokens")


def test_a_token_is_shown_once_stored_hashed_and_dead_once_revoked(client, project):
    user = ensure_user("builder")
    grant(user, [Role.BUILDER], project=project)
    client.force_login(user)
    page = client.post(reverse("tokens"), {"name": "laptop"}, follow=True)
    [secret] = re.findall(r'id="secret">([^<]+)', page.text)

    assert me(secret).json()["projects"][0]["roles"] == ["builder"]
    assert secret not in client.get(reverse("tokens")).text
    assert secret not in str(Token.objects.values().get())
    client.post(reverse("revoke-token", args=[Token.objects.get().public_id]))
    assert me(secret).status_code == 401


def test_a_projects_draws_cannot_be_seeded_again():
    owner = ensure_user("owner")
    assert ensure_project("a", actor=owner, seed=1) == ensure_project("a", actor=owner)
    with pytest.raises(BadInput, match="fixed already"):
        ensure_project("a", actor=owner, seed=2)
