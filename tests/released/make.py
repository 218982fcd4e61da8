"""Make what every later version must open: `python tests/released/make.py NAME PART [--code DIR]`.

Its videos are generated and its verdicts scripted. Its keys and token are for tests only.
"""

import argparse
import csv
import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUBRIC = """
extends: default
task: Pan across the tiles.
reasons:
  - {id: dark, critical: true, guidance: The camera goes black., checks: [camera_black]}
  - {id: late_start, severity: medium, guidance: Nothing happens at first.}
gates: [{check: missing_stream}, {check: unreadable}]
ceilings: {false_accept: 45%, false_drop: 45%}
gold: {training_share: 0}
audits: {fresh_rate: 30%, replay_rate: 0}
"""
WANTED = {"reject gate", "keep import", "keep panel", "reject panel", "rework expert", "pending"}
NOTICE = "These keys are public, and for Keepset's tests only. Trust nothing that they sign.\n"
NOTE = "Starts late, <b>café</b> ✓"


def keepset(*arguments):
    from keepset.cli import main

    main(list(map(str, arguments)), standalone_mode=False)


def film(path, seed, *, dark=False):
    from tests.footage import scene, write_video

    frames = scene(10, seed=seed)
    if dark:
        frames[1:] = 0
    return write_video(path, frames)


def run():
    """Gold of 10 sound and 10 dark episodes, 8 episodes more, and one that does not play."""
    labels = ["episode,verdict,reason"]
    for number in range(28):
        film(Path(f"data/take-{number:02}.mp4"), number, dark=number % 2)
        if number < 20:
            labels.append(f"take-{number:02}," + ("reject,dark" if number % 2 else "keep,"))
    Path("data/torn.mp4").write_bytes(Path("data/take-00.mp4").read_bytes()[:200])
    Path("labels.csv").write_text("\n".join(labels))
    Path("rubric.yaml").write_text(RUBRIC)
    options = "--rubric rubric.yaml --gold labels.csv --evaluator rules --project tiles --seed 1"
    keepset("run", "data", *options.split(), "--out", "out")


def review(project, owner):
    from jobs import pool
    from reviews import desk, leases
    from rubrics.answers import Answer, Failure

    late = Failure(reason="late_start", severity="medium", start_s=0, end_s=0.3, note=NOTE)
    for said in (Answer(verdict="rework", failures=[late]), Answer(verdict="keep")):
        assignment = leases.take(project, actor=owner)[0]
        desk.answer(assignment, said, submission="made", seconds=3, actor=owner)
        pool.finish(project=project.pk)


def fix_and_upload(project, owner):
    from django.core.files import File

    from batches.models import Intake
    from batches.rework.actions import confirm
    from batches.rework.fixes import Trim
    from batches.submissions.actions import submit
    from jobs import pool

    confirm(Intake.objects.get(decision__verdict="rework"), [Trim(start_s=0.3)], actor=owner)
    film(Path("more/inside.mp4"), 100)
    for path in (film(Path("sent.mp4"), 101), shutil.make_archive("more", "zip", "more")):
        with Path(path).open("rb") as file:
            submit(project, actor=owner, files=[File(file)], confirmed=True)
        pool.finish(project=project.pk)


def make_home(folder):
    """A home with no work under way, its backup, and a bundle."""
    run()
    from django.conf import settings

    from accounts.actions import OWNER, ensure_user, make_token
    from accounts.models import Project
    from batches.models import Intake
    from contests.models import Panel
    from exports.decisions import write_all

    settings.KEEPSET_UNDO_S = 0
    project, owner = Project.objects.get(), ensure_user(OWNER)
    review(project, owner)
    fix_and_upload(project, owner)
    token = make_token("for tests only", actor=owner)
    write_all(Intake.objects.all(), project=project, folder=Path("out"))
    with Path("out/decisions.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    outcomes = {f"{row['verdict']} {row['decided_by']}".strip() for row in rows}
    assert Panel.objects.exists(), "No panel was certified"
    assert not WANTED - outcomes, f"No episode came to {WANTED - outcomes}"
    facts = {
        "token": token,
        "records": project.records.count(),
        "decisions": {row["episode"]: [row["verdict"], row["decided_by"]] for row in rows},
    }
    keepset("backup", "backup.tar")
    pack(folder, facts)
    for name in ("bundle.zip", "public.pem"):
        shutil.copyfile(Path("out", name), folder / name)


def make_under_way(folder):
    """A home that is stopped with work under way, and what this version decides if it goes on."""
    from django.conf import settings
    from django.test.utils import setup_test_environment

    from keepset.cli.boot import boot

    boot()
    import under_way

    setup_test_environment()
    settings.KEEPSET_UNDO_S = settings.KEEPSET_REPLAY_DELAY_S = 0
    pack(folder := folder / "under-way", facts := under_way.build(run_tiles=run))
    under_way.finish()
    write_facts(folder, facts | {"decisions": under_way.decisions()})


def make_interface(folder):
    from keepset.cli.boot import boot

    boot()
    import interface

    (folder / "interface.txt").write_text("".join(f"{line}\n" for line in interface.lines()))


def write_facts(folder, facts):
    (folder / "facts.json").write_text(json.dumps({"made_in": str(Path.cwd()), **facts}) + "\n")


def pack(folder, facts):
    from django.db import connections

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name == "home/media" or member.name.endswith(".lock") else member

    connections.close_all()
    folder.mkdir(exist_ok=True)
    write_facts(folder, facts)
    Path("FOR-TESTS-ONLY.txt").write_text(NOTICE)
    with tarfile.open(folder / "home.tar.xz", "w:xz", preset=9) as tar:
        for name in ("FOR-TESTS-ONLY.txt", "data", "datasets", "home", "backup.tar"):
            if Path(name).exists():
                tar.add(name, filter=anonymous)


def main():
    parts = {"home": make_home, "under-way": make_under_way, "interface": make_interface}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="The release's folder, beside this script.")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--code", type=Path, default=HERE.parent.parent, help="Another checkout.")
    given = parser.parse_args()
    sys.path.insert(0, str(given.code.resolve()))
    for name in list(os.environ):
        if name.startswith(("KEEPSET_", "DATABASE_URL", "REDIS_URL", "DJANGO_")):
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="keepset-released-") as folder, chdir(folder):
        os.environ["KEEPSET_HOME"] = str(Path("home").resolve())
        (release := HERE / given.name).mkdir(exist_ok=True)
        parts[given.part](release)


if __name__ == "__main__":
    main()
