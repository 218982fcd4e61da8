"""The release page, and proof on the other pages, through a small team's week."""

import html
import io
import re
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.actions import ensure_user, make_token
from accounts.models import Role
from audits.models import Release
from audits.release.status import labels_owed, statement_of
from batches.clocks import level_of
from batches.models import Batch, Intake
from batches.panels.shortlist import shortlist_of
from batches.totals import Totals
from contests.models import Panel, Round
from judgments.models import Judgment
from records.release_bound import Reading, Stream
from reviews.models import Gold
from rubrics.actions import publish
from rubrics.queries import rubric_in_use
from tests import daily
from tests.auditing import convict
from tests.web.labelling import FAILED, correction, customer, press, read, url, words
from tests.web.releasing import MARKUP, two_days
from tests.web.summaries import add_batch
from web.release.evidence import charts_of
from web.release.spared import BOTTOM, RIGHT, TOP, columns_of


def step(world):
    return customer(world).get(url(world, "project")).context["step"]


def listed(world, user="boss", **query):
    token = {"Authorization": f"Bearer {make_token('tests', actor=ensure_user(user))}"}
    reply = customer(world).get(url(world, "api-episodes", limit=500, **query), headers=token)
    return reply.json()["episodes"]


def stop(world, release, **said):
    return words(customer(world).post(url(world, "release-stop", release), said, follow=True))


def words_to_sign(world, release):
    page = customer(world).get(url(world, "release-stop", release))
    return html.unescape(re.search('name="statement" value="([^"]+)"', page.text)[1])


def test_an_empty_project_is_told_to_add_a_dataset(world, project):
    world.project = project
    assert "Add a dataset to begin" in read(world, "release")
    assert "none was started" in press(world, "release-begin")


def test_before_a_panel_it_says_how_many_labels_of_which_kind(world):
    world.rubric = daily.RUBRIC
    world.enter()
    daily.record(world, good=6, bad=3)
    text = read(world, "release")
    assert "At least 40 more labels until a panel can start" in text
    assert "20 more with the same critical failure" in text
    assert "0 episodes spared of 9" in text
    assert "No review has been timed" in text
    assert "Start the release" not in text

    daily.label(world)
    text = read(world, "release")
    # One label in three has been a failure, and 17 are lacking.
    assert "About 51 more labels until a panel can start, or about 26 min" in text
    assert "17 more with Task not completed 3 of 20 14 more that experts keep 6 of 20" in text
    assert "you can export with no release" in text

    assert "Off" in read(world, "contests")
    assert "Sealed gold stays shut until" in press(world, "save-sealed", saves="yes")
    assert "saved for a contest, which slows qualifying" in read(world, "release")
    assert "Choose whether" in press(world, "save-sealed", saves="perhaps")
    assert shortlist_of(world.project).saves_sealed
    text = press(world, "save-sealed", saves="no", next=url(world, "release"))
    assert "About 51 more labels" in text
    assert "slows qualifying" not in text


def test_a_large_projects_estimate_comes_from_a_job_and_says_when_it_was_made(world, monkeypatch):
    two_days(world)
    live = customer(world).get(url(world, "release")).context["outlooks"]
    monkeypatch.setattr("audits.release.estimates.MOST_AT_ONCE", 0)
    assert "Keepset is working out how many labels" in read(world, "release")
    world.settle()
    page = customer(world).get(url(world, "release"))
    assert page.context["outlooks"] == live
    assert "These figures are as of" in words(page)
    assert "up to date" not in words(page)
    monkeypatch.setattr("audits.release.estimates._last_record", lambda _: 0)
    assert "Keepset is bringing them up to date" in read(world, "release")


def test_one_button_leads_to_the_signed_words_and_every_page_shows_the_proof(world):
    two_days(world)
    automatic = Intake.objects.filter(decision__decided_by="panel")
    spared = automatic.count()
    page = customer(world).get(url(world, "release"))
    text = words(page)
    assert MARKUP not in page.text
    assert f"{spared / 2:.0f} min spared on {spared} episodes" in text
    assert re.search(r"Keeps episodes with Task not completed 0 of 2\d in held-back gold", text)
    assert re.search(r"About \d+ more labels to release", text)
    assert "This cannot be undone" in text
    first, second = page.context["columns"]
    assert first.peoples_share > 0.5 > second.peoples_share
    assert step(world).sentence == f"Start a release, to prove {spared} decisions."
    overview = read(world, "project")
    assert f"{spared} unproved of the panel" in overview
    assert "Critical false accepts" not in overview
    unproved = listed(world, proof="unproved")
    assert (len(unproved), listed(world, proof="proved")) == (spared, [])
    assert "Nothing bounds this decision" in read(world, "episode", unproved[0]["digest"])

    Batch.objects.update(state="paused")
    assert "It cannot start yet" in read(world, "release")
    assert "Resume it first" in press(world, "release-begin")
    Batch.objects.update(state="running")
    assert "The release has started" in press(world, "release-begin")
    release = Release.objects.get()
    assert press(world, "release-begin").count("wait for experts now") == 1
    assert f"{labels_owed(release)} wait for experts now" in read(world, "release")
    assert step(world).sentence.startswith("A release is under way, with about")
    for route in ("release-record", "release-bundle"):
        assert customer(world).get(url(world, route, release.public_id)).status_code == 404

    while daily.label(world):
        pass
    release = Release.objects.get()
    page = customer(world).get(url(world, "release"))
    assert html.unescape(re.search('id="statement".*?>(.*?)<', page.text)[1]) == statement_of(
        release
    )
    assert "Ceilings proved" in words(page)
    # In the notice and on the page by its title, and by its id only in the signed words.
    assert re.findall(r"with failure ([^,]+),", page.text) == [
        *["Task not completed"] * 2,
        "task_not_completed",
    ]
    charts = page.context["latest"].charts
    assert [(one.passes, len(one.points)) for one in charts] == [(True, len(release.readings))] * 2
    record = customer(world).get(url(world, "release-record", release.public_id))
    assert record.json() == release.delivery.record.statement
    bundle = customer(world).get(url(world, "release-bundle", release.public_id)).getvalue()
    lines = zipfile.ZipFile(io.BytesIO(bundle)).read("records.jsonl").decode()
    assert re.search(f'"index": ?{release.delivery.record.index},', lines)
    assert "signed already" in stop(world, release.public_id)

    released = listed(world, proof="release")
    assert {(row["proof"], row["stopped_early"]) for row in released} == {("release", False)}
    assert (len(released), listed(world, proof="unproved")) == (automatic.count(), [])
    assert f"None unproved of the panel’s {len(released)} decisions" in read(world, "project")
    assert step(world).button == "Export"
    episode = customer(world).get(url(world, "episode", released[0]["digest"]))
    assert url(world, "release-detail", release.public_id) in episode.text

    assert "Tell them this too" not in read(world, "release")
    press(world, "rule", released[0]["digest"], verdict="keep")
    assert "1 of the decisions that it proved has been recalled" in read(world, "release")
    convict(panel=Panel.objects.get())
    text = read(world, "release-detail", release.public_id)
    assert "An alarm followed it: The panel may no longer keep" in text


def test_a_class_that_was_never_seen_is_warned_of_before_the_release(world):
    two_days(world)
    assert "nothing would stay spared" not in read(world, "release")
    rubric = rubric_in_use(world.project).definition
    unseen = rubric.reason("task_not_completed").model_copy(update={"id": "spilled"})
    added = rubric.model_copy(update={"reasons": (*rubric.reasons, unseen)})
    publish(added, project=world.project, actor=ensure_user("boss"))
    assert "nothing would stay spared" in read(world, "release")


def test_stopping_signs_the_words_that_were_shown_and_every_page_says_so(world):
    two_days(world)
    press(world, "release-begin")
    release = Release.objects.get().public_id
    shown = words_to_sign(world, release)
    assert re.search(r"at most 10% and \d+ more were kept.* stopped early", shown)

    daily.label(world)
    assert "has changed since you read it" in stop(world, release, statement=shown)
    assert Release.objects.get().stopped_by is None
    shown = words_to_sign(world, release)
    assert "its statement is signed" in stop(world, release, statement=shown)
    world.settle()
    assert statement_of(Release.objects.get()) == shown

    world.project.notices.update(dismissed=True)
    [row, *_] = listed(world, proof="release")
    assert row["stopped_early"]
    gold = Gold.objects.filter(judgment__verdict="keep").earliest("pk")
    press(world, "gold-piece", gold.pk, **correction("reject", FAILED))
    for route, *subject in (
        ["release"],
        ["release-detail", release],
        ["project"],
        ["episode", row["digest"]],
        ["gold-piece", gold.pk],
    ):
        assert "stopped early" in read(world, route, *subject).lower(), route
    assert "stopped early" in read(world, "episodes", proof="proved")


def test_a_customer_who_is_an_expert_cannot_pick_out_the_samples(world):
    two_days(world)
    press(world, "release-begin")
    [escalated] = daily.record(world, unclear=1)
    both = world.client("both", Role.CUSTOMER, Role.EXPERT)
    samples = Intake.objects.filter(sent_for="release").select_related("episode")
    names = {one.episode.name for one in samples}
    pending = listed(world, "both", verdict="pending")
    assert {row["name"] for row in pending} == names | {escalated}
    assert {(row["proof"], row["decided_by"]) for row in pending} == {("", "")}
    assert names <= {row["name"] for row in listed(world, proof="unproved")}
    assert names.isdisjoint(row["name"] for row in listed(world, "both", proof="unproved"))

    def panel_of(intake):
        page = both.get(url(world, "episode", intake.episode.digest))
        return re.search("Not decided yet.*?(Findings|Metadata)", words(page))[0]

    assert panel_of(samples[0]) == panel_of(world.intake(escalated))
    for route, *subject in (["release"], ["release-stop", Release.objects.get().public_id]):
        text = both.get(url(world, route, *subject)).text
        assert not any(one.episode.name in text or one.episode.digest in text for one in samples)


def test_qualifying_rounds_have_their_own_pages_and_drown_no_list(world):
    two_days(world)
    first = Round.objects.filter(state="qualified").latest("pk")
    text = read(world, "contest", first.public_id)
    assert "A panel has qualified" in text
    assert "gives estimates and no certificate" in text
    for route in ("contest-close", "contest-cancel", "contest-built-in"):
        assert customer(world).post(url(world, route, first.public_id)).status_code == 404
    assert (
        customer(world).get(url(world, "contest-certificate", first.public_id)).status_code == 404
    )
    assert "Held to its own bounds on held-back gold" in read(world, "audits")
    assert "No misses to show" in read(
        world, "audit-misses", first.public_id, **{"class": "task_not_completed"}
    )

    def queries(route):
        client = customer(world)
        with CaptureQueriesContext(connection) as made:
            assert client.get(url(world, route)).status_code == 200
        return len(made)

    def hold_rounds(*states):
        for state in states:
            held = first.rubric.rounds.create(qualifying=True, state=state, classes=first.classes)
            held.gold.create(gold=Gold.objects.earliest("pk"), pool="ranking")
            if state == "qualified":
                panel = Panel.objects.create(round=held, content=first.panel.content)
                panel.seats.create(version=first.panel.seats.get().version)
            assert held.get_state_display().capitalize() in read(world, "contest", held.public_id)

    hold_rounds("voting", "cancelled", "nobody_qualified", "unchanged", *["qualified"] * 3)
    few = [queries(route) for route in ("contests", "audits")]
    hold_rounds(*["qualified"] * 3)
    assert [queries(route) for route in ("contests", "audits")] == few
    text = read(world, "contests")
    assert "No contest yet" in text
    assert text.count("Round of") == 3
    assert read(world, "qualifying-rounds").count("Round of") == Round.objects.count()
    assert read(world, "gold-piece", Gold.objects.earliest("pk").pk).count("qualifying round") == 1

    Judgment.objects.filter(source="expert").update(seconds=None)
    assert "nothing to work out hours from" in read(world, "release")


def test_evidence_is_drawn_above_its_line_exactly_when_it_reaches_it():
    def reading(level, **more):
        stream = Stream(kind="failure", ceiling=0.05, risk=0.05, judged=100, unreached=9)
        return Reading(level=level, streams=(stream.model_copy(update=more),))

    [chart] = charts_of([reading(0.5), reading(0.8)], 1)
    assert [point.shown for point in chart.points] == ["5.1", "18.1"]
    assert chart.start_y > chart.points[0].y > chart.points[1].y > chart.line_y
    assert chart.working_x > chart.points[1].x
    assert not chart.passes
    [chart] = charts_of([reading(0.9)], 0.9)
    assert (chart.passes, chart.points[0].y < chart.line_y, chart.working_x) == (True, True, None)
    [chart] = charts_of([reading(level_of(1), judged=10**6)], level_of(1))
    assert (chart.points[0].shown, chart.points[0].y >= 0) == ("over a million", True)
    [chart] = charts_of([reading(0.1, unreached=0)], 0.1)
    assert chart.is_exhausted
    assert charts_of([], 0.1) == []


@pytest.mark.parametrize("count", [1, 30])
def test_each_batch_fills_its_column(project, count):
    deciders = ["expert", "import", "customer", "gate", "panel", "panel", "panel", ""]
    lines = [{"decided_by": who} for who in deciders]
    batches = [add_batch(project, lines, name=f"day {n}") for n in range(count)]
    last = columns_of(batches, Totals.of(project.summaries.all()))[-1]
    assert [(part.who, part.episodes) for part in last.parts] == [
        *{"people": 3, "waiting": 1, "gates": 1, "panel": 3}.items()
    ]
    assert (last.peoples_share, last.is_finished) == (3 / 8, False)
    assert sum(part.height for part in last.parts) == pytest.approx(BOTTOM - TOP, abs=0.3)
    assert last.x + last.width <= RIGHT
