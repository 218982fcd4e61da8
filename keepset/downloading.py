"""Fetching a dataset from the Hub for `run` and `check`, with the user's own token."""

from uuid import NAMESPACE_URL, uuid5

import click
from platformdirs import user_cache_path
from rich.console import Console
from rich.filesize import decimal
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from inputs.hub.address import Address
from inputs.hub.client import Listing
from inputs.hub.copies import Copy, look_up
from inputs.locations import Location, locate
from operations.home import bucket, home, private_home


def for_check(address: Address) -> Location:
    """Downloads it into the user's cache, from where `for_run` takes it over."""
    copy = _cached(address)
    _update(copy, look_up(address, None, held=copy))
    return copy.path


def for_run(address: Address, project: str) -> tuple[Location, str]:
    """Where it lies, and its commit. It is held as an upload is, for erasing and backups.

    Each project has its own copy, so that another's revision cannot change its episodes.
    """
    under = f"uploads/{uuid5(NAMESPACE_URL, project)}"
    copy = Copy.of(address, locate(bucket() or home()) / under, home() / under)
    cached = _cached(address)
    listing = look_up(address, None, held=copy if copy.whole() else cached)
    # Only now, so that a mistyped path leaves no home behind.
    private_home()
    _update(copy, listing, take=cached)
    return copy.path, listing.commit


def _cached(address: Address) -> Copy:
    cache = user_cache_path("keepset") / "hub"
    return Copy.of(address, cache, cache)


def _update(copy: Copy, listing: Listing, take: Copy | None = None) -> None:
    size = decimal(sum(file.size for file in listing.files.values()))
    click.echo(f"{copy.address} is at commit {listing.commit}, and holds {size}.", err=True)
    stderr, tenths = Console(stderr=True), 0
    columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("Downloading", total=None)

        def tell(done: int, total: int) -> None:
            nonlocal tenths
            bar.update(task, completed=done, total=total)
            if not stderr.is_terminal and done < total and done * 10 > (tenths + 1) * total:
                tenths = done * 10 // total
                click.echo(f"Downloaded {decimal(done)} of {decimal(total)}", err=True)

        count = copy.update(listing, None, tell, take=take)
    click.echo(
        f"Files downloaded: {count:,} of {len(listing.files):,}. The copy is in {copy.path}",
        err=True,
    )
