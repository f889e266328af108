"""Firmware latency, the power limit and the SLC cache, worked out by hand."""

import statistics

import pytest
from helpers import BUS, GAP, PROGRAM, READ, WRITE, read, replay, synth, write
from pytest import approx

FOUR_DIES = {"geometry.channels": 4}
SLC_READ, SLC_WRITE = 25_000 + BUS, BUS + 200_000
# Two blocks, each of 16 pages in place of 64.
CACHE = {"slc.size": "128KiB", "slc.bits": 4}


def test_firmware_latency_overlaps_and_the_controllers_time_does_not():
    together = [read(page, at=0) for page in range(4)]
    run = replay(together, {**FOUR_DIES, "timing.latency": "40us", "timing.command": "1us"})
    assert run.latencies == [turn * 1000 + 40_000 + READ for turn in (1, 2, 3, 4)]


def test_its_spread_keeps_the_mean_and_follows_the_seed():
    def times(seed):
        given = {"timing.latency": "40us", "timing.latency_spread": 0.25, "seed": seed}
        return [ns - READ for ns in replay([read(0)] * 2000, given).latencies]

    assert statistics.mean(times(1)) == approx(40_000, rel=0.02)
    assert statistics.stdev(times(1)) == approx(10_000, rel=0.06)
    assert times(1) == times(1) != times(2)


def test_protected_ram_answers_writes_at_once_until_it_is_full():
    units = {"geometry.page_size": "16KiB", "mapping.unit": "4KiB", "mapping.page_buffers": 2}
    run = replay([write(n, at=0) for n in range(9)], {**units, "timing.latency": "10us"})
    assert run.latencies == [10_000] * 8 + [10_000 + 4 * BUS + PROGRAM]


def test_only_so_many_dies_program_at_once():
    together = [write(page, at=0) for page in range(4)]
    for dies, turns in ((1, [1, 2, 3, 4]), (2, [1, 1, 2, 2]), (4, [1, 1, 1, 1])):
        run = replay(together, {**FOUR_DIES, "timing.programming_dies": dies, "report.slowest": 4})
        assert run.latencies == [turn * WRITE for turn in turns]


def test_a_die_that_waits_to_program_still_reads_if_reads_go_first():
    given = {**FOUR_DIES, "timing.programming_dies": 1, "timing.reads_first": True}
    run = replay([write(0, at=0), write(1, at=0), read(5, at=1000)], given)
    assert run.latencies == [WRITE, 2 * WRITE, READ]


def test_a_static_cache_has_its_cliff_at_its_size():
    run = replay([write(page, at=page * WRITE) for page in range(40)], CACHE)
    assert run.latencies == [SLC_WRITE] * 32 + [WRITE] * 8
    assert run.result["slc"] == {"capacity_bytes": 128 << 10, "programs": 32, "erases": 0}
    # Its blocks come out of the 16 spare ones, as do two in reserve and an open one.
    assert run.result["device"]["effective_spare"] == approx(1 - 48 / 59)


def test_idle_time_folds_it_and_so_empties_it():
    burst = [write(page, at=page * WRITE) for page in range(32)]
    after = [read(0, at=32 * WRITE), read(0, at=GAP), write(40, at=2 * GAP)]
    run = replay(burst + after, CACHE)
    assert run.latencies[32:] == [SLC_READ, READ, SLC_WRITE]
    assert run.result["write_amplification"] == (33 + 32) / 33
    assert run.result["slc"]["erases"] == 2


@pytest.mark.parametrize(("occupancy", "blocks"), [(0.25, 27), (0.75, 8), (1, 0)])
def test_a_dynamic_cache_borrows_what_holds_no_data(occupancy, blocks):
    # Of 48 blocks of capacity, 36, 12 or 0 are unused. It leaves two, for the open blocks. It takes
    # its n-th while n is at most the whole blocks left, and each adds a quarter of a block of data.
    start = int(3072 * occupancy) % 3072
    writes = [write(start + page, at=page * WRITE) for page in range(500)]
    given = {**CACHE, "slc.size": "1GiB", "slc.policy": "dynamic", "occupancy": occupancy}
    run = replay(writes, {**given, "geometry.capacity": 3072 * 4096})
    assert run.result["slc"]["programs"] == 16 * blocks


@pytest.mark.parametrize("ftl", ["page", "dftl", "treeftl", "hat"])
@pytest.mark.parametrize("policy", ["static", "dynamic"])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {
            "gc.unit": "stripe",
            "gc.paced": True,
            "gc.separation": "copies",
            "timing.suspend": "both",
        },
        {"geometry.page_size": "16KiB", "mapping.unit": "4KiB", "timing.multi_plane": True},
    ],
)
def test_all_of_it_passes_the_verifier_and_a_power_cut(ftl, policy, more):
    given = {
        "precondition": "steady",
        "steady.method": "formula",
        "occupancy": 0.8,
        "geometry.channels": 2,
        "geometry.planes": 2,
        "geometry.pages": 16,
        "mapping.cache": "64KiB",
        "slc.size": "256KiB",
        "slc.policy": policy,
        "timing.latency": "10us",
        "timing.latency_spread": 0.5,
        "timing.programming_dies": 1,
        "workload.rate": 150,
        "workload.requests": 6000,
        "workload.flush_ratio": 0.05,
    }
    for cut in ("auto", 1500, 4001):
        result = synth({**given, **more, "power.cut_operation": cut}, ftl, verify=True)
        assert result["verified_pages"] > 0
        assert bool(result["power_loss"]) == (cut != "auto")
    assert result["slc"]["programs"] > 0


def test_data_that_is_left_in_the_cache_makes_its_cost_unknown():
    given = {**CACHE, "precondition": "steady", "host.replay": "closed", "workload.read_ratio": 0}
    # The cache takes 32 pages, which is 5% of 640.
    short, long = (synth({**given, "workload.requests": count}) for count in (630, 650))
    assert (short["write_amplification"], short["lifetime"]["tbw"]) == (None, None)
    assert long["write_amplification"] > 2
