"""A builder's machine: an evaluator's folder, and `keepset agent`."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from keepset.cli import main

HERE = Path(__file__).parent
SCRIPTED = [sys.executable, "-S", "scripted.py"]


def write_evaluator(folder, says=None, **settings):
    folder.mkdir(exist_ok=True)
    shutil.copy(HERE / "scripted.py", folder)
    settings = {"name": "scripted", "ignore": ["*.log"], "download": [], **settings}
    (folder / "evaluator.yaml").write_text(json.dumps(settings | {"settings": says or {}}))
    return folder


def asked(folder):
    log = folder / "asked.log"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def wait_for(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        meanwhile()
        time.sleep(0.2)


class Machine:
    def __init__(self, folder, url, token):
        self.folder, self.token, self.started = write_evaluator(folder), token, []
        self.env = {"PATH": os.environ["PATH"], "KEEPSET_URL": url, "KEEPSET_TOKEN": token}

    def start(self, *arguments, program=("-m", "keepset", "agent")):
        self.started.append(
            subprocess.Popen(
                [sys.executable, *program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env,
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        )
        return self.started[-1]

    def finish(self, process, code=0):
        said = process.communicate(timeout=60)[0]
        return self._checked(said, process.returncode, code)

    def __call__(self, *arguments, code=0):
        """In this process, which saves a second each time."""
        with chdir(self.folder), patch("signal.signal"):
            words = ["agent", *map(str, arguments)]
            result = CliRunner().invoke(main, words, env=self.env, catch_exceptions=False)
        return self._checked(result.output, result.exit_code, code)

    def _checked(self, said, code, expected):
        assert code == expected, said
        assert self.token not in said
        assert "Traceback" not in said
        return " ".join(said.split())

    def shut_down(self):
        (self.folder / "pause.log").unlink(missing_ok=True)
        for process in self.started:
            if process.poll() is None:
                process.kill()
                print(process.communicate()[0])
