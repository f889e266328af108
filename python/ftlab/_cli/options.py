"""The options that several commands take."""

from collections.abc import Sequence

import click

from ftlab._errors import InputError


def pairs(_: click.Context, option: click.Parameter, given: Sequence[str]) -> list[tuple[str, str]]:
    found, name = [], option.opts[0]
    for assignment in given:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{name} {assignment} has no value; write {name} KEY=VALUE")
        found.append((key, value))
    return found


def value(_: click.Context, option: click.Parameter, given: str | None) -> str | None:
    # Click takes whatever follows, so `--out --jobs` would make a folder of that name.
    if given and given.startswith("--"):
        raise InputError(f"--{option.name} needs a value, and is followed by {given}")
    return given


device = click.option(
    "--device",
    default="default",
    metavar="PRESET|FILE",
    help="A preset from `ftlab list devices`, a TOML file, MQSim's ssdconfig.xml, or an "
    "earlier JSON result.",
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=pairs,
    metavar="KEY=VALUE",
    help="Change a setting from `ftlab list settings`; may be repeated. A policy may be "
    "FILE.py:NAME.",
)
trace_format = click.option(
    "--format", metavar="NAME", help="The trace's format, if not the one detected."
)
metrics = click.option(
    "--metrics",
    multiple=True,
    metavar="A,B",
    callback=lambda _, __, given: given or None,
    help="The result's fields to show, such as latency_us.read.p999,wear.max.",
)
baseline = click.option(
    "--baseline",
    metavar="NAME|KEY=VALUE",
    callback=value,
    help="Give ratios to this scheme, or to this value of a setting.",
)
seeds = click.option(
    "--seeds", type=int, metavar="N", help="Use seeds 1 to N, for means and confidence intervals."
)
jobs = click.option(
    "--jobs",
    type=int,
    metavar="N",
    help="The most runs at once; as many as the cores and the memory allow if left out.",
)
