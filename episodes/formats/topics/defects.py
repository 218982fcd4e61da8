"""What is wrong with a bag's files, as far as a survey shows."""

from collections.abc import Iterator

from episodes.formats.bags import storage_of
from episodes.formats.episode import Defect
from episodes.formats.topics.bag import Bag
from episodes.formats.topics.survey import Survey


def defects_of(bag: Bag, survey: Survey, paths: list[str]) -> Iterator[Defect]:
    for place, path in enumerate(paths):
        yield from _of_file(bag, place, path)
    yield from _of_topics(survey, paths[0])


def _of_file(bag: Bag, place: int, path: str) -> Iterator[Defect]:
    if error := bag.lost.get(place):
        yield Defect(
            check="unreadable",
            message=f"Part {place + 1} of the bag's {len(bag.contents)} is lost. {error}",
            expected="Every file that the bag's `metadata.yaml` lists.",
            remedy="Copy the whole bag again.",
            file=path,
        )
    elif bag.contents[place].cut_short:
        yield Defect(
            check="unreadable",
            message="The log is cut short. Its messages are read as far as they go.",
            expected="A log that its recorder closed.",
            remedy="Copy it again. If the recorder was interrupted, see whether the task was done.",
            file=path,
        )
    elif place in bag.unindexed and storage_of(path) == "mcap":
        yield Defect(
            level="note",
            message="The log has no summary section, so players cannot seek in it.",
            expected="A summary with an index.",
            remedy="Write it again with `mcap recover`.",
            file=path,
        )


def _of_topics(survey: Survey, path: str) -> Iterator[Defect]:
    for seen in survey.topics.values():
        is_joints = seen.type.endswith("JointState")
        if not seen.samples and (is_joints or (seen.is_camera and not seen.count)):
            yield Defect(
                check="unreadable" if seen.count else "missing_stream",
                level="flag" if seen.count else "note",
                stream=seen.topic,
                message="The log lists this topic, but holds no readable message of it.",
                expected="Messages on each camera and joint topic.",
                remedy="See that its driver runs, and that the recorder has its schema.",
                file=path,
            )
