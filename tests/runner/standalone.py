"""A builder's whole program, with nothing but HTTP as docs/reference/api.md describes it."""

import hashlib
import json
import os
import time
from pathlib import Path
from urllib.request import Request, urlopen


def call(path, body=None):
    request = Request(
        f"{os.environ['KEEPSET_URL']}/api/v1/{path}",
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Authorization": f"Bearer {os.environ['KEEPSET_TOKEN']}",
            "Content-Type": "application/json",
        },
    )
    with urlopen(request) as response:
        return json.load(response)


def judge(episode):
    with urlopen(episode["cameras"][0]["frame"].replace("{frame}", "0")) as frame:
        assert frame.read(2) == b"\xff\xd8"
    if episode["instruction"] in ("good", "spilled"):
        return {"verdict": "keep"}
    return {"verdict": "reject", "failures": [{"reason": "task_not_completed"}]}


[contest] = call("contests")["contests"]
code = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
described = {"project": contest["project"], "name": "standalone", "code": code}
version = call("versions/register", described)["digest"]
call(f"contests/{contest['id']}/enter", {"version": version})
while True:
    assignments = call(f"versions/{version}/lease", {"count": 10})["assignments"]
    for one in assignments:
        answer = judge(one["episode"])
        call(f"assignments/{one['id']}/submit", {"version": version, "answer": answer})
    time.sleep(0 if assignments else 0.3)
