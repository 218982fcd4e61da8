"""The limit on clips, thumbnails and models' pictures."""

import os
import threading
import time

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from episodes import cache
from episodes.cache import folder_of
from episodes.media import clip
from episodes.models import Episode
from episodes.thumbnails import thumbnail
from evaluators.showing import watching
from judgments.streaming import camera_response
from operations.erasing import files

HOUR_S = 3600


@pytest.fixture
def episodes(world, settings, tmp_path):
    world.add("good", 3)
    world.run()
    settings.KEEPSET_HOME = tmp_path
    return list(Episode.objects.order_by("pk"))


def age(path, hours):
    then = time.time() - hours * HOUR_S
    os.utime(path, (then, then))


def await_trimming():
    for thread in threading.enumerate():
        if thread.name == cache.THREAD:
            thread.join()


def cached(episodes):
    return [folder_of(episode).exists() for episode in episodes]


def play(episode, span):
    request = RequestFactory().get("/", headers={"Range": f"bytes={span}"})
    return b"".join(camera_response(request, episode, 0).streaming_content)


def test_making_a_picture_evicts_what_was_used_longest_ago(episodes, settings):
    first, second, third = episodes
    for hours, episode in ((3, first), (2, second)):
        clip(episode, 0)
        age(folder_of(episode), hours)
    await_trimming()
    clip(first, 0)
    age(folder_of(first), 1)
    age(settings.KEEPSET_HOME / "media" / cache.MARK, 1)
    settings.KEEPSET_CACHE_GB = 1.9 * cache.size_of(folder_of(first)) / 1e9
    thumbnail(third)
    await_trimming()
    assert cached(episodes) == [True, False, True]


def test_a_clip_that_is_playing_stays_and_one_that_was_paused_goes_on(episodes, settings):
    episode, settings.KEEPSET_CACHE_GB = episodes[0], 0
    whole = play(episode, "0-")
    await_trimming()
    age(folder_of(episode), 1)
    start = play(episode, "0-99")
    cache.trim()
    assert folder_of(episode).exists()

    age(folder_of(episode), 1)
    cache.trim()
    assert not folder_of(episode).exists()
    assert start + play(episode, "100-") == whole


def test_pictures_stay_for_as_long_as_an_evaluator_watches(episodes, settings, monkeypatch):
    episode, settings.KEEPSET_CACHE_GB = episodes[0], 0
    thumbnail(episode)
    await_trimming()
    monkeypatch.setattr(cache, "RENEW_S", 0.01)
    with watching([episode]):
        age(folder_of(episode), 1)
        deadline = time.monotonic() + 30
        while time.time() - folder_of(episode).stat().st_mtime > HOUR_S / 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        cache.trim()
        assert folder_of(episode).exists()


def test_trimming_keeps_the_newest_that_fit_and_all_that_are_in_use(settings, tmp_path_factory):
    @given(st.lists(st.integers(1, 4), max_size=6), st.integers(0, 12), st.integers(0, 2))
    def holds(blocks, limit, in_use):
        settings.KEEPSET_HOME = tmp_path_factory.mktemp("home")
        settings.KEEPSET_CACHE_GB = (limit + 0.5) * cache.BLOCK / 1e9
        folders = [settings.KEEPSET_HOME / f"media/{n:02}/{n:064}" for n in range(len(blocks))]
        for number, (folder, count) in enumerate(zip(folders, blocks, strict=True)):
            (folder / "evidence").mkdir(parents=True)
            (folder / "evidence/0.jpg").write_bytes(bytes(count * cache.BLOCK))
            age(folder, 0 if number < in_use else number + 1)
        cache.trim()
        kept = [n < in_use or sum(blocks[: n + 1]) <= limit for n in range(len(blocks))]
        assert [folder.exists() for folder in folders] == kept

    holds()


def test_what_a_killed_eviction_leaves_is_erased_with_its_episode(episodes, settings, monkeypatch):
    episode, settings.KEEPSET_CACHE_GB = episodes[0], 0
    thumbnail(episode)
    await_trimming()
    age(folder_of(episode), 1)
    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", lambda *_, **__: None)
        cache.trim()
    assert list(settings.KEEPSET_HOME.rglob("*.jpg"))
    files.delete(folders=files.caches_of(episode.digest))
    assert not list(settings.KEEPSET_HOME.rglob("*.jpg"))
