"""Runs as a table, whether from a sweep, its folder or loose results, with means and ratios."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from ftlab import _native
from ftlab._errors import InputError
from ftlab._files.outputs import StrPath, is_parquet
from ftlab._results.metrics import is_latency
from ftlab._results.stored import OVERLOAD, Fields, up_to_date
from ftlab._sweep import choices, tables
from ftlab._sweep.choices import RATIOS, Baseline
from ftlab._sweep.stats import Estimate, estimate

# The runs that differ only in their seed, by their value on each axis.
Point = tuple[Any, ...]
# Settings that mostly follow from others.
_DERIVED = ("geometry.blocks", "geometry.capacity", "trace.least_capacity", "report.slowest")
_TABLES = (".parquet", ".csv")
_MOST_BYTES = 1 << 28


@dataclass(frozen=True)
class Measured:
    # As `results.parquet`.
    frame: pl.DataFrame
    # `trace`, `ftl`, and then what else tells one point from another.
    axes: Sequence[str]

    @cached_property
    def points(self) -> dict[Point, dict[int, int]]:
        """The row of each seed."""
        points: dict[Point, dict[int, int]] = {}
        for row, (*point, seed) in enumerate(self.frame[[*self.axes, "seed"]].rows()):
            points.setdefault(tuple(point), {})[seed] = row
        return points

    @cached_property
    def metrics(self) -> list[str]:
        return [
            name
            for name, kind in self.frame.schema.items()
            if kind.is_numeric() or name == "overloaded"
            if name not in (*self.axes, "seed") and not name.startswith("config.")
        ]

    @cached_property
    def overloaded(self) -> set[Point]:
        """With any of their seeds."""
        flags = self.values("overloaded")
        return {point for point, by_seed in flags.items() if any(by_seed.values())}

    @cached_property
    def finished(self) -> dict[Point, int]:
        """The points with a run that did not fail, and the row of one."""
        errors = self.frame["error"].to_list()
        rows = ((point, row) for point, rows in self.points.items() for row in rows.values())
        return {point: row for point, row in rows if errors[row] is None}

    @cached_property
    def labels(self) -> dict[str, list[Any]]:
        return {a: list(dict.fromkeys(p[i] for p in self.points)) for i, a in enumerate(self.axes)}

    def at(self, point: Point) -> dict[str, Any]:
        return dict(zip(self.axes, point, strict=True))

    def baseline(self, given: object) -> Baseline | None:
        return None if given is None else choices.among(given, self.labels)

    def values(self, metric: str) -> dict[Point, dict[int, float]]:
        """By seed, for the points that give any."""
        metric = f"result.{metric}" if metric in self.axes else metric
        if metric not in self.metrics:
            return {}
        column = self.frame[metric].cast(pl.Float64).fill_nan(None).to_list()
        return {
            point: known
            for point, rows in self.points.items()
            if (known := {seed: column[r] for seed, r in rows.items() if column[r] is not None})
        }

    def means(self, metric: str) -> dict[Point, Estimate]:
        return {point: estimate([*known.values()]) for point, known in self.values(metric).items()}

    def twins(self, baseline: Baseline) -> dict[Point, Point]:
        """The baseline's point that each is compared with: the one that is otherwise the same."""
        at = self.axes.index(baseline.axis)
        bases: dict[Any, list[Point]] = {}
        for point in (point for point in self.points if point[at] == baseline.value):
            bases.setdefault(point[0], []).append(point)
        twins = {}
        for point in self.points:
            twin = (*point[:at], baseline.value, *point[at + 1 :])
            # Among loose results, one run of a scheme may be the baseline of many.
            only = bases.get(twin[0], []) if baseline.axis == "ftl" else []
            if twin in self.points or len(only) == 1:
                twins[point] = twin if twin in self.points else only[0]
        return twins

    def ratios(self, metric: str, baseline: Baseline) -> dict[Point, Estimate]:
        """Each seed's run over the baseline's run with that seed, so that their luck cancels."""
        values, ratios = self.values(metric), {}
        for point, twin in self.twins(baseline).items():
            own, base = values.get(point, {}), values.get(twin, {})
            seeds = [seed for seed in own if seed in base]
            is_void = is_latency(metric) and not self.overloaded.isdisjoint([point, twin])
            if seeds and all(base[seed] for seed in seeds) and not is_void:
                ratios[point] = estimate([own[seed] / base[seed] for seed in seeds])
        return ratios

    def summary(self, baseline: Baseline | None = None) -> pl.DataFrame:
        """A row for each point and each metric."""
        schema = {"point": pl.Int64, "metric": pl.String, "n": pl.Int64}
        schema |= dict.fromkeys([*Estimate._fields[1:], *(RATIOS if baseline else ())], pl.Float64)
        first = {point: min(rows.values()) for point, rows in self.points.items()}
        parts = [pl.DataFrame(schema=schema)]
        for metric in self.metrics:
            ratios = self.ratios(metric, baseline) if baseline else {}
            rows = []
            for point, found in self.means(metric).items():
                ratio = (r.mean, r.low, r.high) if (r := ratios.get(point)) else (None,) * 3
                rows.append((first[point], metric, *found, *(ratio if baseline else ())))
            parts.append(pl.DataFrame(rows, schema, orient="row"))
        estimates = pl.concat(parts).sort("point", maintain_order=True)
        labels = self.frame[list(self.axes)][estimates["point"]]
        return labels.hstack(estimates.drop("point")).rechunk()

    def config(self, point: Point) -> dict[str, Any]:
        """The settings of a point that finished, but for its seed."""
        cells = self.frame.row(self.finished[point], named=True)
        settings = {k[7:]: v for k, v in cells.items() if k.startswith("config.")}
        return {key: value for key, value in settings.items() if key != "seed"}

    def with_axis(self, name: str) -> "Measured":
        """A setting that no axis is named for becomes one."""
        if name in (*self.axes, "seed") or f"config.{name}" not in self.frame.columns:
            return self
        frame = self.frame.filter(self.frame["error"].is_null())
        frame = frame.rename({name: f"result.{name}"}, strict=False)
        return Measured(frame.with_columns(frame[f"config.{name}"].alias(name)), [*self.axes, name])


def varied_in(results: Sequence[Fields], first: Iterable[str] = ()) -> list[dict[str, Any]]:
    """As a sweep's `varied`, with only the settings that it takes to tell the results apart."""
    configs = [dict(tables.dotted(result["config"], "")) for result in results]
    rows = [
        {"trace": result["trace"]["name"], "ftl": result["ftl"], "seed": config["seed"]}
        for result, config in zip(results, configs, strict=True)
    ]
    first = [key for key in first if key in configs[0] and key not in rows[0]]
    for key in [*first, *sorted(configs[0], key=lambda key: key in _DERIVED)]:
        wider = [{**row, key: c.get(key)} for row, c in zip(rows, configs, strict=True)]
        before, after = (len({tuple(row.values()) for row in each}) for each in (rows, wider))
        rows = wider if key in first or after > before else rows
    seen: Counter[tuple[Any, ...]] = Counter()
    for row in rows:
        seen[same := tuple(row.values())] += 1
        row["ftl"] += f" #{seen[same]}" if seen[same] > 1 else ""
        row["seed"] = row.pop("seed")
    return rows


def of_results(results: Sequence[Fields], first: Iterable[str] = ()) -> Measured:
    """`first` are settings that must be axes."""
    if not results:
        raise InputError("there are no results; give at least one")
    results = list(map(up_to_date, results))
    varied = varied_in(results, first)
    rows = (tables.row(labels, None, r) for labels, r in zip(varied, results, strict=True))
    return Measured(tables.of_runs(rows), list(varied[0])[:-1])


def of_files(paths: Sequence[StrPath], first: Iterable[str] = ()) -> Measured:
    """One sweep's folder or table, or any files that `--json` wrote."""
    if len(paths) == 1 and (Path(paths[0]).is_dir() or Path(paths[0]).suffix.lower() in _TABLES):
        return _of_table(Path(paths[0]))
    return of_results([result for path in paths for result in _stored(path)], first)


def _of_table(given: Path) -> Measured:
    inside = [given / f"results{suffix}" for suffix in _TABLES] if given.is_dir() else [given]
    path = next(filter(Path.is_file, inside), inside[0])
    remedy = "name the --out folder of a sweep; if it was stopped or edited, run it again first"
    if not path.is_file():
        raise InputError(f"there is no file {path}; {remedy}")
    try:
        with path.open("rb") as file:
            frame = pl.read_parquet(file) if is_parquet(path) else tables.from_csv(file)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        frame = pl.DataFrame()
    names = frame.columns
    is_shaped = names[:2] == ["trace", "ftl"] and {"seed", "error", "warnings"} <= {*names}
    runs = frame[names[: names.index("seed") + 1]] if is_shaped and frame.height else None
    is_whole = runs is not None and runs.drop_nulls().n_unique() == frame.height
    if runs is None or not is_whole or not runs["seed"].dtype.is_integer():
        raise InputError(f"{path} is not a table of runs as a sweep writes it; {remedy}")
    if "overloaded" not in frame.columns:
        frame = frame.with_columns(overloaded=pl.col("warnings").str.contains(OVERLOAD))
    return Measured(frame, runs.columns[:-1])


def _stored(path: StrPath) -> list[Fields]:
    remedy = "name one sweep's --out folder, or files from --json of `ftlab run` or `ftlab compare`"
    try:
        with Path(path).open("rb") as file:
            start = file.read(4096)
            is_json = _native.decoded(start).lstrip()[:1] in ("{", "[")
            data = start + file.read(_MOST_BYTES) if is_json else b""
        saved = json.loads(_native.decoded(data))
        results: list[Any] = saved if isinstance(saved, list) else [saved]
        for result in results or [{}]:
            # What lacks a field fails here, where its file is known.
            of_results([result])
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}; {remedy}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        is_broken = isinstance(error, json.JSONDecodeError) and error.doc
        why = (
            f" ({error})"
            if is_broken
            else f" (it lacks {error})"
            if type(error) is KeyError
            else ""
        )
        raise InputError(f"{path} does not hold whole results{why}; {remedy}") from None
    return results


def named(at: Mapping[str, Any]) -> str:
    """A trace or scheme needs no key before it."""
    return ", ".join(str(v) if k in ("trace", "ftl") else f"{k}={v}" for k, v in at.items())
