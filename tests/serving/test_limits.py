import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.test import Client, RequestFactory
from django.urls import reverse
from rest_framework.throttling import UserRateThrottle

from accounts import counters, passes
from accounts.actions import ensure_project, ensure_user, make_login_link, make_token
from accounts.addresses import network_of
from accounts.limits import TooMany, try_link

pytestmark = pytest.mark.django_db
PASSWORD = "four unlikely words here"


@pytest.fixture
def ann():
    user = ensure_user("ann")
    user.set_password(PASSWORD)
    user.save()
    return user


def at(number):
    return Client(REMOTE_ADDR=f"192.0.2.{number}")


def log_in(client, password=PASSWORD, name="ann"):
    return client.post(reverse("login"), {"username": name, "password": password})


def guess(client, times, name="ann"):
    return [log_in(client, "wrong", name).status_code for _ in range(times)]


def me(client, token):
    return client.get(reverse("api-me"), headers={"Authorization": f"Bearer {token}"})


def test_guessing_shuts_out_the_guessers_address_alone_and_for_a_while(ann, monkeypatch):
    assert guess(at(1), 11) == [200] * 10 + [429]
    refused = log_in(at(1), name=" ａnn ")
    assert refused.status_code == 429
    assert 800 < int(refused["Retry-After"]) <= 900
    assert "Try again in 15 minutes" in refused.text
    assert log_in(at(2)).status_code == 302
    later = time.time() + 901
    monkeypatch.setattr(time, "time", lambda: later)
    assert log_in(at(1)).status_code == 302


def test_an_unknown_name_is_limited_as_a_known_one_is():
    assert guess(at(1), 11, "nobody") == [200] * 10 + [429]


def test_right_passwords_and_refused_tries_spend_nothing(ann, settings):
    settings.KEEPSET_FAILURES = settings.KEEPSET_FAILURES | {"password for a name": "12 per hour"}
    assert {log_in(at(1)).status_code for _ in range(13)} == {302}
    guess(at(2), 15)
    assert log_in(at(3)).status_code == 302


def test_one_address_cannot_try_name_after_name(settings):
    settings.KEEPSET_FAILURES = settings.KEEPSET_FAILURES | {"password from an address": "3/hour"}
    assert [guess(at(1), 1, name)[0] for name in "abcd"] == [200, 200, 200, 429]


def test_many_addresses_lock_out_neither_a_known_browser_nor_a_link(ann, settings):
    settings.KEEPSET_FAILURES = settings.KEEPSET_FAILURES | {"password for a name": "4 per hour"}
    hers, strangers = at(1), at(2)
    log_in(hers)
    hers.post(reverse("logout"))
    strangers.post(make_login_link(ensure_user("stranger")))
    assert [guess(at(number), 1)[0] for number in range(1, 6)] == [200] * 4 + [429]
    assert log_in(strangers).status_code == 429
    assert at(9).post(make_login_link(ann)).status_code == 302
    assert log_in(hers).status_code == 302
    assert guess(hers, 11) == [200] * 10 + [429]


def test_a_browser_is_known_only_until_the_password_changes(ann):
    log_in(earlier := at(1))
    ann.set_password(PASSWORD)
    ann.save()
    guess(at(1), 10)
    assert log_in(earlier).status_code == 429


def test_wrong_links_of_every_kind_share_an_allowance_and_no_right_one_is_spent(ann):
    project = ensure_project("cups", actor=ann)
    links = [make_login_link(ann), passes.invite("bo", ["expert"], project=project, actor=ann)]
    guesser = at(1)
    for _ in range(10):
        assert guesser.post("/login/wrong/").status_code == 410
        assert guesser.get("/join/wrong/").status_code == 410
    for link in links:
        refused = guesser.post(link)
        assert (refused.status_code, "Retry-After" in refused) == (429, True)
    assert [at(2).post(link).status_code for link in links] == [302, 200]


def test_tries_that_come_at_once_do_not_outrun_the_limit():
    request, checked = RequestFactory().get("/"), []

    def attempt(_):
        with suppress(TooMany):
            try_link(request, lambda: checked.append(time.sleep(0.05)))

    with ThreadPoolExecutor(40) as threads:
        list(threads.map(attempt, range(40)))
    assert len(checked) == 20


def test_wrong_tokens_shut_an_address_to_all_but_those_that_have_worked_there(ann):
    used, unused = (make_token(name, actor=ann) for name in ("used", "unused"))
    office = at(1)
    me(office, used)
    assert [me(office, "wrong").status_code for _ in range(21)] == [401] * 20 + [429]
    refused = me(office, unused)
    assert (refused.json()["errors"][0]["code"], "Retry-After" in refused) == ("throttled", True)
    assert (me(office, used).status_code, me(at(2), unused).status_code) == (200, 200)


def test_a_persons_tokens_share_one_rate_across_processes(ann, redis, monkeypatch):
    monkeypatch.setattr(UserRateThrottle, "THROTTLE_RATES", {"user": "2/minute"})
    statuses = []
    for number in range(3):
        counters.alone.cache_clear()
        statuses.append(me(at(number), make_token("tests", actor=ann)).status_code)
    assert statuses == [200, 200, 429]
    assert me(at(1), make_token("tests", actor=ensure_user("bo"))).status_code == 200


def test_without_redis_people_log_in_and_each_process_still_limits(ann, redis):
    redis.crash()
    assert log_in(at(2)).status_code == 302
    assert guess(at(1), 11) == [200] * 10 + [429]
    redis.start()
    guess(at(3), 10)
    counters.alone.cache_clear()
    assert guess(at(3), 1) == [429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "network"),
    [
        (0, "192.0.2.1", "10.0.0.1"),
        (1, "", "10.0.0.1"),
        (1, "198.51.100.7, 192.0.2.1", "192.0.2.1"),
        (2, "198.51.100.7, 192.0.2.1, 10.0.0.2", "192.0.2.1"),
        (2, "192.0.2.1", "192.0.2.1"),
        (1, "192.0.2.1:4711", "192.0.2.1"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
        (1, "[2001:db8:1:2:3::4]:4711", "2001:db8:1:2::/64"),
        (1, "unknown", "10.0.0.1"),
    ],
)
def test_only_what_our_own_proxies_say_of_a_caller_counts(settings, proxies, forwarded, network):
    settings.KEEPSET_PROXIES = proxies
    request = RequestFactory().get("/", REMOTE_ADDR="10.0.0.1", HTTP_X_FORWARDED_FOR=forwarded)
    assert network_of(request) == network
