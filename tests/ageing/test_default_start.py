"""With no settings, a run measures a drive in use."""

import random
from pathlib import Path

import ftlab
import polars as pl
import pytest
from helpers import ONE_DIE, SAMPLES, needs_samples, read, replay, spc, synth, write
from pytest import approx
from theory import greedy

AUTO = {"precondition": "auto"}
UNTIMED = {"timing.enabled": False}
# The default device's.
PAGES = 117_964


def run(pattern, ftl="page", **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    return ftlab.simulate(f"synth:{pattern}", ftl, settings={**UNTIMED, **settings})


def late(pattern, ftl="page", requests=2_000_000, **settings):
    """The last quarter of a long run on a drive that nothing has aged."""
    length = {"workload__requests": requests, "host__warmup": requests * 3 // 4}
    return run(pattern, ftl, precondition="fill", **length, **settings)


def start(result):
    return result["precondition"]["method"], result["precondition"]["reason"]


def scattered(count, pages):
    draw = random.Random(1)
    return [write(draw.randrange(pages)) for _ in range(count)]


@pytest.mark.parametrize(
    ("pattern", "ftl", "settings"),
    [
        ("zipf", "page", {}),
        ("hot-cold", "page", {}),
        ("hot-cold", "dftl", {}),
        ("uniform", "dftl", {}),
        ("zipf", "page", {"buffer__size": "64MiB"}),
        # This one drifts for dozens of rounds, by less than the tolerance in each.
        ("zipf", "dftl", {}),
    ],
)
def test_the_default_run_is_the_end_of_a_long_one(pattern, ftl, settings):
    requests = 8_000_000 if ftl == "dftl" and pattern != "uniform" else 2_000_000
    short, long = run(pattern, ftl, **settings), late(pattern, ftl, requests, **settings)
    assert (*start(short), short["precondition"]["settled"]) == ("trace", None, True)
    assert short["write_amplification"] == approx(long["write_amplification"], rel=0.03)
    assert short["mapping"]["hit_ratio"] == approx(long["mapping"]["hit_ratio"], rel=0.03)
    assert short["lifetime"]["dwpd"] == approx(long["lifetime"]["dwpd"], rel=0.05)
    assert short["warnings"] == []


@pytest.mark.parametrize("precondition", ["auto", "steady"])
def test_a_cache_with_room_for_the_whole_map_holds_it(precondition):
    page = run("uniform", precondition=precondition)
    dftl = run("uniform", "dftl", precondition=precondition, mapping__cache="1MiB")
    assert dftl["mapping"]["misses"] == 0
    assert dftl["write_amplification"] == approx(page["write_amplification"], rel=0.06)


@needs_samples
def test_and_so_it_does_on_a_real_trace():
    settings = {"trace.size_unit": "4KiB", "mapping.cache": "4MiB"}
    page, dftl = ftlab.compare(SAMPLES / "disksim/fin1.trace.gz", "page,dftl", settings=settings)
    assert start(dftl) == ("trace", None)
    assert dftl["mapping"]["misses"] == 0
    assert dftl["write_amplification"] == approx(page["write_amplification"], rel=0.06)


@pytest.mark.parametrize("reads", [0.5, 0.99, 1])
def test_a_smaller_cache_is_full_from_the_first_request(reads):
    result = run("uniform", "dftl", mapping__cache="256KiB", workload__read_ratio=reads)
    assert result["mapping"]["hit_ratio"] == approx(32_768 / PAGES, rel=0.02)


def test_the_cache_holds_what_the_trace_reads_as_well_as_what_it_writes():
    requests = [*(read(n % 100) for n in range(200)), write(3000)]
    result = replay(requests, {**AUTO, "mapping.cache": 8 * 200}, "dftl").result
    assert result["mapping"]["misses"] <= 1


@pytest.mark.parametrize("writes", [0, 10])
def test_pages_that_a_file_reads_once_are_not_waiting_in_the_cache(writes):
    draw = random.Random(2)
    requests = [read(draw.randrange(PAGES)) for _ in range(20_000)] + scattered(writes, PAGES)
    Path("t.spc").write_text(spc(requests))
    result = ftlab.simulate("t.spc", "dftl", settings={**UNTIMED, "mapping.cache": "256KiB"})
    assert result["mapping"]["hit_ratio"] == approx(32_768 / PAGES, rel=0.05)


def test_a_buffer_starts_full_after_uniform_ageing_too():
    # It holds 512 of the 3,072 pages, so five writes in six evict a page.
    settings = {"precondition": "steady", "buffer.size": "2MiB", "workload.read_ratio": 0}
    assert synth(settings)["write_buffer"]["flushed_pages"] == approx(2000 * 5 / 6, rel=0.03)


def test_a_final_flush_pays_for_the_runs_own_writes_alone():
    result = replay([write(0)], {**AUTO, "buffer.size": "2MiB", "host.flush_at_end": True}).result
    assert result["flash"]["programs"]["host"] == 1


def test_occupancy_alone_leaves_a_fifth_unpartitioned():
    result = run("uniform", occupancy="80%")
    spare = 1 - 0.8 * (1 - result["device"]["effective_spare"])
    assert result["write_amplification"] == approx(greedy(spare, 64), rel=0.02)
    assert result["host"]["pages_read_unwritten"] == 0


@pytest.mark.parametrize("precondition", ["auto", "steady", "trace"])
def test_a_drive_is_sized_so_that_a_file_leaves_the_rest_unpartitioned(precondition):
    Path("t.spc").write_text(spc([write(1024 * n + 1023) for n in range(100)]))
    settings = {"precondition": precondition, "occupancy": 0.5, "steady.rounds": 1}
    assert ftlab.simulate("t.spc", settings=settings)["device"]["logical_pages"] == 2 * 102_400


def test_a_file_stays_within_the_occupancy_too():
    with pytest.raises(ftlab.InputError, match="within its occupancy"):
        replay([write(2000)], {**AUTO, "occupancy": 0.5})


@pytest.mark.parametrize(
    ("ftl", "settings"), [("page", {"gc.idle": True}), ("dftl", {"gc.paced": True})]
)
def test_free_blocks_start_as_stepped_collection_leaves_them(ftl, settings):
    def amplification(requests, **more):
        given = {**settings, "geometry.spare": 0.15, "workload.requests": requests, **more}
        return ftlab.simulate("synth:uniform", ftl, settings=given)["write_amplification"]

    long = amplification(400_000, **{"host.warmup": 200_000})
    assert amplification(10_000) == approx(long, rel=0.03)


def test_sequential_runs_are_drawn_whole_and_in_a_new_order():
    # Runs of a block, written a page at a time, empty whole blocks in any order.
    blocks = [write(64 * (n * 7 % 48) + page) for n in range(48) for page in range(64)]
    result = replay(blocks, AUTO).result
    assert (start(result), result["write_amplification"]) == (("trace", None), 1)
    # Repeated in one order, these would empty whole blocks too.
    result = replay(scattered(6000, 3072), AUTO).result
    assert start(result) == ("trace", None)
    assert result["write_amplification"] > 0.8 * greedy(result["device"]["effective_spare"], 64)


def test_a_trace_with_no_writes_gets_a_filled_drive_and_a_warm_cache():
    result = replay(
        [read(n % 50) for n in range(100)], {**AUTO, "mapping.cache": 800}, "dftl"
    ).result
    assert start(result) == ("fill", "no-writes")
    assert (result["device"]["dead_pages"], result["mapping"]["misses"]) == (0, 0)
    assert "freshly filled, since the trace has no writes" in str(result)


@pytest.mark.parametrize(("repeats", "least"), [(1, 0.97), (100, 0.8)])
def test_too_few_writes_get_uniform_ageing(repeats, least):
    Path("t.spc").write_text(spc(scattered(10_000, PAGES)))
    result = ftlab.simulate("t.spc", settings={**UNTIMED, "trace.repeat": repeats})
    assert start(result) == ("steady", "few-writes")
    assert "aged on uniform writes, since the trace has too few" in str(result)
    # Repeats make a twelfth of the pages hot, which is a little cheaper.
    assert (
        least
        < result["write_amplification"] / greedy(result["device"]["effective_spare"], 64)
        < 1.03
    )


def test_so_does_a_sample_whose_pages_all_fit_in_the_spare():
    # 100 hot pages, and 400 that are written once, against 1,024 spare pages.
    hot = [write(7 * (n * 37 % 100)) for n in range(1600)]
    assert start(replay(hot, AUTO).result) == ("trace", None)
    cold = [write(1000 + 5 * n) for n in range(400)]
    assert start(replay(hot + cold, AUTO).result) == ("steady", "few-writes")


def test_writes_count_however_late_in_the_file_they_come():
    index = pl.int_range(2_200_000 + 5 * 3072)
    op = pl.when(index < 2_200_000).then(pl.lit("read")).otherwise(pl.lit("write"))
    table = pl.select(op=op, offset=index % 3072 * 4096, size=4096)
    result = ftlab.simulate(table, device=ONE_DIE, settings={**AUTO, **UNTIMED, "steady.rounds": 1})
    assert start(result) == ("trace", None)


def test_a_sweep_ages_all_drives_of_a_trace_alike_and_says_how():
    # The writes outnumber the smaller spare, and not the larger.
    Path("t.spc").write_text(spc([write(7 * (n * 37 % 100)) for n in range(1000)]))
    study = {"traces": ["t.spc"], "ftls": ["page"], "device": {**ONE_DIE, **AUTO}}
    done = ftlab.sweep({**study, "sweep": {"geometry.spare": [0.2, 0.3]}}, jobs=1)
    assert done.to_frame()["precondition.method"].to_list() == ["steady", "steady"]
    assert "t.spc: 11.2 MiB to 12.8 MiB, aged on uniform writes." in str(done)


def test_looping_a_sample_is_not_taken_for_uneven_wear():
    Path("t.spc").write_text(spc(scattered(30_000, 5000)))
    result = ftlab.simulate("t.spc", settings=UNTIMED)
    assert (start(result), result["lifetime"]["unevenness"]) == (("trace", None), 1)


@needs_samples
def test_the_ageing_can_turn_a_verdict_so_the_heading_names_it():
    def compared(precondition):
        settings = {"trace.size_unit": "4KiB", "trace.fit": "active", "precondition": precondition}
        return ftlab.compare(SAMPLES / "disksim/fin1.trace.gz", "page,weco-page", settings=settings)

    uniform, own = compared("steady"), compared("trace")
    assert "aged on uniform writes" in str(uniform)
    assert "aged on the workload" in str(own)
    first, second = (
        weco["write_amplification"] / page["write_amplification"] for page, weco in (uniform, own)
    )
    assert abs(first - second) > 0.2


def test_a_drive_far_past_the_limit_is_only_filled_if_the_formula_does_not_cover_it():
    # It has 3,072 pages, which is eight times 384.
    assert start(synth({**AUTO, "steady.most_pages": 384}, "fast")) == ("trace", None)
    result = synth({**AUTO, "steady.most_pages": 383}, "fast")
    assert start(result) == ("fill", "too-large")
    assert (result["write_amplification"], result["lifetime"]["tbw"]) == (None, None)
    assert "freshly filled, since the drive is too large" in str(result)


def test_unless_the_run_itself_settles():
    uncovered = {"steady.most_pages": 1, "allocation.policy": "static"}
    result = synth({**AUTO, **UNTIMED, **uncovered, "workload.requests": 1_000_000})
    assert start(result) == ("fill", "too-large")
    expected = greedy(result["device"]["effective_spare"], 64)
    assert result["write_amplification"] == approx(expected, rel=0.03)
    assert result["warning_codes"] == ["no-formula"]


def test_a_real_preset_does_not_pass_off_an_empty_cache_as_one_in_use():
    result = ftlab.simulate("synth:uniform", "dftl", "pm9a3", {"workload.requests": 100})
    assert (start(result), result["write_amplification"]) == (("trace", "too-large"), None)
    assert "started with empty caches" in str(result["warnings"])


@pytest.mark.parametrize("asked", ["none", "fill", "steady", "trace", "touched"])
def test_an_explicit_start_means_what_it_says(asked):
    result = replay([write(0)], {"precondition": asked, "steady.most_pages": 1}).result
    assert start(result) == (asked, None)
    assert result["write_amplification"] is not None


@pytest.mark.parametrize("device", ["dftl", "hat", "mqsim", "parallel-dftl", "toy", "treeftl"])
def test_the_papers_presets_start_filled(device):
    result = ftlab.simulate("synth:uniform", device=device, settings={"workload.requests": 1})
    assert start(result) == ("fill", None)


def test_a_drive_by_hand_starts_filled():
    drive = ftlab.Drive()
    drive.submit("read", 0, 4096)
    device = drive.result()["device"]
    assert (device["live_pages"], device["dead_pages"]) == (PAGES, 0)


@pytest.mark.parametrize("ftl", ["dftl", "treeftl", "hat"])
def test_a_warm_start_is_verified_and_its_result_repeats_it(ftl):
    first = synth({**AUTO, "buffer.size": "64KiB"} if ftl == "dftl" else AUTO, ftl, verify=True)
    again = ftlab.simulate("synth:uniform", device=first["config"], verify=True)
    assert (again["flash"], again["latency_us"]) == (first["flash"], first["latency_us"])


def test_a_power_cut_loses_what_a_warm_buffer_held():
    settings = {**AUTO, "buffer.size": "64KiB", "power.cut_time": "1ns", "workload.read_ratio": 0}
    assert synth(settings, verify=True)["power_loss"]["lost_pages"] in (16, 17)
