"""The parts of any report that follow from what it finds, and from what the user chose to see."""

from collections.abc import Iterator, Sequence

from ftlab._report.colours import Styles
from ftlab._report.page import Block, Bullets, Folded, Section, Table, Text
from ftlab._results.metrics import described
from ftlab._sweep.display import Shown
from ftlab._words import listed, number, one_line

_MOST_FINDINGS = 5
_MOST_ROWS = 2000


def findings_section(sentences: Sequence[str]) -> Section:
    """The first few are in sight."""
    said = list(dict.fromkeys(sentences))
    rest = Folded("More findings", [Bullets(said[_MOST_FINDINGS:])])
    return Section("Findings", [Bullets(said[:_MOST_FINDINGS]), rest])


def against(shown: Shown | None) -> Iterator[str]:
    """How the first metric stands to the baseline's, and what else differs from that."""
    if not shown or not (base := shown.baseline):
        return
    runs, at = shown.measured, shown.measured.axes.index(base.axis)
    for metric in shown.metrics():
        by_value: dict[str, list[float]] = {}
        for point, ratio in runs.ratios(metric, base).items():
            if point[at] != base.value:
                by_value.setdefault(str(base._replace(value=point[at])), []).append(ratio.mean)
        spans = [
            " to ".join(dict.fromkeys(number(pick(each)) for pick in (min, max)))
            + f" times as high for {label}"
            for label, each in sorted(by_value.items(), key=lambda item: min(item[1]))
        ]
        if spans:
            yield one_line(f"Against {base}, {described(metric).name} is {listed(spans, 5)}.")
            break


def table(shown: Shown | None, styles: Styles) -> Iterator[Block]:
    if shown and (shown.baseline or shown.chosen):
        (head, *rows), more = shown.rows(_MOST_ROWS)
        yield from map(Text, filter(None, [" ".join(shown.preamble()), more]))
        if shown.seeds > 1:
            yield Text("Means over seeds, ± half of the 95% confidence interval.")
        yield Table(head, [rows], len(shown.measured.axes), styles, searchable=True)
