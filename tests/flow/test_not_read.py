"""Only a fault of the recording decides against it, and nobody keeps what holds no data."""

import shutil

import pyarrow.parquet as pq
import pytest

from accounts.actions import OWNER, ensure_user
from batches.models import Decision, Intake
from batches.rulings import Ruled, decide_many, overrule
from checks import actions, picture, queries
from checks.measure import measure
from checks.measurements import Failure
from episodes.formats import frames
from inputs.errors import BadInput, Conflict
from keepset.cli.omissions import tell_omissions
from keepset.request import Request
from reviews.queries import queue_of
from rubrics.answers import Answer
from tests.footage import Take, joints, scene, write_lerobot
from tests.formats.test_not_read import POINTER, without_decoder


@pytest.fixture
def world(world, monkeypatch):
    """Here the same file fares otherwise from run to run, so no measurement is remembered."""
    monkeypatch.setattr("checks.workers.measure", measure)
    return world


def takes(count=3):
    return [Take(frames=scene(seed=seed), state=joints(30) * (seed + 1)) for seed in range(count)]


def lack_memory_for(name, patch):
    real = frames.open_video

    def open_video(path):
        if path.stem == name:
            raise MemoryError
        return real(path)

    patch.setattr(frames, "open_video", open_video)


def be_the_first_release(patch):
    """It took every failure to read for damage, and kept whatever a label kept."""
    patch.setattr(picture.Failure, "of", lambda error: Failure(missing=False, why=str(error)))
    patch.setattr("batches.facts.why_unkeepable", lambda *_: "")
    for module in (actions, queries):
        patch.setattr(module, "version", lambda: "first")


@pytest.mark.parametrize("label", [None, "keep,", "reject,task_not_completed"])
def test_a_pointer_is_not_decided_until_it_is_downloaded(world, label):
    world.add("good", label="keep,")
    [name] = world.add("good", label=label)
    video = world.data / f"{name}.mp4"
    content = video.read_bytes()
    video.write_text(POINTER)
    [hold] = world.run().holds
    assert hold.startswith(f"{name} was not read. {name}.mp4: The file is a Git LFS pointer")
    assert world.table()[name]["verdict"] == "pending"
    assert (Decision.objects.count(), queue_of(world.project).count()) == (1, 0)

    video.write_bytes(content)
    assert not world.run().holds
    assert world.decided(name) == (label and (label.partition(",")[0], "import"))
    assert queue_of(world.project).count() == (label is None)


def test_the_fix_page_turns_away_an_episode_that_was_replaced_before_it_was_read(world):
    _, name = world.add("good", 2)
    video = world.data / f"{name}.mp4"
    content = video.read_bytes()
    video.write_text(POINTER)
    world.run()
    video.write_bytes(content)
    world.run()
    digest = Intake.objects.get(state="replaced").episode.digest
    page = f"/projects/{world.project.public_id}/episodes/{digest}/fix/"
    assert world.client(OWNER).get(page).status_code == 302


def test_a_lack_of_memory_holds_its_episode_alone_and_a_round_goes_on(world, monkeypatch):
    world.add_gold()
    gold, (first, second) = world.add("good", label="keep,")[0], world.add("good", 2)
    world.enter()
    with monkeypatch.context() as patch:
        lack_memory_for(second, patch)
        without_decoder(world.data / f"{gold}.mp4")
        holds = world.run().holds
    assert ["no decoder" in holds[0], "not enough memory" in holds[1]] == [True, True]
    assert [world.decided(name) for name in (gold, second)] == [None, None]
    assert world.decided(first) == ("keep", "panel")

    assert len(world.run().holds) == 1
    assert world.decided(second) == ("keep", "panel")


@pytest.mark.parametrize("still_short", [True, False])
def test_a_reject_that_the_first_release_signed_for_it_is_recalled(world, monkeypatch, still_short):
    _, name = world.add("good", 2)
    with monkeypatch.context() as patch:
        lack_memory_for(name, patch)
        be_the_first_release(patch)
        world.run()
    assert world.decided(name) == ("reject", "gate")

    if still_short:
        with monkeypatch.context() as patch:
            lack_memory_for(name, patch)
            assert world.run().holds
        assert (world.decided(name), queue_of(world.project).count()) == (None, 1)
    assert not world.run().holds
    assert (world.decided(name), queue_of(world.project).count()) == (None, 2)
    assert Decision.objects.get().recall is not None


@pytest.mark.parametrize(("content", "decided"), [("", ("reject", "gate")), (POINTER, None)])
def test_a_keep_that_the_first_release_signed_on_nothing_is_recalled(
    world, monkeypatch, content, decided
):
    _, name = world.add("good", 2, label="keep,")
    (world.data / f"{name}.mp4").write_text(content)
    with monkeypatch.context() as patch:
        be_the_first_release(patch)
        world.run()
    assert world.decided(name) == ("keep", "import")
    world.run()
    assert world.decided(name) == decided


@pytest.mark.parametrize(("gates", "decided"), [("", ("reject", "gate")), ("gates: []", None)])
@pytest.mark.parametrize("content", ["", "no video"])
def test_neither_a_label_nor_a_ruling_keeps_a_file_without_frames(world, content, gates, decided):
    sound, name = world.add("good", 2, label="keep,")
    (world.data / f"{name}.mp4").write_text(content)
    world.rubric += gates
    remarks = world.run().remarks
    assert (world.decided(sound), world.decided(name)) == (("keep", "import"), decided)
    assert any(line.startswith("Not kept") and name in line for line in remarks)

    keep, owner = Answer(verdict="keep"), ensure_user(OWNER)
    with pytest.raises(Conflict, match="cannot be kept"):
        overrule(world.intake(name), keep, actor=owner)
    assert decide_many(Intake.objects.all(), keep, project=world.project, actor=owner) == Ruled(
        1, 1
    )
    world.settle()
    assert world.decided(name) == decided


def test_faults_of_single_recordings_end_at_a_gate_and_a_short_video_is_no_reject(world):
    recorded = [*takes(), Take(frames=scene(29, seed=9), state=joints(30) * 9)]
    root = write_lerobot(world.folder / "set", recorded)
    absent, torn, *_ = sorted(root.rglob("*.mp4"))
    absent.unlink()
    torn.write_bytes(torn.read_bytes()[:900])
    assert not world.run(root).holds
    verdicts = [row["verdict"] for row in world.table().values()]
    assert verdicts == ["reject", "reject", "pending", "rework"]


def rename_videos(root):
    (root / "videos").rename(root / "video")


def each(pattern, change):
    return lambda root: [change(file) for file in root.glob(pattern)]


def drop_action(file):
    pq.write_table(pq.read_table(file).drop_columns("action"), file)


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (rename_videos, "is absent, but video/"),
        (lambda root: shutil.rmtree(root / "data"), "log gives nothing in all 2 episodes"),
        (each("videos/**/*.mp4", lambda file: file.write_text(POINTER)), "Git LFS pointer"),
        (each("videos/**/*.mp4", lambda file: file.write_text("encrypted")), "is not a video"),
        (each("videos/**/*.mp4", without_decoder), "no decoder"),
        (each("data/*/*.parquet", drop_action), "no column 'action'"),
    ],
)
def test_a_fault_that_covers_a_dataset_stops_the_run(tmp_path, version, fault, cause):
    fault(write_lerobot(tmp_path, [Take(5), Take(5)], version=version))
    with pytest.raises(BadInput, match=f"(?s)covers the whole dataset.*{cause}"):
        Request.read(tmp_path)


def test_a_folder_of_datasets_goes_on_without_those_that_it_names(tmp_path, capsys):
    write_lerobot(tmp_path / "sound", [Take(5)])
    rename_videos(write_lerobot(tmp_path / "renamed", [Take(5)]))
    (write_lerobot(tmp_path / "unopened", [Take(5)]) / "meta/info.json").write_text("{")
    request = Request.read(tmp_path)
    assert [episode.name for episode in request.episodes] == ["sound/episode_000000"]
    assert tell_omissions(request.defects, request.left_out, holds=[])
    said = capsys.readouterr().err
    assert all(words in said for words in ("Left out", "  renamed: ", "  unopened: "))
