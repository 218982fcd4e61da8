from pathlib import Path

import click

from inputs.errors import BadInput
from keepset.cli.boot import boot

SEVERAL_MACHINES = (
    "Other machines may sign for this database, and a key made here would not reach them. "
    "Make one with `keepset key new --out FILE`, add it to every machine's KEEPSET_KEYS, "
    "and then run `keepset key rotate --to ID`."
)


@click.group("key")
def command() -> None:
    """Show or change the key that signs records."""


@command.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--pem", is_flag=True, help="Print the public key: of ID, or the one in force.")
def show(name: str | None, pem: bool) -> None:
    """List the keys. Exits 1 if this machine lacks the one in force, or the one named."""
    boot()
    from records import keys, rotation

    known = [rotation.key_named(name)] if name else rotation.known_keys()
    wanted = next(one for one in known if name or one.state == "in force")
    if pem:
        click.echo(wanted.pem or keys.public_pem(), nl=False)
        return
    for one in known:
        since = f", from {one.since:%Y-%m-%d %H:%M} UTC" if one.since else ""
        click.echo(f"{one.id}  {one.state}{since}  {one.file or 'not on this machine'}")
    for trouble in keys.ring().troubles:
        click.echo(trouble, err=True)
    if not wanted.file:
        click.echo(f"This machine cannot sign with it. {keys.REMEDY}", err=True)
        raise SystemExit(1)


@command.command()
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new file.")
def new(out: Path) -> None:
    """Write a private key, and print its id. It needs no database, and signs nothing yet."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from records.envelopes import key_id
    from records.ring import save

    if out.exists() or out.is_symlink():
        raise BadInput(f"{out} already exists. Name a new file.")
    save(key := Ed25519PrivateKey.generate(), out)
    click.echo(key_id(key.public_key()))


@command.command()
@click.option("--to", metavar="ID", help="A key that every machine holds. Default: make one here.")
def rotate(to: str | None) -> None:
    """Sign with a new key from now on. Both keys sign the change, in every project's log."""
    boot()
    from django.conf import settings

    from records import keys, rotation

    if to is None and (settings.KEEPSET_KEYS or settings.REDIS_URL):
        raise BadInput(SEVERAL_MACHINES)
    keys.signing_key()
    chosen = rotation.key_named(rotation.make_key() if to is None else to)
    if chosen.state == "in force":
        click.echo(f"{chosen.id} is in force already.")
        return
    logs = rotation.rotate(chosen.id)
    click.echo(f"{chosen.id} is in force. Logs that record the change: {logs:,}.")
    click.echo(f"Back up {chosen.file}, and give customers `keepset key show --pem`.")
    for one in rotation.known_keys():
        if one.state == "retired" and one.file:
            click.echo(f"Retired, and safe to destroy: {one.id[: keys.SHORT_ID]} in {one.file}")
