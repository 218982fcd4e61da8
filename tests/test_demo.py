from django.test import Client

from accounts.actions import OWNER, ensure_project, ensure_user
from audits.release.status import releases_of, statement_of
from batches.panels.shortlist import set_evaluators
from keepset.demo.material import DAYS, Material
from keepset.demo.telling import tell
from keepset.demo.visitors import CONTEST, welcome
from keepset.demo.week import own_project
from records.models import Record
from reviews.queries import queue_of
from tests.world import Scripted

# So loose that two examples of each kind qualify a panel, and a dozen episodes make a week.
RUBRIC = """
extends: default
ceilings: {false_accept: 45%, false_drop: 45%}
gold: {training_share: 0}
audits: {fresh_rate: 0, replay_rate: 0}
"""


def small_week(world):
    """Two episodes a day. The evaluator cannot judge one of the last day's."""
    for task in ["good", "bad"] * (len(DAYS) - 1) + ["good", "unsure"]:
        [name] = world.add(task, label="keep," if task == "good" else "reject,task_not_completed")
        (world.data / f"{name}.mp4").rename(world.data / f"{len(world.tasks):02}.mp4")
    material = Material(world.data, world.folder / "labels.csv", world.folder / "rubric.yaml")
    for path, header, cells in (
        (world.data / "metadata.csv", "file_name,task", world.tasks),
        (material.labels, "episode,verdict,reason", world.labels),
    ):
        rows = (f"{number:02}.mp4,{said}" for number, said in enumerate(cells.values(), 1))
        path.write_text("\n".join([header, *rows]))
    material.rubric.write_text(RUBRIC)
    set_evaluators(own_project(), [Scripted(name="scripted")])
    return material


def test_experts_are_spared_the_week_is_released_and_visitors_find_work_however_often_it_runs(
    world, monkeypatch, capsys
):
    monkeypatch.setattr("contests.statistics.qualifying.LEAST_EXAMPLES", 2)
    material = small_week(world)
    project = tell(material, world.out)
    said = capsys.readouterr().out
    shares = [line.split()[-1] for line in said.splitlines() if line.split(" ")[0] in DAYS]
    assert shares == ["100%", "100%", "0%", "0%", "0%"]
    assert "at most 45%" in statement_of(releases_of(project).get())
    assert [row["verdict"] for row in world.table().values()][-2:] == ["keep", "pending"]
    welcome(project)

    signed = Record.objects.exclude(kind="manifest").count()
    assert tell(material, world.out) == project
    assert capsys.readouterr().out == said
    assert Record.objects.exclude(kind="manifest").count() == signed
    assert queue_of(project).count() == 1
    pages = {role: Client().post(link, follow=True) for role, link in welcome(project).items()}
    assert {page.status_code for page in pages.values()} == {200}
    assert pages["customer"].resolver_match.url_name == "project"
    assert pages["expert"].resolver_match.url_name == "queue"
    assert pages["builder"].text.count(CONTEST) == 1


def test_another_project_of_the_demos_name_is_left_alone(db):
    ensure_project("demo", actor=ensure_user(OWNER), seed=1)
    assert [own_project().name for _ in range(2)] == ["demo-2", "demo-2"]
