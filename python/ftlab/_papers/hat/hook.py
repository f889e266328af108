"""The slides' view of 50 consecutive requests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ftlab._papers.runs import Runs

WINDOW = 50


def fifty(runs: Runs) -> list[dict[str, Any]]:
    """The slides don't say which 50 they show, so these start at the middle of Financial1."""
    points = []
    for row in runs.rows("response"):
        trace, ftl = row.labels["trace"], row.labels["ftl"]
        if trace != "Financial1" or ftl not in ("hat", "dftl") or not row.result:
            continue
        log = runs.requests(row)
        window = log.slice(log.height // 2, WINDOW).iter_rows(named=True)
        points += [
            {
                "trace": trace,
                "ftl": ftl,
                "request": number,
                "response_us": (request["finish_ns"] - request["arrival_ns"]) / 1000,
            }
            for number, request in enumerate(window, 1)
        ]
    return points
