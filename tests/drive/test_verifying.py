"""The verifier has each page moved on its own, where a victim is otherwise moved in runs."""

import random

import ftlab
import pytest
from helpers import SCHEMES

CHOICES = {
    "geometry.channels": [1, 2, 3],
    "geometry.dies": [1, 2, 9],
    "geometry.planes": [1, 1, 2],
    "geometry.pages": [7, 16, 70],
    "geometry.page_size": ["1536B", "4KiB"],
    "timing.enabled": [True, True, False],
    "timing.read": [0, "50us", "50us"],
    "timing.byte": [0, "2.5ns", "25ns"],
    "timing.command": [0, 0, "10us"],
    "precondition": ["none", "fill", "fill"],
    "allocation.policy": ["dynamic", "dynamic", "dynamic", "static"],
    "gc.victim": ["greedy", "greedy", "fifo", "cost-benefit", "d-choices", "weco"],
    "gc.separation": ["none", "none", "copies", "weco"],
    "wear.levelling": ["none", "static"],
    "mapping.cache": ["24KiB", "40KiB"],
    "mapping.entry_size": ["8B", "64B"],
    "mapping.concurrency": [0, 0, 2],
    "buffer.size": [0, 0, 0, "64KiB"],
    "buffer.policy": ["lru", "bplru"],
    "host.queue_depth": [1, 4, 32, 500],
    "host.replay": ["timed", "timed", "closed"],
    "host.warmup": [0, 333],
    "workload.rate": [200, 3000, 100_000],
    "workload.read_ratio": [0, 0.3, 0.7],
}


def draw(ftl, seed):
    rng = random.Random(f"{ftl} {seed}")
    settings = {key: rng.choice(values) for key, values in CHOICES.items()}
    page = 1536 if settings["geometry.page_size"] == "1536B" else 4096
    settings |= {"geometry.blocks": 24, "geometry.spare": 0.45, "wear.threshold": 1}
    settings |= {
        "workload.requests": 2500,
        "workload.size": rng.choice([512, page, page, 5 * page]),
    }
    if settings["allocation.policy"] == "dynamic":
        settings["gc.unit"] = rng.choice(["block", "block", "stripe"])
    return rng.choice(["synth:uniform", "synth:zipf"]), settings


@pytest.mark.parametrize("ftl", SCHEMES)
def test_verifying_changes_no_figure(ftl):
    erases = 0
    for seed in range(8):
        trace, settings = draw(ftl, seed)
        plain, verified = (
            ftlab.simulate(trace, ftl, settings=settings, verify=verify) for verify in (False, True)
        )
        for result in (plain, verified):
            del result["perf"], result["verified_pages"]
        assert plain == verified, settings
        erases += plain["flash"]["erases"]["total"]
    assert erases > 0
