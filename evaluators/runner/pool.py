"""Copies of a builder's command, judging side by side."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import LifoQueue
from tempfile import TemporaryDirectory
from typing import Self

from evaluators.runner import footage
from evaluators.runner.folder import Folder
from evaluators.runner.process import Process
from evaluators.runner.protocol import Outcome
from evaluators.runner.server import Json, Server
from inputs.errors import BadInput


class WorkerPool:
    def __init__(self, server: Server, folder: Folder, size: int) -> None:
        if server.token in json.dumps([folder.command, folder.settings.model_dump()]):
            raise BadInput("Take the token out of the command and its settings. Neither needs it.")
        self.server, self.folder, self.size = server, folder, size
        self.threads = ThreadPoolExecutor(size)
        environment = {"PYTHONUNBUFFERED": "1"} | {
            name: value
            for name, value in os.environ.items()
            if name != "KEEPSET_TOKEN" and server.token not in value
        }
        self._processes = [Process(folder, environment) for _ in range(size)]
        self._free: LifoQueue[Process] = LifoQueue()
        for process in self._processes:
            self._free.put(process)

    def __enter__(self) -> Self:
        # A mistyped command is refused before anything is registered or entered.
        self._processes[-1].start()
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if raised:
            for process in self._processes:
                process.interrupt()
        self.threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.close()

    def judge(self, id: str, rubric: Json, episode: Json) -> Outcome:
        settings = self.folder.settings
        if not settings.reads_measurements:
            episode = episode | {"measurements": None}
        with TemporaryDirectory(prefix="keepset-") as scratch:
            request = {
                "id": id,
                "rubric": rubric,
                "episode": episode,
                "files": footage.fetch(self.server, episode, settings.download, Path(scratch)),
                "settings": settings.settings,
            }
            process, began = self._free.get(), time.monotonic()
            try:
                outcome = process.ask(request)
            finally:
                self._free.put(process)
        outcome.seconds = time.monotonic() - began
        self.folder.ensure_unchanged()
        return outcome
