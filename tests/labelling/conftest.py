import csv
import io

import pytest
from click.testing import CliRunner

from episodes.models import Episode
from keepset.cli import main


class Terminal:
    """The daily commands, run in this process on a world's project."""

    def __init__(self, world):
        self.world = world

    def __call__(self, *arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output if code else result.stdout

    def queue(self, *options):
        return list(csv.DictReader(io.StringIO(self("queue", *options))))

    def write(self, rows, name="answers.csv"):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        with (path := self.world.folder / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(rows)
        return path

    def label(self, rows, *options, code=0, name="answers.csv"):
        return self("label", self.write(rows, name), *options, code=code)


def truthfully(rows, reason="task_not_completed"):
    def said(row):
        task = Episode.objects.get(digest=row["digest"]).description["instruction"]
        return {"verdict": "reject", "reason": reason} if "bad" in task else {"verdict": "keep"}

    return [row | said(row) for row in rows]


@pytest.fixture
def terminal(world, monkeypatch):
    for command in ("queue", "label", "release"):
        monkeypatch.setattr(f"keepset.cli.{command}.boot", lambda: None)
    return Terminal(world)
