"""Keeping each label with the footage that it was first given for, when names move on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePosixPath

from accounts.models import Project
from episodes.formats.files import is_recording
from episodes.formats.screening import awaits_files
from episodes.models import Episode, FormerPlace
from inputs.errors import BadInput
from records.chunking import chunks
from reviews.labels import LabelFile, about_others, loosely
from reviews.models import LabelRow

REMEDY = (
    "If the file names the episodes as they are now, say so with --current-names, or "
    "“Its names are current” in the browser."
)


def ensure_known(labels: LabelFile, project: Project) -> None:
    """Refuse a row that misfits its episode, or a file that names none, unless it once fitted."""
    known = LabelRow.objects.filter(episode__project=project)
    former = defaultdict(list)
    for one, key in _former_names(labels, project).items():
        former[key].append(one)

    def once_fitted(name: str) -> bool:
        return any(_is_row(row, labels, name) for row in known.filter(name__in=former[name]))

    for name, error in labels.unmatched.items():
        if name not in labels.unknown and not once_fitted(name):
            raise BadInput(error)
    if len(labels.unknown) == len(labels.rows) and not any(map(once_fitted, labels.unknown)):
        raise BadInput(next(iter(labels.unmatched.values())))


def ensure_not_outdated_elsewhere(
    labels: LabelFile, episodes: Sequence[Episode], *, project: Project
) -> None:
    """Refuse a file that another project had for this footage, before it was renumbered.

    It reads the organisation's other projects, so it is only for the operator's commands.
    """
    given = LabelRow.objects.filter(file=labels.sha256)
    if given.filter(episode__project=project).exists():
        return
    streams = _names_by_stream(episodes)
    theirs = given.filter(episode__project__organisation=project.organisation_id)
    for name, checksums, other in theirs.order_by("pk").values_list(
        "name", "episode__streams", "episode__project__name"
    ):
        now = next((streams[one] for _, one in checksums if one in streams), name)
        if now != name and name in labels.rows:
            raise labels.rows[name][0].error(
                f"in the project {other} this label was given for the recording that is now {now}. "
                f"To have the labels follow their footage, name that project with --project. "
                "If the file names the episodes as they are now, say so with --current-names."
            )


def bind(
    labels: LabelFile | None,
    episodes: Sequence[Episode],
    *,
    project: Project,
    current_names: bool = False,
    again: bool = False,
) -> tuple[LabelFile | None, list[str]]:
    """The file with each row under its footage's present name, and what to tell the user.

    It stores whose each row is, and its group, so call it in the transaction that stores episodes.
    `again` says that it was bound to these episodes before, when its other names were accepted.
    """
    # A flag comes with its footage, so it has no name to outlive.
    if labels is None or labels.is_outcome_flags:
        return labels, []
    named = {episode.name: episode for episode in episodes}
    earlier = {} if current_names else _earlier(labels, episodes, project)
    stale = {name: row for name, row in earlier.items() if row.episode != named.get(name)}
    if _repeat_what_stands(labels, stale, named):
        stale = {}
    others = {name for name in labels.unknown if name not in stale}
    for name, error in labels.unmatched.items():
        if name not in stale and (name not in others or len(others) == len(labels.rows)):
            raise BadInput(error)
    if others and not (current_names or again):
        ensure_never_here(labels, others, episodes, project)
    labels = labels.without(others)
    edited = (name for name, row in stale.items() if not _is_unedited(row, labels, name))
    if unseen := next(chain((name for name in labels.rows if name not in earlier), edited), None):
        _ensure_not_renumbered(labels, unseen, stale, episodes)
    # A Git LFS pointer is no footage, so its label is bound once the footage is there.
    fresh = (name for name in labels.rows if name not in stale)
    current = {
        name: named[name]
        for name in fresh
        if name in earlier or not awaits_files(named[name].source)
    }
    meant = {name: (name, episode.pk, episode.root) for name, episode in current.items()}
    remember(labels, meant | {name: (r.name, r.episode_id, r.root) for name, r in stale.items()})

    present = {episode.pk: episode.name for episode in episodes}
    moves = {name: present.get(row.episode_id) for name, row in stale.items()}
    rows = {now: labels.rows[name] for name, now in moves.items() if now}
    rows |= {name: same for name, same in labels.rows.items() if name not in stale}
    bound = replace(labels, rows=rows, unmatched={}, unknown=())
    followed = (named[now] for now in moves.values() if now)
    bound = bound.timed({one.name: one.source for one in followed if bound.has_frames(one.name)})
    _regroup(episodes, bound)
    return bound, [*about_others(others), *_remarks(moves)]


def _earlier(
    labels: LabelFile, episodes: Sequence[Episode], project: Project
) -> dict[str, LabelRow]:
    """For each row that the project has had before, about this dataset, whose it was.

    Another day's dataset has the same names, and often the same verdicts, by chance.
    """
    ours, roots = {one.pk for one in episodes}, {one.root for one in episodes}
    streams = _names_by_stream(episodes)
    known = LabelRow.objects.filter(episode__project=project).select_related("episode")
    known = known.defer("episode__description", "episode__files")
    latest: dict[str, dict[str, LabelRow]] = defaultdict(dict)
    keys = _former_names(labels, project) | {name: name for name in labels.rows}
    for names in chunks(keys):
        for row in known.filter(name__in=names).order_by("given_at"):
            if (
                row.file == labels.sha256
                or row.episode_id in ours
                or not roots.isdisjoint([row.root, row.episode.root])
                or any(checksum in streams for _, checksum in row.episode.streams)
            ):
                # A file's later edition says anew whom a name means.
                edition = row.file if row.file == labels.sha256 else row.file_name
                latest[keys[row.name]][edition] = row
    found = {}
    for name in labels.rows:
        if same := [row for row in latest[name].values() if _is_row(row, labels, name)]:
            found[name] = max(same, key=lambda row: (row.file == labels.sha256, row.given_at))
    return found


def _repeat_what_stands(
    labels: LabelFile, stale: dict[str, LabelRow], named: dict[str, Episode]
) -> bool:
    """Whether each of these rows is also the label of the episode that has its name now.

    Then the file has been renumbered along with the dataset.
    """
    if not stale.keys() <= named.keys():
        return False
    last: dict[int, LabelRow] = {}
    for some in chunks(named[name].pk for name in stale):
        rows = LabelRow.objects.filter(episode__in=some).order_by("given_at")
        last.update((row.episode_id, row) for row in rows)
    rows_now = {name: last.get(named[name].pk) for name in stale}
    return all(row and _is_unedited(row, labels, name) for name, row in rows_now.items())


def _ensure_not_renumbered(
    labels: LabelFile, unseen: str, stale: dict[str, LabelRow], episodes: Sequence[Episode]
) -> None:
    """In a file that has old names, a new or edited row may go by either numbering."""
    present, streams = {one.pk: one.name for one in episodes}, _names_by_stream(episodes)
    for name, row in stale.items():
        sharing = (streams[one] for _, one in row.episode.streams if one in streams)
        if (now := present.get(row.episode_id) or next(sharing, name)) != name:
            raise labels.rows[unseen][0].error(
                f"{unseen} could be either of two recordings. The dataset has been renumbered, "
                f"and {labels.rows[name][0].place} still has the label that {name} was given "
                f"before it became {now}. Bring the file's names up to date. {REMEDY}"
            )


def ensure_never_here(
    labels: LabelFile, others: set[str], episodes: Sequence[Episode], project: Project
) -> None:
    """A name that one of these episodes used to have shows that the file has old names."""
    keys = {_forms(name)[0]: name for name in others}
    present, streams = {one.pk: one.name for one in episodes}, _names_by_stream(episodes)
    places = FormerPlace.objects.filter(episode__project=project).values_list("name", "episode")
    moved = ((name, present.get(pk)) for name, pk in places)
    replaced = project.episodes.filter(root__in={one.root for one in episodes})
    rewritten = (
        (name, next((streams[one] for _, one in checksums if one in streams), None))
        for name, checksums in replaced.values_list("name", "streams")
    )
    for name, now in chain(moved, rewritten):
        if now and now != name and (key := keys.get(_forms(name)[0])):
            raise labels.rows[key][0].error(
                f"no episode is named {key!r}. It was the name of {now} before the dataset was "
                f"renumbered, so bring the file's names up to date. {REMEDY}"
            )


def remember(labels: LabelFile, meant: dict[str, tuple[str, int, str]]) -> None:
    """Store whose each row is: by its key, the name that it goes by, an episode's id and a root."""
    rows = {
        (name, episode): LabelRow(
            episode_id=episode,
            name=name,
            root=root,
            said=labels.said(key),
            detail=labels.detail(key),
            file=labels.sha256,
            file_name=labels.name,
        )
        for key, (name, episode, root) in meant.items()
    }
    LabelRow.objects.bulk_create(
        rows.values(),
        batch_size=500,
        update_conflicts=True,
        unique_fields=["episode", "name", "said"],
        update_fields=["root", "detail", "file", "file_name", "given_at"],
    )


def _regroup(episodes: Sequence[Episode], labels: LabelFile) -> None:
    """A label file's groups take the place of the dataset's."""
    changed = [one for one in episodes if labels.group_of(one.name) not in ("", one.group)]
    for episode in changed:
        episode.group = labels.group_of(episode.name)
    Episode.objects.bulk_update(changed, ["group"], batch_size=500)


def _remarks(moves: dict[str, str | None]) -> list[str]:
    said = []
    if followed := [name for name, now in moves.items() if now]:
        said.append(
            f"Labels that follow their footage to a new name: {len(followed):,}, such as that of "
            f"{followed[0]}, which is now {moves[followed[0]]}."
        )
    if behind := [name for name, now in moves.items() if not now]:
        said.append(
            f"Labels that stay with a recording which has changed or gone: {len(behind):,}, such "
            f"as that of {behind[0]}."
        )
    return [" ".join([*said, REMEDY])] if said else []


def _names_by_stream(episodes: Sequence[Episode]) -> dict[str, str]:
    """Each episode's name by the checksums that it alone has. Encoding again keeps its log's."""
    names = defaultdict(set)
    for episode in episodes:
        for _, checksum in episode.streams:
            names[checksum].add(episode.name)
    return {checksum: some.pop() for checksum, some in names.items() if len(some) == 1}


def _is_row(row: LabelRow, labels: LabelFile, name: str) -> bool:
    return row.file == labels.sha256 or row.said == labels.said(name)


def _is_unedited(row: LabelRow, labels: LabelFile, name: str) -> bool:
    is_same = row.said == labels.said(name) and row.detail in ("", labels.detail(name))
    return is_same or (row.file == labels.sha256 and row.name == name)


def _former_names(labels: LabelFile, project: Project) -> dict[str, str]:
    """The labelled names that rows which fit no episode could once have meant, with their keys."""
    if not labels.unmatched:
        return {}
    # Several folders may have had an episode of one name, so a key that gives the folder is first.
    keys = {one: key for key in labels.unmatched for one in _forms(key)}
    names = LabelRow.objects.filter(episode__project=project).values_list("name", flat=True)
    fits = {name: [keys[one] for one in _forms(name) if one in keys] for name in names.distinct()}
    return {name: found[0] for name, found in fits.items() if found}


def _forms(name: str) -> list[str]:
    """What an episode's name, its index and its file's name share: in its folder, and alone."""
    path = PurePosixPath(loosely(name))
    bare = loosely(path.stem if is_recording(path) else path.name).removeprefix("episode_")
    return [f"{path.parent}/{bare}", bare]
