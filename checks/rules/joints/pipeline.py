"""What the pipeline that made the data says against it."""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.rules.joints.wording import intervals, unassessed
from episodes.formats.roles import is_outcome

INSTANT_S = 0.001


def ik_failure(episode: Measurements) -> Iterator[Outcome]:
    columns = [(log, t) for log in episode.logs for t in log.traces if t.role == "ik_failure"]
    if any(trace.role == "ik_failure" for log in episode.logs for trace in log.absent):
        why = "The column of inverse kinematics failures is absent."
        yield NotAssessed(check="ik_failure", why=why, applies=True)
    else:
        needs = "column of inverse kinematics failures"
        yield from unassessed("ik_failure", episode, needs=needs, found=bool(columns))
    for log, trace in columns:
        failed = np.nansum(np.abs(trace.values), axis=1) > 0
        for start, stop in intervals(failed):
            rows = int(failed[start:stop].sum())
            yield Finding.at(
                log,
                (start, stop),
                check="ik_failure",
                level="flag",
                stream=trace.name,
                message=f"Inverse kinematics failed in {rows} of {log.count} rows.",
                expected="A solution for every row.",
                remedy="Solve again with another seed or base pose, or trim the stretch.",
                value=rows,
            )


def pipeline_flag(episode: Measurements) -> Iterator[Outcome]:
    for flag in episode.flags:
        label = "." if is_outcome(flag.label) else f": {flag.label}"
        start_s = max(flag.start_s, 0)
        end_s = max(flag.end_s, start_s + INSTANT_S)
        yield Finding(
            check="pipeline_flag",
            level="flag",
            stream=flag.stream,
            start_s=start_s,
            end_s=end_s,
            message=f"The pipeline that made the data flagged this stretch{label}",
            expected="No stretch that the pipeline doubts.",
            remedy="Look at the stretch, then reprocess or trim it.",
            value=round(end_s - start_s, 4),
        )
