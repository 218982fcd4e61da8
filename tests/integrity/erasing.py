"""What the tests of erasing footage and people share."""

import subprocess
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.db import connection

from accounts.actions import ensure_user
from batches.models import Intake
from batches.rulings import overrule
from exports.decisions import write_all
from judgments.models import Judgment
from rubrics.answers import Answer, Failure
from tests.records.making import keepset

SECRET, KEPT = "a-face-at-the-window", "words-that-stay"


def holders_of(text, home):
    """Every table and file that has this text."""
    found = set()
    for model in apps.get_models():
        cells = (cell for row in model.objects.values_list() for cell in row)
        if any(text in str(bytes(c) if isinstance(c, memoryview) else c) for c in cells):
            found.add(model.__name__)
    files = [path for path in home.rglob("*") if path.is_file()]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files += database.parent.glob(f"{database.name}*")
    # In another process, since closing a file here would drop SQLite's locks on it.
    listed = subprocess.run(["grep", "-lsF", text, *files], capture_output=True, text=True)
    return found | {Path(line).name for line in listed.stdout.splitlines()}


def assert_sound(world, *options):
    """Returns what `verify` says of a bundle of all that the project has ever decided."""
    checked = keepset("log", "check")
    assert checked.exit_code == 0, checked.output
    world.out.mkdir(exist_ok=True)
    intakes = Intake.objects.filter(rubric__project=world.project)
    write_all(intakes, project=world.project, folder=world.out)
    bundle, key = world.out / "bundle.zip", world.out / "public.pem"
    verified = keepset("verify", bundle, "--key", key, *options)
    assert verified.exit_code == 0, verified.output
    with ZipFile(bundle) as archive:
        assert SECRET.encode() not in archive.read("records.jsonl")
    return verified.stdout


def rule(world, name, text, verdict="reject"):
    failure = Failure(reason="poor_execution", note=text, place=text)
    said = Answer(verdict=verdict, failures=[failure], evidence=text)
    overrule(world.intake(name), said, actor=ensure_user("owner"))
    return Judgment.objects.latest("pk")
