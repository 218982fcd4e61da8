import pytest

from accounts.models import Project
from records.keys import public_pem
from records.statements import FreeText
from tests.records.making import bundle_of, decide, keepset, note, subject


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    settings.KEEPSET_HOME = tmp_path / "home"
    settings.KEEPSET_HOME.mkdir()
    return settings.KEEPSET_HOME


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """On PostgreSQL a command's start closes the connection, and with it a test's transaction."""
    monkeypatch.setattr("keepset.cli.boot._start", lambda *_, **__: None)


@pytest.fixture
def other_project(project):
    return Project.objects.create(organisation=project.organisation, name="towels")


@pytest.fixture
def key(db, tmp_path):
    path = tmp_path / "public.pem"
    path.write_bytes(public_pem())
    return path


@pytest.fixture
def verify(key):
    return lambda bundle, *options: keepset("verify", bundle, "--key", key, *options)


@pytest.fixture
def dataset(tmp_path):
    root = tmp_path / "dataset"
    (root / "videos").mkdir(parents=True)
    for name in "abc":
        (root / f"videos/{name}.mp4").write_bytes(name.encode())
    return root


@pytest.fixture
def bundle(project, tmp_path):
    """Record 0 is cited by the decisions 1, 2 and 3, on `dataset`. 4 is the manifest."""
    rubric = note(project)
    for name in "abc":
        video = subject(f"videos/{name}.mp4", name.encode())
        decide(project, video, cites=[rubric], note=FreeText(f"saw {name}"))
    return bundle_of(project, tmp_path / "bundle.zip")
