"""What a sweep shows. Each comparison is between cells that differ in one thing."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ftlab._engine.quantities import magnitudes
from ftlab._report.findings import TIE, leaders, ranking
from ftlab._report.grid import Cell, Grid, measure_of
from ftlab._sweep.stats import Estimate
from ftlab._words import counted, listed, number, one_line, percent

_HEADLINES = ("latency_us.all.mean", "write_amplification", "power_loss.recovery_us")
# Of these, more is better.
_GAINS = ("lifetime.tbw", "lifetime.d", "lifetime.host", "throughput.iops", "throughput.mb")
_MOST_NAMED = 4


def findings(
    grid: Grid, ratios: Iterable[str] = (), differences: Iterable[str] = ()
) -> Iterator[str]:
    """The most important first: what is missing or lost, and then all about the first metric."""
    wanted = grid.chosen or _HEADLINES
    metrics = [m for m in wanted if any(m in cell.estimates for cell in grid.cells)]
    yield from _overloads(grid)
    yield from _losses(grid)
    yield from ratios
    for metric in metrics:
        yield from _best(grid, "ftl", metric)
        for axis in grid.swept:
            is_numeric = magnitudes(grid.axes[axis], axis)
            yield from (_trend if is_numeric else _best)(grid, axis, metric)
        if metric == metrics[0]:
            yield from differences
            yield from _noise(grid, metric)


def _overloads(grid: Grid) -> Iterator[str]:
    if cells := [cell for cell in grid.cells if cell.overloaded]:
        each = [f"({_place(grid, cell)})" for cell in cells if grid.cells[1:]]
        yield (
            f"The drive is overloaded in {len(cells):,} of {counted(len(grid.cells), 'set-up')}, "
            f"which no finding or plot of latency includes{': ' + listed(each, 4) if each else ''}."
        )


def _place(grid: Grid, cell: Cell) -> str:
    return ", ".join(f"{one_line(a)}={value}" for a, value in cell.at.items() if grid.axes[a][1:])


def _best(grid: Grid, axis: str, metric: str) -> Iterator[str]:
    measure = measure_of(metric)
    prefix = "" if axis == "ftl" else f"{one_line(axis)}="
    contests = [cells for cells in grid.along(axis, metric) if len(cells) > 1]
    is_gain = metric.startswith(_GAINS) or metric.endswith("hit_ratio")
    end = "highest" if is_gain else "lowest"
    wins: Counter[str] = Counter()
    unsure = alike = 0
    for cells in contests:
        found = {value: cell.estimates[metric] for value, cell in cells.items()}
        means = {label: e.mean for label, e in found.items()}
        best = leaders(means, is_gain)
        overlaps = any(_overlap(found[best[0]], e) for k, e in found.items() if k not in best)
        if len(contests) == 1:
            doubt = f" The {end} one's confidence interval overlaps another's." if overlaps else ""
            named = {prefix + label: mean for label, mean in means.items()}
            yield ranking(measure.name, named, measure.text, is_gain) + doubt
            return
        unsure += overlaps
        names = listed([label for label in found if label in best], 4)
        if len(best) == len(found):
            alike += 1
        else:
            wins[f"{names} together" if best[1:] else names] += 1
    if not contests:
        return
    ranked = wins.most_common()
    total = len(contests)
    doubt = f" In {unsure} of them, the {end} one's confidence interval overlaps another's."
    same = f"the same to within {percent(TIE)}"
    start = f"With all else equal, {measure.name} is"
    if len(ranked) + bool(alike) == 1:
        what = "scheme" if axis == "ftl" else one_line(axis)
        outcome = f"{same} for every {what}," if alike else f"{end} for {prefix}{ranked[0][0]}"
        every = "both" if total == 2 else f"all {total}"
        yield f"{start} {outcome} in {every} comparisons.{doubt * bool(unsure)}"
        return
    parts = [f"for {prefix}{label} in {n}" for label, n in ranked[:_MOST_NAMED]]
    parts[0] += f" of {total} comparisons"
    if rest := sum(n for _, n in ranked[_MOST_NAMED:]):
        parts.append(f"for others in {rest}")
    tied = f" In the other {alike} it is {same}." if alike else ""
    yield f"{start} {end} {_clauses(parts)}.{doubt * bool(unsure)}{tied}"


def _overlap(a: Estimate, b: Estimate) -> bool:
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return False
    return a.low <= b.high and b.low <= a.high


def _clauses(parts: list[str]) -> str:
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _trend(grid: Grid, axis: str, metric: str) -> Iterator[str]:
    first, last = grid.axes[axis][0], grid.axes[axis][-1]
    by_scheme: dict[str, list[float]] = {}
    for cells in grid.along(axis, metric):
        if first in cells and last in cells and (base := cells[first].estimates[metric].mean):
            ratio = cells[last].estimates[metric].mean / base
            by_scheme.setdefault(cells[first].at["ftl"], []).append(ratio)
    if not by_scheme:
        return
    level = [ftl for ftl, ratios in by_scheme.items() if all(abs(r - 1) < TIE for r in ratios)]
    moved = [ftl for ftl in by_scheme if ftl not in level]
    parts = []
    for ftls in [moved] if len(moved) > _MOST_NAMED else [[ftl] for ftl in moved]:
        ratios = [ratio for ftl in ftls for ratio in by_scheme[ftl]]
        parts.append(f"{_change(min(ratios), max(ratios))} for {listed(ftls)}")
    parts += [f"changes by under {percent(TIE)} for {listed(level)}"] if level else []
    start = f"As {one_line(axis)} goes from {first} to {last}"
    yield f"{start}, {measure_of(metric).name} {_clauses(parts)}."


def _change(low: float, high: float) -> str:
    def span(a: str, b: str) -> str:
        return a if a == b else f"{a} to {b}"

    if high < 1:
        return f"falls by {span(percent(1 - high), percent(1 - low))}"
    if low > 1 and high < 2:
        return f"rises by {span(percent(low - 1), percent(high - 1))}"
    return f"is multiplied by {span(number(low), number(high))}"


def _losses(grid: Grid) -> Iterator[str]:
    """The quickest recovery may be the one that loses data."""
    metric = "power_loss.lost_pages"
    cut = [cell for cell in grid.cells if metric in cell.estimates]
    if losers := [cell for cell in cut if cell.estimates[metric].mean]:
        worst = max(losers, key=lambda cell: cell.estimates[metric].mean)
        at = _place(grid, worst)
        yield (
            f"The power cut lost pages in {len(losers):,} of {counted(len(cut), 'set-up')}. The "
            f"most is {number(worst.estimates[metric].mean)}{' at ' * bool(at)}{at}."
        )
    elif cut:
        yield "The power cut lost no page."


def _noise(grid: Grid, metric: str) -> Iterator[str]:
    found = [cell.estimates[metric] for cell in grid.cells if metric in cell.estimates]
    margins = [e.high / e.mean - 1 for e in found if e.high is not None and e.mean]
    name = measure_of(metric).name
    if not margins:
        yield "Each set-up ran with one seed, so nothing here shows how much is chance."
    elif max(margins) == 0:
        yield f"The seed makes no difference to {name}."
    else:
        widest = percent(max(margins))
        yield f"Over seeds, the widest 95% confidence interval of {name} is ±{widest}."
