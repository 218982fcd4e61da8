"""Which stored episode each draft is, or was made from. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from episodes.drafts import content_of
from episodes.formats.lerobot.modality import VERDICT
from episodes.lineage import first_of, named_original
from episodes.models import Episode
from episodes.passes import has_tracks

# A video that more episodes of one import have is a placeholder.
MOST_PASSES_AT_ONCE = 8


def adopt_contents(drafts: Sequence[Episode], known: Iterable[Episode]) -> None:
    """Give each draft the `content` that its recording already has, in whichever files."""
    by_files: dict[str, str] = {}
    by_checksum: dict[str, str] = {}
    for one in known:
        by_files.setdefault(content_of(one.files, one.name), one.content)
        by_checksum.setdefault(one.checksum, one.content)
    for draft in drafts:
        content = by_files.get(draft.content)
        if draft.checksum:
            content = content or by_checksum.setdefault(draft.checksum, draft.content)
        draft.content = content or draft.content


def match(drafts: Sequence[Episode], known: Iterable[Episode]) -> list[Episode | None]:
    """The stored episode that each draft is: one of its name, or else one of any that is left.

    So a copy beside its original is a new episode, and a renamed one is not.
    """
    left = defaultdict(list)
    for one in sorted(known, key=lambda one: (one.replaced, one.pk)):
        left[one.content].append(one)
    matches: list[Episode | None] = [None] * len(drafts)
    for is_same in (_is_namesake, _is_renamed):
        for at, draft in enumerate(drafts):
            alike = left[draft.content]
            if not matches[at] and (found := next((k for k in alike if is_same(draft, k)), None)):
                matches[at] = found
                alike.remove(found)
    return matches


def originals(new: Sequence[Episode], displaced: Sequence[Episode]) -> list[Episode | None]:
    """For each new episode, the one that it has taken the place of in its folder, if any.

    That is the one with which it alone shares a stream, or else the one whose name it has.
    """
    newest_last = sorted(displaced, key=lambda one: (not one.replaced, one.pk))
    by_name = {(one.root, one.name): one for one in newest_last}
    by_stream = _by_own_stream([one for one in displaced if not one.replaced])
    kin = {
        id(draft): by_stream[stream]
        for stream, draft in _by_own_stream(new).items()
        if stream in by_stream
    }
    taken = {one.pk for one in kin.values()}
    found = []
    for draft in new:
        namesake = by_name.get((draft.root, draft.name))
        one = kin.get(id(draft)) or (namesake if namesake and namesake.pk not in taken else None)
        found.append(one if one and named_original(draft) in ("", named_original(one)) else None)
    return found


def link_passes(new: Sequence[Episode], known: Iterable[Episode]) -> list[Episode]:
    """Give each new episode, as its original, the newest with its footage and other signals.

    Those of one import follow each other in its order. Footage that several recordings have, such
    as a blank clip, tells nothing. Returns those that were linked, unsaved.
    """
    arrivals, by_footage, linked = defaultdict(list), defaultdict(list), []
    for one in new:
        arrivals[one.footage].append(one)
    for one in sorted(known, key=lambda one: one.pk):
        by_footage[one.footage].append(one)
    for footage, together in arrivals.items():
        instructions = {one.description.get("instruction") for one in together}
        if not footage or len(together) > MOST_PASSES_AT_ONCE or len(instructions) > 1:
            continue
        for one in together:
            if earlier := _last_pass(one, by_footage[footage]):
                one.original = earlier
                linked.append(one)
            by_footage[footage].append(one)
    return linked


def _last_pass(draft: Episode, alike: Sequence[Episode]) -> Episode | None:
    if named_original(draft) or not any(map(has_tracks, [draft, *alike])):
        return None
    firsts = [first_of(one) for one in alike]
    is_copy = any(one.checksum == draft.checksum for one in alike)
    if is_copy or len({first.content for first in firsts}) != 1:
        return None
    # Any other lineage began as an exact copy, which is a duplicate.
    return [one for one, first in zip(alike, firsts, strict=True) if first == firsts[0]][-1]


def _by_own_stream(episodes: Sequence[Episode]) -> dict[tuple[str, str], Episode]:
    """By root and checksum. A stream that several have, such as a blank one, tells nothing."""
    streams = [((one.root, checksum), one) for one in episodes for _, checksum in one.streams]
    uses = Counter(stream for stream, _ in streams)
    return {stream: one for stream, one in streams if uses[stream] == 1}


def _is_namesake(draft: Episode, known: Episode) -> bool:
    return draft.name == known.name and bool(known.erasure_id or _says_the_same(draft, known))


def _is_renamed(draft: Episode, known: Episode) -> bool:
    """A fix that only masks or annotates leaves the footage as it was, and is a new episode."""
    return (
        not known.erasure_id
        and _says_the_same(draft, known)
        and named_original(draft) == named_original(known)
        and draft.description.get("flags") == known.description.get("flags")
    )


def _says_the_same(draft: Episode, known: Episode) -> bool:
    """Whether they agree in what is judged beside the footage.

    Earlier releases read no subtasks from LeRobot's rows, and took GR00T's verdict for a task.
    """
    new, old = draft.description, known.description
    verdict = new.get("metadata", {}).get(VERDICT)
    tasks = [task for task in old.get("instruction", "").split("; ") if task != verdict]
    has_rows = any(log["source"]["kind"] == "rows" for log in new.get("logs", ()))
    captions = old.get("captions") or []
    return "; ".join(tasks) == new.get("instruction", "") and (
        captions == (new.get("captions") or []) or (has_rows and not captions)
    )
