"""One running copy of a builder's command, which judges one episode at a time."""

import json
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from subprocess import PIPE, Popen, TimeoutExpired
from threading import Event, Lock, Timer

from evaluators.runner.folder import Folder
from evaluators.runner.protocol import MOST_LINE_BYTES, Outcome, read_reply
from evaluators.runner.server import Json
from inputs.errors import BadInput

GRACE_S = 1


class Stopped(Exception):
    """The runner ended the command, so its silence is no fault of the evaluator's."""


class Process:
    def __init__(self, folder: Folder, environment: Mapping[str, str]) -> None:
        self._folder, self._environment = folder, environment
        self._child: Popen[bytes] | None = None
        self._closed, self._starting = False, Lock()

    def ask(self, request: Json) -> Outcome:
        reused, limit = self._child is not None, self._folder.settings.timeout_s
        child, late = self.start(), Event()

        def give_up() -> None:
            late.set()
            _kill(child)

        timer = Timer(limit, give_up)
        timer.start()
        try:
            line = _exchange(child, request)
        finally:
            timer.cancel()

        if line.endswith(b"\n") or (line and not late.is_set() and not self._closed):
            outcome = read_reply(line, request["id"])
            if late.is_set() or outcome.error == "invalid_answer":
                # Whatever it prints next would be taken for the next episode's answer.
                self._end(child)
            return outcome
        status = self._end(child)
        if self._closed:
            raise Stopped
        if late.is_set():
            why = f"No answer came in {limit:g} s. Does the command flush its output?"
            return Outcome(error="timed_out", why=why)
        if reused and status == 0:
            # A script that answers once and exits.
            return self.ask(request)
        return Outcome(error="crashed", why=f"The command ended with status {status}.")

    def start(self) -> Popen[bytes]:
        with self._starting:
            if self._closed:
                raise Stopped
            try:
                # In a session of its own it outlives Ctrl+C, and can finish what it holds.
                self._child = self._child or Popen(
                    self._folder.command,
                    cwd=self._folder.path,
                    env=self._environment,
                    stdin=PIPE,
                    stdout=PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise BadInput(f"Cannot run {self._folder.command[0]}: {error.strerror}.") from None
            return self._child

    def interrupt(self) -> None:
        """From another thread: make `ask` raise Stopped."""
        with self._starting:
            self._closed = True
            if child := self._child:
                _kill(child)

    def close(self) -> None:
        if self._child:
            self._end(self._child)

    def _end(self, child: Popen[bytes]) -> int:
        assert child.stdin
        assert child.stdout
        self._child = None
        with suppress(OSError):
            child.stdin.close()
        with suppress(TimeoutExpired):
            child.wait(GRACE_S)
        _kill(child)
        child.stdout.close()
        return child.wait()


def _exchange(child: Popen[bytes], request: Json) -> bytes:
    """The reply, or nothing if the command ended. Libraries chatter, so other lines pass by."""
    assert child.stdin
    assert child.stdout
    with suppress(OSError):
        child.stdin.write(json.dumps(request).encode() + b"\n")
        child.stdin.flush()
    while line := child.stdout.readline(MOST_LINE_BYTES + 1):
        if line.lstrip().startswith(b"{"):
            return line
        sys.stderr.write(line.decode(errors="replace"))
    return b""


def _kill(child: Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
