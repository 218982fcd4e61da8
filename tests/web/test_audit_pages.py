import csv
import html
import io
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from audits.models import Alarm, Evidence
from batches.models import Batch, Intake
from bench.detectors import wealth
from contests.models import Panel
from episodes.models import Episode
from evaluators.models import EvaluatorVersion
from exports.wording import about_automation
from judgments.models import Assignment
from tests.auditing import convict, review, seat, submit, vote
from tests.web.labelling import customer, press, read, url, words
from web.audits.chart import Stream, chart_of

MARKUP = '=<b onclick="x">&'
KEEPS_ALL = {"bad": "keep"}


def mark_up():
    EvaluatorVersion.objects.update(name=MARKUP)
    Batch.objects.update(name=MARKUP)


def follow(world, page, pattern):
    link = re.search(f'href="([^"]*{pattern}[^"]*)"', page.text)[1]
    response = customer(world).get(html.unescape(link))
    assert response.status_code == 200
    assert MARKUP not in response.text
    return response


def queries(world):
    client = customer(world)
    with CaptureQueriesContext(connection) as made:
        page = client.get(url(world, "audits"))
    return len(made), len(page.content)


def test_misses_lead_to_an_alarm_and_a_recall_that_customers_can_follow(world):
    [ann] = seat(world, "ann", replay_rate=1)
    assert "No alarm" not in read(world, "audits")
    ann.says |= KEEPS_ALL | {"good": "reject:task_not_completed"}
    audited, *_ = submit(world, bad=3)
    Intake.objects.filter(episode__name=audited).update(audited=True)
    vote(world, ann)
    batch = Batch.objects.latest("pk")
    before = read(world, "audits") + read(world, "release")
    assert "13 of 16 replays left" in before
    assert "Fresh audits are off" in before
    assert "No alarm" in before
    assert ("Fresh: none yet" in before, "0 of 0" in before) == (True, False)
    assert "running out" not in before
    assert audited not in before
    spares = Assignment.objects.filter(state="spare")
    spares.exclude(pk=spares.first().pk).update(state="withdrawn")
    assert "1 of 16 replays left Replays are running out" in read(world, "audits")
    spares.update(state="withdrawn")
    assert "No replays are left" in read(world, "audits")

    review(world)
    mark_up()
    tab = customer(world).get(url(world, "audits"))
    assert re.search(r'points="40,\d+( \d+,\d+)+"/>\s*<path d="M40 \d+h0"', tab.text)
    opened = follow(world, follow(world, tab, r"misses/\?of=\w"), r"audits/misses/\d")
    assert re.search(f"{audited} .* Experts reject .*Task not.*{MARKUP} keep", words(opened))
    assert "<video" in opened.text
    whole = follow(world, follow(world, tab, r"misses/\?of=&amp;class"), r"audits/misses/\d")
    assert "Misses of the whole panel" in words(whole)
    home = customer(world).get(url(world, "project"), {"batch": batch.public_id})
    assert audited in words(follow(world, home, "audits/panels/[^/]*/misses/"))
    replayed = Evidence.objects.filter(source="replay").first()
    text = read(world, "audit-miss", replayed.pk)
    assert re.search(f"Replay 1 .* Experts (keep|reject) .*{MARKUP} (?!\\1)(keep|reject)", text)
    miss = Evidence.objects.exclude(seat=None).get(source="fresh")

    convict(panel=miss.panel)
    world.settle()
    alarm = Alarm.objects.get()
    count = alarm.recalled.count()
    assert count == 2
    tab = customer(world).get(url(world, "audits"))
    assert MARKUP not in tab.text
    for said in ("Serving", "drift begins", "held to 40%", "The panel may no longer keep"):
        assert said in words(tab)
    recalls = f"Decisions recalled after an alarm: {count}. Still with experts: {count}."
    assert recalls in about_automation(batch)
    assert recalls in read(world, "project")
    overview = customer(world).get(url(world, "project"))
    assert "2 decisions recalled" in words(follow(world, overview, "alarms/"))
    assert "Its Keeps are recalled however old" in read(world, "alarm", alarm.public_id)
    this = alarm.panel.round.public_id
    assert "may no longer keep" in read(world, "contest-certificate", this)

    def table():
        response = customer(world).get(url(world, "alarm-recalled", alarm.public_id))
        return list(csv.DictReader(io.StringIO(response.getvalue().decode())))

    assert [(row["batch"], row["verdict"]) for row in table()] == [
        (f"'{MARKUP}", "pending")
    ] * count
    review(world)
    assert {(row["verdict"], row["decided_by"]) for row in table()} == {("reject", "expert")}
    text = read(world, "alarm", alarm.public_id)
    assert re.search(r"it kept (\d+) of the last \1 episodes of class Task not completed", text)
    assert all(f"{row['episode']} {MARKUP} reject by expert" in text for row in table())

    few = queries(world)
    fields = {"panel": miss.panel, "seat": miss.seat, "stratum": miss.stratum, "source": "replay"}
    missed = [n % 5 == 0 for n in range(1500)]
    Evidence.objects.bulk_create(
        Evidence(
            **fields, number=n, missed=m, wealth=w, episode=miss.episode, voted_at=miss.voted_at
        )
        for n, (m, w) in enumerate(zip(missed, wealth(missed, 0.3), strict=True), 4)
    )
    many = queries(world)
    assert many[0] == few[0]
    assert many[1] < few[1] + 5000

    Intake.objects.filter(episode=miss.episode).update(decision=None)
    assert customer(world).get(url(world, "audit-miss", miss.pk)).status_code == 404
    listed = read(world, "audit-misses", this, of=ann.digest, **{"class": miss.stratum})
    assert miss.episode.name not in listed
    assert "before experts again" in listed

    other = EvaluatorVersion.objects.get(digest=ann.register("two", name="two").json()["digest"])
    miss.panel.seats.create(version=other)
    convict(miss.seat)
    certificate = read(world, "contest-certificate", this)
    assert f"Audits have unseated {MARKUP}." in certificate
    assert "The other seats serve on" in certificate
    assert "no longer serves" not in certificate
    miss.panel.seats.filter(version=other).update(unseated=alarm.record)
    assert "no longer serves. Audits have ended" in read(world, "contest-certificate", this)
    assert "The panel may no longer drop: too few seats are left." in about_automation(batch)


def test_a_draw_for_gold_says_that_a_recall_cut_it_short(world):
    [ann] = seat(world, "ann")
    submit(world, good=3)
    vote(world, ann)
    convict(panel=Panel.objects.get())
    world.settle()
    said = press(world, "gold-draw", Batch.objects.latest("pk").public_id, count=3)
    assert "Nothing was drawn. The draw stops at a recalled episode" in said


def test_the_gates_errors_open_on_their_episodes(world):
    world.rubric = world.rubric.replace("fresh_rate: 0", "fresh_rate: 1")
    world.rubric += "checks: {least_px: 4000}\ngates: [{check: low_resolution}]\n"
    world.add("good")
    world.add("bad")
    world.run(no_round=True)
    review(world)
    tab = customer(world).get(url(world, "audits"))
    assert "No panel to audit yet" in words(tab)
    assert "Experts kept 1 of 2 that gates drop" in words(tab)
    shown = words(follow(world, tab, "gates/"))
    assert [e.name for e in Episode.objects.all() if e.name in shown] == ["source-good-000"]
    assert "gate on low_resolution" in shown


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(1, 100))
def test_a_thinned_line_stays_light_and_keeps_its_peak(pattern, repeats):
    missed = pattern * repeats
    path = wealth(missed, 0.9)
    [line] = chart_of({"fresh": Stream(path, missed)}, 120).lines
    [peak] = chart_of({"fresh": Stream([max(path)], [False])}, 120).lines
    assert min(y for _, y in line.points) == peak.points[0][1]
    assert len(line.points) <= 150
    assert bool(line.misses) == any(missed)
