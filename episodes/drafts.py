"""Reading a dataset's files into episodes that are not stored yet."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache, partial
from itertools import count, islice
from typing import Any

from accounts.models import Project
from episodes import formats
from episodes.digests import remember, sha256
from episodes.formats.checksums import FileDigests, checksums_given
from episodes.models import Episode, FileDigest
from jobs import cores
from records.chunking import chunks
from records.statements import digest

# New files' digests are stored once there are this many, so that a stopped import loses little.
REMEMBER_EVERY = 200
# How many calls may wait for another process to give their checksums.
AHEAD = 8 * cores.CORES
# A short episode's checksums take too little time to be worth a call of their own.
MOST_IN_A_CALL = 16
Unsummed = tuple[formats.Episode, Episode]


def read_drafts(sources: Iterable[formats.Episode], project: Project) -> Iterator[Episode]:
    """An unsaved episode for each source. Files that the project knows are not read again."""
    summing = deque[_Summing]()
    for some in _growing_chunks(_unsummed(sources, project)):
        summing.append(_Summing(some))
        while summing and (len(summing) > AHEAD or summing[0].done()):
            yield from summing.popleft().drafts()
    for rest in summing:
        yield from rest.drafts()


def _growing_chunks(unsummed: Iterator[Unsummed]) -> Iterator[list[Unsummed]]:
    """Each is a small share of those before it, so the last keeps no core waiting for long."""
    for number in count():
        if not (some := list(islice(unsummed, min(1 + number // AHEAD, MOST_IN_A_CALL)))):
            return
        yield some


class _Summing:
    def __init__(self, some: list[Unsummed]) -> None:
        self._some, self._new = some, [pair for pair in some if not pair[1].streams]
        arguments = [
            ({file["path"]: file["sha256"] for file in draft.files}, source)
            for source, draft in self._new
        ]
        sums = partial(cores.call_each, checksums_given)
        self._call = cores.Call(sums, arguments) if arguments else None

    def done(self) -> bool:
        return self._call is None or self._call.done()

    def drafts(self) -> list[Episode]:
        """One without checksums is known by its files alone, and the next import tries again."""
        try:
            found = self._call.result() if self._call else []
        except BrokenProcessPool:
            # A file that crashes its reader stops no import. Measuring it will fail, and say so.
            if len(self._new) > 1:
                return [draft for pair in self._some for draft in _Summing([pair]).drafts()]
            found = [[]]
        for (_, draft), streams in zip(self._new, found, strict=True):
            draft.streams = streams
        for _, draft in self._some:
            draft.checksum = digest(draft.streams) if draft.streams else ""
        return [draft for _, draft in self._some]


def _unsummed(sources: Iterable[formats.Episode], project: Project) -> Iterator[Unsummed]:
    """Each source with its draft, which has checksums only if the project knew them."""
    learnt: list[FileDigest] = []
    # Many episodes may share a file, and each look at an object is a request.
    digest_of = lru_cache(maxsize=64)(partial(sha256, learnt=learnt))
    try:
        for some in chunks(sources):
            namesakes = defaultdict(list)
            for known in project.episodes.filter(name__in=[source.name for source in some]):
                namesakes[known.name].append(known)
            for source in some:
                yield source, _draft(source, project, namesakes[source.name], digest_of)
                if len(learnt) >= REMEMBER_EVERY:
                    remember(learnt)
                    learnt.clear()
    finally:
        remember(learnt)


def content_of(files: list[dict[str, Any]], name: str) -> str:
    """The digest of the files that are there, with the episode's ranges in them."""
    present = [[file["sha256"], file["frames"], file["rows"]] for file in files if file["sha256"]]
    return digest(present or name)


def _draft(
    source: formats.Episode, project: Project, namesakes: list[Episode], digest_of: FileDigests
) -> Episode:
    files = [
        {
            "path": part.path,
            "frames": part.frames and list(part.frames),
            "rows": part.rows and list(part.rows),
            "sha256": digest_of(source.root / part.path),
        }
        for part in source.parts()
    ]
    description = source.model_dump(mode="json", exclude={"root", "group"})
    same = (one for one in namesakes if (one.files, one.description) == (files, description))
    return Episode(
        project=project,
        name=source.name,
        root=str(source.root),
        description=description,
        files=files,
        streams=next((one.streams for one in same if one.streams), []),
        content=content_of(files, source.name),
        group=source.group or "",
    )
