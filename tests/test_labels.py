from collections import Counter
from unicodedata import normalize

import pytest

from accounts.draws import uniform
from episodes.formats import open_dataset
from inputs.errors import BadInput
from reviews.gold import pool_at
from reviews.labels import LabelFile
from rubrics.files import load
from tests.footage import write_lerobot, write_video

CLEAN = "episode,verdict,reason,start_s,note\nepisode_000000,keep,,,\nepisode_000001,reject,task_not_completed,1.5,café\n"  # noqa: E501


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    root = tmp_path_factory.mktemp("labelled")
    write_lerobot(root, 2)
    return open_dataset(root).episodes


@pytest.fixture
def read(tmp_path, episodes):
    def answers(content):
        path = tmp_path / "labels.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return LabelFile.read(path, episodes).answers(load("default"))

    return answers


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("note\n", "note\n,,,s,\n") + "Total,,,1.5,\n",
        CLEAN.replace("1.5", "1.5 s").replace("episode_000001", "1E+00"),
        CLEAN.replace("1.5", "0:01.5").replace("start_s", "Start (s)"),
        CLEAN.replace("1.5", "１．５").replace("episode_000001", "１"),
        CLEAN.replace("reason", "Reasons"),
        "Labels of Monday,,,,\n\n" + CLEAN + ",,,,\n",
        CLEAN.replace("episode,verdict", "Episode, VERDICT ").replace("keep", " Keep"),
        CLEAN.replace("episode_000001", "1").replace("task_not_completed", "Task not completed"),
        CLEAN + CLEAN.splitlines()[-1],
        CLEAN.replace("episode_000001", "episode_1").replace("episode_000000", "Episode 0"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, saved):
    assert read(saved) == read(CLEAN)


def test_rows_of_one_episode_join_their_failures(read):
    answers = read(CLEAN + "1,reject,poor_execution|recording_fault,,")
    reasons = ["task_not_completed", "poor_execution", "recording_fault"]
    assert answers["episode_000001"].reasons == reasons


@pytest.mark.parametrize(
    ("written", "reasons"),
    [
        ('"drop, collision"', ["drop", "collision"]),
        ("drop; late start|spill", ["drop", "late_start", "spill"]),
        ("गिरा|गोरी", ["गिरा", "गोरी"]),
        ("ตก|ติก", ["ตก", "ติก"]),
        ("掉落，碰撞", ["掉落", "碰撞"]),
        (normalize("NFD", "Échec"), ["échec"]),
    ],
)
def test_reasons_are_told_apart_in_any_script(tmp_path, episodes, written, reasons):
    (path := tmp_path / "labels.csv").write_text(f"episode,verdict,reason\n1,reject,{written}")
    labels = LabelFile.read(path, episodes)
    rubric = labels.infer_rubric(load("default"))
    assert labels.answers(rubric)["episode_000001"].reasons == reasons
    assert rubric.classes == set(reasons)


@pytest.mark.parametrize(("on_disk", "written"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_file_name_is_found_in_either_unicode_form(tmp_path, on_disk, written):
    write_video(tmp_path / normalize(on_disk, "café.mp4"))
    (tmp_path / "metadata.csv").write_text(normalize(written, "file_name,task\ncafé.mp4,Pour"))
    (path := tmp_path / "labels.csv").write_text(normalize(written, "episode,verdict\ncafé,keep"))
    [episode] = open_dataset(tmp_path).episodes
    assert (episode.instruction, [*LabelFile.read(path, [episode]).rows]) == (
        "Pour",
        [episode.name],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("episode,verdict\nepisode_000009,keep", "line 2: no episode is named 'episode_000009'"),
        (CLEAN + "0,reject", "line 4: 0 is reject here, but keep on line 2"),
        (CLEAN.replace("keep", "yes"), "line 2: the verdict is 'yes'"),
        (CLEAN.replace("_completed", "_complete"), "line 3: .*Did you mean 'task_not_completed'"),
        (CLEAN.replace("1.5", "soon"), "line 3: start_s is 'soon'"),
        (CLEAN.replace("1.5", "400"), "line 3: 400 s is past the episode's end"),
        (CLEAN.replace("1.5", "nan"), "line 3: start_s"),
        (CLEAN.replace("reject", "keep"), "line 3: .*cannot be kept"),
        (CLEAN.replace("café", "one, two"), "line 3: 6 cells under 5 columns"),
        (CLEAN.replace("café", '"open'), "quoted cell"),
        (CLEAN.replace("task_not_completed", '""""'), "line 3: the reason is a ditto mark"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("name,label\n0,keep", "needs a header row with the columns episode, verdict"),
        ("episode,verdict\n", "holds no labels"),
    ],
)
def test_a_bad_label_file_names_the_cause(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_pools_take_their_stated_shares():
    pools = Counter(pool_at(uniform("key", "pool", str(n)), 0.3) for n in range(20_000))
    shares = {pool: count / 20_000 for pool, count in pools.items()}
    assert shares == pytest.approx({"training": 0.3, "ranking": 0.175, "sealed": 0.525}, abs=0.01)


def test_only_the_first_unknown_names_are_compared_with_every_episode(tmp_path, episodes):
    """Each comparison reads all the names, and another dataset's file has thousands of rows."""
    path = tmp_path / "labels.csv"
    path.write_text("episode,verdict\n" + "".join(f"episode_{n:06},keep\n" for n in range(2, 102)))
    errors = list(LabelFile.read(path, episodes, strict=False).unmatched.values())
    assert ["Did you mean" in error for error in errors] == [True] * 3 + [False] * 97
