"""The part of a report that sets the tenants side by side."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

from ftlab import _words as words
from ftlab._report import theme
from ftlab._report.bars import Bars, bars
from ftlab._report.colours import Styles
from ftlab._report.page import Block, Figure, Table, Text
from ftlab._report.runs import Fields, Runs
from ftlab._results import tenants

_MOST_BARS = 40


def section(runs: Runs, styles: Styles) -> Iterator[Block]:
    cells, word_columns = tenants.table(list(runs), list(runs.values()))
    if not cells:
        return
    head, *body = cells
    groups = [list(rows) for _, rows in groupby(body, lambda row: row[0] * (len(runs) > 1))]
    yield Table(head, groups, word_columns, styles if len(runs) > 1 else {})
    yield from map(Text, tenants.notes(list(runs.values())))

    found = [(*row, run) for run in runs for row in enumerate(tenants.rows(runs[run]))]
    shown = {
        tenants.label(row) + f", {run}" * (len(runs) > 1): (row, run)
        for _, row, run in sorted(found, key=lambda entry: entry[0])[:_MOST_BARS]
    }

    def panel(measure: theme.Measure, figure: Callable[[Fields], float | None]) -> Bars:
        return Bars(measure, {label: figure(row) for label, (row, _) in shown.items()})

    panels = [
        panel(theme.Measure("requests a second"), lambda row: row["throughput"]["iops"]),
        panel(theme.time("mean latency"), lambda row: tenants.latency_us(row, "all", "mean")),
        panel(theme.time("99th percentile"), lambda row: tenants.latency_us(row, "all", "p99")),
        panel(theme.Measure("slowdown"), lambda row: row["slowdown"]),
    ]
    caption = (
        "A slowdown of 2 is twice the mean latency that the tenant has alone."
        if any(panels[-1].values.values())
        else "Set host.alone=true to see how much the others slow each one down."
    )
    if len(shown) > len(runs):
        colours = {label: styles[run] for label, (_, run) in shown.items()}
        yield Figure("Each tenant", caption, bars(panels, colours))


def culprits(runs: Runs) -> Iterator[Block]:
    """For each run, whom most of its slowest requests waited behind."""
    for run, result in runs.items():
        slowest = result["slowest"] or []
        pairs = Counter((slow["tenant"], slow["behind"]) for slow in slowest if slow.get("behind"))
        for (tenant, behind), count in pairs.most_common(1):
            whom = "its other requests" if behind == tenant else f"those of tenant {behind}"
            yield Text(
                words.one_line(
                    f"With {run}, {count} of the {len(slowest)} slowest requests came from "
                    f"tenant {tenant}, and waited longest behind {whom}."
                )
            )
