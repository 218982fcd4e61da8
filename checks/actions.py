from checks.assess import assess
from checks.fingerprints import Fingerprint, duplicates, fingerprint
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
    mark = fingerprint(measurements)
    Measured.objects.update_or_create(
        episode=episode,
        defaults={
            "basis": basis_of(episode),
            "version": version(),
            "measurements": measurements.model_dump(mode="json"),
            "assessment": assess(measurements).model_dump(mode="json"),
            "fingerprint": mark and mark.model_dump(mode="json"),
            "compared": False,
        },
    )


def mark_duplicates(project_id: int) -> list[int]:
    """Point each later copy at the first. Returns the episodes whose standing has changed."""
    measured = Measured.objects.filter(episode__project=project_id)
    # First, so that an episode measured meanwhile is left for the next search.
    measured.filter(compared=False).update(compared=True)
    measured.filter(episode__replaced=True).exclude(duplicate_of=None).update(duplicate_of=None)
    current = measured.filter(episode__replaced=False).order_by("episode")
    rows = list(current.values_list("episode", "fingerprint", "duplicate_of"))
    earlier = duplicates([mark and Fingerprint.model_validate(mark) for _, mark, _ in rows])
    changed = []
    for index, (episode, _, known) in enumerate(rows):
        original = rows[earlier[index]][0] if index in earlier else None
        if original != known:
            measured.filter(episode=episode).update(duplicate_of=original)
            changed.append(episode)
    return changed
