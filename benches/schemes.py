"""Each scheme's time for a unit of work (a host page or a flash operation), relative to `page`."""

import argparse
import itertools

import ftlab
from ftlab._api import catalog
from speed import pin_to_one_core, row

# Blocks a plane on the default device, and requests: enough for the writes to reach collection.
DEVICES = {"512 MiB": (256, 200_000), "16 GiB": (8192, 1_000_000)}
CACHES = ["64KiB", "16MiB"]
READ_RATIOS = {"writes": 0.1, "reads": 0.9}
# These have no mapping cache, and a write may cost them a block, so they get a table of their own.
HYBRIDS = ["block", "nftl", "bast", "fast", "superblock", "last"]
# The read ratio, the request size, and how many times fewer requests they are given than `page`.
HYBRID_LOADS = {
    "writes": (0.1, "4KiB", 5),
    "reads": (0.9, "4KiB", 1),
    "whole blocks": (0.1, "256KiB", 1),
}


def ns_per_unit(ftl: str, settings: dict[str, object]) -> float:
    result = ftlab.simulate("synth:uniform", ftl, settings=settings)
    host_pages = result["host"]["pages_read"] + result["host"]["pages_written"]
    operations = sum(kind["total"] for kind in result["flash"].values())
    return float(result["perf"]["replay_s"] * 1e9 / (host_pages + operations))


def figures(runs: dict[str, dict[str, object]], repeats: int) -> list[str]:
    """The first scheme's nanoseconds, and each other's as a multiple of them."""
    # Rounds take the schemes in turn, so that a slow spell of the machine hits all alike.
    rounds = [
        [ns_per_unit(ftl, settings) for ftl, settings in runs.items()] for _ in range(repeats)
    ]
    page, *rest = map(min, zip(*rounds, strict=True))
    return [f"{page:.0f}", *(f"{ns / page:.1f}" for ns in rest)]


def page_mapped(repeats: int) -> None:
    names = (entry["name"] for entry in catalog("ftls"))
    others = [name for name in names if name not in ["page", *HYBRIDS]]
    row("device", "cache", "mostly", "page (ns)", *others)
    row(*["---"] * (4 + len(others)))
    for device, cache, mix in itertools.product(DEVICES, CACHES, READ_RATIOS):
        blocks, requests = DEVICES[device]
        settings: dict[str, object] = {
            "geometry.blocks": blocks,
            "mapping.cache": cache,
            "workload.requests": requests,
            "workload.read_ratio": READ_RATIOS[mix],
            "host.replay": "closed",
        }
        row(device, cache, mix, *figures(dict.fromkeys(["page", *others], settings), repeats))


def block_mapped(repeats: int) -> None:
    row("device", "mostly", "page (ns)", *HYBRIDS)
    row(*["---"] * (3 + len(HYBRIDS)))
    for device, load in itertools.product(DEVICES, HYBRID_LOADS):
        blocks, requests = DEVICES[device]
        read_ratio, size, fewer = HYBRID_LOADS[load]
        requests //= 32 if load == "whole blocks" else 1
        settings: dict[str, object] = {
            "geometry.blocks": blocks,
            "workload.requests": requests,
            "workload.read_ratio": read_ratio,
            "workload.size": size,
            "host.replay": "closed",
        }
        shorter = {**settings, "workload.requests": requests // fewer}
        row(device, load, *figures({"page": settings, **dict.fromkeys(HYBRIDS, shorter)}, repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the fastest counts")
    parser.add_argument("--hybrids", action="store_true", help="only the schemes that map blocks")
    options = parser.parse_args()
    repeats = max(options.repeats, 1)
    pin_to_one_core()
    if not options.hybrids:
        page_mapped(repeats)
        print()
    block_mapped(repeats)


if __name__ == "__main__":
    main()
