"""The report of a run or a comparison."""

from collections.abc import Iterator, Sequence

from ftlab import _summary
from ftlab._outputs import StrPath
from ftlab._report import colours, costs, latency, words
from ftlab._report.findings import findings
from ftlab._report.page import Bullets, Section, Table, write_page
from ftlab._report.repeat import repeat
from ftlab._report.runs import Fields, Runs, named

_PLOTS = {
    "Latency": latency.latency,
    "Slowest requests": latency.slowest,
    "Flash": costs.flash,
    "Over time": costs.over_time,
    "Bottleneck": latency.bottleneck,
    "Wear": costs.wear,
    "Energy": costs.energy,
    "Power loss": latency.power_loss,
}


def write(
    results: Sequence[Fields], path: StrPath, traces: Sequence[StrPath] | None = None
) -> None:
    """`results` are of one trace, and `traces` are its names as the user gave them, if any."""
    runs = named(results)
    styles = colours.styles(list(runs))
    sections = [
        Section("Findings", [Bullets(findings(runs))]),
        Section("Warnings", [Bullets(list(_warnings(runs)), alarming=True)]),
        Section("Table", [Table(["", *runs], _rows(results), styles=styles)]),
        *(Section(title, list(blocks(runs, styles))) for title, blocks in _PLOTS.items()),
        Section("Repeat it", repeat(runs, traces)),
    ]
    schemes = words.listed(list(runs)) if len(runs) <= 4 else f"{len(runs)} schemes"
    title = f"{schemes} on {words.one_line(results[0]['trace']['name'])}"
    write_page(path, title, _set_up(results[0]), sections)


def _rows(results: Sequence[Fields]) -> list[list[list[str]]]:
    return [
        [
            [label, *(cell or "-" for cell in cells)]
            for label, figure in section
            if any(cells := [figure(result) for result in results])
        ]
        for section in _summary._SECTIONS
    ]


def _warnings(runs: Runs) -> Iterator[str]:
    for text in dict.fromkeys(text for result in runs.values() for text in result["warnings"]):
        labels = [label for label, result in runs.items() if text in result["warnings"]]
        about = f"{', '.join(labels)}: " if len(labels) < len(runs) else ""
        yield about + words.one_line(text)


def _set_up(result: Fields) -> str:
    host, config = result["host"], result["config"]
    geometry = config["geometry"]
    kinds = [
        words.counted(host[f"{op}s"], op) for op in ("read", "write", "trim") if host[f"{op}s"]
    ]
    dies = geometry["channels"] * geometry["packages"] * geometry["dies"]
    return (
        f"{words.listed(kinds or ['No requests'])}, on a drive of "
        f"{words.size(result['device']['capacity_bytes'])} with {words.counted(dies, 'die')} on "
        f"{words.counted(geometry['channels'], 'channel')} and pages of {geometry['page_size']}; "
        f"precondition={config['precondition']}."
    )
