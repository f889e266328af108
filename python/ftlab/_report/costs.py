"""The parts of a report that are about flash work, wear and energy."""

import math
from collections.abc import Iterator
from itertools import accumulate

from ftlab._report import theme
from ftlab._report.bars import Bars, Stacks, bars, stacks
from ftlab._report.colours import Styles
from ftlab._report.lines import Curve, lines
from ftlab._report.page import Block, Figure, Text
from ftlab._report.runs import CAUSES, Fields, Runs, by_cause, column, field
from ftlab._report.theme import Measure

# Blue for the map and orange for collection. Neighbours differ in lightness, for greyscale.
_CAUSE_COLOURS = dict(
    zip(
        CAUSES.values(),
        (
            *("#3d4852", "#b8c0c8", "#2171b5", "#c6dbef", "#f16913", "#7f2704"),
            *("#fdd0a2", "#807dba", "#dadaeb", "#00441b", "#74c476", "#c51b7d"),
        ),
        strict=True,
    )
)
_MERGE_COLOURS = {"switch": "#dadaeb", "partial": "#9e9ac8", "full": "#3f007d"}
_MOST_STEPS = 100


def flash(runs: Runs, styles: Styles) -> Iterator[Block]:
    kinds = ("reads", "programs", "erases")
    panels = [
        Stacks(Measure(kind), {label: by_cause(result, kind) for label, result in runs.items()})
        for kind in kinds
    ]
    causes = [cause for result in runs.values() for cause in by_cause(result, *kinds)]
    yield Figure(
        "Flash operations by cause",
        "The figure beside a bar is its total.",
        stacks(panels, _CAUSE_COLOURS | {c: "#888888" for c in causes if c not in _CAUSE_COLOURS}),
    )
    if len(runs) > 1:
        ratios = [Bars(Measure("write amplification"), column(runs, "write_amplification"))]
        if _misses(runs):
            ratios += [
                Bars(theme.share("mapping hit ratio"), column(runs, "mapping.hit_ratio"), top=1)
            ]
        ratios += [
            Bars(
                Measure("RAM (KiB)"),
                {label: ram / 1024 for label, ram in column(runs, "mapping.ram_bytes").items()},
            )
        ]
        yield Figure(
            "Amplification and mapping",
            "Write amplification is bytes programmed over bytes written by the host. RAM is what a "
            "controller would need for the scheme.",
            bars(_unequal(ratios), styles),
        )
    # Page-mapped collection counts as a partial or a switch merge, and needs no plot.
    merged = {
        label: {kind: result["merges"][kind] for kind in _MERGE_COLOURS}
        for label, result in runs.items()
        if by_cause(result, *kinds).get("merges")
    }
    yield Figure(
        "Merges",
        "A switch merge copies nothing, a partial one the rest of a block, a full one all of it.",
        stacks([Stacks(Measure("merges"), merged)], _MERGE_COLOURS),
    )


def _unequal(panels: list[Bars]) -> list[Bars]:
    """Equal bars tell no more than the table does."""
    return [panel for panel in panels if len(set(panel.values.values())) > 1]


def _misses(runs: Runs) -> bool:
    return any(column(runs, "mapping.misses").values())


def over_time(runs: Runs, styles: Styles) -> Iterator[Block]:
    plots = {
        "latency_us": (
            theme.time("mean latency"),
            "Overload shows as a rise that never levels off.",
        ),
        "write_amplification": (
            Measure("write amplification"),
            "Steady state shows as a level line.",
        ),
        "hit_ratio": (
            theme.share("mapping hit ratio"),
            "A cache that is still filling shows as a rise.",
        ),
        "free_blocks": (Measure("free blocks"), "They fall until collection starts."),
    }
    if not _misses(runs):
        del plots["hit_ratio"]
    if not any(column(runs, "flash.programs.total").values()):
        del plots["free_blocks"]
    for name, (measure, hint) in plots.items():
        curves = {label: _series(result, name) for label, result in runs.items()}
        if len({y for curve in curves.values() for _, y in curve} - {None}) < 2:
            continue
        yield Figure(
            f"{measure.name.capitalize()} over time",
            f"By interval. {hint}",
            lines({"": curves}, Measure("requests"), measure, styles),
        )


def _series(result: Fields, name: str) -> Curve:
    values = field(result, f"series.{name}")
    return list(zip(result["series"]["requests"], values, strict=True)) if values else []


def wear(runs: Runs, styles: Styles) -> Iterator[Block]:
    if not any(column(runs, "wear.max").values()):
        yield Text("No block was erased.")
        return
    if len(runs) > 1:
        figures = {"mean": "mean erases", "max": "most erases", "std": "standard deviation"}
        panels = [Bars(Measure(name), column(runs, f"wear.{f}")) for f, name in figures.items()]
        yield Figure(
            "Erases of a block", "Over all blocks, in this run.", bars(_unequal(panels), styles)
        )
    curves = {label: _worn(result) for label, result in runs.items()}
    yield Figure(
        "Spread of wear",
        "The share of blocks erased at most so many times. The steeper the rise, the more even.",
        lines({"": curves}, Measure("erases"), theme.share("share of blocks"), styles, steps=True),
    )


def _worn(result: Fields) -> Curve:
    erases, blocks = zip(*result["wear"]["histogram"], strict=True)
    total = sum(blocks)
    curve = [(n, so_far / total) for n, so_far in zip(erases, accumulate(blocks), strict=True)]
    stride = len(curve) // _MOST_STEPS + 1
    return [(erases[0], 0.0), *curve[:-1:stride], curve[-1]]


def energy(runs: Runs, _: Styles) -> Iterator[Block]:
    names = {"flash": "flash", "ram": "RAM", "pcm": "PCM"}
    is_whole = len(column(runs, "energy_mj.total")) == len(runs)
    if not is_whole:
        del names["ram"]
    in_joules = max(column(runs, "energy_mj.flash").values(), default=0) >= 1e3
    unit, factor = ("J", 1e3) if in_joules else ("mJ", 1)
    parts = {
        label: {name: (result["energy_mj"][part] or 0) / factor for part, name in names.items()}
        for label, result in runs.items()
    }
    yield Figure(
        "Energy",
        "For the whole run. RAM is mostly refresh, in proportion to the bytes held."
        if is_whole
        else "RAM is left out, since its refresh depends on time, which this run did not keep.",
        stacks(
            [Stacks(Measure(f"energy ({unit})"), parts)],
            {"flash": "#3d4852", "RAM": "#a1d99b", "PCM": "#238b45"},
            # The totals matter more here than their parts.
            far=math.inf,
        ),
    )
