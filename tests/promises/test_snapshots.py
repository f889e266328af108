"""Snapshots that only guard against change: they say nothing of whether a figure is right.

After a change that is meant to move results, record them again with
`python tests/promises/test_snapshots.py`, and say in the commit why they moved.
"""

import hashlib
import json
from pathlib import Path

import ftlab
import pytest

STORED = Path(__file__).with_name("snapshots.json")
# Each of these has a digest, so that a failure says which part of the result moved.
PARTS = {
    "start": "device precondition",
    "counts": "host flash write_amplification mapping buffer write_buffer mapping_units pcm merges",
    "wear": "wear wear_since_new lifetime",
    "times": "overloaded latency_us distribution throughput busy translation_us slowest series",
    "rest": "work_us energy_mj power_loss verified_pages warning_codes",
}
SMALL = (
    "geometry.channels=2 geometry.planes=2 geometry.blocks=48 geometry.pages=16 geometry.spare=0.3 "
    "mapping.cache=40KiB steady.rounds=1 workload.requests=4000 workload.trim_ratio=0.02 "
    "workload.flush_ratio=0.01 workload.rate=300"
)
UNITS = "geometry.page_size=16KiB mapping.unit=4KiB"
ANY_SCHEME = {
    "plain": "",
    "untimed": "timing.enabled=false workload.size=6KiB",
    "closed": "host.replay=closed host.warmup=500 timing.command=5us host.bandwidth=200MB/s "
    "report.slowest=5 precondition=fill workload.size=20KiB",
    "dies": "timing.multi_plane=true timing.suspend=both host.replay=closed report.slowest=5 "
    "timing.program_by_type=300us,900us energy.model=operation energy.search=1nJ",
    "lru": "buffer.size=256KiB buffer.reads=true workload.size=2KiB host.flush_at_end=true",
    "bplru": "buffer.size=256KiB buffer.policy=bplru precondition=fill",
    "fab": "buffer.size=256KiB buffer.policy=fab buffer.reads=true precondition=none",
    "budget": "ram.budget=200KiB ram.rest=buffer hybrid.log_share=0.05 occupancy=0.8",
}
PAGE_MAPPED = {
    "paced": "gc.paced=true gc.victim=cost-benefit gc.separation=copies timing.reads_first=true",
    "idle": "gc.idle=true gc.victim=fifo buffer.idle_flush=true buffer.search=10ps "
    "parallel.idle_write_back=true",
    "stripes": "gc.unit=stripe gc.victim=d-choices wear.levelling=static wear.threshold=2",
    "static": "allocation.policy=static gc.victim=random mapping.cache=16KiB mapping.prefetch=3 "
    "mapping.eviction=lru mapping.batch_update=false mapping.concurrency=2 "
    "buffer.always_read=true",
    "units": f"{UNITS} gc.victim=weco gc.separation=weco weco.k_epsilon=1 host.flush_at_end=true",
    "stepped-units": f"{UNITS} gc.unit=stripe gc.paced=true gc.idle=true buffer.size=128KiB "
    "mapping.lazy_copying=false wear.levelling=static wear.threshold=1 timing.multi_plane=true",
    "scan": f"power.cut_operation=3000 precondition=fill mapping.write_through=true {UNITS}",
    "cut": "power.cut_time=9s precondition=fill gc.paced=true buffer.size=64KiB",
    "shared": "steady.shared=true gc.separation=copies ram.budget=hat",
}
DIRECTORY = "power.cut_operation=5000 power.recovery=directory power.save_interval=500"
PRESET = "workload.requests=3000 precondition=fill host.replay=closed"

IN_RAM = ["page", "weco-page"]
CACHED = ["dftl", "cdftl", "parallel-dftl", "weco-dftl", "hat"]
CACHED += ["treeftl", "treeftl-pl", "aps", "jtl"]
HYBRIDS = ["block", "nftl", "bast", "fast", "superblock", "last"]
PRESETS = ["default", "dftl", "treeftl", "parallel-dftl", "weco", "hat", "mqsim", "pm9a3", "qlc"]
CASES = {
    f"{ftl} {name}": (ftl, "default", f"{SMALL} {changes}")
    for ftls, group in [
        (IN_RAM + CACHED + HYBRIDS, ANY_SCHEME),
        (IN_RAM + CACHED, PAGE_MAPPED),
        (CACHED, {"directory": f"{DIRECTORY} precondition=fill"}),
    ]
    for ftl in ftls
    for name, changes in group.items()
} | {f"preset {device}": (None, device, PRESET) for device in [*PRESETS, "toy"]}


def result_of(name, **outputs):
    ftl, device, given = CASES[name]
    settings = dict(pair.split("=") for pair in given.split())
    return dict(ftlab.simulate("synth:zipf", ftl, device, settings, **outputs))


def digests(name):
    result = result_of(name)
    texts = (json.dumps([result[field] for field in part.split()]) for part in PARTS.values())
    return " ".join(hashlib.sha256(text.encode()).hexdigest()[:6] for text in texts)


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_as_it_was_recorded(name):
    stored = json.loads(STORED.read_text("utf-8"))[name]
    then, now = (dict(zip(PARTS, text.split(), strict=True)) for text in (stored, digests(name)))
    assert now == then


if __name__ == "__main__":
    STORED.write_text(json.dumps({name: digests(name) for name in CASES}, indent=0) + "\n", "utf-8")
