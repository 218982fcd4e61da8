"""What is left of an erased episode: enough to know the recording, should it come again."""

from typing import Any

from episodes.models import Episode

# The task that deletes what was made from an erasure's episodes, given the id of its record.
CLEAR = "reports.erasing.tasks.clear"


def remains_of(name: str) -> dict[str, Any]:
    return {"name": name}


def keep_erased(drafts: list[Episode], project_id: int) -> None:
    """Strip those that are about to be imported, if their recording was erased under any name."""
    same = Episode.objects.filter(content__in={draft.content for draft in drafts})
    rows = same.exclude(erasure=None).values_list("project", "content", "erasure")
    erasures = {content: erasure for project, content, erasure in rows if project == project_id}
    for draft in drafts:
        if erasure := erasures.get(draft.content):
            draft.erasure_id, draft.replaced = erasure, True
            draft.description = remains_of(draft.name)
