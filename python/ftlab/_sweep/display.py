"""A sweep for people to read: the main figures, and its warnings and failures by kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from ftlab._results.metrics import RATIO, Metric, described, is_latency
from ftlab._results.summary import OVERLOADED
from ftlab._sweep import parts
from ftlab._sweep.choices import Baseline
from ftlab._sweep.stats import Estimate
from ftlab._words import aligned, kind_of, listed, one_line, printable

if TYPE_CHECKING:
    from ftlab._sweep.measured import Measured, Point

_MOST_ROWS = 60
_USUAL = (
    "latency_us.all.mean",
    "latency_us.all.p99",
    "write_amplification",
    "mapping.hit_ratio",
    "write_buffer.hit_ratio",
    "power_loss.recovery_us",
    "power_loss.lost_pages",
)


class Shown(NamedTuple):
    """Runs, and what the user asked to see of them."""

    measured: "Measured"
    chosen: Sequence[str]
    baseline: Baseline | None

    @property
    def seeds(self) -> int:
        return max(map(len, self.measured.points.values()))

    def metrics(self, usual: Sequence[str] = _USUAL) -> Sequence[str]:
        return self.chosen or [metric for metric in usual if self.measured.values(metric)]

    def means(self, metric: str) -> dict["Point", str]:
        found = cells(described(metric), self.measured.means(metric))
        void = self.measured.overloaded if is_latency(metric) else set()
        return {point: OVERLOADED if point in void else cell for point, cell in found.items()}

    def ratios(self, metric: str) -> dict["Point", str]:
        return cells(RATIO, self.measured.ratios(metric, self.baseline)) if self.baseline else {}

    def preamble(self) -> list[str]:
        """What the ratios are to, and what else differs from that."""
        if not self.baseline:
            return []
        how = "paired by seed" if self.seeds > 1 else "from one seed, and so with no interval"
        first = one_line(f"Ratios are to {self.baseline}, {how}.")
        return [first, *parts.against(self.measured, self.baseline)]

    def rows(self, most: int = _MOST_ROWS) -> tuple[list[list[str]], str]:
        """The heading and a row for each point, and a line on any rows left out."""
        columns = []
        for metric in self.metrics():
            columns.append((described(metric).heading, self.means(metric)))
            columns += [("ratio", self.ratios(metric))] if self.baseline else []
        points = list(self.measured.finished)
        rows = [
            [*map(one_line, point), *(found.get(point, "-") for _, found in columns)]
            for point in points[:most]
        ]
        more = len(points) - len(rows)
        heading = [*self.measured.axes, *(name for name, _ in columns)]
        return [heading, *rows], f"and {more:,} more rows, in the summary table\n" if more else ""


def cells(metric: Metric, estimates: Mapping["Point", Estimate]) -> dict["Point", str]:
    return {
        point: metric.cell(found.mean, None if found.high is None else found.high - found.mean)
        for point, found in estimates.items()
    }


def gaps(measured: "Measured", metrics: Sequence[str]) -> Iterator[str]:
    if missing := [metric for metric in metrics if not measured.values(metric)]:
        yield one_line(f"No run gives {listed(missing)}; docs/results.md says when each is null.")


def as_text(shown: Shown) -> str:
    rows, more = shown.rows()
    lines = aligned(rows, len(shown.measured.axes))
    return "\n".join([lines[0], "-" * len(lines[0]), *lines[1:], more]) if lines[1:] else ""


def as_html(heading: str, shown: Shown, notes: list[str]) -> str:
    def tagged(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    (names, *rows), more = shown.rows()
    body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in rows)
    table = f"<table><thead><tr>{tagged('th', names)}</tr></thead><tbody>{body}</tbody></table>"
    return tagged("p", heading.splitlines()) + table + tagged("p", filter(None, [more, *notes]))


def warnings(measured: "Measured") -> Iterator[str]:
    runs, axes = measured.frame, measured.axes
    rows = zip(*(runs[name] for name in [*axes, "seed", "warnings"]), strict=True)
    yield from _by_kind(
        (dict(zip([*axes, "seed"], labels, strict=True)), text)
        for *labels, texts in rows
        for text in (texts.split(" | ") if texts else [])
    )
    rows_of = {point: [*rows.values()] for point, rows in measured.points.items() if len(rows) > 1}
    figures = runs[measured.metrics].hash_rows().to_list() if rows_of and measured.finished else []
    has_run = runs["error"].is_null().to_list()
    kinds = {point: [figures[r] for r in rows if has_run[r]] for point, rows in rows_of.items()}
    spreads = {point: len(set(each)) > 1 for point, each in kinds.items() if len(each) > 1}
    if alike := [dict(zip(axes, p, strict=True)) for p, spread in spreads.items() if not spread]:
        yield printable(
            f"The seed changed nothing at {len(alike):,} of {len(spreads):,} points, such as "
            f"{_named(alike[0])}, so their intervals have no width. It matters only to a "
            "synthetic trace, ageing or a random victim policy."
        )


def failures(failed: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    pairs = (({k: v for k, v in run.items() if k != "error"}, run["error"]) for run in failed)
    return (f"failed: {text}" for text in _by_kind(pairs))


def _by_kind(messages: Iterable[tuple[Mapping[str, Any], str]]) -> Iterator[str]:
    """Each kind of message once, shown by its first."""
    kinds: dict[str, list[tuple[Mapping[str, Any], str]]] = {}
    for varied, text in messages:
        kinds.setdefault(kind_of(text), []).append((varied, text))
    for (first, text), *others in kinds.values():
        shared = {k: v for k, v in first.items() if all(run[k] == v for run, _ in others)}
        rest = {key: value for key, value in first.items() if key not in shared}
        about = f"{len(others) + 1:,} run{'s' * bool(others)}"
        about += f" with {_named(shared)}" if shared else ""
        about += f"; as at {_named(rest)}" if any(other != text for _, other in others) else ""
        yield printable(f"({about}) {text}")


def _named(varied: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in varied.items())
