from playwright.sync_api import expect

from accounts.models import Project
from batches.submissions.models import Submission
from tests.start.conftest import logged_in
from tests.world import video


def test_a_folder_arrives_whole_unless_it_is_too_large(seat, world, settings, tmp_path):
    settings.KEEPSET_UPLOAD_LIMIT_MB, settings.KEEPSET_MODEL = 1, ""
    names = ["a/take", f"b/{'größe 杯 ' * 15}/take"]
    for number, name in enumerate(names):
        (path := world.data / f"{name}.mp4").parent.mkdir(parents=True)
        path.write_bytes(video(number))
    (large := tmp_path / "large.zip").write_bytes(b"0" * 1_000_001)
    page = seat.page
    seat.log_in(logged_in("ann"))
    page.goto("/")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name").fill("cups")
    page.get_by_label("in one sentence").fill("Stack the cups.")
    page.get_by_role("button", name="Make the project").click()

    page.get_by_label("An archive").set_input_files(large)
    # Until its script has loaded, the form leaves the refusal to the server.
    page.wait_for_load_state()
    page.get_by_role("button", name="Add the dataset").click()
    expect(page.get_by_role("alert")).to_contain_text("at most 1 MB")
    page.get_by_label("A whole folder").set_input_files(world.data)
    page.get_by_role("button", name="Add the dataset").click()
    expect(page.get_by_text("Looking for episodes")).to_be_visible()
    world.project = Project.objects.get()
    world.settle()

    page.get_by_text(names[0], exact=True).click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Starting the batch")).to_be_visible()
    world.settle()
    expect(page.get_by_role("heading", name="Batches")).to_be_visible()
    submission = Submission.objects.get()
    assert (submission.name, submission.reference) == (world.data.name, names[0])
    assert [episode.name for episode in submission.load_episodes()] == names
