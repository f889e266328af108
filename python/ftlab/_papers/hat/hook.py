"""The slides' view of 50 consecutive requests."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ftlab._papers.runs import Runs

WINDOW = 50
SAME_WITHIN = 0.02
# A request that takes longer has most likely waited for collection.
ERASE_US = 1500


def fifty(runs: Runs) -> list[dict[str, Any]]:
    """The slides don't say which 50 they show, so these start at the middle of Financial1."""
    times_us: dict[str, list[float]] = {}
    for row in runs.rows("response"):
        ftl = row.labels["ftl"]
        if row.labels["trace"] == "Financial1" and ftl in ("hat", "dftl") and not row.error:
            log = runs.requests(row)
            window = log.slice(log.height // 2, WINDOW)
            times_us[ftl] = ((window["finish_ns"] - window["arrival_ns"]) / 1000).to_list()
    return [
        {
            "trace": "Financial1",
            "ftl": ftl,
            "request": number,
            "response_us": time_us,
            "is_same": int(math.isclose(min(both), max(both), rel_tol=SAME_WITHIN)),
            "is_slow": int(time_us > ERASE_US),
            "is_calm": int(max(both) <= ERASE_US),
        }
        for number, both in enumerate(zip(*times_us.values(), strict=True), 1)
        for ftl, time_us in zip(times_us, both, strict=True)
    ]
