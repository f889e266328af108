"""`ftlab trace`, called in this process."""

import json
import tempfile
from pathlib import Path

from click.testing import CliRunner
from ftlab._cli.trace import trace
from helpers import rows


def tool(*args, settings=()):
    """Gives what the command printed, on either stream."""
    sets = [f"--set={key}={value}" for key, value in dict(settings).items()]
    done = CliRunner().invoke(trace, [*map(str, args), *sets], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def stats(*args, settings=()):
    with tempfile.TemporaryDirectory() as folder:
        tool("stats", *args, "--json", Path(folder, "s.json"), settings=settings)
        return json.loads(Path(folder, "s.json").read_text())


def requests_of(*args, settings=()):
    with tempfile.TemporaryDirectory() as folder:
        tool("convert", *args, "--to", "table", "-o", Path(folder, "t.csv"), settings=settings)
        return rows(Path(folder, "t.csv"))


def miss_ratio(figures, entries):
    return {size["entries"]: size["miss_ratio"] for size in figures["miss_ratio_curve"]}[entries]
