"""The report of a run or a comparison."""

import re
from collections.abc import Iterator, Sequence

from ftlab import _words as words
from ftlab._errors import InputError
from ftlab._files.outputs import StrPath
from ftlab._report import chosen, colours, costs, latency, placement, tenants, theme
from ftlab._report.findings import findings, parts_table
from ftlab._report.page import Bullets, Section, Table, write_page
from ftlab._report.repeat import repeat
from ftlab._report.runs import Fields, Runs, named
from ftlab._report.sweep import write_sweep
from ftlab._results import summary
from ftlab._results.stored import up_to_date
from ftlab._sweep.display import Shown

_PLOTS = {
    "Tenants": tenants.section,
    "Latency": latency.latency,
    "Slowest requests": latency.slowest,
    "Flash": costs.flash,
    "Placement": placement.streams,
    "Over time": costs.over_time,
    "Bottleneck": latency.bottleneck,
    "Wear": costs.wear,
    "Energy": costs.energy,
    "Power loss": latency.power_loss,
}


def write(
    results: Sequence[Fields],
    path: StrPath,
    traces: Sequence[StrPath] | None = None,
    shown: Shown | None = None,
) -> None:
    """`traces` are the trace's names as the user gave them, if the results share such a trace."""
    if not results:
        raise InputError("a report needs at least one result")
    results = list(map(up_to_date, results))
    runs = named(results)
    names = dict.fromkeys(words.one_line(result["trace"]["name"]) for result in results)
    if shown and shown.seeds > 1:
        varied = shown.measured.frame[[*shown.measured.axes, "seed"]].to_dicts()
        title = f"{words.listed(shown.measured.labels['ftl'], 4)} on {words.listed(list(names), 3)}"
        write_sweep(results, varied, [], path, title, repeat(runs, traces), shown)
        return
    styles = colours.styles(list(runs))
    baseline = str(shown.baseline) if shown and shown.baseline else None
    sections = [
        chosen.findings_section(findings(runs, baseline, chosen.against(shown))),
        Section("Warnings", [Bullets(list(_warnings(runs)), alarming=True)]),
        Section("Table", [*chosen.table(shown, styles), *_tables(runs, styles)]),
        Section("What differs", list(parts_table(runs, styles))),
        *(Section(title, list(blocks(runs, styles))) for title, blocks in _PLOTS.items()),
        Section("Repeat it", repeat(runs, traces)),
    ]
    schemes = words.listed(list(runs)) if len(runs) <= 4 else f"{len(runs)} schemes"
    set_ups = " ".join(dict.fromkeys(map(_set_up, results[:1] if traces else results)))
    write_page(path, f"{schemes} on {words.listed(list(names), 3)}", set_ups, sections)


def _tables(runs: Runs, styles: colours.Styles) -> Iterator[Table]:
    """As many as it takes for every scheme to be in sight."""
    labels, step = list(runs), theme.columns(len(runs), 9)
    for start in range(0, len(labels), step):
        shown = labels[start : start + step]
        yield Table(["", *shown], summary.sections([runs[k] for k in shown]), styles=styles)


def _warnings(runs: Runs) -> Iterator[str]:
    labelled = [{**result, "ftl": label} for label, result in runs.items()]
    for text in summary.warnings(labelled):
        yield words.one_line(re.sub(r"^warning(: | \((.*?)\)(: ))", r"\2\3", text))


def _set_up(result: Fields) -> str:
    host, config = result["host"], result["config"]
    geometry = config["geometry"]
    kinds = [
        words.counted(host[f"{op}s"], op) for op in ("read", "write", "trim") if host[f"{op}s"]
    ]
    dies = geometry["channels"] * geometry["packages"] * geometry["dies"]
    unit = config["mapping"]["unit"]
    mapped = "" if unit in ("auto", geometry["page_size"]) else f", in mapping units of {unit}"
    return (
        f"{words.listed(kinds or ['No requests'])}, on a drive of "
        f"{words.size(result['device']['capacity_bytes'])} with {words.counted(dies, 'die')} on "
        f"{words.counted(geometry['channels'], 'channel')} and pages of {geometry['page_size']}"
        f"{mapped}. It starts {summary.start(result)}."
        + " Jobs with direct=0 ran as direct, with no page cache."
        * bool(result["trace"].get("buffered"))
    )
