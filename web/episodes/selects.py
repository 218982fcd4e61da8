"""The grid's filters as controls: what each is called, and what can be chosen."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from accounts.models import Project
from batches.queries import batches_of
from batches.stored_totals import grouped, rows_with
from batches.summaries import STAGES
from rubrics.check_ids import CheckId
from rubrics.fields import titled
from web.episodes.filters import DESCRIBED, NONE, SEVERITIES, VERDICTS, Filter

MOST_OPTIONS = 200
# The others are folded away, unless one is chosen.
COMMON = ("verdict", "decided_by", "reason", "batch")
LABELS = {
    "flagged": "Flagged for",
    "check": "Flagged by",
    "judged": "Experts",
    "claimed": "Dataset says",
    "counted": "Counted as",
    "q": "Name",
}
COUNTED = {
    "decided": "Decided",
    "lost": "Lost",
    "unexplained": "Lost with no reason",
    "won_back": "Won back",
    "pending": "Pending",
    "redone": "Another version of a recording",
}
AMONG = {
    "measured": "Measured",
    "decided": "Decided",
    "dropped": "Not kept",
    "flagged": "Flagged",
    "clean": "Nothing flagged",
    "exportable": "Ready to export",
}
PROOFS = {
    "unproved": "Unproved",
    "proved": "Proved",
    "certificate": "By a certificate",
    "release": "By a release",
}


@dataclass(frozen=True)
class Select:
    name: str
    label: str
    options: dict[str, str]
    chosen: str

    @property
    def is_folded(self) -> bool:
        return self.name not in COMMON and not self.chosen


def selects_for(project: Project, wanted: Filter) -> list[Select]:
    version = project.rubrics.order_by("pk").last()
    reasons = _titles(reason.id for reason in (version.definition.reasons if version else ()))
    batches = batches_of(project).values_list("public_id", "name")[:MOST_OPTIONS]
    options = {
        "verdict": _titles(VERDICTS),
        "decided_by": _titles(("gate", "panel", "expert", "import", "customer")),
        "proof": PROOFS,
        "reason": reasons,
        "flagged": reasons,
        "check": {check: check for check in sorted(get_args(CheckId))},
        "judged": {"any": "Judged it", "dropped": "Did not keep it"},
        "severity": _titles(filter(None, SEVERITIES)),
        "stage": _titles(STAGES),
        "counted": COUNTED,
        "among": AMONG,
        "tag": _titles(tag.id for tag in (version.definition.tags if version else ())),
        "batch": {str(public_id): name for public_id, name in batches},
        **{name: _values(project, name) for name in DESCRIBED},
        "claimed": {"yes": "Success", "no": "Failure"},
    }
    selects, given = [], wanted.given
    for name, known in options.items():
        if chosen := given.get(name, ""):
            known = known | {chosen: known.get(chosen, chosen)}
        if chosen or len(known) > (name == "batch" or name in DESCRIBED):
            selects.append(Select(name, label_of(name), known, chosen))
    return selects


def label_of(name: str) -> str:
    return LABELS.get(name, titled(name))


def _titles(names: Iterable[str]) -> dict[str, str]:
    return {name: titled(name) for name in names}


def _values(project: Project, name: str) -> dict[str, str]:
    values = grouped(rows_with(project, name), name).order_by(name)
    return {value or NONE: value or NONE for value, _ in sorted(values[:MOST_OPTIONS])}
