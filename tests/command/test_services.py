import csv
import re
import socket
import subprocess
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import needs
from tests.footage import scene, write_video


@pytest.fixture
def redis_url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [needs.program("redis-server"), "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "--save", ""], cwd=tmp_path, stdout=subprocess.PIPE) as server:
        next(line for line in server.stdout if b"Ready to accept" in line)
        yield f"redis://127.0.0.1:{port}"
        server.terminate()


def test_the_same_tasks_run_on_celery(keepset, redis_url):
    for number in range(3):
        write_video(keepset.folder / f"data/{number}.mp4", scene(seed=number))
    (keepset.folder / "gold.csv").write_text("episode,verdict\n0,keep\n1,reject\n")
    keepset.env["REDIS_URL"] = redis_url
    with keepset.start("worker", "--concurrency", 1) as worker:
        try:
            keepset("run", "data", "--gold", "gold.csv")
        finally:
            worker.terminate()
            worker.communicate()
    assert [row["verdict"] for row in keepset.decisions()] == ["keep", "reject", "pending"]


def test_one_person_goes_from_the_printed_link_to_a_downloaded_decision(keepset):
    chromium = needs.program("chromium")
    write_video(keepset.folder / "data/a.mp4")
    keepset("run", "data")
    with keepset.start("serve", "--port", 0) as server, sync_playwright() as playwright:
        try:
            link = next(line for line in server.stdout if "/login/" in line).split()[-1]
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.goto(link)
            page.get_by_role("button", name="Log in").click()
            page.get_by_role("link", name=re.compile("Review")).click()
            page.wait_for_function("document.querySelector('video').currentTime > 0")
            page.get_by_label("Keep", exact=True).check()
            page.get_by_role("button", name="Submit").click()
            page.get_by_role("link", name="Projects").click()
            page.get_by_role("link", name="data").click()
            for _ in range(100):
                if page.get_by_text("Decided by").count():
                    break
                time.sleep(0.1)
                page.reload()
            expect(page.get_by_text("Decided by expert: 1")).to_be_visible()
            with page.expect_download() as download:
                page.get_by_role("link", name="Decisions").click()
            [row] = csv.DictReader(download.value.path().read_text().splitlines())
        finally:
            server.terminate()
    assert (row["episode"], row["verdict"], row["decided_by"]) == ("a", "keep", "expert")
