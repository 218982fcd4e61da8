from batches.models import Batch, Decision
from tests.formats.test_not_read import POINTER


def test_a_fault_that_covers_the_dataset_is_shown_before_anything_is_signed(lead):
    for video in lead.world.data.iterdir():
        video.write_text(POINTER)
    assert lead.add().state == "failed"
    assert "Git LFS pointer" in lead.client.get(lead.page).text
    assert not Batch.objects.exists()


def test_the_overview_names_an_episode_that_was_not_read(lead):
    (lead.world.data / f"{lead.names[1]}.mp4").write_text(POINTER)
    lead.add()
    lead.act("confirm", reference="")
    assert f"{lead.names[1]} was not read." in lead.client.get(lead.home_page).text
    assert not Decision.objects.exists()
