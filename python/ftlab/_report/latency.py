"""The parts of a report that are about time."""

from collections.abc import Iterator

from ftlab._report import tenants, theme
from ftlab._report.bars import Bars, Stacks, bars, stacks
from ftlab._report.colours import Styles
from ftlab._report.lines import MOST_OVERLAID, Curve, lines
from ftlab._report.page import Block, Figure, Folded, Table, Text
from ftlab._report.runs import DELAYS, Fields, Runs, column, field, keeping_up, loads, mean_delays
from ftlab._words import listed

_DELAY_COLOURS = dict(
    zip(DELAYS.values(), ("#d9d9d9", "#6baed6", "#a63603", "#fdd0a2", "#3d4852"), strict=True)
)
_MOST_PLOTTED, _MOST_LISTED = 20, 100


def _left_out(runs: Runs) -> Iterator[Block]:
    if labels := [label for label in runs if label not in keeping_up(runs)]:
        yield Text(f"Overloaded, and so left out here: {listed(labels)}.")


def latency(runs: Runs, styles: Styles) -> Iterator[Block]:
    yield from _left_out(runs)
    runs = keeping_up(runs)
    figures = {"mean": "mean latency", "p99": "99th percentile", "p999": "99.9th percentile"}
    if len(runs) > 1:
        panels = [
            Bars(theme.time(name), column(runs, f"latency_us.all.{figure}"))
            for figure, name in figures.items()
        ]
        yield Figure("Latency", "From a request's arrival to its finish.", bars(panels, styles))

    is_mixed = all(any(column(runs, f"host.{kind}").values()) for kind in ("reads", "writes"))
    kinds = {"all": "all requests"}
    if is_mixed and len(runs) <= MOST_OVERLAID:
        kinds |= {"read": "reads", "write": "writes"}
    has_zeros = any(0 in values for values in column(runs, "distribution.all").values())
    zeros = " Requests that took no time count, but lie off the axis." if has_zeros else ""
    for title, caption, measure, is_tail in (
        ("Latency distribution", "The share that finish within a time.", "share within", False),
        ("Latency tail", "The share that take longer than a time.", "share slower", True),
    ):
        curves = {
            name: {label: _distribution(result, kind, is_tail) for label, result in runs.items()}
            for kind, name in kinds.items()
        }
        x, y = theme.time("latency"), theme.share(measure)
        yield Figure(title, caption + zeros, lines(curves, x, y, styles, log_x=True, log_y=is_tail))

    service, queue = (column(runs, f"latency_us.{part}.mean") for part in ("service", "queue"))
    if not any(queue.values()):
        return
    split = {k: {"service": service[k], "host queue": queue.get(k, 0)} for k in service}
    yield Figure(
        "Service against queueing",
        "Service is the time in the drive, waits for dies and channels included. A request queues "
        "in the host while host.queue_depth others are in the drive.",
        stacks(
            [Stacks(theme.time("mean latency"), split)],
            {"service": "#3d4852", "host queue": _DELAY_COLOURS["host queue"]},
        ),
    )


def _distribution(result: Fields, kind: str, is_tail: bool) -> Curve:
    times = field(result, f"distribution.{kind}")
    count = result["host"]["requests" if kind == "all" else f"{kind}s"]
    count -= 0 if kind == "write" else result["host"]["reads_unwritten"]
    if not times or not count:
        return []
    points = zip(times, result["distribution"]["quantiles"], strict=True)
    # A run says nothing of shares below one request, which is where its slowest is drawn.
    curve = [(us, max(1 - q, 1 / count) if is_tail else q) for us, q in points if us]
    return list(dict.fromkeys(curve))


def slowest(runs: Runs, styles: Styles) -> Iterator[Block]:
    if any(column(runs, "slowest").values()):
        yield from _left_out(runs)
    runs = keeping_up(runs)
    explained = {label: requests for label, requests in column(runs, "slowest").items() if requests}
    if not explained:
        return
    measure = theme.time("latency")
    if len(runs) == 1:
        (requests,) = explained.values()
        rows = {
            f"{r['op']} {r['id']}": {name: r[part] / 1e3 for part, name in DELAYS.items()}
            for r in requests[:_MOST_PLOTTED]
        }
        caption = "Each bar is one request, named by its id; its parts add up to its latency."
    else:
        rows = {label: mean_delays(runs[label]) for label in explained}
        most = max(map(len, explained.values()))
        caption = f"The mean of each scheme's {most} slowest, split by what they were waiting for."
    yield Figure("Where their time went", caption, stacks([Stacks(measure, rows)], _DELAY_COLOURS))

    yield from tenants.culprits(runs)
    named = ["tenant", "behind"] * any("tenant" in each[0] for each in explained.values())
    head = ["scheme", *named, "request", "id", "offset", "bytes", "arrival (s)", "latency"]
    groups = [
        [
            [
                *(label, *(r.get(name) or "-" for name in named)),
                *(r["op"], str(r["id"]), f"{r['offset']:,}", f"{r['size']:,}"),
                f"{r['arrival_ns'] / 1e9:,.6f}",
                *(f"{r[part] / 1e3:,.1f}" for part in ("latency_ns", *DELAYS)),
            ]
            for r in requests[:_MOST_LISTED]
        ]
        for label, requests in explained.items()
    ]
    is_cut = any(len(requests) > _MOST_LISTED for requests in explained.values())
    cut = f" (the first {_MOST_LISTED} of each scheme; --json has all)" if is_cut else ""
    table = Table(
        [*head, *DELAYS.values()], groups, 2 + len(named), styles, searchable=len(runs) > 1
    )
    yield Folded(f"Each request, with times in µs{cut}", [table])


def bottleneck(runs: Runs, styles: Styles) -> Iterator[Block]:
    shares = {label: loads(result) for label, result in runs.items()}
    used = dict.fromkeys(part for parts in shares.values() for part in parts if parts[part])
    panels = [
        Bars(theme.share("busy"), {k: parts.get(part) for k, parts in shares.items()}, part, top=1)
        for part in used
    ]
    yield Figure(
        "Load",
        "The share of the whole run for which each part was busy. One near 100% limits throughput; "
        "bursts can queue at a part that is mostly idle.",
        bars(panels, styles),
    )


def power_loss(runs: Runs, styles: Styles) -> Iterator[Block]:
    lost = "mapping units lost" if column(runs, "mapping_units") else "pages lost"
    panels = [
        Bars(theme.time("recovery time"), column(runs, "power_loss.recovery_us")),
        Bars(theme.Measure("pages read"), column(runs, "power_loss.pages_read")),
        Bars(theme.Measure(lost), column(runs, "power_loss.lost_pages")),
    ]
    panels = [panel for panel in panels if any(panel.values.values())]
    yield Figure("Recovery", "Rebuilding the map after the power cut.", bars(panels, styles))
