"""Plots with a row for each scheme, named on the axis."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt

from ftlab import _words as words
from ftlab._report import theme
from ftlab._report.colours import Styles
from ftlab._report.render import TIP
from ftlab._report.theme import Measure


class Bars(NamedTuple):
    measure: Measure
    values: Mapping[str, float | None]
    title: str = ""
    intervals: Mapping[str, tuple[float, float]] | None = None
    # The axis reaches at least this far.
    top: float = 0


class Stacks(NamedTuple):
    measure: Measure
    # By row, then by part.
    values: Mapping[str, Mapping[str, float]]


def bars(panels: Sequence[Bars], styles: Styles) -> alt.ConcatChart | None:
    """Panels side by side, in the schemes' colours; dots on a log axis if values are far apart."""
    panels = [p for p in panels if any(value is not None for value in p.values.values())]
    rows = [row for row in styles if any(p.values.get(row) is not None for p in panels)]
    if not panels:
        return None
    columns = theme.columns(len(panels), 4)
    charts = [
        _bars(p, rows, styles, _width(columns), i % columns == 0) for i, p in enumerate(panels)
    ]
    return alt.concat(*charts, columns=columns, spacing=22)


def _bars(panel: Bars, rows: list[str], styles: Styles, width: int, named: bool) -> Any:
    measure, intervals = panel.measure, panel.intervals or {}
    values = {row: value for row, value in panel.values.items() if value is not None}
    log = theme.needs_log(measure, values.values())
    data: list[dict[str, Any]] = []
    for row, value in values.items():
        low, high = intervals.get(row, (value, value))
        text = measure.text(value)
        spread = f" ± {measure.text(high - value)}" if row in intervals else ""
        data.append(
            {
                "row": row,
                "value": value,
                "low": max(low, min(values.values()) / 2 if log else 0),
                "high": high,
                "text": text,
                "colour": styles[row].colour,
                "tip": f"{row}{TIP}{text}{spread}",
            }
        )
    extent = [d[end] for d in data for end in ("low", "high")]
    x = theme.axis(measure, extent if log else [*extent, panel.top], width, log)
    base = alt.Chart(theme.data(data)).encode(y=_rows(rows, named))
    mark = base.mark_circle(size=90, opacity=1) if log else base.mark_bar()
    layers = [
        mark.encode(
            x=alt.X("value:Q", **x), color=alt.Color("colour:N", scale=None), description="tip:N"
        ),
        base.mark_text(align="left", dx=8 if log else 4).encode(x="high:Q", text="text:N"),
    ]
    if log:
        leader = base.mark_rule(color="#bbbbbb", strokeDash=[1, 2])
        layers.insert(0, leader.encode(x="value:Q", x2=alt.value(0)))
    if intervals:
        # Edged with white, to show on a dark bar.
        for colour, stroke in (("white", 3.5), (theme.INK, 1.5)):
            rule = base.mark_rule(color=colour, strokeWidth=stroke)
            layers.append(rule.encode(x="low:Q", x2="high:Q"))
    chart = alt.layer(*layers).properties(width=width, height=_height(rows))
    return (
        chart.properties(title=words.shortened(panel.title, width // 6)) if panel.title else chart
    )


def stacks(
    panels: Sequence[Stacks], colours: Mapping[str, str], far: float = 10
) -> alt.ConcatChart | None:
    """Totals split into parts, in the order of `colours`; as shares if `far` times apart."""
    panels = [p for p in panels if any(any(parts.values()) for parts in p.values.values())]
    if not panels:
        return None
    rows = list(dict.fromkeys(row for panel in panels for row in panel.values))
    used = {part for p in panels for parts in p.values.values() for part in parts if parts[part]}
    colours = {part: colour for part, colour in colours.items() if part in used}
    width = _width(len(panels))
    totals = [[sum(parts.values()) for parts in p.values.values()] for p in panels]
    as_shares = any(theme.is_wide(each, far) for each in totals)
    charts = [_stacks(p, rows, colours, width, as_shares, i == 0) for i, p in enumerate(panels)]
    return alt.concat(*charts, spacing=22)


def _stacks(
    panel: Stacks,
    rows: list[str],
    colours: Mapping[str, str],
    width: int,
    as_shares: bool,
    named: bool,
) -> Any:
    measure = panel.measure
    totals = {row: sum(parts.values()) for row, parts in panel.values.items()}
    segments, ends = [], []
    for row, parts in panel.values.items():
        start = 0.0
        for part in (part for part in colours if parts.get(part)):
            share = parts[part] / totals[row]
            end = start + (share if as_shares else parts[part])
            tip = f"{row}{TIP}{part}, {measure.text(parts[part])} ({words.percent(share)})"
            segments.append({"row": row, "part": part, "start": start, "end": end, "tip": tip})
            start = end
        ends.append({"row": row, "end": start, "text": measure.text(totals[row])})
    if as_shares:
        x = theme.axis(theme.share(f"share of {measure.name}"), [1.0], width, False)
    else:
        x = theme.axis(measure, totals.values(), width, False)
    y = _rows(rows, named)
    colour = alt.Color(
        "part:N",
        scale=alt.Scale(domain=list(colours), range=list(colours.values())),
        legend=alt.Legend(
            title=None,
            orient="top",
            columns=3 if width == _width(1) else 6,
            columnPadding=26,
        ),
    )
    return alt.layer(
        alt.Chart(theme.data(segments))
        .mark_bar(stroke="white", strokeWidth=0.5)
        .encode(x=alt.X("start:Q", **x), x2="end:Q", y=y, color=colour, description="tip:N"),
        alt.Chart(theme.data(ends))
        .mark_text(align="left", dx=4)
        .encode(x="end:Q", y=y, text="text:N"),
    ).properties(width=width, height=_height(rows))


def _rows(rows: list[str], named: bool) -> alt.Y:
    return alt.Y(
        "row:N",
        scale=alt.Scale(domain=rows, paddingInner=0.25, paddingOuter=0.2),
        axis=alt.Axis(title=None, labels=named, ticks=False, labelPadding=8),
    )


def _width(panels: int) -> int:
    return {1: 370, 2: 300, 3: 240}.get(panels, 190)


def _height(rows: Sequence[str]) -> int:
    return len(rows) * (26 if len(rows) <= 6 else 19)
