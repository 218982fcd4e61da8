from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from audits.models import Audit
from batches.models import Batch
from contests.models import Panel
from contests.statistics.pools import GOLD_KEEPS

WHOLE_PANEL = "panel"


@dataclass
class Misses:
    missed: int = 0
    audited: int = 0


def misses(panel: Panel) -> dict[tuple[str, str], Misses]:
    """By judge (a version's digest, or WHOLE_PANEL) and by class (or GOLD_KEEPS)."""
    counts: dict[tuple[str, str], Misses] = defaultdict(Misses)
    for audit in panel.audits.order_by("intake"):
        for judge, said in {WHOLE_PANEL: audit.consensus, **audit.votes}.items():
            for stream, missed in _streams(audit, said):
                counts[judge, stream].audited += 1
                counts[judge, stream].missed += missed
    return dict(counts)


def gate_misses(batch: Batch) -> Misses:
    """Of the audited episodes that a gate would have dropped, those that an expert kept."""
    dropped = Audit.objects.filter(intake__batch=batch, failed_gates=True)
    return Misses(dropped.filter(verdict="keep").count(), dropped.count())


def _streams(audit: Audit, said: str) -> Iterator[tuple[str, bool]]:
    if audit.verdict == "keep":
        yield GOLD_KEEPS, said in ("reject", "rework")
    for name in audit.classes:
        yield name, said == "keep"
