"""What can be checked of the container files without a container engine."""

import shutil
import socket
import subprocess
import tomllib

import pytest
from django.core.management import CommandError, call_command
from ruamel.yaml import YAML

from jobs.heartbeats import beat
from jobs.models import Queue
from records.ring import Ring
from tests import needs

COMPOSE = YAML(typ="safe").load(needs.ROOT / "compose.yaml")


def test_the_image_is_sent_every_package_of_the_wheel():
    project = tomllib.loads((needs.ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    sent = (needs.ROOT / ".dockerignore").read_text().splitlines()
    assert {f"!{package}" for package in packages} <= set(sent)


def test_every_queue_has_a_worker():
    commands = [service.get("command", [""]) for service in COMPOSE["services"].values()]
    assert {command[2] for command in commands if command[0] == "worker"} == set(Queue.values)


def test_every_secret_is_made_at_random_once_and_in_private(tmp_path):
    needs.program("openssl")

    def make(name):
        shutil.copytree(needs.ROOT / "deploy", tmp_path / name / "deploy", dirs_exist_ok=True)
        code = subprocess.run(tmp_path / name / "deploy/make-secrets", check=False).returncode
        files = [secret["file"] for secret in COMPOSE["secrets"].values()]
        return code, {(tmp_path / name / file).read_text() for file in files}

    (_, ours), (_, theirs) = make("ours"), make("theirs")
    # The models' keys are left for the operator.
    assert ours & theirs == {""}
    assert make("ours") == (2, ours)
    assert (tmp_path / "ours/secrets").stat().st_mode & 0o77 == 0
    assert len(Ring([tmp_path / "ours/secrets/signing_keys"]).keys) == 1


def test_a_workers_health_check_heeds_its_own_machine_alone(db):
    beat(f"{socket.gethostname()}-2-17", {"judge": 1})
    with pytest.raises(CommandError):
        call_command("check_worker")
    beat(f"{socket.gethostname()}-17", {"judge": 1})
    call_command("check_worker")
