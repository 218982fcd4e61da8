import errno

from batches.submissions.models import Submission
from inputs.disk import DISK_FULL
from jobs.actions import MOST_DEATHS
from jobs.models import Job


def test_an_import_whose_job_has_stopped_fails_and_can_be_tried_again(lead):
    lead.page = lead.client.post(lead.add_page, {"place": lead.world.data}).url
    Job.objects.update(holder="dead", deaths=MOST_DEATHS)
    lead.world.settle()
    stopped = Submission.objects.get()
    assert (stopped.state, "died" in stopped.error) == ("failed", True)
    assert not Job.objects.exists()
    assert lead.add().state == "ready"


def test_an_import_that_meets_a_full_disk_says_so(lead, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("batches.submissions.tasks.open_place", fill)
    assert lead.add().error == DISK_FULL
