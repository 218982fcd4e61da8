"""Which project a dataset belongs to when nobody names one."""

from episodes.models import Episode
from inputs.locations import Location, locate
from keepset.request import NAME_LIMIT


def default_name(path: Location, root: Location) -> str:
    """The dataset's own name, with as many parent folders as tell it from another dataset's."""
    names = ["/".join(path.parts[-n:])[-NAME_LIMIT:] for n in range(1, len(path.parts) + 1)]
    roots: dict[str, set[str]] = {name: set() for name in names}
    known = Episode.objects.filter(project__name__in=names).values_list("project__name", "root")
    for name, where in known.distinct():
        roots[name].add(where)
    ours = [name for name in names if str(root) in roots[name]]
    # A project whose folders have all gone is taken to be this dataset, moved.
    free = [name for name in names if not any(locate(where).exists() for where in roots[name])]
    return [*ours, *free, names[-1]][0]
