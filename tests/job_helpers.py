"""Job files from a line of text, and runs of them."""

from pathlib import Path

import ftlab
from helpers import ONE_DIE, Run, rows

# 12,288 logical pages, or 48 MiB.
FOUR_DIES = {**ONE_DIE, "geometry.channels": 4}


def job_file(text, name="jobs.fio"):
    """Each word is a line."""
    Path(name).write_text("\n".join(text.split()) + "\n", encoding="utf-8")
    return name


def simulate(text, settings=(), device=FOUR_DIES, ftl="page", **more):
    return ftlab.simulate(job_file(text), ftl, device, dict(settings), **more)


def logged(text, settings=(), device=FOUR_DIES, ops=False):
    result = simulate(text, settings, device, requests="r.csv", ops="o.csv" if ops else None)
    return Run(result, rows("r.csv"), rows("o.csv") if ops else [])
