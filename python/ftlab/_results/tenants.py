"""Each tenant's figures, as a table and as columns."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from ftlab._results.stored import Fields
from ftlab._words import aligned, printable, shortened

# With more tenants than this, a job's clones are shown as one.
_MOST_APART = 16
MOST_SHOWN = 32
_KINDS = ("all", "read", "write")


def rows(result: Fields) -> list[Fields]:
    """The tenants, each with the number of `clones` that it stands for."""
    tenants = result.get("tenants") or []
    if len(tenants) <= _MOST_APART:
        return [{**tenant, "clones": 1} for tenant in tenants]
    jobs = groupby(tenants, lambda tenant: tenant["job"] or tenant["name"])
    return [_together(name, list(clones)) for name, clones in jobs]


def _together(name: str, clones: Sequence[Fields]) -> Fields:
    """Counts and rates add up. Percentiles don't, so those are the worst clone's."""
    if len(clones) == 1:
        return {**clones[0], "clones": 1}

    def mean(values: Sequence[float | None], counted: str) -> float | None:
        weights = (clone["host"][counted] for clone in clones)
        known = [pair for pair in zip(values, weights, strict=True) if pair[0] is not None]
        total = sum(weight for _, weight in known)
        return sum((value or 0) * weight for value, weight in known) / total if total else None

    def latency(kind: str) -> Fields:
        each = [clone["latency_us"][kind] for clone in clones]
        return {
            "mean": mean(
                [own["mean"] for own in each], "requests" if kind == "all" else f"{kind}s"
            ),
            "worst_p99": _known(max, [own["p99"] for own in each]),
            "max": _known(max, [own["max"] for own in each]),
        }

    return {
        "name": name,
        "clones": len(clones),
        "host": {key: sum(clone["host"][key] for clone in clones) for key in clones[0]["host"]},
        "overloaded": any(clone["overloaded"] for clone in clones),
        "latency_us": {kind: latency(kind) for kind in _KINDS},
        "throughput": {
            key: _known(sum, [clone["throughput"][key] for clone in clones])
            for key in ("iops", "mb_per_s")
        },
        "slowdown": mean([clone["slowdown"] for clone in clones], "requests"),
    }


def _known(combine: Callable[[list[float]], float], values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return combine(known) if known else None


def columns(result: Fields) -> dict[str, Any]:
    """The first tenants' fields by name, so that they flatten to `tenants.NAME.slowdown`."""
    return {
        row["name"]: {key: row[key] for key in row if key not in ("name", "job", "clones")}
        for row in rows(result)[:MOST_SHOWN]
    }


def label(row: Fields) -> str:
    name = shortened(printable(row["name"]), 40)
    return f"{name} x {row['clones']}" if row["clones"] > 1 else name


def latency_us(row: Fields, kind: str, figure: str) -> float | None:
    """None if it would only tell how long the run was."""
    figures = row["latency_us"][kind]
    return None if row["overloaded"] else figures.get(figure, figures.get(f"worst_{figure}"))


def _cells(row: Fields) -> dict[str, str | None]:
    def number(value: float | None, decimals: int = 1) -> str | None:
        if value and value < 0.1:
            return f"{value:.2g}"
        return None if value is None else f"{value:,.{decimals}f}"

    def latency(kind: str, figure: str) -> str | None:
        is_lost = row["overloaded"] and row["latency_us"][kind]["mean"] is not None
        return "overloaded" if is_lost else number(latency_us(row, kind, figure))

    return {
        "requests": number(row["host"]["requests"], 0),
        "a second": number(row["throughput"]["iops"]),
        "MB/s": number(row["throughput"]["mb_per_s"], 2),
        "read mean (µs)": latency("read", "mean"),
        "read p99": latency("read", "p99"),
        "write mean (µs)": latency("write", "mean"),
        "write p99": latency("write", "p99"),
        "slowdown": number(row["slowdown"], 2),
    }


def table(names: Sequence[str], results: Sequence[Fields]) -> tuple[list[list[str]], int]:
    """A head and a row for each tenant of each result, and how many columns hold words."""
    words = ["tenant", "run"][: 1 + (len(results) > 1)]
    found = [
        (place, [label(row), name][: len(words)], _cells(row))
        for name, result in zip(names, results, strict=True)
        for place, row in enumerate(rows(result)[:MOST_SHOWN])
    ]
    found.sort(key=lambda entry: entry[0])
    if not found:
        return [], 0
    heads = [head for head in found[0][2] if any(cells[head] for *_, cells in found)]
    body = [[*start, *(cells[head] or "-" for head in heads)] for _, start, cells in found]
    return [[*words, *heads], *body], len(words)


def notes(results: Sequence[Fields]) -> Iterator[str]:
    shown = list(map(rows, results))
    if any(row["clones"] > 1 for each in shown for row in each):
        yield "A row of clones adds up their requests, and gives the worst clone's p99."
    if any(len(each) > MOST_SHOWN for each in shown):
        yield f"These are the first {MOST_SHOWN} tenants; --json has all."


def as_text(names: Sequence[str], results: Sequence[Fields]) -> str:
    """Empty if there are no tenants."""
    cells, words = table(names, results)
    if not cells:
        return ""
    head, *body = aligned(cells, words)
    return "".join(f"{line}\n" for line in ["", head, "-" * len(head), *body, *notes(results)])


def origin(result: Fields) -> str:
    """What a heading says of a job file."""
    jobs = len(result["tenants"])
    direct = "; direct=0 runs as direct, with no page cache" * result["trace"]["buffered"]
    return f"fio job file, {jobs:,} {'job' if jobs == 1 else 'jobs'}{direct}"
