import shutil
from pathlib import Path

import pytest

from batches.submissions import uploads
from batches.submissions.allowed import allowed
from inputs.errors import BadInput
from inputs.locations import locate
from tests.start.conftest import file


def zipped(lead):
    path = Path(shutil.make_archive(lead.world.folder / "cups", "zip", lead.world.data))
    return file(path.name, path.read_bytes())


def test_an_upload_is_taken_unpacked_and_judged_on_three_machines(lead, bucket, moving):
    homes, labels = [moving()], file("l.csv", f"episode,verdict\n{lead.names[0]},keep")
    lead.page = lead.client.post(lead.add_page, {"files": zipped(lead), "labels": labels}).url
    homes.append(moving())
    with bucket.down(403):
        lead.world.settle()
    assert lead.project.submissions.get().state == "failed"
    assert lead.act("retry").state == "ready"
    homes.append(moving())
    assert lead.act("confirm").batch.summaries.exclude(badness=None).count() == 3
    assert lead.world.decided(lead.names[0]) == ("keep", "import")
    assert not [
        path
        for home in homes
        for path in home.rglob("*")
        if path.suffix in (".mp4", ".zip", ".csv")
    ]


def test_an_upload_that_is_discarded_or_no_dataset_leaves_no_object(lead, bucket, moving):
    moving()
    lead.add(files=zipped(lead))
    assert {key.split("/")[1] for key in bucket.server.objects} == {"uploads", "archives"}
    lead.act("discard")
    error = lead.add(files=file("bad.zip", "no zip")).error
    assert error.startswith("bad.zip is not a zip")
    assert bucket.server.objects == {}


def test_removing_an_upload_spares_the_others_at_the_top_of_a_bucket(project, bucket, settings):
    settings.KEEPSET_BUCKET = bucket.address
    first, second = (uploads.keep([file("a", text), file("b", text)], project) for text in "12")
    uploads.remove(first)
    assert (locate(first).exists(), locate(second).exists()) == (False, True)


def test_no_allowed_bucket_opens_what_keepset_stores(settings):
    settings.KEEPSET_IMPORT_BUCKETS, settings.KEEPSET_BUCKET = ["s3://lab"], "s3://lab/own/"
    assert allowed("s3://lab/owner") == "s3://lab/owner"
    for place in ("s3://lab", "s3://lab/own", "s3://lab/own/uploads/x"):
        with pytest.raises(BadInput, match="not one that"):
            allowed(place)
