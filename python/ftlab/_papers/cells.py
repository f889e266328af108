"""The numbers in a figure or a table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ftlab._papers import measure
from ftlab._papers.measure import Missing, Quantity, Row
from ftlab._papers.spec import Plot


def by(rows: Sequence[Row], *axes: str) -> measure.Points:
    """As `points`, where an axis that the plot does not use has the one label ""."""
    grouped: measure.Points = {}
    for row in rows:
        grouped.setdefault(tuple(row.labels[a] if a else "" for a in axes), []).append(row)
    return grouped


def value_of(plot: Plot, metric: str, rows: Sequence[Row], study: Sequence[Row]) -> float | None:
    """The mean over whatever the plot does not tell apart."""
    quantity = Quantity(metric=metric)
    with suppress(Missing):
        if not plot.relative_to:
            return quantity.value(rows)
        own = {axis: measure.labels(rows, axis) for axis in measure.axes(rows)}
        of = {axis: own.pop(axis) for axis in plot.relative_to}
        ratio = replace(quantity, select=own, of=of, against=plot.relative_to, measure="ratio")
        # Totals are compared, as in a paper's bar for all its traces.
        return replace(ratio, over="sum").value(study)
    return None


def cells_of(plot: Plot, study: Sequence[Row]) -> tuple[list[str], list[list[list[str]]]]:
    """A table's head, and its rows in groups: `metric` for each label of `x`, then `metrics`."""
    rows = measure.chosen(study, plot.select)
    columns: dict[str, Mapping[str, Any]] = {
        str(label): {"metric": plot.metric, "select": {plot.x: label}}
        for label in (measure.labels(rows, plot.x) if plot.x else [])
    }
    for name, entry in plot.metrics.items():
        columns[name] = entry if isinstance(entry, Mapping) else {"metric": entry}
    groups: dict[Any, list[list[str]]] = {}
    for key, point in by(rows, *plot.rows).items():
        cells = list(map(str, key))
        for column in columns.values():
            own = measure.chosen(point, column.get("select", {}))
            value = value_of(plot, column["metric"], own, study)
            unit = "times" if plot.relative_to else column.get("unit", plot.unit)
            cells.append("-" if value is None else measure.shown(value, unit))
        groups.setdefault(key[0] if key[1:] else None, []).append(cells)
    return [*plot.rows, *columns], list(groups.values())
