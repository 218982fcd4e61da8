"""Two experts with two tabs each, on a network that repeats and reorders their requests."""

from collections import Counter
from itertools import count

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from hypothesis import settings as hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from batches.models import Batch, Intake
from batches.scheduling import set_state
from jobs.actions import run
from jobs.models import Job, Queue
from judgments.models import Assignment, Judgment, Tab
from reviews import tasks
from reviews.actions import withdraw_reviews
from reviews.models import Review
from reviews.queries import final_word
from tests.reviewing import desk, lapse, leave, post

EXPERTS, TABS = st.sampled_from("ab"), st.sampled_from(["left", "right"])
VERDICTS, ANY = st.sampled_from(["keep", "reject"]), st.integers(0, 7)


class Desks(RuleBasedStateMachine):
    def __init__(self, world, clients):
        super().__init__()
        self.world, self.clients, self.numbers = world, clients, count()
        # Each assignment that a page has been dealt, and each request that may come again.
        self.dealt, self.sent = {}, []
        # By assignment, the submission that a page was told stands. It is also the answer's note.
        self.told = {}
        self.block = transaction.atomic()
        self.block.__enter__()

    def teardown(self):
        try:
            self.finish()
        finally:
            transaction.set_rollback(True)
            self.block.__exit__(None, None, None)

    @initialize()
    def sit_down(self):
        self.take("a", "left", begun=False)

    @rule(expert=EXPERTS, tab=TABS, begun=st.booleans())
    def ask(self, expert, tab, begun):
        self.take(expert, tab, begun)

    def take(self, expert, tab, begun):
        theirs = [one.public_id for one, holder in self.dealt.items() if holder == expert]
        asked = {"tab": tab, "unfinished" if begun else "answered": theirs}
        reply = desk(self.clients[expert], self.world.project, **asked)
        hand = [Assignment.objects.get(public_id=one["id"]) for one in reply["assignments"]]
        assert len({one.episode_id for one in hand}) == len(hand)
        assert all(self.dealt.setdefault(one, expert) == expert for one in hand)
        told = {str(one.public_id): said for one, said in self.told.items()}
        for receipt in reply["receipts"]:
            assert (receipt["answer"] or {}).get("evidence") == told.get(receipt["id"])
        return hand

    @rule(which=ANY, verdict=VERDICTS, slow=st.booleans())
    def submit(self, which, verdict, slow):
        """A slow request is overtaken by its take-back."""
        assignment = self.pick(which)
        if not slow:
            self.answer(assignment, verdict)
            return
        body = self.body(verdict)
        self.send(assignment, "undo", submission=body["submission"])
        assert self.send(assignment, "answer", **body).status_code == 409

    @precondition(lambda self: self.told)
    @rule(which=ANY)
    def take_back(self, which):
        assignment = list(self.told)[which % len(self.told)]
        sealed = Judgment.objects.filter(assignment=assignment).exists()
        reply = self.send(assignment, "undo", submission=self.told[assignment])
        assert reply.status_code == (409 if sealed else 200)
        if not sealed:
            del self.told[assignment]

    @rule(which=ANY)
    def skip(self, which):
        reply = self.send(assignment := self.pick(which), "skip", cause="unsure")
        assert reply.status_code == (409 if assignment in self.told else 204)

    @precondition(lambda self: self.sent)
    @rule(which=st.integers(0, 30))
    def repeat(self, which):
        assignment, action, body = self.sent[which % len(self.sent)]
        post(self.clients[self.dealt[assignment]], assignment, action, **body)

    @rule(expert=EXPERTS, tab=TABS)
    def close_a_second_tab(self, expert, tab):
        self.take(expert, tab, begun=False)
        hand = self.take(expert, "stays", begun=False)
        leave(self.clients[expert], self.world.project, tab)
        for one in hand:
            one.refresh_from_db()
            assert (one.leased_until - timezone.now()).total_seconds() > 11

    @rule(then=st.sampled_from(["nothing", "pause", "withdraw", "a", "b"]))
    def let_leases_lapse(self, then):
        lapse()
        Tab.objects.update(until=timezone.now())
        if then == "pause":
            set_state(self.world.batches[0], Batch.State.PAUSED)
        elif then == "withdraw":
            withdraw_reviews(Review.objects.filter(outcome=None))
        elif then != "nothing":
            self.take(then, "left", begun=False)

    @rule()
    def resume(self):
        set_state(self.world.batches[0], Batch.State.RUNNING)

    @rule()
    def let_workers_catch_up(self):
        Assignment.objects.filter(state="held").update(held_until=timezone.now())
        for _ in range(2):
            tasks.settle_unanswerable()
            while job := Job.objects.filter(queue=Queue.DECIDE).order_by("pk").first():
                run(job)
                assert not Job.objects.exclude(error="").exists()

    @invariant()
    def the_server_holds_what_the_pages_were_told(self):
        held = Assignment.objects.filter(state="held").values_list("pk", "held_answer")
        sealed = Judgment.objects.values_list("assignment", "content")
        stored = {pk: answer["evidence"] for pk, answer in (*held, *sealed)}
        assert stored == {one.pk: said for one, said in self.told.items()}

    @invariant()
    def no_episode_is_queued_twice_or_judged_twice_by_one_expert(self):
        queued = Assignment.objects.filter(state__in=["open", "paused"]).values_list("episode")
        judged = Assignment.objects.filter(state__in=["held", "answered"])
        assert {*Counter([*queued, *judged.values_list("episode", "judge")]).values()} <= {1}

    def finish(self):
        """Every answer ends in the signed decision, once the experts have emptied the queue."""
        self.resume()
        for expert in "abab":
            lapse()
            self.let_workers_catch_up()
            self.clients[expert].post(reverse("review-unskip", args=[self.world.project.public_id]))
            for assignment in self.take(expert, "left", begun=False):
                self.answer(assignment, "keep")
        self.let_workers_catch_up()
        for intake in Intake.objects.all():
            given = [one for one in self.told if one.episode_id == intake.episode_id]
            signed = intake.decision.record.statement["predicate"] if intake.decision else {}
            assert len(signed.get("judgments", ())) == len(given)
            assert given or not intake.episode.reviews.filter(withdrawn=False).exists()

    def answer(self, assignment, verdict):
        settled = final_word(assignment.episode, assignment.rubric)
        body = self.body(verdict)
        reply = self.send(assignment, "answer", **body)
        assert reply.status_code == (409 if settled or assignment in self.told else 200)
        if reply.status_code == 200:
            self.told[assignment] = body["submission"]

    def body(self, verdict):
        key = f"number-{next(self.numbers)}"
        failures = [{"reason": "task_not_completed"}] * (verdict == "reject")
        said = {"verdict": verdict, "failures": failures, "evidence": key}
        return {"answer": said, "submission": key}

    def pick(self, which):
        return list(self.dealt)[which % len(self.dealt)]

    def send(self, assignment, action, **body):
        self.sent.append((assignment, action, body))
        return post(self.clients[self.dealt[assignment]], assignment, action, **body)


def test_what_a_page_is_told_is_what_is_signed_in_any_order_of_events(world):
    world.add("good", 2)
    world.run()
    clients = {name: world.client(name) for name in "ab"}
    limits = hypothesis(max_examples=12, stateful_step_count=25)
    run_state_machine_as_test(lambda: Desks(world, clients), settings=limits)
