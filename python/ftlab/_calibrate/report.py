"""A calibration as a page."""

from pathlib import Path
from typing import Any

import altair as alt

from ftlab import _words as words
from ftlab._calibrate import text
from ftlab._calibrate.outcome import Calibration
from ftlab._calibrate.points import FIGURES
from ftlab._report import theme
from ftlab._report.page import Bullets, Code, Figure, Section, Table, Text, write_page

_SIDE = 300
_KINDS = ["fitted to this point", "fitted without it"]


def _chart(found: Calibration, figure: str) -> alt.TopLevelMixin | None:
    rows: list[dict[str, Any]] = [
        {"measured": row.measured, "simulated": value, "kind": kind}
        for row in found.compared
        for kind, value in zip(_KINDS, (row.simulated, row.predicted), strict=True)
        if row.figure == figure and value is not None
    ]
    if not rows:
        return None
    values = [float(row[side]) for row in rows for side in ("measured", "simulated")]
    low, high = min(values) / 1.2, max(values) * 1.2

    def axis(side: str, upright: bool) -> dict[str, Any]:
        measure = theme.Measure(side, words.number)
        return theme.axis(measure, [low, high], _SIDE, theme.is_wide(values), upright)

    x, y = (
        alt.X("measured:Q", **axis("measured", False)),
        alt.Y("simulated:Q", **axis("simulated", True)),
    )
    ends = [{"measured": end, "simulated": end} for end in (low, high)]
    diagonal = alt.Chart(theme.data(ends)).mark_line(color="#999999", strokeWidth=1).encode(x, y)
    legend = alt.Legend(title=None, orient="bottom", columnPadding=30)
    colour = alt.Color("kind:N", scale=alt.Scale(domain=_KINDS, range=["#0072b2", "#d55e00"]))
    shape = alt.Shape("kind:N", scale=alt.Scale(domain=_KINDS, range=["circle", "diamond"]))
    marks = alt.Chart(theme.data(rows)).mark_point(size=50)
    marks = marks.encode(x, y, colour.legend(legend), shape.legend(legend))
    return alt.layer(diagonal, marks).properties(width=_SIDE, height=_SIDE)


def write(found: Calibration, device_file: str, path: Path) -> None:
    errors, points = text.error_table(found), text.point_table(found, list(FIGURES))
    method = (
        "The device was fitted to every other point first, and then predicted the points that were "
        "held out. That error is the one to expect on workloads like the measured ones. The fit "
        "then went on with all the points."
    )
    caption = "A mark on the line is a perfect match."
    figures = [
        Figure(name if "99" in name else name[0].upper() + name[1:], caption, _chart(found, figure))
        for figure, name in FIGURES.items()
    ]
    sections = [
        Section(
            "Errors", [Text(method), Table(errors[0], [errors[1:]]), Bullets(text.notes(found))]
        ),
        Section("Measured and simulated", figures),
        Section("Each point", [Table(points[0], [points[1:]], 2, searchable=True)]),
        Section("The device", [Code(device_file)]),
    ]
    write_page(path, "Calibration", "A simulated drive beside its measurements", sections)
