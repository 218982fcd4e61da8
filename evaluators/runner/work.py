"""Leasing a version's work, having it judged, and sending the answers."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Literal

from evaluators.runner.journal import Journal
from evaluators.runner.pool import WorkerPool
from evaluators.runner.protocol import Outcome, invalid
from evaluators.runner.report import say
from evaluators.runner.server import Json, Refused, Unreachable
from evaluators.runner.status import VersionStatus
from inputs.errors import BadInput

Until = Literal["scored", "idle"]

SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.1, 2.0
HEARTBEATS_PER_LEASE = 4
PROGRESS_EVERY_S = 10


class WorkLoop:
    """Leases, judges and sends. After a restart or an outage, it goes on from the journal."""

    def __init__(
        self, pool: WorkerPool, journal: Journal, status: VersionStatus, *, most_errors: int
    ):
        self.pool, self.journal, self.status = pool, journal, status
        self.server, self.version = pool.server, status.version
        self.most_errors, self.errors_in_a_row = most_errors, 0
        self.sent, self.errors, self.cost_usd = 0, 0, 0.0
        self.stopping = False
        self._judging: dict[str, Future[None]] = {}
        self._error: BadInput | None = None
        self._heartbeat_due, self._progress_due = 0.0, time.monotonic() + PROGRESS_EVERY_S

    def work(self, until: Until | None) -> None:
        pause, away = SHORTEST_PAUSE_S, False
        while True:
            self._collect()
            try:
                if self._step(until):
                    break
                if away:
                    say("The server is back.")
                away = False
            except Unreachable as error:
                if not away:
                    say(f"{error} Answers are kept until it is back.")
                away = True
                if self.stopping and not self._judging:
                    break
            if self._judging:
                wait(self._judging.values(), LONGEST_PAUSE_S, FIRST_COMPLETED)
                pause = SHORTEST_PAUSE_S
            else:
                time.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_S)
        say(self._progress())
        if self._error:
            raise self._error

    def _step(self, until: Until | None) -> bool:
        """Send what is answered and lease more. Returns whether the loop should end."""
        for id, outcome in self.journal.answered().items():
            self._send(id, outcome)
        self._renew()
        if self.stopping:
            return not self._judging
        if free := self.pool.size - len(self._judging):
            leased = self.server.post(f"versions/{self.version}/lease", count=free)["assignments"]
            self._begin(leased)
        if self._judging:
            return False
        self.status.refresh()
        return until == "idle" or (until == "scored" and not self.status.running)

    def _collect(self) -> None:
        try:
            if not self._judging:
                self.pool.folder.ensure_unchanged()
            for id in [id for id, future in self._judging.items() if future.done()]:
                self._judging.pop(id).result()
        except BadInput as error:
            self._stop_for(error)

    def _stop_for(self, error: BadInput) -> None:
        self.stopping, self._error = True, self._error or error

    def _renew(self) -> None:
        held = self.journal.unanswered()
        unattended = set(held) - set(self._judging)
        if held and (unattended or time.monotonic() > self._heartbeat_due):
            beat = self.server.post(f"versions/{self.version}/heartbeat", assignments=held)
            wanted = {one["id"]: one for one in beat["assignments"]}
            for id in unattended - set(wanted):
                self.journal.forget(id)
            self._heartbeat_due = time.monotonic() + _between_heartbeats(beat["assignments"])
            self._begin(beat["assignments"])

    def _begin(self, assignments: list[Json]) -> None:
        for one in assignments:
            self.journal.hold(one["id"])
            has_room = len(self._judging) < self.pool.size and not self.stopping
            if has_room and one["id"] not in self._judging:
                self._judging[one["id"]] = self.pool.threads.submit(self._judge, one)

    def _judge(self, assignment: Json) -> None:
        try:
            outcome = self.pool.judge(assignment["id"], assignment["rubric"], assignment["episode"])
        except (Refused, Unreachable) as error:
            # It stays in the journal, and a heartbeat says whether to try again.
            say(f"{assignment['id']}: cannot fetch its footage. {error}")
            time.sleep(LONGEST_PAUSE_S)
        else:
            self.journal.save(assignment["id"], outcome)

    def _send(self, id: str, outcome: Outcome) -> None:
        body = outcome.model_dump(mode="json", include={"answer", "error", "cost_usd"})
        try:
            self.server.post(f"assignments/{id}/submit", version=self.version, **body)
        except Refused as refusal:
            if refusal.status in (400, 413) and outcome.answer:
                return self._send(id, invalid(str(refusal), outcome.cost_usd))
            if refusal.status not in (404, 409):
                raise
            say(f"{id}: {refusal}")
        else:
            self._count(id, outcome)
        return self.journal.forget(id)

    def _count(self, id: str, outcome: Outcome) -> None:
        self.sent += 1
        self.cost_usd += outcome.cost_usd or 0
        self.errors_in_a_row = self.errors_in_a_row + 1 if outcome.error else 0
        if outcome.error:
            self.errors += 1
            say(f"{id}: {outcome.error}. {outcome.why}")
        if 0 < self.most_errors <= self.errors_in_a_row:
            why = f"Stopped after {self.most_errors} errors in a row. The rest of the work waits."
            self._stop_for(BadInput(why))
        if time.monotonic() > self._progress_due:
            self._progress_due = time.monotonic() + PROGRESS_EVERY_S
            say(self._progress())

    def _progress(self) -> str:
        return f"Sent: {self.sent:,}. Errors: {self.errors:,}. Cost: ${self.cost_usd:,.2f}."


def _between_heartbeats(assignments: list[Json]) -> float:
    return float(min((one["lease_s"] for one in assignments), default=0)) / HEARTBEATS_PER_LEASE
