"""An evaluator that does what its settings say for each instruction, and logs each request."""

import json
import os
import sys
import time
from pathlib import Path

for line in sys.stdin:
    request = json.loads(line)
    with Path("asked.log").open("a") as log:
        seen = {"pid": os.getpid(), "environment": dict(os.environ), **request}
        seen["sizes"] = [Path(clip).stat().st_size for clip in request["files"].get("clips", [])]
        log.write(json.dumps(seen) + "\n")
    while Path("pause.log").exists():
        time.sleep(0.02)

    says = {"good": "keep", **request["settings"]}
    said = says.get(request["episode"]["instruction"], "reject:task_not_completed")
    verdict, _, reason = said.partition(":")
    if verdict == "crash":
        sys.exit(3)
    if verdict == "hang":
        time.sleep(60)
    print("Loading the model...")
    answer = {"verdict": verdict, "failures": [{"reason": reason}] if reason else []}
    print(json.dumps({"id": request["id"], "cost_usd": 0.25, **answer}))
