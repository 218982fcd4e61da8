import html
import re

import pytest
from django.urls import reverse

from accounts.actions import ensure_user, grant, make_token
from accounts.models import Role
from tests.web.summaries import add_batch

IDLE, BOTH = {"flags": "|idle|"}, {"flags": "|idle|state_jump|"}


def decided(by, verdict, flags, count=1):
    return [flags | {"decided_by": by, "verdict": verdict}] * count


@pytest.fixture
def boss(project, client):
    grant(user := ensure_user("boss"), [Role.CUSTOMER], project=project)
    client.force_login(user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {make_token('tests', actor=user)}"
    add_batch(
        project,
        [
            *decided("expert", "reject", BOTH, 5),
            *decided("import", "rework", IDLE, 3),
            *decided("expert", "keep", IDLE, 2),
            *decided("expert", "keep", {"flags": ""}, 10),
            # None of these is an expert's word.
            *(line for by in ("gate", "panel", "customer") for line in decided(by, "reject", IDLE)),
            IDLE,
            IDLE | {"current": False},
            {"badness": None},
        ],
    )
    return client


def test_precision_counts_only_what_experts_judged_and_has_an_exact_interval(boss, project):
    other = add_batch(project, [{"flags": "|clock|"}], name="Tuesday")
    url = reverse("api-checks", args=[project.public_id])
    report = boss.get(url).json()
    assert (report["episodes"], report["counted"], report["flagged"]) == (26, 25, 15)
    assert (report["base_rate"]["dropped"], report["base_rate"]["judged"]) == (8, 20)
    idle, jump, clock, *_ = report["checks"]
    assert [one["flagged"] for one in (idle, jump, clock)] == [14, 5, 1]
    # Clopper and Pearson's interval for 8 of 10, and for 5 of 5 its closed form.
    expected = {"judged": 10, "dropped": 8, "share": 0.8, "low": 0.4439, "high": 0.9748}
    assert idle["precision"] == pytest.approx(expected, abs=1e-4)
    assert (jump["precision"]["low"], jump["precision"]["high"]) == (pytest.approx(0.025**0.2), 1)
    assert clock["precision"] is None
    assert boss.get(url, {"batch": other.public_id}).json()["flagged"] == 1


def test_each_count_links_to_a_list_of_as_many_episodes(boss, project):
    page = boss.get(reverse("checks", args=[project.public_id])).text
    links = re.findall(r'href="([^"]*/episodes/\?[^"]*)">(\d+)', page)
    assert len(links) == 8
    for link, count in links:
        assert boss.get(html.unescape(link)).context["page"].paginator.count == int(count), link
