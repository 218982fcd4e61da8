import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

import click
from pydantic import ValidationError

from inputs.errors import BadInput
from inputs.text import printable
from keepset.cli.boot import boot
from keepset.cli.choosing import chosen_project, project_option
from keepset.cli.stopping import sigterm_as_ctrl_c
from keepset.cli.wording import counted
from records.layout import EXPORT_BUNDLE, EXPORT_KEY

if TYPE_CHECKING:
    from accounts.models import Project

DATASETS = {"lerobot": "a LeRobot dataset", "clips": "clips", "hdf5": "HDF5"}
DOCUMENTS = ("bundle", "decisions", "parquet", "report")


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@project_option
@click.option(
    "--format",
    type=click.Choice([*DATASETS, "list", *DOCUMENTS]),
    help="By default lerobot for a LeRobot source, and clips for any other.",
)
@click.option("--batch", help="Only this batch, by name or id.")
@click.option("--task", default="", help="Only episodes whose instruction holds this text.")
@click.option("--tag", "tags", multiple=True, help="Only episodes with one of these tags.")
@click.option("--without-tag", "without_tags", multiple=True, help="Leave out this tag.")
@click.option("--without-reason", "without_reasons", multiple=True, help="Leave out this failure.")
@click.option(
    "--severity",
    type=click.Choice(["none", "low", "medium", "high"]),
    default="high",
    help="The gravest failure that an episode may have.",
)
@click.option("--include-different-jobs", "different_jobs", is_flag=True, help="Add other tasks.")
@click.option("--include-pending", "pending", is_flag=True, help="Add them, marked undecided.")
@click.option(
    "--include-unproved",
    "unproved",
    is_flag=True,
    help="Add a panel's Keeps that no certificate or release proves.",
)
@sigterm_as_ctrl_c()
def command(folder: Path, name: str | None, format: Any, batch: str | None, **chosen: Any) -> None:
    """Write the kept episodes, with their proof, into a new folder."""
    boot()
    from exports.folders import export_dataset, export_lists, export_papers
    from exports.selection import Filters

    project = chosen_project(name)
    try:
        filters = Filters(batch=_batch(project, batch) if batch else None, **chosen)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{problem['loc'][0]}: {problem['msg']}.") from error
    if format == "list":
        lines = [*export_lists(project, filters, folder), f"Wrote {folder / 'episodes.json'}."]
    elif format in DOCUMENTS:
        lines = export_papers(project, filters, folder, format).notes
        lines += [f"Wrote {path}." for path in sorted(folder.iterdir()) if path.is_file()]
    else:
        made = export_dataset(project, filters, folder, format, _show)
        lines = [
            f"Wrote {counted(made.episodes, 'episode')} to {folder}, as {DATASETS[made.format]}.",
            *made.notes,
        ]
    bundle, key, data = (shlex.quote(str(folder / one)) for one in (EXPORT_BUNDLE, EXPORT_KEY, ""))
    lines.append(f"To verify it: keepset verify {bundle} --key {key} --data {data}")
    for line in lines:
        click.echo(printable(line))


def _show(step: str) -> None:
    click.echo(step, err=True)


def _batch(project: "Project", given: str) -> UUID:
    from batches.queries import batches_of

    batches = list(batches_of(project))
    found = [batch for batch in batches if given in (batch.name, str(batch.public_id))]
    if len(found) == 1:
        return found[0].public_id
    known = ", ".join(f"{batch.name} ({batch.public_id})" for batch in found or batches)
    fault = "Several batches are" if found else "No batch is"
    raise BadInput(f"{fault} named {given!r}. Choose from: {known or 'none'}.")
