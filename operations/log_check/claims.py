"""From records to rows: each record has the rows that it stands for, and they say the same."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from pydantic import ValidationError

from accounts.models import User
from audits.models import Alarm
from batches.models import Decision
from contests.models import Panel, Round, Seat, Voiding
from episodes.drafts import content_of
from episodes.models import Episode, FormerPlace
from judgments.models import Judgment
from operations.log_check.differences import Differences, differing, failing
from operations.log_check.judgments import differences_in
from operations.log_check.releases import compare_release
from records.checking import Fault, Signed
from records.chunking import chunks
from records.models import Text
from records.statements import CERTIFICATE_VOID, digest
from reviews.models import Gold, Pool, Qualification
from rubrics.models import RubricVersion


def check_claims(chunk: list[Signed]) -> Iterator[Fault]:
    decisions = _Decisions([one for one in chunk if one.record.kind == "decision"])
    for one in chunk:
        kind, index = one.record.kind, one.record.index
        if not (compare := decisions.compare if kind == "decision" else COMPARE.get(kind)):
            continue
        try:
            differences = compare(one)
        except (ValidationError, KeyError, TypeError, AttributeError):
            differences = ["a malformed value"]
        if differences is None:
            yield Fault(kind, f"The {kind} record {index} has no row.")
        elif differences:
            said = f"The {kind} record {index} and its rows differ in: {', '.join(differences)}."
            yield Fault(kind, said)


def _round_in(signed: dict[str, Any]) -> int:
    """The index of the record that seated a panel. Older records know only certified panels."""
    return int(signed.get("round", signed["certificate"]))


class _Decisions:
    """There is one for each episode, so their rows are read a chunk at a time."""

    FIELDS = {
        "verdict": "verdict",
        "decided_by": "decided_by",
        "reasons": "reasons",
        "tags": "tags",
        "episode_digest": "intake__episode__digest",
        "supersedes": "supersedes__record__index",
        "restates": "restates__record__index",
    }

    def __init__(self, chunk: list[Signed]) -> None:
        rows = Decision.objects.filter(record__in=[one.record.pk for one in chunk]).values(
            *self.FIELDS.values(),
            *("record", "judgment", "intake__episode", "intake__episode__content"),
            *("intake__batch__public_id", "intake__panel__round__record__index"),
            *("pk", "intake__decision", "intake__certified"),
            *("intake__rubric__project", "intake__rubric__standard"),
        )
        self._rows = {row["record"]: row for row in rows}
        # A batch may have moved to another version of its standard since a decision was signed.
        projects = {row["intake__rubric__project"] for row in self._rows.values()}
        versions = RubricVersion.objects.filter(project__in=projects)
        self._rubrics = set(versions.values_list("project", "standard", "digest"))
        self._said = defaultdict(list)
        episodes = [row["intake__episode"] for row in self._rows.values()]
        for judgment in Judgment.objects.filter(episode__in=episodes):
            self._said[judgment.episode_id].append(judgment)
        # An episode's name and files follow its footage, so a record has those of its time.
        self._places = defaultdict(list)
        for episode, name, files in chain(
            Episode.objects.filter(pk__in=episodes).values_list("pk", "name", "files"),
            FormerPlace.objects.filter(episode__in=episodes).values_list(
                "episode", "name", "files"
            ),
        ):
            self._places[episode].append((name, content_of(files, name)))

    def compare(self, one: Signed) -> Differences:
        if not (row := self._rows.get(one.record.pk)):
            return None
        stored = {name: row[field] for name, field in self.FIELDS.items()}
        files = [
            [file.digest.sha256, file.annotations.get("frames"), file.annotations.get("rows")]
            for file in one.entry.statement.subject
            if file.annotations.get("file") is not False
        ]
        panel, name = one.says["panel"], one.says["episode"]
        names, contents = zip(*self._places[row["intake__episode"]], strict=True)
        # A copy has the content of the files that its original came in.
        content = row["intake__episode__content"]
        rubric = (
            row["intake__rubric__project"],
            row["intake__rubric__standard"],
            one.says["rubric"],
        )
        # After a recall another panel may vote, so the intake knows only of the standing decision.
        by_panel = one.says["decided_by"] == Decision.By.PANEL
        stands = by_panel and row["intake__decision"] == row["pk"]
        return [
            *differing(one.says, **stored, batch=str(row["intake__batch__public_id"])),
            *failing(
                episode=name in names,
                files=digest(files or name) in contents,
                content=content in contents or Episode.objects.filter(content=content).count() > 1,
                rubric=rubric in self._rubrics,
                panel=not stands or _round_in(panel) == row["intake__panel__round__record__index"],
                proof=not (stands and row["intake__certified"]) or panel["certificate"] is not None,
            ),
            *differences_in(one.says, self._said[row["intake__episode"]], row["judgment"]),
        ]


def _recall(one: Signed) -> Differences:
    if not (row := Decision.objects.filter(recall=one.record).first()):
        return None
    recalled = Decision.objects.filter(pk=row.pk, record__index=one.says["recalls"])
    return failing(recalls=recalled.exists())


def _rubric(one: Signed) -> Differences:
    if not (row := RubricVersion.objects.filter(record=one.record).first()):
        return None
    fields = {name: getattr(row, name) for name in ("number", "content", "standard", "terms")}
    older = row.clarifies and {"number": row.clarifies.number, "digest": row.clarifies.digest}
    return differing(one.says, **fields, clarifies=older) + failing(
        digest=row.digest == one.subject
    )


def _gold(one: Signed) -> Differences:
    rows = Gold.objects.filter(freeze=one.record)
    if not (shared := set(rows.values_list("standard", "source"))):
        return None
    listing = [
        [episode, verdict, list(dict.fromkeys(one["reason"] for one in failures or ())), pool]
        for episode, verdict, failures, pool in rows.values_list(
            "episode__digest", "judgment__verdict", "judgment__content__failures", "placement__pool"
        )
    ]
    judges = sorted(set(rows.values_list("judgment__judge", flat=True)))
    labelling = Counter(rows.values_list("agreement", flat=True))
    return differing(one.says, judges=judges) + failing(
        standard={standard for standard, _ in shared} == {one.says["standard"]},
        source={source for _, source in shared} == {one.says["source"]},
        labelling=one.says.get("labelling", labelling) == labelling,
        labels=_may_be_frozen(listing, one),
    )


def _may_be_frozen(listing: list[list[Any]], one: Signed) -> bool:
    """The digest covers each label's pool, and pools move: to retired if sealed, or to training."""
    pools = Counter(one.says["pools"])
    if not pools[Pool.RETIRED]:
        listing = [[*rest, "sealed" if pool == Pool.RETIRED else pool] for *rest, pool in listing]
    now = Counter(pool for *_, pool in listing)
    if now == pools:
        return digest(sorted(listing)) == one.subject
    grown = {pool for pool in now if now[pool] > pools[pool]}
    return now.total() == pools.total() and grown <= {Pool.TRAINING, Pool.RETIRED}


def _round(one: Signed) -> Differences:
    if not (row := Round.objects.filter(record=one.record).first()):
        return None
    panel, signed = Panel.objects.filter(round=row).first(), one.says["panel"]
    seated = panel.seats.values_list("version__digest", flat=True) if panel else ()
    counts = {pool: row.gold.filter(pool=pool).count() for pool in ("ranking", "sealed")}
    return [
        *differing(
            one.says,
            result=row.state,
            rubric_terms=row.rubric.terms,
            population=row.population or None,
            panel=panel and panel.content,
        ),
        *failing(
            seats=sorted(seated) == sorted(signed["members"] if signed else ()),
            classes=one.says["terms"]["classes"] == row.classes,
            gold=not differing(one.says["gold"], **counts),
            qualifying=row.qualifying == one.says.get("qualifying", False),
            candidates=not row.qualifying
            or set(row.versions.values_list("digest", flat=True))
            == {version["digest"] for version in one.says["candidates"]},
        ),
    ]


def _void(one: Signed) -> Differences:
    if not (row := Voiding.objects.filter(record=one.record).first()):
        return None
    certificate = row.panel.round.record
    return differing(one.says, cause=row.cause, certificate=certificate and certificate.index)


def _seat(one: Signed) -> Differences:
    if left := Seat.objects.filter(unseated=one.record, builder_left=True).first():
        seated_by = left.panel.round.record
        return differing(one.says, alarm=None) + failing(
            certificate=seated_by and seated_by.index == _round_in(one.says),
            change=left.version.digest == one.says["version"]["digest"],
        )
    if not (alarm := Alarm.objects.filter(record=one.record).first()):
        return None
    change, seat = one.says["change"], alarm.seat
    certified = Round.objects.filter(panel=alarm.panel_id, record__index=_round_in(one.says))
    if change == "unseated":
        is_done = seat and seat.unseated_id == one.record.pk
        is_done = seat and is_done and seat.version.digest == one.says["version"]["digest"]
    else:
        is_done = seat is None and getattr(alarm.panel, f"{change}_id") is not None
    return failing(change=is_done, certificate=certified.exists())


def _qualification(one: Signed) -> Differences:
    if not (row := Qualification.objects.filter(record=one.record).first()):
        return None
    return differing(one.says, expert=str(row.expert.public_id), result=row.state, score=row.score)


def _erasure(one: Signed) -> Differences:
    if one.says["erased"] == "person":
        if not (user := User.objects.filter(public_id=one.says["person"]).first()):
            return None
        return failing(account=not (user.is_active or user.tokens.exists()))
    erased = Episode.objects.filter(erasure=one.record, replaced=True)
    # A copy that was imported later is erased by the same record.
    return failing(
        episodes=all(
            erased.filter(digest__in=some).count() == len(some)
            for some in chunks(one.says["episodes"])
        ),
        texts=not Text.objects.filter(
            record__decision__intake__episode__erasure=one.record
        ).exists(),
    )


COMPARE: dict[str, Callable[[Signed], Differences]] = {
    "erasure": _erasure,
    "recall": _recall,
    "rubric": _rubric,
    "gold": _gold,
    "certificate": _round,
    "round": _round,
    CERTIFICATE_VOID: _void,
    "seat": _seat,
    "release": compare_release,
    "qualification": _qualification,
}
