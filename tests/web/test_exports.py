import csv
import hashlib
import io
import json
import re
import signal
import zipfile
from uuid import uuid4

import pytest
from click.testing import CliRunner
from django.test import Client
from django.urls import reverse

from accounts.actions import ensure_user, make_token
from accounts.models import Role
from batches.models import Intake, IntakeSummary
from batches.rulings import overrule
from episodes.formats import open_dataset
from episodes.models import Episode
from exports import sources
from exports.folders import export_dataset
from exports.quality import gold_origin
from exports.selection import Filters, select
from inputs.errors import BadInput
from judgments.models import Judgment
from keepset.cli import main
from keepset.demo.simulator import write_dataset
from rubrics.answers import Answer, Failure, SpanVerdict
from tests.auditing import seat, submit, vote
from tests.reviewing import answer, take
from tests.world import video

MARKUP = "=<b>cups"


def rule(world, name, verdict="keep", **said):
    overrule(world.intake(name), Answer(verdict=verdict, **said), actor=ensure_user("ada-l"))


def keepset(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def body(response):
    return response.getvalue()


@pytest.fixture
def ruled(world):
    """Kept, kept with a slight failure, of another job, rejected, and pending."""
    world.names = world.add("good", group=MARKUP) + world.add("pour", 4)
    world.run()
    failure = Failure(reason="task_not_completed", start_s=0.1, end_s=0.2)
    rule(world, world.names[0])
    rule(world, world.names[1], failures=[failure.model_copy(update={"severity": "low"})])
    rule(world, world.names[2], tags=["different_task"])
    rule(world, world.names[3], "reject", failures=[failure])
    return world


def test_filters_choose_episodes_and_no_episode_goes_in_beside_its_original(ruled):
    boss = ruled.client("boss", Role.CUSTOMER)

    def chosen(**filters):
        found = select(ruled.project, Filters(**filters))
        assert found.count + sum(found.left_out.values()) == 5
        if not filters:
            status = boss.get(reverse("project", args=[ruled.project.public_id]))
            link = re.search(r'Ready to export</dt><dd><a href="([^"]+)">(\d+)<', status.text)
            listed = {row.name for row in boss.get(link[1]).context["rows"]}
            assert (int(link[2]), listed) == (found.count, {one.name for one in found.summaries})
        return sorted(ruled.names.index(line.name) for line in found.summaries)

    def made_from(episode, original):
        parent = Episode.objects.get(name=ruled.names[original])
        Episode.objects.filter(name=ruled.names[episode]).update(original=parent)

    assert chosen() == [0, 1]
    ready = reverse("episodes", args=[ruled.project.public_id], query={"among": "exportable"})
    for batch, count in ((ruled.batches[0].public_id, 2), (uuid4(), 0)):
        assert len(boss.get(f"{ready}&batch={batch}").context["rows"]) == count
    assert chosen(different_jobs=True) == [0, 1, 2]
    assert chosen(different_jobs=True, without_tags="different_task") == [0, 1]
    assert chosen(tags=["different_task"]) == [2]
    assert chosen(pending=True) == [0, 1, 4]
    assert chosen(task="POUR") == [1]
    assert chosen(severity="low") == [0, 1]
    assert chosen(severity="none") == chosen(without_reasons=["task_not_completed"]) == [0]
    with pytest.raises(BadInput, match="Did you mean 'task_not_completed'"):
        chosen(without_reasons=["task_not_complete"])

    made_from(4, 0)
    assert chosen(pending=True) == [0, 1]
    made_from(3, 0)
    made_from(1, 3)
    assert chosen() == [1]


def test_a_caption_that_the_deciding_judgment_marks_wrong_is_dropped(ruled):
    intake = ruled.intake(ruled.names[0])
    captions = [{"start_s": 0, "end_s": 0.1, "text": text} for text in ("right", "wrong", "unseen")]
    intake.episode.description["captions"] = captions
    spans = [SpanVerdict(caption=0), SpanVerdict(caption=1, action=False)]
    intake.decision.judgment.content = Answer(verdict="keep", spans=spans).model_dump()

    piece = sources.piece_of(intake, sources.wrong_captions(intake))

    assert [caption.text for caption in piece.captions] == ["right", "unseen"]


def test_downloads_keep_text_as_text(ruled):
    ruled.project.name = MARKUP
    ruled.project.save()
    owner, project = ruled.client("owner", Role.CUSTOMER), ruled.project.public_id

    def get(name):
        url = reverse("export-file", args=[project, name])
        return body(owner.get(url)).decode()

    assert next(csv.DictReader(io.StringIO(get("decisions.csv"))))["group"] == f"'{MARKUP}"
    rows = [json.loads(line) for line in get("decisions.jsonl").splitlines()]
    assert [row["verdict"] for row in rows] == ["keep", "keep", "keep", "reject", "pending"]
    assert (rows[3]["failures"][0]["end_s"], rows[3]["ruling"]) == (0.2, "overrule")
    report = get("report.html")
    assert "3 of 5 episodes were kept" in report
    assert "There is no certificate" in report
    assert "ruled on 4 and kept 3" in report
    assert MARKUP not in report
    assert "ada-l" not in report
    page = owner.get(reverse("exports", args=[project]), {"task": '"><b>'}).text
    assert "<b>" not in page
    assert "Left out, by task: 2." in page
    assert "Nothing unproved" in page


def test_the_report_gives_a_certificate_with_its_counts_and_its_gold(world):
    world.add_gold()
    world.add("good", 2)
    world.enter()
    world.run()
    proofs = Intake.objects.exclude(panel=None)[0].panel.certificate.false_accepts

    url = reverse("export-file", args=[world.project.public_id, "report.html"])
    report = world.client("owner", Role.CUSTOMER).get(url).text

    assert proofs
    assert all(f"{proof.misses} of {proof.n}<" in report for proof in proofs.values())
    assert ">40%<" in report
    assert "imported by the customer" in report
    assert gold_origin("import", "simulator-labels.csv") == "simulator-labelled"


def test_an_export_by_api_is_a_zip_of_clips_that_verifies_and_can_be_deleted(ruled, tmp_path):
    ruled.client("owner", Role.CUSTOMER)
    ruled.client("teammate")
    owner, teammate = (
        Client(headers={"Authorization": f"Bearer {make_token('ci', actor=ensure_user(name))}"})
        for name in ("owner", "teammate")
    )
    start = reverse("api-export-start", args=[ruled.project.public_id])
    order = {"filters": {"pending": True}}
    first, again = (owner.post(start, order, "application/json").json()["id"] for _ in range(2))
    assert first == again
    ruled.settle()

    status = owner.get(reverse("api-export", args=[first])).json()
    assert (status["state"], status["format"], status["error"]) == ("ready", "clips", None)
    assert teammate.get(status["download"]).status_code == 404
    whole = body(owner.get(status["download"]))
    assert body(owner.get(status["download"], headers={"Range": "bytes=9-"})) == whole[9:]
    zipfile.ZipFile(io.BytesIO(whole)).extractall(out := tmp_path / "unpacked")
    mapped = [json.loads(line) for line in (out / "keepset/map.jsonl").read_text().splitlines()]
    assert [one["verdict"] for one in mapped] == ["keep", "keep", "undecided"]
    assert [one.name for one in open_dataset(out).episodes] == [one["name"] for one in mapped]
    sums = [line.split("  ") for line in (out / "keepset/SHA256SUMS").read_text().splitlines()]
    assert len(sums) > len(mapped)
    assert all(hashlib.sha256((out / name).read_bytes()).hexdigest() == sha for sha, name in sums)
    key = ["--key", out / "keepset/public.pem", "--data", ruled.data]
    assert keepset("verify", out / "keepset/bundle.zip", *key).exit_code == 0

    folder = ruled.project.exports.get().folder
    owner.post(reverse("api-export-delete", args=[first]))
    assert not folder.exists()


def test_an_export_that_cannot_stand_says_why_and_leaves_nothing(ruled, tmp_path):
    out = tmp_path / "new" / "kept"

    def reject_meanwhile(step):
        if step.startswith("Writing"):
            rule(ruled, ruled.names[1], "reject", failures=[Failure(reason="task_not_completed")])

    with pytest.raises(BadInput, match="inside the source"):
        export_dataset(ruled.project, Filters(), ruled.data / "kept")
    with pytest.raises(BadInput, match="already exists"):
        export_dataset(ruled.project, Filters(), ruled.out)
    with pytest.raises(BadInput, match="stopped being kept"):
        export_dataset(ruled.project, Filters(), out, on_step=reject_meanwhile)
    assert list(out.parent.iterdir()) == []

    (ruled.data / f"{ruled.names[0]}.mp4").write_bytes(b"another")
    owner, project = ruled.client("owner", Role.CUSTOMER), ruled.project.public_id
    owner.post(reverse("export-start", args=[project]))
    ruled.settle()
    assert "has changed or gone" in owner.get(reverse("exports", args=[project])).text


def test_the_command_lists_and_exports_a_lerobot_source(world, tmp_path, monkeypatch):
    monkeypatch.setattr("keepset.cli.export.boot", lambda: None)
    write_dataset(source := world.folder / "robot", episodes=3, seed=2)
    world.run(source)
    first, second, third = IntakeSummary.objects.order_by("name").values_list("name", flat=True)
    rule(world, first)
    rule(world, second, "reject", failures=[Failure(reason="task_not_completed")])
    rule(world, third)

    listed = keepset("export", tmp_path / "list", "--format", "list")
    assert f"--dataset.root={source} '--dataset.episodes=[0,2]'" in listed.output
    assert "as a LeRobot dataset" in keepset("export", tmp_path / "kept").output
    exported = open_dataset(tmp_path / "kept")
    assert [one.defects for one in exported.episodes] == [[], []]
    assert exported.defects == []


def test_a_pending_episode_that_is_rejected_during_an_export_stops_it(ruled, tmp_path):
    def reject_meanwhile(step):
        if step.startswith("Writing"):
            rule(ruled, ruled.names[4], "reject")

    with pytest.raises(BadInput, match="export was written: 1"):
        export_dataset(ruled.project, Filters(pending=True), tmp_path / "x", None, reject_meanwhile)


@pytest.mark.parametrize("by", ["expert", "evaluator"])
def test_a_keep_ruling_leaves_another_job_out_and_a_wrong_caption_dropped(world, by):
    builders = seat(world, "seat") if by == "evaluator" else []
    [name] = submit(world, good=1)
    vote(world, *builders)
    if by == "expert":
        answer(expert := world.client(), take(expert, world.project), "keep")
        world.settle()
    spans = [SpanVerdict(caption=0, action=False)]
    said = Answer(verdict="keep", tags=["different_task"], spans=spans).model_dump(mode="json")
    assert Judgment.objects.filter(episode__name=name, source=by).update(content=said) == 1

    rule(world, name)

    intake = world.intake(name)
    intake.episode.description["captions"] = [{"start_s": 0, "end_s": 0.1, "text": "wrong"}]
    assert sources.wrong_captions(intake) == {0}
    assert select(world.project, Filters()).left_out["of a different job"] == 1


def test_a_zip_is_stale_while_it_holds_an_episode_that_is_no_longer_kept(ruled):
    owner, project = ruled.client("owner", Role.CUSTOMER), ruled.project.public_id
    api = Client(
        headers={"Authorization": f"Bearer {make_token('ci', actor=ensure_user('owner'))}"}
    )
    owner.post(reverse("export-start", args=[project]), {"pending": "on"})
    ruled.settle()

    def lost():
        [listed] = api.get(reverse("api-exports", args=[project])).json()["exports"]
        assert api.get(reverse("api-export", args=[listed["id"]])).json() == listed
        page = owner.get(reverse("exports", args=[project])).text
        download = api.get(listed["download"])
        assert body(download)
        name = download["Content-Disposition"]
        assert listed["stale"] == ("no longer kept" in page) == ("-stale.zip" in name)
        return listed["no_longer_kept"]

    rule(ruled, ruled.names[2], "reject")
    assert lost() == 0
    rule(ruled, ruled.names[0], "abstain")
    assert lost() == 1
    rule(ruled, ruled.names[4], "reject")
    assert lost() == 2
    rule(ruled, ruled.names[0])
    rule(ruled, ruled.names[4])
    assert lost() == 0
    (ruled.data / f"{ruled.names[1]}.mp4").write_bytes(video(9))
    ruled.run()
    assert lost() == 1


def test_sigterm_while_writing_leaves_nothing(ruled, tmp_path, monkeypatch):
    def stop_at(step):
        if step.startswith("Writing"):
            assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("keepset.cli.export._show", stop_at)
    assert "Aborted" in keepset("export", tmp_path / "new" / "kept").output
    assert list((tmp_path / "new").iterdir()) == []
