import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from accounts.actions import ensure_user, make_token
from accounts.models import Project
from batches.submissions.models import Submission
from tests.buckets import bucket

__all__ = ["bucket"]


def logged_in(name):
    client = Client()
    client.force_login(ensure_user(name))
    return client


def bearing(name):
    token = make_token("tests", actor=ensure_user(name))
    return Client(headers={"Authorization": f"Bearer {token}"})


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


class Lead:
    """A customer with a new project, and three videos in an allowed folder."""

    def __init__(self, world):
        self.world, self.client = world, logged_in("owner")
        self.names = world.add("good", 3)
        made = {"name": "cups", "task": "Stack the cups.", "template": "teleoperation"}
        self.add_page = self.client.post(reverse("new-project"), made).url
        self.project = world.project = Project.objects.get()
        self.home_page = reverse("project", args=[self.project.public_id])

    def videos(self):
        return [file(path.name, path.read_bytes()) for path in sorted(self.world.data.iterdir())]

    def add(self, **form):
        response = self.client.post(self.add_page, form or {"place": self.world.data})
        assert response.status_code == 302, response.context["error"]
        self.page = response.url
        return self._settled()

    def act(self, action, **form):
        response = self.client.post(self.page, {"action": action, **form})
        assert response.status_code == 302, response.context["error"]
        return self._settled()

    def refusal(self, **form):
        response = self.client.post(self.add_page, form)
        assert response.status_code == 400
        assert not Submission.objects.exists()
        return response.context["error"]

    def _settled(self):
        self.world.settle()
        return Submission.objects.order_by("pk").last()


@pytest.fixture
def lead(world, settings):
    settings.KEEPSET_IMPORT_FOLDERS = [str(world.data)]
    settings.KEEPSET_IMPORT_BUCKETS, settings.KEEPSET_MODEL = [], ""
    for folder in ("uploads", "archives"):
        shutil.rmtree(settings.KEEPSET_HOME / folder, ignore_errors=True)
    return Lead(world)


@pytest.fixture
def stored(settings):
    """The names of the uploaded and unpacked files."""
    folders = [settings.KEEPSET_HOME / name for name in ("uploads", "archives")]
    return lambda: sorted(p.name for one in folders for p in one.rglob("[!.]*") if p.is_file())
