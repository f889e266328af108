"""Plots with a line for each scheme."""

import json
import math
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import altair as alt

from ftlab import _words as words
from ftlab._report import theme
from ftlab._report.colours import Styles
from ftlab._report.render import TIP
from ftlab._report.theme import Measure

# A y of None is a gap in the line.
Curve = Sequence[tuple[float, float | None]]
# More lines than this hide each other, so each gets a panel.
MOST_OVERLAID = 6
_MARKERS = 5


def style_channels(
    styles: Styles, legend: alt.Legend | bool | None = True
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The channels that style a line, and a marker, by the field `series`."""

    def scale(values: list[Any]) -> alt.Scale:
        return alt.Scale(domain=list(styles), range=values)

    usual = alt.Legend(title=None, symbolSize=70, symbolStrokeWidth=1.3)
    key = usual if legend is True else legend or None
    colours = scale([style.colour for style in styles.values()])
    fills = scale(["white" if style.hollow else style.colour for style in styles.values()])
    shapes = scale([style.shape for style in styles.values()])

    def unlisted(values: list[Any]) -> dict[str, Any]:
        # Vega-Lite merges the legends of equal domains, and would drop the markers' with this one.
        return {"scale": alt.Scale(domain=[*styles, ""], range=values), "legend": None}

    line = {
        "color": alt.Color("series:N", **unlisted([style.colour for style in styles.values()])),
        "strokeDash": alt.StrokeDash(
            "series:N", **unlisted([list(style.dash) for style in styles.values()])
        ),
    }
    marker = {
        "stroke": alt.Stroke("series:N", scale=colours, legend=key),
        "fill": alt.Fill("series:N", scale=fills, legend=key),
        "shape": alt.Shape("series:N", scale=shapes, legend=key),
    }
    return line, marker


def lines(
    panels: Mapping[str, Mapping[str, Curve]],
    x: Measure,
    y: Measure,
    styles: Styles,
    *,
    log_x: bool | None = False,
    log_y: bool | None = None,
    steps: bool = False,
) -> alt.TopLevelMixin | None:
    """Curves by panel, then by scheme, on shared axes. A `log_` of None follows the values.

    With many schemes only the first panel is drawn, once for each of them.
    """
    panels = {
        title: drawn
        for title, curves in panels.items()
        if (drawn := {s: c for s, c in curves.items() if any(p[1] is not None for p in c)})
    }
    if not any(p[1] for curves in panels.values() for c in curves.values() for p in c):
        return None
    is_single = len(styles) == 1
    first = next(iter(panels.values()))
    styles = {s: style for s, style in styles.items() if any(s in p for p in panels.values())}
    apart = len(styles) > MOST_OVERLAID
    # A line that has its panel to itself needs no dash, marker or legend.
    plain = apart or is_single
    if apart:
        panels = {series: {series: curve} for series, curve in first.items()}
    columns = theme.columns(len(panels), 6)
    width, height = (145, 105) if apart else (370, 220) if len(panels) == 1 else (260, 200)

    points = [p for curves in panels.values() for c in curves.values() for p in c]
    xs, ys = [p[0] for p in points], [p[1] for p in points if p[1] is not None]
    log_x = theme.needs_log(x, xs) if log_x is None else log_x
    log_y = theme.needs_log(y, ys) if log_y is None else log_y
    across = theme.axis(x, xs, width, log_x)
    up = theme.axis(y, ys, height, log_y, upright=True)
    to_x, to_y = _pixels(xs, width, log_x), _pixels(ys, height, log_y)

    rows = []
    reference = next(iter(first))
    for panel, curves in enumerate(panels.values()):
        for turn, (series, curve) in enumerate(curves.items()):
            path = {i: (to_x(p[0]), to_y(p[1])) for i, p in enumerate(curve) if p[1] is not None}
            marked = _marked(path, (turn + 0.5) / len(curves), 0 if plain else _MARKERS)
            for i, (at, value) in enumerate(curve):
                row = {"panel": panel, "series": series, "i": i, "x": at, "y": value}
                tip = f"{x.text(at)}, {y.text(value)}" if i in marked and value is not None else ""
                rows.append({**row, "name": f"{series}{TIP}", "tip": tip and f"{series}{TIP}{tip}"})
        if apart and panel:
            rows += [
                {"panel": panel, "i": i, "x": at, "y": value}
                for i, (at, value) in enumerate(first[reference])
            ]

    line, marker = style_channels(styles, legend=not plain)
    if plain:
        del line["strokeDash"]
    if apart:
        # Small panels have no room for long titles, nor need they each repeat one.
        footer = f"{across['axis'].title}; {reference} is in grey behind the others"
        across["axis"].title = None
        up["axis"].title = up["axis"].title.replace(" (", "\n(").split("\n")
    base = alt.Chart().encode(x=alt.X("x:Q", **across), y=alt.Y("y:Q", **up))
    joined = base.encode(order="i:Q")
    join: Any = {"interpolate": "step-after" if steps else "linear", "strokeJoin": "round"}
    layers = [
        joined.mark_line(color="#cccccc", strokeWidth=1.2, **join).transform_filter("!datum.name"),
        joined.mark_line(strokeWidth=1.6, **join)
        .encode(description="name:N", **line)
        .transform_filter("datum.name"),
        base.mark_point(size=45, opacity=1, strokeWidth=1.2)
        .encode(description="tip:N", **marker)
        .transform_filter("datum.tip"),
    ]
    layered = alt.layer(*layers[0 if apart else 1 :], data=theme.data(rows))
    layered = layered.properties(width=width, height=height)
    if len(panels) == 1:
        return layered
    chart: alt.FacetChart = faceted(layered, list(panels), columns, width)
    if apart:
        title = alt.Title(footer, orient="bottom", anchor="middle", fontWeight="normal", offset=10)
        return chart.properties(title=title)
    return chart


def faceted(chart: Any, titles: list[str], columns: int, width: int) -> Any:
    """A panel for each value of the field `panel`, which counts into `titles`."""
    shown = [[words.shortened(line, width // 6) for line in title.split("\n")] for title in titles]
    # JSON is a part of Vega's expressions, so users' text stays text.
    header = alt.Header(title=None, labelExpr=f"{json.dumps(shown)}[datum.value]")
    panels = chart.facet(
        alt.Facet("panel:O", header=header), columns=columns, spacing={"row": 14, "column": 24}
    )
    return panels.resolve_axis(x="independent")


def _pixels(values: Sequence[float], length: int, log: bool) -> Callable[[float], float]:
    """Roughly where a value lies along an axis."""
    if log:
        extent = math.log(max(values) / min(values)) or 1
        return lambda value: math.log(value) / extent * length
    top = max(values) or 1
    return lambda value: value / top * length


def _marked(path: Mapping[int, tuple[float, float]], phase: float, count: int) -> set[int]:
    """A few points, staggered so that equal curves all show; and those that no line reaches."""
    alone = {i for i in path if i - 1 not in path and i + 1 not in path}
    indices = list(path)
    along = list(accumulate((math.dist(a, b) for a, b in pairwise(path.values())), initial=0.0))
    if not along[-1]:
        return {indices[0]}
    return alone | {indices[bisect(along, (n + phase) / count * along[-1])] for n in range(count)}
