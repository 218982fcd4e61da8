from pathlib import Path

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot
from records.errors import Invalid
from records.verifier.archive import read_checkpoint

PATH = click.Path(path_type=Path, readable=False)


@click.command("prove")
@click.argument("earlier", type=PATH)
@click.argument("later", type=PATH)
@click.option("--out", type=PATH, help="Where to write the proof. Default: standard output.")
def command(earlier: Path, later: Path, out: Path | None) -> None:
    """Prove that a log only grew between two checkpoints.

    EARLIER and LATER are each a bundle or a checkpoint file.
    """
    first, second = read_checkpoint(earlier), read_checkpoint(later)
    boot()
    from records.queries import consistency_proof

    try:
        proof = consistency_proof(earlier=first, later=second)
    except Invalid as error:
        click.echo(f"No proof exists. {error}", err=True)
        raise SystemExit(1) from error
    if out is None:
        click.echo(proof, nl=False)
        return
    try:
        out.write_bytes(proof)
    except OSError as error:
        raise BadInput(f"Cannot write {out}: {error.strerror}.") from error
