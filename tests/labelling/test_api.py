"""The queue, its answers and releases by API."""

from django.urls import reverse

from accounts.actions import OWNER
from batches.models import Batch
from judgments.models import Judgment
from tests.labelling.conftest import truthfully
from tests.start.conftest import bearing, file
from tests.world import video


class Api:
    def __init__(self, project):
        self.client, self.project = bearing(OWNER), project.public_id

    def url(self, route, *names):
        return reverse(f"api-{route}", args=[self.project, *names])

    def get(self, route, *names, **query):
        return self.client.get(self.url(route, *names), query).json()

    def post(self, route, *names, **body):
        url = self.url(route, *names)
        return self.client.post(url, body, content_type="application/json").json()

    def upload(self, text):
        sent = {"labels": file("mine.csv", text)}
        return self.client.post(self.url("labels-upload"), sent).json()


def test_the_queue_is_read_and_answered_by_api(world, terminal):
    terminal.record("mon")
    api, rows = Api(world.project), terminal.queue()
    assert api.get("queue", offset=1, limit=1) == {"total": 3, "episodes": rows[1:2]}

    [fault] = api.post("labels", labels=[*truthfully(rows), {"episode": "x", "verdict": "keep"}])[
        "errors"
    ]
    assert fault["message"] == "labels, line 4: no episode is named 'x'."
    for text in ("episode,verdict\nx,keep\n", "episode,verdict\n0,maybe\n"):
        assert api.upload(text)["errors"][0]["message"].startswith("mine.csv, line 2: ")
    assert not Judgment.objects.exists()

    assert api.post("labels", labels=truthfully(rows[:2]))["answered"] == 2
    assert api.post("labels", labels=truthfully(rows[:2]))["repeated"] == 2
    assert api.upload(f"episode;verdict\r\n{rows[2]['episode']};Keep\r\n")["answered"] == 1
    world.settle()
    assert len(terminal.decided()) == 3
    assert api.get("releases") == {"releases": [], "outlook": []}
    assert api.post("release-begin") == {"releases": []}


def test_a_submission_can_ask_for_a_release_of_its_own(world, terminal, settings):
    terminal.record("mon")
    (world.data / "late.mp4").write_bytes(video(60))
    (world.data / "metadata.csv").unlink()
    settings.KEEPSET_IMPORT_FOLDERS = [str(world.data)]
    api = Api(world.project)
    api.post("submit-place", place=str(world.data), release_alone=True)
    world.settle()
    assert [one["release_alone"] for one in api.get("batches")["batches"]] == [True, False]
    assert Batch.objects.latest("pk").released_alone
