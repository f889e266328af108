"""The part of a report that says what each of a placement policy's streams cost."""

from collections.abc import Iterator

from ftlab._report import theme
from ftlab._report.bars import Bars, bars
from ftlab._report.colours import Styles
from ftlab._report.page import Block, Figure
from ftlab._report.runs import Runs, column
from ftlab._report.theme import Measure

_MOST_ROWS = 24


def streams(runs: Runs, styles: Styles) -> Iterator[Block]:
    placed = {label: each for label, each in column(runs, "placement.streams").items() if each[1:]}
    if not placed:
        return
    if len(runs) > 1:
        panels = [
            Bars(Measure("write amplification"), column(runs, "write_amplification")),
            Bars(Measure("lifetime (TB written)"), column(runs, "lifetime.tbw")),
            Bars(theme.share("effective spare"), column(runs, "device.effective_spare")),
        ]
        yield Figure(
            "Placement and lifetime",
            "Fewer copies make the drive last longer. Open blocks take from the spare.",
            bars(panels, styles),
        )
    for label, each in placed.items():
        used = [(n, it) for n, it in enumerate(each) if it["host_pages"] or it["victims"]]
        rows = {f"stream {n}": it for n, it in used[:_MOST_ROWS]}
        measures = {
            "host_pages": Measure("host pages"),
            "write_amplification": Measure("write amplification"),
            "victims": Measure("victims"),
            "victim_live_share": theme.share("victims' live share"),
        }
        panels = [
            Bars(measure, column(rows, name), top=1 if name == "victim_live_share" else 0)
            for name, measure in measures.items()
        ]
        yield Figure(
            f"Streams of {label}",
            "A stream's write amplification counts every copy of the pages that the host wrote to "
            "it. A stream with no host pages takes only copies."
            + f" The first {_MOST_ROWS} of {len(used)} are shown."
            * (len(used) > _MOST_ROWS),
            bars(panels, dict.fromkeys(rows, styles[label])),
        )
