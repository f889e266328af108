"""The `ftlab` command."""

import os
import signal
import sys
from pathlib import Path

import click

import ftlab
from ftlab._cli import listing, reproduce, running, sweep, trace


@click.group(
    commands=[
        running.run,
        running.compare,
        sweep.sweep,
        reproduce.reproduce,
        trace.trace,
        listing.list_,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(ftlab.__version__, message="ftlab %(version)s")
def _ftlab() -> None:
    """Simulate NAND-flash SSDs and their flash translation layers (FTLs)."""


def main() -> None:
    """Exits with 0, 2 for bad input, 130 for Ctrl-C, or 1 for any other failure."""
    # Schedulers stop a job with SIGTERM; unwinding removes its unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the shell
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        _ftlab(prog_name="ftlab", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (ftlab.InputError, ftlab.SimulationError, OSError) as error:
        from ftlab._summary import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        # Output that could not be written must not fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2 if isinstance(error, ftlab.InputError) else 1)
