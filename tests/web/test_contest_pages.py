import html
import re
from datetime import timedelta

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from accounts.actions import ensure_user, tell
from accounts.models import Notice, Role
from batches.models import Batch
from contests.certifying import BUILDER_RUN_CAVEAT
from contests.models import Round
from judgments.models import Judgment, Pulse
from reviews.models import Gold, Placement
from tests.building import Builder, close, hold_contest, prepare
from tests.web.labelling import KEEP, customer, label, press, read, url, words
from web.contests.urls import of_contests

MARKUP = '<b onclick="x">&'


def terms(world, **changes):
    return {
        "batch": world.batches[0].public_id,
        "name": "Cups",
        "seats": 2,
        "closes_at": f"{timezone.now() + timedelta(days=2):%Y-%m-%dT%H:%M}",
        "attempts": 4,
        "seats_per_builder": 1,
        "run_hours": 6,
        "who": "all",
        "admits_new_versions": "on",
        "planned": f"{world.batches[0].public_id} True",
        "open": "",
    } | changes


def marked_up(world, name, **says):
    builder = Builder(world, name, **says)
    builder.digest = builder.register(f"{name} 2", name=MARKUP).json()["digest"]
    return builder


def test_a_contest_runs_from_its_form_to_a_certificate(world):
    prepare(world, ranking=5, sealed=8)
    assert "No contest yet" in read(world, "contests")
    assert re.search("can prove a ceiling of 40% .* Only just", read(world, "contest-new"))
    assert "Taking entries" in press(world, "contest-new", **terms(world, name=MARKUP))
    contest = Round.objects.get()
    this = contest.public_id
    assert (contest.seats, contest.attempts, contest.run_within) == (2, 4, timedelta(hours=6))
    right, lax = marked_up(world, "ann"), Builder(world, "lax", bad="keep")
    idle = Builder(world, "idle", good="abstain", bad="abstain")
    for builder in (idle, lax, right):
        builder.compete(contest)

    page = customer(world).get(url(world, "contest", this))
    text = words(page)
    assert re.search(f"1 {MARKUP} ann .*? 0 of 5 0% ≤ 45.1% 100% too few 0%", text)
    assert re.search("2 lax .*? 5 of 5 100% ≤ 100% .* 3 idle", text)
    assert "Automation against the ceiling estimate" in text
    [link] = re.findall(r'href="([^"]*misses/[^"]*)">5<', page.text)
    listed = customer(world).get(link := html.unescape(link))
    ranking = Gold.objects.filter(placement__pool="ranking", judgment__verdict="reject")
    assert set(re.findall(r"source-\w+-\d+", listed.text)) == {g.episode.name for g in ranking}

    def analysis():
        return read(world, "contest", this).partition("Leaderboard")[2].partition("How a")[0]

    before = analysis()
    assert "sealed pool is frozen" in press(world, "contest-close", this)
    right.work()
    lax.work()
    world.settle()
    assert "32 of 48 answers are in" in read(world, "contest", this)
    assert analysis().strip() == before.strip()
    assert customer(world).get(url(world, "contest-certificate", this)).status_code == 404
    idle.work()
    world.settle()

    contest.refresh_from_db()
    certificate = read(world, "contest-certificate", this)
    for said in (
        "Task not completed 0 of 8 0 37% 40%",
        "kept when 1 of 1 vote Keep",
        "rank 1 , so its level is 0.025",
        "26 labelled once. Imported labels are taken as a random draw",
        f"record {contest.record.index} of",
        f"{right.digest} serving",
        BUILDER_RUN_CAVEAT,
    ):
        assert said in certificate
    assert BUILDER_RUN_CAVEAT in read(world, "project")
    assert "cannot be cancelled" in press(world, "contest-cancel", this)

    for route in of_contests:
        address = url(world, route.name, *[this] * len(route.pattern.converters))
        method = "get" if address.endswith("/") else "post"
        address += link[link.index("?") :]
        seen = getattr(customer(world), method)(address, follow=True)
        assert (seen.status_code, MARKUP in seen.text) == (200, False), address
    assert customer(world).get(url(world, "contest-misses", this, of="x")).status_code == 404


def test_the_form_names_each_fault_and_invites_only_those_ticked(world):
    prepare(world, ranking=1, sealed=1)
    ann, _ = Builder(world, "ann"), Builder(world, "bob")

    def refusal(**changes):
        response = customer(world).post(url(world, "contest-new"), terms(world, **changes))
        assert response.status_code == 400
        return words(response)

    assert "deadline in the future" in refusal(closes_at="2020-01-01T00:00")
    assert "less than or equal to 5" in refusal(seats=6)
    assert "Select a valid choice" in refusal(invited=ensure_user("nobody").public_id)
    assert "valid" in refusal(batch="x")
    assert "Admit only them" in refusal(invited=ann.user.public_id)
    assert "Read the plan" in refusal(planned="another batch")
    assert not Round.objects.exists()
    press(world, "contest-new", **terms(world, who="invited", invited=ann.user.public_id))
    assert "Another contest is under way" in refusal()

    home = {name: world.client(name, Role.BUILDER).get("/") for name in ("ann", "bob")}
    assert "Cups is open to you until" in words(home["ann"])
    assert "No contest is open to you" in words(home["bob"])
    assert all(f'href="{reverse(to)}"' in home["bob"].text for to in ("tokens", "api-docs"))


def test_the_planner_freezes_finished_work_and_prices_the_rest_in_hours(world):
    world.add("good", 2)
    prepare(world, ranking=1, sealed=1)
    assert "28 more labels . Experts have labelled nothing" in read(world, "contest-new")
    label(world, world.client("owner"), *KEEP)
    Judgment.objects.filter(source="expert").update(seconds=360)
    text = press(world, "contest-new")
    assert Gold.objects.count() == 6
    assert "42 more labels , or 4.2 expert hours" in text
    assert "only 0 left to label" in text


def test_a_contest_short_of_gold_waits_and_can_certify_the_drop_side_alone(world):
    good = world.add("good", 7, label="keep,")
    prepare(world, ranking=2, sealed=1)
    Placement.objects.filter(gold__episode__name__in=good).update(pool="sealed")
    contest, builder = hold_contest(world), Builder(world)
    this = contest.public_id
    builder.compete(contest)
    text = read(world, "contest", this)
    assert "0 of 2 too few" in text
    assert "of 2 0%" not in text
    assert "too little sealed gold to certify Keeps" in text
    for _ in range(2):
        text = press(world, "contest-close", this)
        assert "sealed pool stays shut" in text
        assert "A sealed pool opens once" in text
    status = read(world, "project")
    assert ("of class Task not completed" in status, "task_not_" in status) == (True, False)
    assert "It kept no critical episode" in read(
        world, "contest-misses", this, of=contest.candidates.get().public_id
    )
    assert "sealed pool is frozen" in press(world, "contest-close", this, drop_side_alone="")
    builder.work()
    world.settle()
    assert "This panel may not keep" in read(world, "contest-certificate", this)


def test_built_in_evaluators_enter_once_and_cancelling_spares_the_sealed_pool(world):
    this = hold_contest(prepare(world, ranking=1, sealed=1)).public_id
    for _ in range(2):
        text = press(world, "contest-built-in", this)
        assert "Entered rules." in text
        assert "forest did not enter" in text
    assert Round.objects.get().candidates.count() == 1
    assert "1 rules" in read(world, "contest", this)
    assert "was cancelled, and certified nobody" in press(world, "contest-cancel", this)
    assert Placement.objects.filter(pool="sealed").count() == 2
    assert "takes no more entries" in press(world, "contest-built-in", this)


def test_a_round_held_by_a_run_is_listed(world):
    world.add_gold()
    world.enter()
    world.run()
    assert re.search("Round of .* held by Keepset A panel is certified", read(world, "contests"))
    assert BUILDER_RUN_CAVEAT not in read(world, "contest", Round.objects.get().public_id)


def test_a_notice_shows_to_those_told_until_one_of_them_dismisses_it(world):
    world.add("good")
    world.run()
    builder = world.client("ann", Role.BUILDER)
    tell(world.project, f"For customers {MARKUP}", kind="test", key="1")
    tell(world.project, "For Ann", kind="test", key="1", builder=ensure_user("ann"))
    dismiss = reverse("dismiss", args=[Notice.objects.get(builder=None).pk])
    assert builder.post(dismiss, {"next": "//elsewhere.invalid"}).url == "/"
    for tab in ("project", "gold", "contests"):
        assert f"For customers {MARKUP}" in read(world, tab)
        assert "For Ann" not in read(world, tab)
    assert "For Ann" in words(builder.get("/"))
    assert "For customers" not in words(builder.get("/"))
    assert customer(world).post(dismiss, {"next": url(world)}).url == url(world)
    assert "For customers" not in read(world)


def test_a_batch_held_up_by_a_silent_seat_offers_the_choice(world, monkeypatch):
    [live] = world.add("good")
    contest = hold_contest(prepare(world, ranking=1, sealed=8))
    builder, batch = marked_up(world, "ann"), world.batches[0].public_id
    builder.compete(contest)
    close(world, contest)
    builder.work()
    world.settle()
    assert "silent seat" not in read(world, "project")
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    # Or the hour would pass for an outage of ours.
    Pulse.objects.update(at=later)
    assert f"Held up by a silent seat. {MARKUP} owes 1 vote" in read(world, "project")

    assert "Choose whether to hold" in press(world, "when-silent", batch, choice="x")
    press(world, "when-silent", batch, choice="hold")
    assert Batch.objects.get().when_silent == "hold"
    press(world, "when-silent", batch, choice="experts")
    assert "silent seat." not in read(world, "project")
    assert label(world, world.client("owner"), *KEEP) == 1
    assert world.decided(live) == ("keep", "expert")


def test_the_planner_warns_when_gold_can_certify_keeping_but_not_dropping():
    def card(lacking):
        forecast = {
            "plan": {"enough": True, "gold_keeps": {"more": lacking}},
            "batch": {"rubric": {"definition": {"ceilings": {"false_accept": 0.25}}}},
        }
        return render_to_string("web/contests/_plan.html", {"forecast": forecast})

    assert "keeping only" in card(lacking=1)
    assert "keeping only" not in card(lacking=0)
