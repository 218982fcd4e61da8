"""The commands, options and routes that users' programs rely on, one to a line."""

import click
from django.urls import URLResolver, get_resolver

from keepset.cli import main


def lines():
    return sorted({*commands(main, "keepset"), *routes(get_resolver().url_patterns)})


def commands(command, path):
    yield path
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for place, argument in enumerate(arguments, start=1):
        yield from spellings(argument, f"{path} <argument {place}>")
    for option in (one for one in command.params if isinstance(one, click.Option)):
        for name in (*option.opts, *option.secondary_opts):
            yield from spellings(option, f"{path} {name}" + ("" if option.is_flag else " VALUE"))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def spellings(parameter, line):
    yield line
    for choice in getattr(parameter.type, "choices", ()):
        yield f"{line} = {choice}"


def routes(patterns, prefix="/"):
    for one in patterns:
        if isinstance(one, URLResolver):
            yield from routes(one.url_patterns, f"{prefix}{one.pattern}")
        else:
            yield f"{prefix}{one.pattern} {one.name}"
