"""`keepset verify` on releases that are signed with the right key, but may not follow."""

from math import exp, log
from pathlib import Path

import pytest

from records.actions import append
from records.release_bound import Reading, Stream
from records.releases import WORDINGS, Caveats, ranges_of, result_of
from records.statements import Subject, digest
from tests.records.making import assert_refused, bundle_of, decide, subject

EFFECTIVE = {
    "reasons": [
        {"id": "slip", "critical": True},
        {"id": "spill", "critical": True},
        {"id": "slow", "critical": False},
    ],
    "ceilings": {
        "false_accept": 0.4,
        "false_drop": 0.5,
        "risk": 0.1,
        "pooled": {"mess": ["slip", "spill"]},
    },
    "audits": {"release_limit": None},
}
FAILURES = {"kind": "failure", "name": "mess", "ceiling": 0.4, "risk": 0.1, "unreached": 3}
GOOD = {"kind": "good", "ceiling": 0.5, "risk": 0.1, "unreached": 1}
# Records that were signed in the first wording say this, and must go on verifying.
FIRST_WORDING = (
    "Of the episodes in this delivery with failure mess, at most 40% were kept. "
    "Of the good episodes in this delivery, at most 50% were dropped. "
    "The bound on failures kept holds with 90% confidence, and that on good episodes dropped "
    "holds with 90% confidence. Together they hold with at least 80%."
)


class Delivery:
    """A panel kept three episodes and dropped one. Experts kept two and dropped two."""

    def __init__(self, project, effective=EFFECTIVE):
        self.project = project
        self.rubric = self.append("rubric", subject("rubric"), effective=effective)
        deciders = ["panel"] * 4 + ["expert"] * 4
        verdicts = ["keep", "keep", "keep", "reject", "keep", "keep", "reject", "reject"]
        self.decisions = [
            self.decide(n, verdict=verdict, decided_by=by)
            for n, (verdict, by) in enumerate(zip(verdicts, deciders, strict=True))
        ]
        self.digest = digest(sorted(map(digest, range(8))))

    def append(self, kind, about, cites=(), **predicate):
        return append(
            project=self.project, kind=kind, subjects=[about], predicate=predicate, cites=cites
        )

    def decide(self, number, **fields):
        fields = {"episode_digest": digest(number), **fields}
        return decide(self.project, subject(f"{number}.mp4"), **fields)

    def release(self, *, level=3, failures=(), good=(), signed=(), delivery=(), **changes):
        """A release that follows from `failures` and `good`, until the other changes are made."""
        given = [FAILURES | {"judged": 2} | dict(failures), GOOD | {"judged": 2} | dict(good)]
        reading = Reading(level=level, streams=tuple(Stream(**one) for one in given))
        counts = {"ruled": 0, "unchecked": 0, "sighted": 0, **dict(delivery)}
        streams = [
            one.model_dump(mode="json")
            | {"log_evidence": one.log_evidence(level), "excess": one.least_excess(level)}
            for one in reading.streams
        ]
        streams[0] |= dict(signed)
        predicate = {
            "result": result_of(reading),
            "statement": " ".join(WORDINGS[1](reading, Caveats(**counts))),
            "wording": 1,
            "rubric": subject("rubric").sha256,
            "delivery": {"episodes": 8, "decisions": [[1, 9]], "undecided": [], **counts},
            "level": level,
            "streams": streams,
            "proves": [[1, 5]],
        }
        about = Subject("delivery", changes.pop("subject", self.digest))
        return self.append("release", about, [self.rubric], **predicate | changes)


@pytest.fixture
def delivery(project):
    return Delivery(project)


@pytest.fixture
def check(project, verify, tmp_path):
    return lambda records=None: verify(bundle_of(project, tmp_path / "bundle.zip", records))


def rests_on(certificate, release, nothing):
    return f"a certificate: {certificate}; on a release: {release}; on nothing: {nothing}."


def test_a_release_proves_the_panels_decisions_that_it_names(delivery, check):
    assert rests_on(0, 0, 4) in check().stdout
    delivery.release(statement=FIRST_WORDING)
    said = check().stdout
    assert (
        f"The release in record 10 follows from its evidence. It says:\n  {FIRST_WORDING}" in said
    )
    assert "its whole delivery of 8, and the digest matches" in said
    assert rests_on(0, 4, 0) in said


def test_the_first_wording_of_a_weaker_release_and_its_caveats_never_changes():
    kept = Stream(kind="kept", ceiling=0.02, risk=0.1, unreached=3)
    reading = Reading(level=0, streams=(Stream(**FAILURES), Stream(**GOOD), kept))
    assert WORDINGS[1](reading, Caveats(ruled=1, unchecked=2, sighted=3000)) == [
        "Of the episodes in this delivery with failure mess, at most 40% and 3 more were kept.",
        "Of the good episodes in this delivery, at most 50% and 1 more were dropped.",
        "Of the episodes kept in this delivery, at most 2% and 3 more have a critical failure.",
        "The bound on failures kept holds with 90% confidence, and that on good episodes dropped "
        "holds with 90% confidence, and that on what was kept holds with 90% confidence. "
        "Together they hold with at least 70%.",
        "The release was stopped early, so this is weaker than the rubric's ceilings.",
        "Episodes that the customer ruled on, which the bounds do not count as wrong: 1.",
        "Decisions that experts could not check, which this release does not prove: 2.",
        "Labels from people who could have seen the panel's verdict or advice: 3,000.",
    ]


def test_a_weaker_release_is_called_so(delivery, check):
    delivery.release(level=0.1)
    assert "The weaker release in record 9" in check().stdout


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"signed": {"log_evidence": 9}}, "the log evidence of the stream 'mess'"),
        ({"signed": {"wrong": 1}}, "the log evidence of the stream 'mess'"),
        ({"level": 0.1, "signed": {"excess": 0}}, "the excess of the stream 'mess' is 3"),
        ({"level": 0.1, "result": "released"}, "gives the result stopped_early"),
        ({"level": 0.1, "statement": FIRST_WORDING}, "its statement is not"),
        ({"statement": FIRST_WORDING.replace("40%", "4%")}, "its statement is not"),
        ({"wording": 99}, "does not know its wording"),
        ({"failures": {"ceiling": 0.45}}, "the ceiling or the risk of the stream 'mess'"),
        ({"good": {"risk": 0.2}}, "the ceiling or the risk of the stream 'good'"),
        ({"failures": {"name": "slip"}}, "leaves out the rubric's class 'mess'"),
        ({"good": {"kind": "kept"}}, "not those that the rubric calls for"),
        ({"failures": GOOD | {"name": ""}}, "bounds no class"),
        ({"rubric": "0" * 64}, "does not cite the rubric"),
        ({"failures": {"judged": 3}}, "more episodes than the delivery has"),
        ({"failures": {"right": 3}}, "more members reached than judged"),
        ({"failures": {"unreached": 0}}, "proves more decisions than"),
        ({"failures": {"unreached": 2}, "good": {"unreached": 2}}, "proves more decisions than"),
        ({"proves": [[2, 6]]}, "a decision that is not a panel's"),
        ({"proves": [[0, 4]]}, "not in its delivery"),
        ({"proves": [[3, 5], [1, 2]]}, "malformed at 'proves'"),
        ({"delivery": {"decisions": [[0, 8]]}}, "no standing decision"),
        ({"delivery": {"decisions": [[1, 8], [20, 21]]}}, "come after it"),
        ({"delivery": {"episodes": 900}}, "does not list as many episodes"),
        ({"delivery": {"ruled": 1}}, "miscounts the customer's rulings"),
        ({"subject": "0" * 64}, "not the ones whose digest it gives"),
        ({"signed": {"unreached": 2**52}}, "more episodes than the delivery has"),
        ({"signed": {"wrong_time": -1}}, "malformed at 'streams.0.wrong_time'"),
    ],
)
def test_a_release_that_does_not_follow_is_refused(delivery, check, changes, cause):
    delivery.release(**changes)
    assert_refused(check(), cause)


def test_a_release_must_bound_what_was_kept_if_the_rubric_limits_it(project, check):
    Delivery(project, EFFECTIVE | {"audits": {"release_limit": 0.02}}).release()
    assert_refused(check(), "not those that the rubric calls for")


def test_a_weaker_release_cannot_be_followed_by_another_try(delivery, check):
    delivery.release(level=0.1)
    delivery.release()
    assert_refused(check(), "that an earlier release proves")


def test_no_release_proves_a_decision_that_was_recalled_before_it(delivery, check):
    delivery.append("recall", subject("0.mp4"), recalls=1)
    delivery.release()
    assert_refused(check(), "no standing decision")


def test_proof_follows_restatements_recalls_and_amendments(delivery, check):
    by_panel = {"decided_by": "panel", "verdict": "keep"}
    before = delivery.decide(0, **by_panel, supersedes=1, restates=1)
    release = delivery.release()
    delivery.decide(0, **by_panel, supersedes=before.index, restates=1)
    after = delivery.decide(1, **by_panel, supersedes=2, restates=2)
    assert rests_on(0, 4, 0) in check().stdout

    amends = {"amends_release": release.index}
    delivery.append("recall", subject("1.mp4"), recalls=after.index, episode="1", **amends)
    delivery.decide(1, supersedes=after.index, **amends)
    delivery.decide(2, **by_panel, supersedes=3, **amends)
    delivery.append("erasure", subject("episodes"), decisions=[4], texts=[])
    said = check().stdout
    assert rests_on(0, 1, 1) in said
    assert "Its episodes recalled or decided again since: 2." in said


def test_a_restatement_cannot_pass_its_proof_to_another_decision(delivery, check):
    delivery.release()
    delivery.decide(3, decided_by="panel", verdict="keep", supersedes=4, restates=4)
    assert_refused(check(), "differs from the decision that it restates")


def test_a_bundle_of_part_of_a_delivery_says_so_and_holds_later_alarms(project, delivery, check):
    release = delivery.release()
    delivery.append("seat", subject("seat"), [release], amends_releases=[release.index])
    said = check(project.records.filter(index__in=[1, 5, release.index])).stdout
    assert "holds 2 of its 8 episodes. The bound is on the whole delivery" in said
    assert "Alarms on its panels since: 1." in said
    assert rests_on(0, 1, 0) in said


def test_a_certificate_proves_decisions_until_its_claim_is_void(delivery, check):
    certificate = delivery.append("certificate", subject("round"))
    delivery.decide(8, decided_by="panel", panel={"certificate": certificate.index})
    void = {"certificate": certificate.index, "why": "Because"}
    delivery.append("certificate-void", subject("void"), [certificate], **void, claim_holds=True)
    assert rests_on(1, 0, 4) in check().stdout
    delivery.append("certificate-void", subject("void"), [certificate], **void, claim_holds=False)
    assert rests_on(0, 0, 5) in check().stdout

    delivery.decide(9, decided_by="panel", panel={"certificate": delivery.rubric.index})
    assert_refused(check(), "rests on a certificate that the bundle lacks")


def test_an_old_spot_check_verifies_and_proves_no_decision(delivery, check):
    delivery.append("release", subject("kept-episodes"), result="released", lot=1, proves=[[1, 5]])
    said = check().stdout
    assert "Spot checks of lots, whose bounds are not computed again: 1." in said
    assert rests_on(0, 0, 4) in said


def test_ranges_are_ascending_runs():
    assert ranges_of([7, 3, 4, 9, 8]) == [[3, 5], [7, 10]]


@pytest.mark.parametrize("kind", ["failure", "kept"])
def test_the_manuals_program_computes_the_same_evidence(kind):
    page = (Path(__file__).parents[2] / "docs/reference/records.md").read_text()
    manual = {}
    exec(page.split("```python\n")[1].split("```")[0], manual)
    counts = {"judged": 300, "wrong": 1, "right": 2, "wrong_time": 0.2, "right_time": 0.5}
    stream = Stream(kind=kind, ceiling=0.05, risk=0.05, unreached=900, **counts)
    assert exp(manual["log_evidence"](stream.model_dump(), 0.5)) == pytest.approx(41.129, abs=1e-3)

    stream = stream.model_copy(update={"unknown": (0.01, 0.4), "judged": 40})
    assert manual["log_evidence"](stream.model_dump(), 0.5) == pytest.approx(
        stream.log_evidence(0.5)
    )
    assert stream.log_evidence(0.5) < log(20)
    assert manual["excess"](stream.model_dump(), 0.5) == stream.least_excess(0.5)
