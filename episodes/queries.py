from episodes.models import Episode
from records.statements import Subject


def subjects_of(episode: Episode) -> list[Subject]:
    """What a record about this episode is about: its files, or failing those its digest."""
    return [
        Subject(
            file["path"],
            file["sha256"],
            {span: file[span] for span in ("frames", "rows") if file[span]},
        )
        for file in episode.files
        if file["sha256"]
    ] or [Subject(episode.name, episode.digest, {"file": False})]
