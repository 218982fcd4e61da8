"""Which episode a row means, when every day's folder has the same names."""

import shutil

import pytest

from inputs.errors import BadInput
from judgments.models import Judgment
from judgments.queries import in_order
from reviews.models import Gold, LabelRow, Review
from reviews.queries import queue_of
from tests.world import video

FIRST = "episode_000000"


@pytest.fixture
def days(terminal):
    terminal.record("mon")
    terminal.record("tue")
    return terminal


def test_the_queue_lists_each_waiting_episode_once_in_the_experts_order(world, days):
    expected = in_order(queue_of(world.project)).values_list("episode__digest", flat=True)
    rows = days.queue()
    assert [row["digest"] for row in rows] == list(expected)
    assert sorted((row["batch"], row["episode"]) for row in rows) == [
        (day, f"episode_00000{index}") for day in ("mon", "tue") for index in range(3)
    ]
    assert days("queue", "--limit", 1) == f"episode,digest,batch\n{','.join(rows[0].values())}\n"


def test_a_digest_or_else_a_batch_says_which_episode_is_meant(days):
    by_batch = {"episode": "episode_1", "batch": "mon", "verdict": "reject"}
    untouched = days.row("mon", 2, "")
    days.label([days.row("tue", 0, "keep") | {"batch": "1/5/2026"}, by_batch, untouched])
    assert days.decided() == {("tue", 0): "keep", ("mon", 1): "reject"}
    assert len(days.queue()) == 4


def test_a_row_that_cannot_be_placed_is_refused_and_nothing_is_stored(world, days):
    sound = days.row("mon", 2, "reject", reason="task_not_completed")
    causes = {
        "the digest is that of episode_000001": days.row("mon", 1, "keep") | {"episode": FIRST},
        "has no episode with the digest": {"episode": FIRST, "digest": "ab", "verdict": "keep"},
        "could be episode_000000 in": {"episode": FIRST, "verdict": "keep"},
        "no batch is named 'wed'": {"episode": FIRST, "batch": "wed", "verdict": "keep"},
        "no episode in the batch tue": {"episode": "episode_9", "batch": "tue", "verdict": "keep"},
        "but reject on line 2": {"episode": "episode_2", "batch": "mon", "verdict": "keep"},
        "has no reason 'slow'": days.row("tue", 2, "reject", reason="slow"),
        "past the episode's end": days.row("tue", 2, "reject", reason="poor_execution", end_s=9),
        "the verdict is ''": days.row("tue", 2, "", reason="poor_execution"),
    }
    for cause, row in causes.items():
        said = days.label([sound, row], code=2)
        assert "answers.csv, line 3: " in said
        assert cause in said
    assert not Judgment.objects.exists()
    assert len(days.queue()) == 6


def test_a_bare_name_means_the_one_that_waits_and_stays_with_it(terminal):
    bare = [{"episode": f"episode_{index}", "verdict": "keep"} for index in (0, 1)]
    terminal.record("mon")
    terminal.label(bare)
    terminal.record("tue")
    monday = terminal.decided()

    assert "given before, and change nothing: 2." in terminal.label(bare)
    grown = [*bare, {"episode": "episode_2", "batch": "mon", "verdict": "reject"}]
    assert "an earlier edition of this file" in terminal.label(grown, code=2)
    assert terminal.decided() == monday

    terminal.label([{"episode": FIRST, "verdict": "reject"}], name="tuesday.csv")
    terminal.label(bare[1:], "--current-names")
    assert terminal.decided() == monday | {("tue", 0): "reject", ("tue", 1): "keep"}
    assert LabelRow.objects.count() == 4


def test_names_come_back_from_a_spreadsheet(world, terminal):
    folder = world.folder / "mon"
    folder.mkdir()
    for seed, name in enumerate(["=1+1", "2026-01-05", "007"]):
        (folder / f"{name}.mp4").write_bytes(video(seed))
    terminal.record("mon")
    saved_as = {"'=1+1": "'=1+1", "2026-01-05": "1/5/2026", "007": "7"}
    rows = terminal.queue()
    terminal.label([row | {"episode": saved_as[row["episode"]], "verdict": "keep"} for row in rows])
    assert [world.decided(name) for name in ("=1+1", "2026-01-05", "007")] == [
        ("keep", "import")
    ] * 3


def test_a_label_follows_renamed_footage_and_never_passes_to_other_footage(world, terminal):
    terminal.record("mon")
    rows, folder = [terminal.row("mon", index, "keep") for index in (0, 1)], world.folder / "mon"
    shutil.move(folder / "episode_000000.mp4", folder / "episode_000009.mp4")
    (folder / "episode_000001.mp4").write_bytes(video(50))
    listing = folder / "metadata.csv"
    listing.write_text(listing.read_text().replace("000000", "000009"))
    terminal.record("mon")

    assert "recordings have changed or gone: 1." in terminal.label(rows)
    assert terminal.decided() == {("mon", 9): "keep"}


def test_run_gives_no_row_of_another_day_to_todays_episode(terminal):
    terminal.record("mon")
    today = {"episode": "episode_1", "batch": "tue", "verdict": "keep"}
    gold = terminal.write([terminal.row("mon", 0, "reject"), terminal.row("mon", 2, ""), today])
    for _ in range(2):
        terminal.record("tue", gold=gold)
        assert terminal.decided() == {("mon", 0): "reject", ("tue", 1): "keep"}
        assert Judgment.objects.count() == 2
    # Monday's answered the queue, and only Tuesday's came as a random draw with its dataset.
    assert Review.objects.get(outcome__isnull=False).outcome.verdict == "reject"
    assert Gold.objects.get(source__startswith="label file").judgment.verdict == "keep"

    with pytest.raises(BadInput, match="no batch is named 'thu'"):
        terminal.record("wed", gold=terminal.write([today | {"batch": "thu"}]))
