"""The `keepset` command. Each subcommand is the `command` of the module named after it."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from inputs.buckets import Unavailable
from inputs.buckets.client import own_access
from inputs.disk import why_full
from inputs.errors import BadInput
from jobs.memory import collect_rarely, fit_address_limit
from keepset.cli.stopping import ending_soon_after_ctrl_c
from keepset.environment import load_secrets

# Episodes already run side by side, so more threads inside numpy would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

COMMANDS = [
    "run",
    "batch",
    "queue",
    "label",
    "release",
    "check",
    "certify",
    "backtest",
    "serve",
    "demo",
    "export",
    "rework",
    "verify",
    "prove",
    "log",
    "key",
    "erase",
    "rubric",
    "evaluator",
    "agent",
    "user",
    "webhook",
    "worker",
    "manage",
    "backup",
    "restore",
    "move-to-postgres",
]
# These do jobs on threads, and lose nothing if they are killed.
RUN_JOBS = ("run", "batch", "label", "release", "demo")


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Imports only the subcommand that runs, so that `check` and `verify` never load Django."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{__name__}.{cmd_name.replace('-', '_')}"
        return import_module(module).command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        collect_rarely()
        try:
            fit_address_limit()
            load_secrets()
            # Read now, so that it is the operator who hears of a mistake in the file.
            own_access()
            return super().invoke(ctx)
        except (BadInput, Unavailable) as error:
            raise Refusal(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(
                "There is not enough memory. Nothing is lost. Free some, then try again."
            ) from error
        except Exception as error:
            if why := why_full(error):
                raise Refusal(why) from error
            raise


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="keepset")
@click.pass_context
def main(context: click.Context) -> None:
    """Decide which robot episodes are fit to train on, and prove it."""
    if context.invoked_subcommand in RUN_JOBS:
        context.with_resource(ending_soon_after_ctrl_c())
    # Output that is not UTF-8, as in a file on Windows, cannot hold every name that users write.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
