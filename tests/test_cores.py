import os
import runpy
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import pytest

from episodes import formats
from episodes.drafts import read_drafts
from jobs import cores, pool
from tests.footage import write_lerobot


def died(*_):
    future = Future()
    future.set_exception(BrokenProcessPool())
    return future


@pytest.mark.parametrize("is_the_cause", [False, True])
def test_an_import_outlives_a_process_that_dies(
    project, tmp_path, settings, monkeypatch, is_the_cause
):
    write_lerobot(tmp_path / "data")
    sources = formats.open_dataset(tmp_path / "data").episodes
    summed = [draft.streams for draft in read_drafts(sources, project)]
    assert all(summed)

    settings.KEEPSET_PROCESSES = True
    monkeypatch.setattr(cores, "WORTH_STARTING", 0)
    monkeypatch.setattr(cores, "_submit", died)
    monkeypatch.setattr(cores, "_new_pool", ThreadPoolExecutor)
    if is_the_cause:
        monkeypatch.setattr(cores, "_submit_to", died)
    found = [draft.streams for draft in read_drafts(sources, project)]
    assert found == ([[], []] if is_the_cause else summed)


def test_an_episode_that_crashes_its_reader_costs_the_others_in_its_call_nothing(
    project, tmp_path, settings, monkeypatch
):
    sources = formats.open_dataset(write_lerobot(tmp_path / "data", 7)).episodes
    summed = [draft.streams for draft in read_drafts(sources, project)]
    sizes = []

    def submit(_pool, function, arguments):
        sizes.append(len(arguments))
        if any(source is sources[4] for _, source in arguments):
            return died()
        (future := Future()).set_result(function(arguments))
        return future

    settings.KEEPSET_PROCESSES = True
    monkeypatch.setattr("episodes.drafts.AHEAD", 1)
    monkeypatch.setattr(cores, "WORTH_STARTING", 0)
    monkeypatch.setattr(cores, "_submit", partial(submit, None))
    monkeypatch.setattr(cores, "_submit_to", submit)
    monkeypatch.setattr(cores, "_new_pool", ThreadPoolExecutor)
    found = [draft.streams for draft in read_drafts(sources, project)]
    assert (found, sizes[:3]) == ([*summed[:4], [], *summed[5:]], [1, 2, 3])


@pytest.mark.parametrize(("allowed", "processes"), [(4, 4), (256, 32)])
def test_a_large_machine_starts_no_more_processes_than_it_may_use(monkeypatch, allowed, processes):
    monkeypatch.setattr(os, "cpu_count", lambda: 256)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    assert runpy.run_path(cores.__file__)["CORES"] == processes


def test_the_local_pool_of_a_large_machine_leaves_postgresql_half_its_connections(monkeypatch):
    monkeypatch.setattr(cores, "CORES", 32)
    large = runpy.run_path(pool.__file__)
    most = large["MOST_CONNECTIONS"]
    assert sum(min(n, most.get(queue, n)) for queue, n in large["THREADS"].items()) < 50
