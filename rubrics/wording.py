"""A rubric's wording: what a clarification may change."""

from collections.abc import Iterator, Sequence
from typing import Any

from rubrics.schema import STANDARD, TERMS, Reason, Rubric, Tag

# Of a reason or a tag. The task and the brief are wording as a whole.
WORDS = {"guidance", "question"}


def wording_of(rubric: Rubric) -> dict[tuple[str, str], tuple[str, str]]:
    """Each piece of its wording, by the field and the id that it belongs to."""
    return {
        ("task", ""): (rubric.task, rubric.brief),
        **{("reasons", one.id): (one.guidance, one.question) for one in rubric.reasons},
        **{("tags", one.id): (one.guidance, "") for one in rubric.tags},
    }


def without_wording(rubric: Rubric) -> dict[str, Any]:
    each = {"__all__": WORDS}
    return rubric.model_dump(exclude={"task": True, "brief": True, "reasons": each, "tags": each})


def changes_beyond_wording(old: Rubric, new: Rubric) -> list[str]:
    """The fields that differ and that a clarification must leave alone."""
    return [
        *_changes_in("reasons", old.reasons, new.reasons),
        *_changes_in("tags", old.tags, new.tags),
        *(
            name
            for name in TERMS
            if name not in STANDARD and getattr(old, name) != getattr(new, name)
        ),
    ]


def only_rewords(old: Rubric, new: Rubric) -> bool:
    """Whether the new rubric could be a clarification of the old."""
    return wording_of(old) != wording_of(new) and not changes_beyond_wording(old, new)


def _changes_in(
    field: str, old: Sequence[Reason | Tag], new: Sequence[Reason | Tag]
) -> Iterator[str]:
    before, after = (
        {one.id: one.model_dump(exclude=WORDS) for one in parts} for parts in (old, new)
    )
    for name in {**before, **after}:
        if name not in before or name not in after:
            yield f"{field}.{name} ({'added' if name in after else 'removed'})"
        else:
            changed = (key for key, value in after[name].items() if before[name][key] != value)
            yield from (f"{field}.{name}.{key}" for key in changed)
    if before.keys() == after.keys() and list(before) != list(after):
        yield f"the order of {field}"
