"""Who may call each route. Everyone else is refused, and changes nothing.

A route's entry lists the methods that do something. Functions in it are given the scene, and the
names that the route's address is built from.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from audits.models import Release
from audits.release.signing import statements_for
from episodes.models import Episode
from jobs.models import Job
from rubrics.files import parse_typed
from rubrics.measuring import Tuning
from rubrics.queries import rubric_in_use
from rubrics.retuning import with_tuning
from tests.access import evaluating
from tests.access.scene import CALLERS, PASSWORD, WEBHOOK_HOST, Scene, last_part
from tests.web.labelling import correction
from tests.world import video

CUSTOMER, EXPERT, BUILDER = {"customer"}, {"expert"}, {"builder"}
BUILDING = CUSTOMER | BUILDER
LOGGED_IN, ANYONE, NOBODY = set(CALLERS[:-1]), set(CALLERS), set()


@dataclass
class Call:
    method: str
    allowed: set
    status: int
    data: dict | Callable = field(default_factory=dict)
    # Each adds to the scene, or to the names, or both.
    given: tuple = ()
    # Whether success shows in the database.
    writes: bool = False
    # It succeeds, and says what it had too little gold for.
    warns: bool = False
    as_json: bool = False
    # What the others get, where that is not the usual for their kind.
    refused: int | None = None
    # As another site could make a browser send it.
    forged: bool = False
    # For a button that deletes: the route of a page that has it, and asks first.
    asked_on: str = ""


def get(allowed, *given, status=200, query=None, **more):
    return [Call("GET", allowed, status, query or {}, given, **more)]


def post(allowed, *given, status=302, data=None, writes=True, **more):
    return [Call("POST", allowed, status, data or {}, given, writes, **more)]


def send(allowed, *given, status=200, **more):
    return post(allowed, *given, status=status, as_json=True, **more)


def named(**names):
    return lambda scene: {key: one(scene) if callable(one) else one for key, one in names.items()}


def digest_of(episode):
    return named(digest=lambda scene: scene.world.intake(getattr(scene, episode)).episode.digest)


def a_stopped_job(scene):
    Job.objects.filter(project=scene.project.pk).update(due_at=None, failures=3)


def a_second_pass(scene):
    earlier = scene.world.intake(scene.to_fix).episode
    later = Episode.objects.filter(pk=scene.world.intake(scene.bad).episode_id)
    later.update(original=earlier, footage=earlier.footage)


def upload(scene, names):
    return {"files": SimpleUploadedFile("new.mp4", video(98))}


def contest_terms(scene, names):
    return {
        "batch": scene.gold_batch.public_id,
        "name": "Cups",
        "closes_at": f"{timezone.now() + timedelta(days=2):%Y-%m-%dT%H:%M}",
        "planned": f"{scene.gold_batch.public_id} False",
        **{"seats": 2, "attempts": 4, "seats_per_builder": 1, "run_hours": 6},
        **{"who": "all", "open": ""},
    }


def the_weaker_statement(scene, names):
    release = Release.objects.get()
    return {"statement": " ".join(statements_for(release, release.last_reading))}


def waiting(scene):
    return {"episode": scene.assignment.episode.name, "digest": scene.assignment.episode.digest}


def a_label_file(scene, names):
    rows = f"episode,verdict\n{waiting(scene)['episode']},keep\n"
    return {"labels": SimpleUploadedFile("labels.csv", rows.encode())}


def a_trial(scene, names):
    [example, *_] = scene.builder.get(f"contests/{names['id']}/training").json()["examples"]
    return {"answers": [{"id": example["id"], "answer": KEEP}]}


def a_note(scene, names):
    in_use, note = rubric_in_use(scene.project), Tuning(check=names["check"], level="note")
    draft = with_tuning(in_use.definition, [note])
    return {"choice": "note", "base": in_use.digest, "apply": draft.digest}


def a_second_version(scene):
    return {"version": scene.builder.register("two", name="two").json()["digest"]}


KEEP, FAILED = {"verdict": "keep"}, {"reason": "task_not_completed"}
NEW_PASSWORD = {"new_password1": PASSWORD + "!", "new_password2": PASSWORD + "!"}
RUBRIC = "extends: default\ntask: Stack the cups.\n"
OPEN_CONTEST, ALARM = Scene.with_an_open_contest, Scene.with_an_alarm
AGREED, LEASE = Scene.with_agreement_to_see_advice, Scene.with_a_lease
UNPROVED, RELEASE = Scene.with_unproved_decisions, Scene.with_a_release
SIGNED = Scene.with_a_signed_release
VERSION = named(digest=lambda scene: scene.builder.digest)
VOTED_BATCH = named(batch_id=lambda scene: scene.voted_batch.public_id)
ADVICE = get(CUSTOMER, AGREED) + post(CUSTOMER)

OPERATING = {
    "health": get(ANYONE),
    "readiness": get(ANYONE),
    # The operator's token alone opens it: see tests/serving.
    "metrics": get(NOBODY, refused=401),
}
ACCOUNTS = {
    "login": get(ANYONE) + post(ANYONE, data={"username": "customer", "password": PASSWORD}),
    "login-link": get(ANYONE, LINK := named(secret=lambda scene: last_part(scene.login_link)))
    + post(ANYONE, LINK),
    "join": get(ANYONE, PASS := named(secret=lambda scene: last_part(scene.invitation)))
    + post(ANYONE, PASS, data=NEW_PASSWORD),
    "logout": post(LOGGED_IN),
    "password": get(LOGGED_IN) + post(LOGGED_IN, data=NEW_PASSWORD | {"old_password": PASSWORD}),
    "tokens": get(LOGGED_IN) + post(LOGGED_IN, data={"name": "laptop"}),
    "revoke-token": post(
        EXPERT,
        named(token_id=lambda scene: scene.users["expert"].tokens.get().public_id),
        asked_on="tokens",
    ),
    "home": get(LOGGED_IN),
    # The outsider builds for a project of their own.
    "building": get(BUILDING | {"outsider"}),
    "builder-submit": get(BUILDING) + post(BUILDING, status=200, writes=False),
    "builder-version": get(BUILDER, VERSION),
    "builder-mistakes": get(BUILDER, OPEN_CONTEST, VERSION),
    "builder-score": post(BUILDER, OPEN_CONTEST, Scene.with_a_submitted_version, data={"count": 1}),
    "builder-enter": post(BUILDER, OPEN_CONTEST, Scene.with_a_submitted_version),
    "public-key": get(LOGGED_IN),
    "new-project": get(LOGGED_IN)
    + post(LOGGED_IN, data={"name": "mugs", "task": "Stack.", "template": "default"}),
    # A second press finds nothing to dismiss, and that is no error.
    "dismiss": post(CUSTOMER, refused=302),
}
READ_BY_CUSTOMERS = """
    project causes stand-outs claims decisions bundle submission-progress clip episode-times
    episode-signals episodes episode thumbnail strip
    episode-bundle advice proposals exports export-count
    export-progress export-zip rework gold gold-episodes gold-corrections gold-skipped contests
    gold-progress spend
    contest contest-certificate audits release audit-gates rubric api-episodes api-episode
    api-rework api-webhooks api-batches api-submissions api-submission api-selection api-exports
    api-export api-export-zip qualifying-rounds api-queue api-releases checks api-checks
    episode-tracks
    losses
"""
CUSTOMERS = dict.fromkeys(READ_BY_CUSTOMERS.split(), get(CUSTOMER)) | {
    "retry": post(CUSTOMER, a_stopped_job),
    "passes": get(CUSTOMER, a_second_pass),
    "when-silent": post(CUSTOMER, data={"choice": "hold"}),
    "steer": post(CUSTOMER, data={"action": "pause"}),
    "add-dataset": get(CUSTOMER) + post(CUSTOMER, data=upload),
    "submission": get(CUSTOMER) + post(CUSTOMER, data={"action": "discard"}, asked_on="submission"),
    "rule": post(CUSTOMER, data=KEEP),
    "rule-many": post(CUSTOMER, data=lambda _, n: KEEP | {"episode": n["digest"], "count": 1}),
    "advice-list": ADVICE,
    "advice-episode": ADVICE,
    "advice-captions": get(CUSTOMER, Scene.with_a_caption_audit, AGREED) + post(CUSTOMER),
    "advice-agreement": get(CUSTOMER, Scene.with_a_caption_audit, AGREED) + post(CUSTOMER),
    "advice-file": get(CUSTOMER, AGREED, FILE := named(name="advice.csv")) + post(CUSTOMER, FILE),
    "advice-correct": send(
        CUSTOMER, AGREED, data=lambda _, n: {"supersedes": n["annotation"], "spans": {"phases": []}}
    ),
    "export-start": post(CUSTOMER, data={"pending": "on"}),
    "export-file": get(CUSTOMER, TABLE := named(name="decisions.csv"))
    + post(CUSTOMER, TABLE, status=200, writes=False),
    "export-delete": post(CUSTOMER, asked_on="exports"),
    "rework-file": get(CUSTOMER, named(suffix="csv")),
    "rework-confirm": post(CUSTOMER, data={"all": ""}),
    "fix": get(CUSTOMER, digest_of("to_fix"))
    + post(
        CUSTOMER,
        digest_of("to_fix"),
        data={"0-kind": "instruction", "0-ticked": "on", "0-text": "Lift the cup."},
    ),
    "gold-piece": get(CUSTOMER) + post(CUSTOMER, data=correction("reject", FAILED)),
    "gold-split": get(CUSTOMER, query=FAILED),
    "gold-put-back": post(CUSTOMER),
    "gold-draw": post(CUSTOMER, VOTED_BATCH, data={"count": 1}),
    "gold-freeze": post(CUSTOMER, Scene.with_labels_to_freeze),
    "gold-order": post(CUSTOMER, data={"order": "worst"}),
    "gold-waive": post(CUSTOMER, Scene.with_a_failed_expert),
    "gold-retest": post(CUSTOMER, Scene.with_a_failed_expert),
    "gold-stop-waiting": post(CUSTOMER, Scene.with_one_label_of_two),
    "contest-new": get(CUSTOMER) + post(CUSTOMER, data=contest_terms),
    "contest-misses": get(CUSTOMER, query=lambda scene, _: {"of": scene.entry}),
    "contest-built-in": post(CUSTOMER, OPEN_CONTEST, warns=True),
    "contest-close": post(CUSTOMER, OPEN_CONTEST, warns=True),
    "contest-cancel": post(CUSTOMER, OPEN_CONTEST),
    "audit-misses": get(CUSTOMER, query={"class": FAILED["reason"]}),
    "audit-miss": get(CUSTOMER, ALARM),
    "alarm": get(CUSTOMER, ALARM),
    "alarm-recalled": get(CUSTOMER, ALARM),
    "save-sealed": post(CUSTOMER, data={"saves": "no"}),
    "release-begin": post(CUSTOMER, UNPROVED),
    "release-detail": get(CUSTOMER, RELEASE),
    "release-stop": get(CUSTOMER, RELEASE) + post(CUSTOMER, RELEASE, data=the_weaker_statement),
    "release-record": get(CUSTOMER, SIGNED),
    "release-bundle": get(CUSTOMER, SIGNED),
    "api-release": get(CUSTOMER, RELEASE),
    "api-release-begin": send(CUSTOMER, UNPROVED),
    "api-release-stop": send(CUSTOMER, RELEASE),
    "api-labels": send(CUSTOMER, data=lambda scene, _: {"labels": [KEEP | waiting(scene)]}),
    "api-labels-upload": post(CUSTOMER, status=200, data=a_label_file),
    "rubric-edit": get(CUSTOMER)
    + post(CUSTOMER, data={"text": RUBRIC, "publish": parse_typed(RUBRIC).digest}),
    "rubric-rejudge": post(
        CUSTOMER,
        Scene.with_a_new_rubric,
        data=lambda scene, names: {
            "batch": names["batch_id"],
            "under": rubric_in_use(scene.project).digest,
        },
    ),
    "tune": get(CUSTOMER, IDLE := named(check="idle")) + post(CUSTOMER, IDLE, data=a_note),
    "people": get(CUSTOMER) + post(CUSTOMER, data={"name": "bo", "roles": "expert"}),
    "people-change": post(CUSTOMER, data={"action": "remove"}, asked_on="people"),
    "people-revoke": post(CUSTOMER, asked_on="people"),
    "people-withdraw": post(CUSTOMER, asked_on="people"),
    "webhooks": get(CUSTOMER) + post(CUSTOMER, data=(HOOK := {"url": f"http://{WEBHOOK_HOST}/b"})),
    "webhook-change": post(CUSTOMER, data={"action": "remove"}, asked_on="webhooks"),
    "webhook-redeliver": post(CUSTOMER),
    "api-rule": send(CUSTOMER, data=KEEP),
    "api-rule-many": send(CUSTOMER, data=lambda _, names: KEEP | {"episodes": [names["digest"]]}),
    "api-add-webhook": send(CUSTOMER, data=HOOK),
    "api-test-webhook": send(CUSTOMER),
    "api-remove-webhook": send(CUSTOMER),
    "api-redeliver": send(CUSTOMER),
    "api-submit-place": send(CUSTOMER, data=lambda scene, _: {"place": str(scene.world.data)}),
    "api-submit-upload": post(CUSTOMER, data=upload, status=200),
    "api-submission-confirm": send(CUSTOMER),
    "api-submission-discard": send(CUSTOMER),
    "api-project-file": get(CUSTOMER, TABLE),
    "api-export-start": send(CUSTOMER, data={"filters": {"pending": True}}),
    "api-export-delete": send(CUSTOMER),
}
EXPERTS = {
    "queue": get(EXPERT),
    "review-next": send(EXPERT),
    "review-leave": send(EXPERT, status=204),
    "review-unskip": send(EXPERT, status=204),
    "review-answer": send(EXPERT, data={"answer": KEEP}),
    "review-undo": send(EXPERT, Scene.with_a_held_answer),
    "review-skip": send(EXPERT, data={"cause": "unsure"}, status=204),
    "review-video": get(EXPERT),
    "review-times": get(EXPERT),
    "review-signals": get(EXPERT),
    "review-tracks": get(EXPERT),
}
BUILDERS = {
    "api-me": get(LOGGED_IN),
    "api-notices": get(LOGGED_IN),
    "api-versions": get(LOGGED_IN),
    "api-contests": get(LOGGED_IN),
    "api-register": send(
        BUILDING, data=lambda _, n: {"project": n["project_id"], "name": "new", "code": "1" * 64}
    ),
    "api-contest": get(BUILDING, OPEN_CONTEST),
    "api-rubric": get(BUILDING, OPEN_CONTEST),
    "api-training": get(BUILDING, OPEN_CONTEST),
    "api-score": send(BUILDING, OPEN_CONTEST, data=a_trial, writes=False),
    "api-models": get(BUILDING, named(id=lambda scene: scene.project.public_id)),
    "api-submit-version": send(
        BUILDING,
        Scene.with_an_open_model,
        data=lambda _, n: {"project": n["project_id"], "evaluator": n["evaluator"]},
    ),
    # From here on each names a version, which is its builder's alone.
    "api-start-score": send(BUILDER, OPEN_CONTEST, Scene.with_a_submitted_version),
    "api-scorecard": get(BUILDER, OPEN_CONTEST, VERSION),
    "api-enter": send(
        BUILDER, OPEN_CONTEST, a_second_version, data=lambda _, n: {"version": n["version"]}
    ),
    "api-entry": get(BUILDER, named(id=lambda scene: scene.entry)),
    "api-status": get(BUILDER, VERSION),
    "api-audits": get(BUILDER, VERSION),
    "api-lease": send(BUILDER, Scene.with_work_for_the_builder),
    "api-heartbeat": send(BUILDER, LEASE, data=lambda _, names: {"assignments": [names["id"]]}),
    "api-submit": send(BUILDER, LEASE, data=lambda _, n: {"version": n["digest"], "answer": KEEP}),
    # The signed link is the credential.
    **dict.fromkeys(
        ["api-clip", "api-times", "api-frame", "api-signals", "api-measurements"],
        get(ANYONE, LEASE) + get(NOBODY, named(link="MQ:1:forged"), refused=409),
    ),
    "api-schema": get(ANYONE),
    "api-docs": get(ANYONE),
    "api-nowhere": get(NOBODY, refused=404),
}
SAVED, TRIED = evaluating.with_an_evaluator, evaluating.with_a_trial
ON_A_BATCH = {"data": lambda _, names: {"batch": names["batch_id"]}}
EVALUATORS = {
    "evaluators": get(CUSTOMER, SAVED),
    "advice-under-way": get(CUSTOMER),
    "spending-limit": post(CUSTOMER, data={"usd": 5}),
    "resume-calls": post(CUSTOMER, writes=False),
    "connection-new": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, data=evaluating.CONNECTION),
    "connection": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, data=evaluating.CONNECTION),
    "connection-remove": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, asked_on="connection-remove"),
    "evaluator-new": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, data=evaluating.EVALUATOR),
    "evaluator": get(CUSTOMER, SAVED),
    "evaluator-edit": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, data=evaluating.EVALUATOR),
    "evaluator-delete": get(CUSTOMER, SAVED) + post(CUSTOMER, SAVED, asked_on="evaluator-delete"),
    "evaluator-try": post(CUSTOMER, SAVED, **ON_A_BATCH),
    "evaluator-trial": get(CUSTOMER, TRIED) + post(CUSTOMER, TRIED, writes=False),
    "trial-picture": get(CUSTOMER, TRIED),
    "evaluator-estimate": post(CUSTOMER, SAVED, **ON_A_BATCH),
    "estimate": get(CUSTOMER, evaluating.with_an_estimate)
    + post(CUSTOMER, evaluating.with_an_estimate),
    "stop-advice": post(CUSTOMER),
    "stop-qualifying": post(CUSTOMER, SAVED, writes=False),
}
ROUTES = OPERATING | ACCOUNTS | EVALUATORS | CUSTOMERS | EXPERTS | BUILDERS
