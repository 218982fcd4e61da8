from checks.findings import Assessment
from checks.measure import version
from checks.models import Measured
from episodes.models import Episode
from records.statements import digest


def basis_of(episode: Episode) -> str:
    return digest([version(), episode.description])


def needs_measuring(episode: Episode) -> bool:
    return not Measured.objects.filter(episode=episode, basis=basis_of(episode)).exists()


def assessment_of(episode: Episode) -> Assessment:
    stored = Measured.objects.values_list("assessment", flat=True).get(episode=episode)
    return Assessment.model_validate(stored)


def version_of(episode: Episode) -> str:
    return Measured.objects.values_list("version", flat=True).get(episode=episode)
