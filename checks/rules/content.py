"""Is anything that training needs left blank?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Logbook, Measurements, Trace
from checks.rules.coverage import unseen
from checks.rules.joints.wording import MOST_FINDINGS, listing
from checks.series import runs


def missing_values(episode: Measurements) -> Iterator[Outcome]:
    yield from unseen("missing_values", episode.logs, kind="log")
    for log in episode.logs:
        for trace in log.traces:
            # Trackers lose their subject as a matter of course, which `track_gap` judges.
            if trace.role not in ("track", "confidence", "mask_area"):
                yield from _holes(log, trace, vital=trace.role in ("state", "action"))
        if (stamps := log.stamps()) is not None:
            clock = Trace(name="timestamp", role="other", holes=runs(np.isnan(stamps)))
            yield from _holes(log, clock, vital=True)


def _holes(log: Logbook, trace: Trace, *, vital: bool) -> Iterator[Finding]:
    channels = listing(trace.holed_channels)
    scattered = len(trace.holes) > MOST_FINDINGS
    for holes in [trace.holes] if scattered else [[hole] for hole in trace.holes]:
        rows = sum(stop - start for start, stop in holes)
        yield Finding.at(
            log,
            (holes[0][0], holes[-1][1]),
            check="missing_values",
            level="flag" if vital else "note",
            stream=trace.name,
            message=f"NaN, infinite or absent values in {rows} of {log.count} rows"
            + (f" (channels: {channels})." if channels else "."),
            expected="A finite number in every channel of every row.",
            remedy="Interpolate over a short hole; trim or drop the episode for a long one.",
        )


def instruction_missing(episode: Measurements) -> Iterator[Outcome]:
    if episode.has_instruction:
        return
    if episode.expects_instruction:
        yield Finding(
            check="instruction_missing",
            level="flag",
            message="The episode has no task text.",
            expected="A sentence that says what was attempted.",
            remedy="Add the instruction to the dataset's metadata.",
        )
    else:
        why = "The dataset gives no instructions."
        yield NotAssessed(check="instruction_missing", why=why, applies=False)
