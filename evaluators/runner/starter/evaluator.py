"""A Keepset evaluator: one JSON request a line on stdin, one JSON answer a line on stdout.

It judges by the flags that Keepset's checks raised, and does not watch the footage. That is in
request["files"]["clips"], and what to look for is in request["rubric"]. Log to stderr.
"""

import json
import sys
from pathlib import Path
from typing import Any


def judge(request: dict[str, Any]) -> dict[str, Any]:
    measured = json.loads(Path(request["files"]["measurements"]).read_bytes())
    reasons = {check: one for one in request["rubric"]["reasons"] for check in one["checks"]}
    flags = [finding for finding in measured["findings"] if finding["level"] == "flag"]
    failures = [
        {
            "reason": reasons[flag["check"]]["id"],
            "severity": reasons[flag["check"]]["severity"],
            "start_s": flag["start_s"],
            "end_s": flag["end_s"],
            "note": flag["message"],
        }
        for flag in flags
        if flag["check"] in reasons
    ]

    severities = {failure["severity"] for failure in failures}
    if "high" in severities:
        verdict = "reject"
    elif "medium" in severities:
        verdict = "rework"
    elif measured["unknown"] or len(failures) < len(flags):
        # Something is unexplained, and an expert costs less than a wrong Keep.
        verdict = "abstain"
    else:
        verdict = request["settings"]["when_clean"]
    return {"verdict": verdict, "failures": failures, "cost_usd": 0}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], **judge(request)}), flush=True)
