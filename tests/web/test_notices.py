"""A notice goes when its cause has gone."""

import re
from pathlib import Path

from accounts.actions import tell
from contests.models import Round
from evaluators.actions import JUDGE
from jobs.models import Job
from judgments.models import Assignment
from tests.web.labelling import customer, read, url
from web.notices.standing import CAUSES, NEWS
from web.templatetags.notices import KINDS


def test_every_kind_of_notice_is_either_news_or_asked_about_its_cause():
    apps = [one for one in Path(__file__).parents[2].iterdir() if (one / "models.py").exists()]
    sources = " ".join(file.read_text() for app in apps for file in app.rglob("*.py"))
    told = set(re.findall(r'kind="(\w+)",\s+key=', sources))
    assert told == {*CAUSES, *NEWS} == set(KINDS)


def test_a_notice_shows_only_while_its_cause_holds(world):
    world.add("good")
    world.run()
    project, asked, judge = world.project, Assignment.objects.get(), "a" * 64
    Assignment.objects.update(judge=judge)
    held = Job.objects.create(task=JUDGE, subject=asked.pk, project=project.pk, due_at=None)
    contest = Round.objects.create(rubric=asked.rubric, classes=[], state="waiting")
    tell(project, "Its pool stays shut.", kind="contest_waiting", key=str(contest.pk))

    def told(why):
        Job.objects.update(error=why)
        for day in ("Monday", "Tuesday"):
            tell(project, f"An evaluator is waiting. {why}", kind="held", key=f"{judge} {day}")
        return read(world, "rubric")

    assert told("The key is wrong.").count("The key is wrong.") == 1
    page = told("The cap is reached.")
    assert ("The key" in page, "The cap is" in page, "stays shut" in page) == (False, True, True)
    tell(project, "Good news.", kind="training_scored", key="1")
    for route, in_the_open in (("project", True), ("rubric", False)):
        bell, body = customer(world).get(url(world, route)).text.split("<main")
        assert ("Notices: 3" in bell, "Good news" in bell, "Good news" in body) == (
            True,
            True,
            False,
        )
        assert ("stays shut" in body) == in_the_open
    held.delete()
    Round.objects.update(state="cancelled")
    assert not re.search("is waiting|stays shut", read(world, "rubric"))
