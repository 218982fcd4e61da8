from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

import click

from inputs.errors import BadInput
from inputs.text import printable
from records.errors import Invalid, quoted
from records.releases import RELEASED, WHOLE_DELIVERY, about_amendments
from records.verifier.archive import read_checkpoint, read_proof
from records.verifier.proofs import CheckedRelease
from records.verifier.steps import Report, verify
from records.verifier.trust import read_key
from records.voids import about_void

PATH = click.Path(path_type=Path, readable=False)


@click.command("verify")
@click.argument("bundle", type=PATH)
@click.option("--key", type=PATH, required=True, help="The public key to trust, in PEM form.")
@click.option(
    "--data",
    type=PATH,
    multiple=True,
    help="An export, a source or one file, to check against it; repeat for more.",
)
@click.option("--since", type=PATH, help="An earlier bundle or checkpoint that it must extend.")
@click.option("--proof", type=PATH, help="A proof from `keepset prove`, if the bundle has none.")
def command(
    bundle: Path, key: Path, data: tuple[Path, ...], since: Path | None, proof: Path | None
) -> None:
    """Check a bundle offline, and the files against it."""
    if proof and not since:
        raise BadInput("--proof needs --since, the checkpoint that the proof starts from.")
    try:
        report = verify(
            bundle,
            key=read_key(key),
            paths=data,
            since=read_checkpoint(since) if since else None,
            proof=read_proof(proof) if proof else None,
        )
    except Invalid as error:
        click.echo(f"Not verified. {error}", err=True)
        raise SystemExit(1) from error

    log = report.checkpoint
    click.echo(f"Verified. Records: {report.records:,}, of which decisions: {report.decisions:,}.")
    click.echo(f"Log {quoted(log.origin)} at size {log.size:,}.")
    for line in _about_proof(report):
        click.echo(printable(line))
    for void in report.voids:
        click.echo(printable(about_void(void.certificate, void.why, claim_holds=void.claim_holds)))
    if report.recalled:
        click.echo(f"Decisions recalled, and not yet replaced: {report.recalled:,}.")
    if report.erasures:
        click.echo(f"Erasures on the record: {report.erasures:,}.")
    if report.erased_texts:
        click.echo(f"Free texts erased or withheld: {report.erased_texts:,}.")
    if since:
        click.echo(f"The log has only grown since {since}.")
    if report.data:
        click.echo(report.data)


def _about_proof(report: Report) -> Iterator[str]:
    for release in report.releases:
        yield from _about_release(release)
    if report.lots:
        yield f"Spot checks of lots, whose bounds are not computed again: {report.lots:,}."
    if any(astuple(standing := report.standing)):
        yield (
            f"Standing panel decisions that rest on a certificate: {standing.certificate:,}; "
            f"on a release: {standing.release:,}; on nothing: {standing.nothing:,}."
        )
    if report.unproved_exported:
        yield f"The export holds unproved Keeps of a panel: {report.unproved_exported:,}."


def _about_release(release: CheckedRelease) -> Iterator[str]:
    says, episodes = release.says, release.says.delivery.episodes
    kind = "release" if says.result == RELEASED else "weaker release"
    yield f"The {kind} in record {release.index} follows from its evidence. It says:"
    yield f"  {says.statement}"
    if release.held == episodes:
        yield f"  The bundle holds its whole delivery of {episodes:,}, and the digest matches."
    else:
        yield f"  The bundle holds {release.held:,} of its {episodes:,} episodes. {WHOLE_DELIVERY}"
    yield from (f"  {line}" for line in about_amendments(len(release.amended), release.alarms))
