"""A trace's figures, for people to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from ftlab import _words as words

Figures = Mapping[str, Any]
# A label and its figure, which is None where the trace can't give it.
Row = tuple[str, str | None]

_VOLUMES_NAMED = 8
_LIFETIMES_SHOWN = 8


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.2%}"


def _bytes(count: float | None) -> str | None:
    return None if count is None else words.size(count)


def _measure(value: float | None, unit: str) -> str | None:
    if value is None:
        return None
    return f"{value:,.0f}{unit}" if value >= 1000 else f"{value:.4g}{unit}"


def _sections(figures: Figures) -> Iterator[list[Row]]:
    size, arrivals, footprint = figures["size_bytes"], figures["arrivals"], figures["footprint"]
    yield [
        ("requests", f"{figures['requests']:,}"),
        ("  reads", _percent(figures["read_ratio"])),
        ("  writes", _percent(figures["write_ratio"])),
        ("  trims", _percent(figures["trims"] / figures["requests"]) if figures["trims"] else None),
        ("  sequential", _percent(figures["sequential_ratio"]["all"])),
        ("flushes", f"{figures['flushes']:,}" if figures["flushes"] else None),
        ("read", _bytes(figures["bytes_read"])),
        ("written", _bytes(figures["bytes_written"])),
        ("trimmed", _bytes(figures["bytes_trimmed"] or None)),
    ]
    yield [
        ("mean size", _bytes(size["mean"])),
        ("  of reads", _bytes(size["read"])),
        ("  of writes", _bytes(size["write"])),
        ("largest", _bytes(size["max"])),
        ("start on a page boundary", _percent(figures["alignment"]["aligned_start"])),
        ("cover whole pages", _percent(figures["alignment"]["whole_pages"])),
        ("touch one page", _percent(figures["alignment"]["single_page"])),
    ]
    yield [
        ("time span", _measure(arrivals["span_s"], " s")),
        ("requests a second", _measure(arrivals["rate"], "")),
        ("mean inter-arrival time", _measure(arrivals["gap_ms"]["mean"], " ms")),
        ("  standard deviation", _measure(arrivals["gap_ms"]["std"], " ms")),
        ("  longest", _measure(arrivals["gap_ms"]["max"], " ms")),
    ]
    yield [
        ("address space", _bytes(sum(volume["extent_bytes"] for volume in figures["volumes"]))),
        ("  touched", _bytes(footprint["touched_bytes"])),
        ("  written", _bytes(footprint["written_bytes"])),
        *(
            (f"accesses to the hottest {n}%", _percent(figures["skew"][f"top_{n}_percent"]))
            for n in (1, 10, 20)
        ),
    ]
    # Every second power of two, down from the one that covers the trace.
    lifetimes = figures["page_lifetimes"][::-2][:_LIFETIMES_SHOWN][::-1]
    yield [
        ("written pages that die within", "share" if lifetimes else None),
        *((f"  {_bytes(it['bytes'])} of writes", _percent(it["dead_share"])) for it in lifetimes),
    ]
    yield [
        ("LRU mapping cache", "misses"),
        *(
            (f"  {_bytes(size['cache_bytes'])}, {size['entries']:,} entries", _percent(ratio))
            for size in figures["miss_ratio_curve"]
            for ratio in [size["miss_ratio"]]
        ),
    ]


def _heading(figures: Figures) -> str:
    trace, volumes = figures["trace"], [volume["name"] for volume in figures["volumes"]]
    read_as = trace["format"]
    if reading := trace["reading"]:
        units = ((name, reading[f"{name}_unit"]) for name in ("time", "offset", "size"))
        read_as += ": " + ", ".join(f"{name} in {unit}" for name, unit in units if unit)
    lines = [f"{trace['name']} ({read_as}), in pages of {words.size(figures['page_size'])}"]
    if len(volumes) > 1:
        more = ", ..." if len(volumes) > _VOLUMES_NAMED else ""
        lines.append(f"{len(volumes):,} volumes: {', '.join(volumes[:_VOLUMES_NAMED])}{more}")
    if (sampling := figures["footprint"]["sampling"]) > 1:
        lines.append(f"Footprint, skew and misses are estimated from one page in {sampling:,}.")
    return words.printable("\n".join(lines)) + "\n"


def table(figures: Figures) -> str:
    sections = [[(label, text) for label, text in rows if text] for rows in _sections(figures)]
    lines = words.aligned([row for rows in sections for row in [("", ""), *rows]])
    return _heading(figures) + "\n".join([*lines, ""])
