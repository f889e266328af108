"""The two kinds of plot that papers favour: bars in groups, and lines through a few points."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from ftlab._report import theme
from ftlab._report.colours import Styles
from ftlab._report.lines import faceted, style_channels
from ftlab._report.render import TIP
from ftlab._report.theme import Measure

# By panel, place on the x axis, and series.
Values = Mapping[tuple[Any, Any, Any], float]

_SIZE = re.compile(r"([\d.]+) ?(|[KMGT])i?B", re.IGNORECASE)
_MOST_MARKED = 12


def grouped(values: Values, x_title: str, y: Measure, styles: Styles, log: bool | None) -> Any:
    """Bars; or markers on a log axis, where a bar's length would mean nothing."""
    groups = _distinct(values, 1)
    step = max(12 * len(styles) + 14, 34)
    width = min(max(len(groups) * step, 230), 900)
    is_crowded = max(len(str(group)) for group in groups) * 7 > width / len(groups)
    base = alt.Chart().encode(
        x=alt.X(
            "group:N",
            scale=alt.Scale(domain=list(map(str, groups)), paddingInner=0.25),
            axis=alt.Axis(title=x_title or None, labelAngle=-35 if is_crowded else 0),
        ),
        xOffset=alt.XOffset("series:N", scale=alt.Scale(domain=list(styles))),
        description="tip:N",
    )
    colours = alt.Scale(domain=list(styles), range=[style.colour for style in styles.values()])
    legend = alt.Legend(title=None) if len(styles) > 1 else None
    bars = base.mark_bar().encode(color=alt.Color("series:N", scale=colours, legend=legend))
    dots = base.mark_point(size=60, opacity=1).encode(**style_channels(styles)[1])

    panels = {
        panel: {key: value for key, value in values.items() if key[0] == panel}
        for panel in _distinct(values, 0)
    }
    # On one axis, the panel with the highest bars would flatten the others.
    apart = theme.is_wide((max(own.values()) for own in panels.values()), 3)
    is_log = any(_is_log(own, y, log) for own in (panels.values() if apart else [values]))
    is_log = is_log and min(values.values()) > 0
    layers = [dots if is_log else bars]
    if not apart:
        return _in_panels(layers, values, {}, y, is_log, width)
    each = [
        _in_panels(layers, own, {}, y, is_log, width).properties(title=str(panel))
        for panel, own in panels.items()
    ]
    return alt.concat(*each, columns=theme.columns(len(each), max(1, 1080 // (width + 70))))


def trends(values: Values, x_title: str, y: Measure, styles: Styles, log: bool | None) -> Any:
    labels = _distinct(values, 1)
    numbers = [_number(label) for label in labels]
    known = [number for number in numbers if number is not None]
    places = dict(zip(labels, known if known == numbers else range(len(labels)), strict=True))
    ends = [min(places.values()), max(places.values())]
    is_few = len(labels) <= _MOST_MARKED
    is_log = is_few and ends[0] > 0 and ends[1] >= 8 * ends[0] and _doubles(sorted(known))
    ticks: dict[str, Any] = {}
    if is_few:
        shown = json.dumps(list(map(str, labels)))
        at = json.dumps(list(places.values()))
        ticks = {
            "values": list(places.values()),
            "labelExpr": f"{shown}[indexof({at}, datum.value)]",
        }
    scale = alt.Scale(type="log" if is_log else "linear", domain=ends, nice=False, padding=10)
    axis = alt.Axis(title=x_title, labelOverlap="greedy", **ticks)
    base = alt.Chart().encode(x=alt.X("x:Q", scale=scale, axis=axis))
    line, marker = style_channels(styles, legend=len(styles) > 1)
    layers = [
        base.mark_line(strokeWidth=1.6).encode(description="name:N", **line),
        base.mark_point(size=45 if is_few else 18, opacity=1, strokeWidth=1.2).encode(
            description="tip:N", **marker
        ),
    ]
    is_alone = len(_distinct(values, 0)) == 1
    return _in_panels(layers, values, places, y, log, (330 if is_few else 700) if is_alone else 250)


def _doubles(numbers: Sequence[float]) -> bool:
    """Whether they grow by factors rather than by steps."""
    return len(numbers) > 2 and numbers[-1] - numbers[-2] > 1.5 * (numbers[1] - numbers[0])


def _number(label: Any) -> float | None:
    if isinstance(label, int | float):
        return label
    size = _SIZE.fullmatch(label)
    return float(size[1]) * 1024.0 ** " KMGT".index(size[2].upper() or " ") if size else None


def _distinct(values: Values, index: int) -> list[Any]:
    return list(dict.fromkeys(key[index] for key in values))


def _is_log(values: Values, y: Measure, log: bool | None) -> bool:
    return theme.needs_log(y, values.values()) if log is None else log and min(values.values()) > 0


def _in_panels(
    layers: Sequence[Any],
    values: Values,
    places: Mapping[Any, float],
    y: Measure,
    log: bool | None,
    width: int,
) -> Any:
    panels, height = _distinct(values, 0), 200
    data = [
        {
            "panel": panels.index(panel),
            "group": str(x),
            "x": places.get(x),
            "series": str(series),
            "y": value,
            "name": f"{series}{TIP}",
            "tip": f"{series}{TIP}{x}, {y.text(value)}",
        }
        for (panel, x, series), value in values.items()
    ]
    is_log = _is_log(values, y, log)
    up = theme.axis(y, values.values(), height, is_log, upright=True)
    if (least := min(values.values())) < 0:
        up["scale"] = alt.Scale(domain=[least, max(0, *values.values())], nice=True)
    # A title longer than its axis would run into the panel below.
    up["axis"].title = textwrap.wrap(up["axis"].title, 36)
    drawn = [layer.encode(y=alt.Y("y:Q", stack=None, **up)) for layer in layers]
    chart = alt.layer(*drawn, data=theme.data(data)).properties(width=width, height=height)
    if len(panels) == 1:
        return chart
    columns = theme.columns(len(panels), max(1, 1080 // (width + 24)))
    return faceted(chart, list(map(str, panels)), columns, width)
