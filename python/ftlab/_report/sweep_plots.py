"""A sweep's metrics against each setting. Nothing is averaged but seeds."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt

from ftlab import _words as words
from ftlab._engine.quantities import magnitudes
from ftlab._report import theme
from ftlab._report.bars import Bars, bars
from ftlab._report.colours import Styles
from ftlab._report.grid import METRICS, Cell, Grid, is_latency, measure_of
from ftlab._report.lines import MOST_OVERLAID, faceted, style_channels
from ftlab._report.page import Block, Figure, Folded, Section, Text
from ftlab._report.render import TIP

_MOST_PANELS = 12
# What all plots together may cost, in points, each of which takes under a kilobyte.
_BUDGET = 4500
_PANEL_COST = 15
# The other metrics are folded away.
_OPEN = (
    "latency_us.all.mean",
    "write_amplification",
    "throughput.iops",
    "mapping.hit_ratio",
    "write_buffer.hit_ratio",
    "power_loss.recovery_us",
    "power_loss.lost_pages",
)


def sections(grid: Grid, styles: Styles) -> Iterator[Section]:
    wanted, in_sight = grid.chosen or dict.fromkeys([*_OPEN, *METRICS]), grid.chosen or _OPEN
    axes = grid.swept or ["ftl"]
    for axis in axes:
        metrics = [metric for metric in wanted if _tells_something(grid, axis, metric)]
        points = len(grid.axes["ftl"]) * (1 if axis == "ftl" else len(grid.axes[axis]))
        room = _BUDGET // len(axes) // (points + _PANEL_COST)
        # Every trace matters more than every metric.
        shown = metrics[: max(2, room // len(grid.axes["trace"]))]
        cells, free, note = _slice(grid, axis, max(1, room // max(1, len(shown))))
        if len(shown) < len(metrics):
            note = f"To keep the file small, some metrics are only in the table. {note}"
        panels: dict[str, list[Cell]] = {}
        for cell in sorted(cells, key=lambda c: [grid.axes[a].index(c.at[a]) for a in free]):
            panels.setdefault(_panel_title(cell, free), []).append(cell)
        figures = {}
        for metric in shown:
            name = measure_of(metric).name
            known = {
                t: k for t, p in panels.items() if (k := [c for c in p if metric in c.estimates])
            }
            if not known:
                continue
            if axis == "ftl":
                title, chart = f"{name} by scheme", _by_scheme(known, metric, styles)
            else:
                title = f"{name} against {words.one_line(axis)}"
                chart = _against(known, metric, axis, grid.axes[axis], styles)
            caption = _caption([c.estimates[metric].n for p in known.values() for c in p], known)
            if is_latency(metric) and any(cell.overloaded for cell in cells):
                caption += " Overloaded set-ups have no point."
            figures[metric] = Figure(title[0].upper() + title[1:], caption, chart)
        heading = "By scheme" if axis == "ftl" else f"Against {words.one_line(axis)}"
        blocks: list[Block] = [Text(note)] if note and figures else []
        blocks += [figure for metric, figure in figures.items() if metric in in_sight]
        blocks += [Folded(f.title, [f]) for metric, f in figures.items() if metric not in in_sight]
        yield Section(heading, blocks)


def _tells_something(grid: Grid, axis: str, metric: str) -> bool:
    """Whether the metric changes along the axis, or from one scheme to another."""
    sets = [cells for each in {axis, "ftl"} for cells in grid.along(each, metric)]
    return any(len({cell.estimates[metric].mean for cell in s.values()}) > 1 for s in sets)


def _slice(grid: Grid, axis: str, room: int) -> tuple[list[Cell], list[str], str]:
    """The cells that fit in `room` panels, the axes that name those, and a note on the rest."""
    traces = grid.axes["trace"][:room]
    cells = [cell for cell in grid.cells if cell.at["trace"] in traces]
    free, held, panels = ["trace"] if grid.axes["trace"][1:] else [], [], len(traces)
    for other in grid.swept:
        values = grid.axes[other]
        if other == axis:
            continue
        free.append(other)
        if panels * len(values) <= min(_MOST_PANELS, room):
            panels *= len(values)
        else:
            # The value with the most runs that finished, so that failures don't empty the plot.
            kept = max(values, key=lambda value: sum(c.at[other] == value for c in cells))
            cells = [cell for cell in cells if cell.at[other] == kept]
            held.append(f"{words.one_line(other)}={kept}")
    if len(traces) < len(grid.axes["trace"]):
        held.append(f"the first {words.counted(len(traces), 'trace')}")
    note = (
        f"These plots show only {words.listed(held, 99)}; the table has the rest." if held else ""
    )
    return cells, free, note


def _panel_title(cell: Cell, free: Sequence[str]) -> str:
    return "\n".join(
        cell.at[axis] if axis == "trace" else f"{words.one_line(axis)}={cell.at[axis]}"
        for axis in free
    )


def _caption(seeds: Sequence[int], panels: dict[str, list[Cell]]) -> str:
    traces = {cells[0].at["trace"] for cells in panels.values()}
    scales = " Each trace has its own scale." if len(traces) > 1 else ""
    if max(seeds) == 1:
        return f"One run each, so there is no confidence interval.{scales}"
    count = f"{min(seeds)} to {max(seeds)}" if min(seeds) < max(seeds) else str(seeds[0])
    return f"Means over {count} seeds, with 95% confidence intervals.{scales}"


def _by_scheme(panels: dict[str, list[Cell]], metric: str, styles: Styles) -> Any:
    def panel(title: str, cells: list[Cell]) -> Bars:
        found = {cell.at["ftl"]: cell.estimates[metric] for cell in cells}
        intervals = {
            ftl: (e.low, e.high) for ftl, e in found.items() if e.low is not None and e.high
        }
        return Bars(measure_of(metric), {ftl: e.mean for ftl, e in found.items()}, title, intervals)

    return bars([panel(title, cells) for title, cells in panels.items()], styles)


def _against(
    panels: dict[str, list[Cell]], metric: str, axis: str, values: Sequence[str], styles: Styles
) -> Any:
    measure, sizes = measure_of(metric), magnitudes(values, axis)
    drawn = {cell.at["ftl"] for cells in panels.values() for cell in cells}
    styles = {ftl: style for ftl, style in styles.items() if ftl in drawn}
    traces = {cells[0].at["trace"] for cells in panels.values()}
    each = len(panels) // len(traces)
    columns = each if 2 <= each <= 4 else theme.columns(len(panels), 3)
    width, height = {1: (370, 230), 2: (340, 220), 3: (260, 190), 4: (195, 170)}[columns]
    if len(styles) > MOST_OVERLAID:
        height += 90
    line, marker = style_channels(styles)
    x = _x(words.one_line(axis), values, sizes, list(styles), width)
    # A few pixels apart, so that equal results and their intervals all show.
    step = 4 if sizes and len(styles) <= MOST_OVERLAID else 0
    shifts = {ftl: step * (i - (len(styles) - 1) / 2) for i, ftl in enumerate(styles)}
    shifted: Any = {"xOffset": alt.ExprRef("datum.shift")} if step else {}
    # Vega-Lite is slow to compile many charts, so the panels of a trace are facets of one.
    charts = []
    for trace in dict.fromkeys(cells[0].at["trace"] for cells in panels.values()):
        own = {title: cells for title, cells in panels.items() if cells[0].at["trace"] == trace}
        means = [cell.estimates[metric].mean for cells in own.values() for cell in cells]
        log = theme.needs_log(measure, means)
        rows = [
            {
                "panel": panel,
                "shift": shifts[cell.at["ftl"]],
                **_row(cell, metric, axis, sizes, min(means) / 2 if log else 0),
            }
            for panel, cells in enumerate(own.values())
            for cell in cells
        ]
        ends = [row[end] for row in rows for end in ("low", "high")]
        y = theme.axis(measure, ends, height, log, upright=True)
        base = alt.Chart().encode(**x, y=alt.Y("y:Q", **y), description="tip:N")
        layers = [base.mark_point(size=45, opacity=1, strokeWidth=1.2, **shifted).encode(**marker)]
        if any(row["low"] < row["high"] for row in rows):
            whisker = base.mark_rule(strokeWidth=1.2, opacity=0.7, **shifted)
            layers.insert(
                0, whisker.encode(y=alt.Y("low:Q", **y), y2="high:Q", color=line["color"])
            )
        if sizes:
            layers.insert(
                0, base.mark_line(strokeWidth=1.5, **shifted).encode(description="name:N", **line)
            )
        chart = alt.layer(*layers, data=theme.data(rows)).properties(width=width, height=height)
        charts.append(faceted(chart, list(own), columns, width) if any(own) else chart)
    return alt.concat(*charts, columns=columns if each == 1 else 1, spacing=18)


def _row(
    cell: Cell, metric: str, axis: str, sizes: dict[str, float] | None, floor: float
) -> dict[str, Any]:
    found, text, value = cell.estimates[metric], measure_of(metric).text, cell.at[axis]
    margin = 0 if found.high is None else found.high - found.mean
    ceiling = 1 if text is words.percent else math.inf
    return {
        "series": cell.at["ftl"],
        "x": sizes[value] if sizes else value,
        "y": found.mean,
        "low": max(found.mean - margin, floor),
        "high": min(found.mean + margin, ceiling),
        "name": f"{cell.at['ftl']}{TIP}",
        "tip": f"{cell.at['ftl']}{TIP}{value}, {text(found.mean)}"
        + (f" ± {text(margin)}" if margin else ""),
    }


def _x(
    title: str, values: Sequence[str], sizes: dict[str, float] | None, ftls: list[str], width: int
) -> dict[str, Any]:
    """Numbers lie to scale, labelled as the user wrote them. Anything else is a category."""
    if not sizes:
        slant = -30 if max(map(len, values)) * len(values) * 6.5 > width else 0
        axis = alt.Axis(title=title, labelAngle=slant, labelLimit=140)
        return {
            "x": alt.X(
                "x:N",
                scale=alt.Scale(domain=list(values), paddingInner=0.3, paddingOuter=0.15),
                axis=axis,
            ),
            "xOffset": alt.XOffset("series:N", scale=alt.Scale(domain=ftls)),
        }
    places = [sizes[value] for value in values]
    log = theme.suits_log(places)
    scale = alt.Scale(
        type="log" if log else "linear", domain=[places[0], places[-1]], nice=False, padding=16
    )
    axis = alt.Axis(
        title=f"{title} (log scale)" if log else title,
        values=places,
        labelExpr=f"{json.dumps(list(values))}[indexof({json.dumps(places)}, datum.value)]",
        labelOverlap="greedy",
        grid=False,
    )
    return {"x": alt.X("x:Q", scale=scale, axis=axis)}
