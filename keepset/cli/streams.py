"""The `--stream` option."""

import click


def _as_mapping(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given]
    if not all(name and role for name, _, role in pairs):
        raise click.BadParameter("write it as NAME=ROLE, such as observation.images.top=wrist.")
    return {name: role for name, _, role in pairs}


stream_option = click.option(
    "--stream",
    "streams",
    multiple=True,
    metavar="NAME=ROLE",
    callback=_as_mapping,
    help="Override the role inferred for a camera, a signal or a SIGNAL:CHANNEL; repeat for more.",
)
