"""Which rubric versions share a standard and terms, so that what holds under one holds in another.

A version's stored `standard` and `terms` say so. Those of its definition only name its content.
"""

from collections import defaultdict
from collections.abc import Sequence

from accounts.models import Project
from records.statements import digest
from rubrics.editions import in_edition_of
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.wording import WORDS, changes_beyond_wording, wording_of

# Of a reason: which flags suggest it. A panel depends on that, but nobody is asked anything else.
SUGGESTING = {"checks", "covers"}


def version_for(
    rubric: Rubric,
    project: Project,
    *,
    inferred: bool = False,
    clarifies: RubricVersion | None = None,
) -> RubricVersion:
    """The version that this rubric is in the project, or else, unsaved, the one it would become."""
    versions = list(project.rubrics.order_by("-chosen_at"))
    rubric = in_edition_of(versions[0].definition, rubric) if versions else rubric
    # A stored digest may cover a field that rubrics no longer have.
    known = [one for one in versions if one.definition == rubric]
    if clarifies:
        standard, terms = clarifies.standard, clarifies.terms
        # It must be free to take the batches of the version that it clarifies.
        known = [one for one in known if one.terms == terms and not one.batches.exists()]
    else:
        standard = _standard_among(versions, rubric, inferred)
        terms = _terms_among(versions, rubric, standard)
    if known:
        return known[0]
    return RubricVersion(
        project=project,
        number=len(versions) + 1,
        content=rubric.content(),
        digest=rubric.digest,
        standard=standard,
        terms=terms,
        inferred=inferred,
        clarifies=clarifies,
    )


def standard_for(rubric: Rubric, project: Project, *, inferred: bool = False) -> str:
    """The standard that this rubric has in the project, or would have once published."""
    return version_for(rubric, project, inferred=inferred).standard


def _standard_among(versions: Sequence[RubricVersion], rubric: Rubric, inferred: bool) -> str:
    """The first standard to whose every version it only adds reasons or tags, or else its own."""
    sharing: dict[str, list[Rubric]] = defaultdict(list)
    for version in versions:
        sharing[version.standard].append(version.definition)
    for standard, same in sharing.items():
        if any(one.standard == rubric.standard for one in same):
            return standard
        if _has_words_of(same, rubric) and all(_adds_to(one, rubric, inferred) for one in same):
            return standard
    return rubric.standard


def _terms_among(versions: Sequence[RubricVersion], rubric: Rubric, standard: str) -> str:
    for one in versions:
        if one.standard == standard and not changes_beyond_wording(one.definition, rubric):
            return one.terms
    # The same words may also be a standard of their own, whose panels must not serve this one.
    return rubric.terms if standard == rubric.standard else digest([standard, rubric.terms])


def _has_words_of(same: Sequence[Rubric], new: Rubric) -> bool:
    """Whether it words everything as one of these does. Clarifications make them differ."""
    accepted = defaultdict(set)
    for old in same:
        for place, words in wording_of(old).items():
            accepted[place].add(words)
    worded = wording_of(new)
    return all(worded.get(place) in words for place, words in accepted.items())


def _adds_to(old: Rubric, new: Rubric, inferred: bool) -> bool:
    """Labels that shape a rubric also say which reasons are grave, which asks nothing new."""
    ignored = WORDS | SUGGESTING | ({"critical", "severity"} if inferred else set())
    parts = [one.model_dump(exclude=ignored) for one in (*new.reasons, *new.tags)]
    return all(one.model_dump(exclude=ignored) in parts for one in (*old.reasons, *old.tags))
