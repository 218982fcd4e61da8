import pytest
from hypothesis import settings

from accounts.models import Organisation, Project

pytest_plugins = ["tests.records.flushing"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(db):
    return Project.objects.create(
        organisation=Organisation.objects.create(name="lab"), name="cups", draw_key="0" * 64
    )
