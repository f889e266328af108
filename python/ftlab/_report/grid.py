"""A sweep's runs, gathered over seeds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ftlab._engine.quantities import magnitudes
from ftlab._report import theme
from ftlab._report.runs import Fields, field, setting_text
from ftlab._report.theme import Measure
from ftlab._results.metrics import described
from ftlab._results.metrics import is_latency as is_latency
from ftlab._results.result import scalars
from ftlab._sweep.stats import Estimate, estimate
from ftlab._words import one_line

METRICS = {
    "latency_us.all.mean": theme.time("mean latency"),
    "latency_us.all.p99": theme.time("99th-percentile latency"),
    "throughput.iops": Measure("requests a second"),
    "write_amplification": Measure("write amplification"),
    "mapping.hit_ratio": theme.share("mapping hit ratio"),
    "write_buffer.hit_ratio": theme.share("write buffer hit ratio"),
    "flash.erases.total": Measure("erases"),
    "wear.std": Measure("standard deviation of wear"),
    "energy_mj.total": Measure("energy (mJ)"),
    "power_loss.recovery_us": theme.time("recovery time"),
    "power_loss.lost_pages": Measure("pages lost"),
}


class Cell(NamedTuple):
    """The runs that differ only in their seed."""

    # The value on each axis.
    at: Mapping[str, str]
    runs: int
    estimates: Mapping[str, Estimate]
    # With any of its seeds. It then has no estimate of latency.
    overloaded: bool


@dataclass(frozen=True)
class Grid:
    # `trace`, `ftl` and each swept setting, with their values in order.
    axes: Mapping[str, Sequence[str]]
    cells: Sequence[Cell]
    # The metrics that the user named, if any.
    chosen: Sequence[str] = ()

    @property
    def swept(self) -> list[str]:
        return [a for a, values in self.axes.items() if a not in ("trace", "ftl") and values[1:]]

    def along(self, axis: str, metric: str) -> list[dict[str, Cell]]:
        """The sets of cells that differ only on `axis`, each by its value there."""
        sets: dict[tuple[str, ...], dict[str, Cell]] = {}
        for cell in self.cells:
            if metric in cell.estimates:
                others = tuple(value for name, value in cell.at.items() if name != axis)
                sets.setdefault(others, {})[cell.at[axis]] = cell
        return list(sets.values())


def measure_of(metric: str) -> Measure:
    found = described(metric)
    kind = {"µs": theme.time, "%": theme.share}.get(found.unit)
    return METRICS.get(metric) or (kind(found.name) if kind else Measure(found.heading))


def place(varied: Mapping[str, Any], axes: Iterable[str]) -> dict[str, str]:
    return {axis: one_line(setting_text(varied.get(axis, "-"))) for axis in axes}


def axis_names(varied: Iterable[Mapping[str, Any]]) -> list[str]:
    names = dict.fromkeys(["trace", "ftl", *(name for run in varied for name in run)])
    return [name for name in names if name not in ("seed", "error")]


def gather(
    results: Sequence[Fields], varied: Sequence[Mapping[str, Any]], chosen: Sequence[str] = ()
) -> Grid:
    names = axis_names(varied)
    groups: dict[tuple[str, ...], list[Fields]] = {}
    for result, run in zip(results, varied, strict=True):
        groups.setdefault(tuple(place(run, names).values()), []).append(result)
    # With timed arrivals, throughput is the trace's own.
    is_closed = any(field(result, "config.host.replay") == "closed" for result in results)
    metrics = chosen or [metric for metric in METRICS if is_closed or metric != "throughput.iops"]
    cells = []
    for at, runs in groups.items():
        overloaded = any(run["overloaded"] for run in runs)
        given = [metric for metric in metrics if not (overloaded and is_latency(metric))]
        flat = list(map(scalars, runs))
        values = {m: [v for r in flat if (v := r.get(m)) is not None] for m in given}
        estimates = {metric: estimate(known) for metric, known in values.items() if known}
        cells.append(Cell(dict(zip(names, at, strict=True)), len(runs), estimates, overloaded))
    axes = {}
    for name in names:
        seen = list(dict.fromkeys(cell.at[name] for cell in cells))
        sizes = None if name in ("trace", "ftl") else magnitudes(seen, name)
        axes[name] = sorted(seen, key=sizes.__getitem__) if sizes else seen
    return Grid(axes, cells, chosen)
