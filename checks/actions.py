from checks.assess import assess
from checks.measure import measure, version
from checks.models import Measured
from checks.queries import basis_of, needs_measuring
from episodes.digests import ensure_unchanged
from episodes.models import Episode


def ensure_measured(episode: Episode) -> None:
    """Decodes for a while, so call it outside any transaction."""
    if not needs_measuring(episode):
        return
    measurements = measure(episode.source)
    ensure_unchanged(episode)
    Measured.objects.update_or_create(
        episode=episode,
        defaults={
            "basis": basis_of(episode),
            "version": version(),
            "measurements": measurements.model_dump(mode="json"),
            "assessment": assess(measurements).model_dump(mode="json"),
        },
    )
