"""What a draft would change: in the rubric's text, and among the project's episodes."""

from dataclasses import dataclass, field
from difflib import unified_diff

from accounts.models import Project
from batches.gates import apply_gates
from checks.queries import assessment_of
from episodes.models import Episode
from rubrics.files import as_yaml
from rubrics.schema import Gate, Rubric

SAMPLE = 200
# Other thresholds mean running the checks again, where the usual ones are only read.
REASSESSED_SAMPLE = 30
TONES = {"+": "added", "-": "removed"}


@dataclass
class Catch:
    gate: Gate
    episodes: list[Episode] = field(default_factory=list)
    unknown: int = 0


@dataclass(frozen=True)
class Preview:
    measured: int
    sampled: int
    catches: list[Catch]


def preview_gates(rubric: Rubric, project: Project) -> Preview:
    measured = Episode.objects.filter(project=project, replaced=False, measured__isnull=False)
    usual = rubric.checks.only_filters
    # A digest's order is unrelated to quality, and gives two drafts the same sample.
    ids = measured.order_by("digest").values_list("pk", flat=True)
    sample = list(ids[: SAMPLE if usual else REASSESSED_SAMPLE]) if rubric.gates else []
    catches = {gate: Catch(gate) for gate in rubric.gates}
    for episode in Episode.objects.filter(pk__in=sample).order_by("pk"):
        result = apply_gates(assessment_of(episode, rubric), rubric)
        for gate in set(result.failed):
            catches[gate].episodes.append(episode)
        for gate in set(result.unknown) - set(result.failed):
            catches[gate].unknown += 1
    return Preview(measured.count(), len(sample), list(catches.values()))


def difference(old: Rubric | None, new: Rubric) -> list[tuple[str, str]]:
    """The lines of a unified diff, each with its class on the page."""
    before = as_yaml(old).splitlines() if old else []
    lines = list(unified_diff(before, as_yaml(new).splitlines(), lineterm=""))[2:]
    return [(TONES.get(line[0], ""), "…" if line[0] == "@" else line) for line in lines]
