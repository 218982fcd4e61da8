import socket
import subprocess

import pytest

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
