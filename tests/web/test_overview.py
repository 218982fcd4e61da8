import json
import random

from django.urls import reverse

from accounts.actions import ensure_user, grant
from accounts.models import Role
from batches.claims import claim_in_logs
from batches.models import Batch
from batches.stored_totals import fold
from batches.totals import Totals
from episodes.formats.discover import open_dataset
from tests import needs
from tests.browser.recordings import droid
from tests.web.summaries import add_batch
from web.overview.causes import Causes
from web.overview.scope import Scope


def varied(swaps):
    draw = random.Random(1)
    for n in range(1200):
        new = n // 6 % 5 == 0
        yield {
            "pipeline": "<i>v2" if new else "v1",
            "rig": draw.choice("abcd"),
            "session": str(n // 6),
            "flagged": "|identity_swap|" if draw.random() < (swaps if new else 0.03) else "",
            "claimed": n % 3 > 0,
        }


def test_a_pipeline_that_brings_swaps_stands_out_alone_before_anyone_judges(project):
    uniform = add_batch(project, list(varied(0.03)))
    assert Causes(Scope(project, uniform)).stand_outs == []
    [found] = Causes(Scope(project, add_batch(project, list(varied(0.3))))).stand_outs
    assert found.share.filters == {"pipeline": "<i>v2", "flagged": "identity_swap"}


def test_a_session_whose_episodes_have_all_gone_is_no_group_even_before_a_sweep(project):
    batch = add_batch(project, [{"session": "gone"}, {"session": "here"}])
    fold(project.pk)
    batch.summaries.filter(session="gone").update(current=False)
    assert Causes(Scope(project)).names["session"] == ["here"]


def test_all_reasons_are_those_of_the_status_page_even_if_a_flag_stands_out(project, client):
    add_batch(project, [*varied(0.3), {"verdict": "reject", "reasons": "|bad_hands|"}])
    client.force_login(user := ensure_user("owner"))
    grant(user, [Role.CUSTOMER], project=project)
    for route in ("stand-outs", "causes"):
        page = client.get(reverse(route, args=[project.public_id]))
        assert page.context["stand_outs"]
        assert [reason[1:] for reason in page.context["reasons"]] == [("Bad hands", 1)]


def test_the_funnel_keeps_pending_apart(project):
    lost = {"verdict": "rework", "stage": "tracking", "lost_s": 4, "lost_segments": 1}
    funnel = Totals.of(add_batch(project, [{}, {"verdict": "keep"}, lost]).summaries.all()).funnel
    assert (funnel.decided, funnel.left, funnel.pending) == ((2, 20, 2), (1, 16, 1), (1, 10, 1))


def test_names_stay_text(project, client):
    add_batch(project, [*varied(0.3), {"verdict": "keep", "claimed": False}], name="<i>b")
    client.force_login(user := ensure_user("owner"))
    grant(user, [Role.CUSTOMER], project=project)
    for route in ("project", "causes", "stand-outs", "claims"):
        page = client.get(reverse(route, args=[project.public_id]))
        assert (page.status_code, "<i>" in page.text) == (200, False)


def test_the_next_step_leads_from_labelling_to_a_release_to_the_export(project, client):
    client.force_login(user := ensure_user("boss"))
    grant(user, [Role.CUSTOMER], project=project)

    def home():
        return client.get(reverse("project", args=[project.public_id])).text

    assert "Add a dataset, and" in home()
    batch = add_batch(project, [{}] * 400)
    assert "Have experts label episodes, and a panel can start" in home()
    Batch.objects.update(worst_first=True)
    assert "Switch Monday to random order" in home()
    batch.summaries.update(verdict="keep", decided_by="panel")
    assert "Start a release, to prove 400 decisions" in home()
    batch.summaries.update(proof="release")
    assert "Export 400 kept episodes" in home()


def test_the_next_step_reads_no_label_once_there_are_many(project, client, monkeypatch):
    client.force_login(user := ensure_user("boss"))
    grant(user, [Role.CUSTOMER], project=project)
    add_batch(project, [{}, *[{"verdict": "keep", "decided_by": "expert"}] * 3])
    monkeypatch.setattr("web.overview.qualifying.MOST_READ", 2)
    monkeypatch.delattr("web.release.waiting.readiness")
    assert "The Release page says" in client.get(reverse("project", args=[project.public_id])).text


def test_droids_own_labels_are_read_from_its_logs(tmp_path):
    logs = needs.data("droid-three-cameras") / "annotation/val"
    for episode in open_dataset(droid(tmp_path)).episodes:
        said = json.loads((logs / f"{episode.name}.json").read_text())["success"]
        assert claim_in_logs(episode) is bool(said)


def test_an_episode_that_a_label_file_decides_was_not_settled_without_an_expert(project):
    deciders = ["panel", "gate", "panel", "expert", "import", "import"]
    batch = add_batch(project, [{"verdict": "keep", "decided_by": who} for who in deciders])
    assert Totals.of(batch.summaries.all()).automatic_share == 0.5
