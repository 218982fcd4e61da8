import csv
import io
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from batches.models import Intake
from batches.states import CURRENT
from episodes.models import Episode
from keepset.cli import main
from tests.world import video


class Terminal:
    """The daily commands, run in this process on a world's project."""

    def __init__(self, world):
        self.world = world

    def __call__(self, *arguments, code=0):
        with patch(f"keepset.cli.{arguments[0]}.boot"):
            result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output if code else result.stdout

    def record(self, day, tasks=("good", "good", "bad"), **options):
        """Run a folder whose episodes are named as every other day's are."""
        if not (folder := self.world.folder / day).exists():
            folder.mkdir()
            names = [f"episode_{index:06}.mp4" for index in range(len(tasks))]
            for name in names:
                (folder / name).write_bytes(video(len(list(folder.parent.glob("*/*.mp4")))))
            rows = (f"{name},{task}\n" for name, task in zip(names, tasks, strict=True))
            (folder / "metadata.csv").write_text("file_name,task\n" + "".join(rows))
        return self.world.run(folder, project="week", **options)

    def decided(self):
        """The verdicts so far, by batch and index."""
        rows = Intake.objects.filter(CURRENT).exclude(decision=None)
        found = rows.values_list("batch__name", "episode__name", "decision__verdict")
        return {(batch, int(name[-6:])): verdict for batch, name, verdict in found}

    def row(self, batch, index, verdict, **more):
        episode = Episode.objects.get(intakes__batch__name=batch, name=f"episode_{index:06}")
        return {"episode": episode.name, "digest": episode.digest, "verdict": verdict, **more}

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
def terminal(world):
    return Terminal(world)
