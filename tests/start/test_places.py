import pytest
from django.urls import reverse

from batches.submissions.allowed import allowed
from episodes.models import Episode
from inputs.errors import BadInput
from tests.footage import write_lerobot
from tests.start.conftest import logged_in
from tests.world import video


@pytest.fixture
def outside(lead):
    """Its name begins as the allowed folder's does."""
    (folder := lead.world.folder / "secret-folder-2").mkdir()
    (folder / "private.mp4").write_bytes(video(9))
    (folder / "private.csv").write_text("file_name\nPRIVATE")
    return folder


def test_a_place_outside_is_refused_alike_whether_or_not_it_exists(lead, outside):
    data = lead.world.data
    (data / "door").symlink_to(outside)
    (data / "dangling").symlink_to(outside / "absent")
    (outside / "back").symlink_to(data)
    places = [outside, outside / "absent", outside / "back", data.parent, data.name, f"{data}\0"]
    places += [f"{data}/../{outside.name}", data / "door", data / "door/absent", data / "dangling"]
    [refusal] = {lead.refusal(place=place) for place in places}
    assert refusal.endswith(f"Give a full path in: {data}.")


@pytest.mark.parametrize(
    ("link", "target", "place"),
    [
        ("deep/a.mp4", "private.mp4", ""),
        ("a.mp4", "absent.mp4", ""),
        ("meta", "", ""),
        ("metadata.csv", "private.csv", "source-good-000.mp4"),
    ],
)
def test_a_link_in_the_dataset_leads_nowhere_outside(lead, outside, link, target, place):
    (path := lead.world.data / link).parent.mkdir(exist_ok=True)
    path.symlink_to(outside / target)
    failed = lead.add(place=lead.world.data / place)
    assert failed.error == f"{path} is a link that leads out of the allowed folders. Remove it."
    assert not Episode.objects.exists()


def test_a_link_that_stays_inside_is_followed(lead):
    (chosen := lead.world.data / "chosen").mkdir()
    (chosen / "a.mp4").symlink_to(lead.world.data / f"{lead.names[0]}.mp4")
    (chosen / "loop").symlink_to(chosen)
    assert lead.add(place=f' "{chosen}/" ').total == 1


@pytest.mark.parametrize("way", ["{outside}/private.mp4", "../../{outside.name}/private.mp4"])
def test_a_path_in_info_json_leads_nowhere_outside(lead, outside, way):
    info = {"video_path": way.format(outside=outside)}
    write_lerobot(lead.world.data / "arm", 1, info=info)
    failed = lead.add(place=lead.world.data / "arm")
    assert (failed.state, Episode.objects.count()) == ("failed", 0)
    assert "video_path" in failed.error


def test_the_home_is_never_open_and_permission_is_checked_again(lead, settings):
    home = settings.KEEPSET_HOME
    settings.KEEPSET_IMPORT_FOLDERS += [str(home.parent)]
    for place in (home.parent, home, home / "uploads"):
        assert "not one that" in lead.refusal(place=place)
    lead.client.post(lead.add_page, {"place": lead.world.data})
    settings.KEEPSET_IMPORT_FOLDERS = []
    lead.world.settle()
    assert "allowed no folder or bucket" in lead.project.submissions.get().error


def test_a_project_of_ones_own_opens_no_place_unless_the_operator_names_its_maker(lead, settings):
    lead.client = logged_in("expert")
    made = {"name": "mine", "task": "Peek.", "template": "default"}
    lead.add_page = lead.client.post(reverse("new-project"), made).url
    assert str(lead.world.data) not in lead.client.get(lead.add_page).text
    assert "allowed you no folder" in lead.refusal(place=lead.world.data)
    settings.KEEPSET_IMPORT_USERS = ["expert"]
    assert lead.client.post(lead.add_page, {"place": lead.world.data}).status_code == 302


def test_buckets_match_on_whole_segments(settings):
    settings.KEEPSET_IMPORT_BUCKETS = ["s3://lab/team/", "s3://whole"]
    assert allowed("S3://lab/team/cups/") == "s3://lab/team/cups"
    assert allowed("s3://lab/team") == "s3://lab/team"
    assert allowed("s3://whole/a b") == "s3://whole/a b"
    for other in ("lab", "lab/team2", "lab/Team", "lab/team/../b", "lab//team", "whole2", ""):
        with pytest.raises(BadInput, match="not one that"):
            allowed(f"s3://{other}")


def test_an_allowed_bucket_is_read_in_place_once_it_answers(lead, bucket, settings, stored):
    settings.KEEPSET_IMPORT_BUCKETS = [f"{bucket.address}/team/"]
    assert "not one that" in lead.refusal(place=bucket.put(lead.world.data, "team2/cups"))
    address = bucket.put(lead.world.data, "team/cups")
    with bucket.down():
        failed = lead.add(place=address)
    assert failed.state == "failed"
    assert bucket.address in failed.error
    lead.act("retry")
    assert lead.act("confirm").batch.summaries.exclude(badness=None).count() == 3
    assert ({episode.root for episode in Episode.objects.all()}, stored()) == ({address}, [])
