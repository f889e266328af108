"""Collection when idle, and paced against host writes."""

import ftlab
import pytest
from helpers import ERASE, FIGURE_DEVICE, GAP, READ, TINY, WRITE, read, replay, synth, write
from pytest import approx

COPY = READ + WRITE
DELAY = 1_000_000
IDLE = {**TINY, "gc.idle": True}
# A first write at 0 leaves block 0 with three live pages, and three blocks free.
START = WRITE + DELAY
# 16 logical pages in blocks 0 to 3, and six free blocks. Paced, the reserve is three.
ROOMY = {"geometry.blocks": 10, "geometry.pages": 4, "geometry.spare": 0.6}
PACED = {**ROOMY, "gc.paced": True}


def collected(run, *names, kind="program", **where):
    return run.columns(*names, kind=kind, cause="data_collection", **where)


def test_idle_collection_starts_after_its_delay_and_stops_at_its_target():
    run = replay([write(0), read(8)], IDLE)
    assert collected(run, "end_ns") == [START + COPY, START + 2 * COPY, START + 3 * COPY]
    assert collected(run, "block", "end_ns", kind="erase") == [(0, START + 3 * COPY + ERASE)]
    assert run.latencies == [WRITE, READ]


def test_a_pause_no_longer_than_the_delay_starts_nothing():
    assert collected(replay([write(0), read(8, at=START)], IDLE), "id") == []


def test_a_request_waits_for_one_step_and_the_delay_starts_again():
    run = replay([write(0), read(8, at=START + 1), read(8)], IDLE)
    assert run.latencies == [WRITE, COPY - 1 + READ, READ]
    again = START + COPY + READ + DELAY
    assert collected(run, "end_ns") == [START + COPY, again + COPY, again + 2 * COPY]


def test_the_erase_is_a_step_of_its_own():
    during_last_copy, during_erase = START + 3 * COPY - 1, START + 3 * COPY + 1
    assert replay([write(0), read(8, at=during_last_copy)], IDLE).latencies[1] == 1 + READ
    assert replay([write(0), read(8, at=during_erase)], IDLE).latencies[1] == ERASE - 1 + READ


@pytest.mark.parametrize(("share", "copies"), [(0.74, 0), (0.75, 3)])
def test_a_victim_that_is_too_live_is_left(share, copies):
    run = replay([write(0), read(8)], {**IDLE, "gc.idle_live": share})
    assert len(collected(run, "id")) == copies


@pytest.mark.parametrize(("target", "erases"), [(0, 1), (0.67, 2), (0.84, 3), (1, 3)])
def test_the_target_is_a_share_of_the_spare(target, erases):
    # Of six spare blocks, three are left free and three dead. The least target is above three.
    settings = {**ROOMY, "gc.idle": True, "gc.idle_target": target}
    run = replay([write(0, 12), read(8)], settings)
    assert run.result["flash"]["erases"]["total"] == erases


@pytest.mark.parametrize("unit", ["block", "stripe"])
def test_all_dies_collect_at_once(unit):
    run = replay([write(0, 2), read(8)], {**IDLE, "geometry.channels": 2, "gc.unit": unit})
    for channel in (0, 1):
        ends = [START + COPY, START + 2 * COPY, START + 3 * COPY]
        assert collected(run, "end_ns", channel=channel) == ends
        assert collected(run, "end_ns", kind="erase", channel=channel) == [ends[-1] + ERASE]


def test_a_die_erases_a_stripe_one_plane_at_a_time():
    settings = {**IDLE, "geometry.planes": 2, "gc.unit": "stripe"}
    start = 8 * WRITE + DELAY
    run = replay([write(0, 8), read(8, at=start + 1), read(8)], settings)
    assert run.latencies[1] == ERASE - 1 + READ
    assert collected(run, "start_ns", kind="erase") == [start, start + ERASE + READ + DELAY]


def test_at_the_floor_a_write_waits_for_the_rest_of_the_victim():
    # One page has moved. Two writes fill the open block, and the third takes the reserve.
    run = replay([write(0), write(4, 3, at=START + COPY)], IDLE)
    assert run.latencies[1] == 2 * WRITE + 2 * COPY + ERASE + WRITE
    assert collected(run, "block", kind="read") == [0, 0, 0]


def test_a_map_in_flash_follows_a_victim_in_one_update():
    settings = {**FIGURE_DEVICE, "gc.idle": True, "gc.idle_target": 1, "timing.byte": 0}
    # The write loads its entry. The read comes once page 1 has been copied.
    start, copy = 50_000 + 500_000 + DELAY, 50_000 + 500_000
    requests = [write(0), read(1, at=start + copy), read(1, at=GAP)]
    run = replay(requests, settings, "dftl", page_size=512)
    assert run.columns("block", kind="read", cause="host") == [0, collected(run, "block")[0]]
    again = start + copy + 2 * 50_000 + DELAY
    assert run.columns("end_ns", kind="program", cause="map_update") == [again + 3 * copy]
    assert collected(run, "start_ns", kind="erase") == [again + 3 * copy]


def test_the_copy_of_a_page_that_is_rewritten_meanwhile_is_dropped():
    settings = {**FIGURE_DEVICE, "gc.idle": True, "gc.idle_target": 1, "gc.idle_live": 0.75}
    requests = [write(0), write(1, at=1_700_000), read(0, 4, at=GAP)]
    run = replay(requests, settings, "dftl", page_size=512)
    # Block 9 took page 0, the copy of page 1, its new self and page 2: so it is a victim in turn.
    assert collected(run, "block", "page", kind="read") == [
        *[(0, 1), (0, 2), (0, 3)],
        *[(9, 0), (9, 2), (9, 3)],
    ]


@pytest.mark.parametrize(("flush", "collect"), [("1ms", "5ms"), ("5ms", "1ms"), ("5ms", "5ms")])
def test_idle_flush_and_idle_collection_each_keep_their_delay(flush, collect):
    settings = {
        **FIGURE_DEVICE,
        "timing.byte": 0,
        "mapping.cache": "4KiB",
        "buffer": {"access": 0, "idle_flush": True, "idle_delay": flush},
        "gc": {"idle": True, "idle_delay": collect, "idle_target": 1},
    }
    run = replay([write(0), read(20)], settings, "treeftl", page_size=512)
    idle, (flush_ns, collect_ns) = (
        run.latencies[0],
        (int(text[0]) * DELAY for text in (flush, collect)),
    )
    assert run.columns("start_ns", kind="program", cause="host") == [idle + flush_ns]
    # There is no victim until the page, and then its translation page, are written back.
    first = min(op["start_ns"] for op in run.ops if op["cause"].endswith("collection"))
    assert first == idle + max(collect_ns, flush_ns + 2 * 500_000)
    # What collection left dirty is written back too.
    last = [op for op in run.ops if op["request"] == 0 and op["cause"] == "map_write_back"][-1]
    assert last["start_ns"] > collected(run, "end_ns")[0]


def test_a_half_live_victim_costs_each_write_one_copy():
    requests = [write(page) for page in (0, 1, 4, 5, 8, 9, 12, 13, 0, 4, 8, 12)]
    assert replay(requests, PACED).latencies == [
        *[WRITE] * 8,
        *[COPY + WRITE, COPY + ERASE + WRITE] * 2,
    ]
    # The same victims at the same reserve, each at once.
    assert replay(requests, {**ROOMY, "gc.floor": 3}).latencies == [
        *[WRITE] * 8,
        *[2 * COPY + ERASE + WRITE, WRITE] * 2,
    ]


def test_a_quarter_live_victim_costs_three_writes_one_copy():
    requests = [write(page) for page in (0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14)]
    once = COPY + ERASE + WRITE
    assert replay(requests, PACED).latencies == [*[WRITE] * 8, once, WRITE, WRITE, once]


def test_a_stripe_is_paced_as_one_victim():
    # Four stripes of 8 pages, each half dead. Pages alternate between the two channels.
    settings = {**PACED, "geometry.channels": 2, "gc.unit": "stripe"}
    requests = [write(page, 4) for page in (0, 8, 16, 24)] + [write(p) for p in (0, 1, 8, 9)]
    run = replay(requests, settings)
    assert collected(run, "request") == [4, 5, 6, 7]
    assert collected(run, "request", kind="erase") == [7, 7]
    # Each copy goes to channel 0, and the write to channel 1, where it may follow the copy's read.
    assert run.latencies[4:7] == [WRITE, READ + WRITE, WRITE]


@pytest.mark.parametrize(("ftl", "held_back"), [("page", 1 + 3), ("dftl", 1 + 4 + 1)])
def test_pacing_raises_a_small_reserve(ftl, held_back):
    # 48 of 64 blocks are the host's. Beside the reserve: the open block, and one for the map.
    device = synth({"gc.paced": True}, ftl)["device"]
    assert device["effective_spare"] == approx(1 - 48 / (64 - held_back))


@pytest.mark.parametrize("unit", ["block", "stripe"])
@pytest.mark.parametrize(("ftl", "rate"), [("page", 400), ("dftl", 200)])
def test_pacing_cuts_the_tail_at_the_same_write_amplification(ftl, rate, unit):
    device = {
        "geometry": {"channels": 2, "dies": 2, "blocks": 128, "spare": 0.2},
        "gc": {"unit": unit, "threshold": 0.2},
        "mapping.cache": "4KiB",
        "workload": {"requests": 20_000, "read_ratio": 0.3, "rate": rate},
        "precondition": "steady",
    }
    burst, paced = (
        ftlab.simulate("synth:uniform", ftl, device, {"gc.paced": on}) for on in (False, True)
    )
    assert paced["device"]["effective_spare"] == burst["device"]["effective_spare"]
    # A map in flash falls behind at times, and so has the use of some of the reserve.
    close = 0.02 if ftl == "page" else 0.15
    assert paced["write_amplification"] == approx(burst["write_amplification"], rel=close)
    assert paced["latency_us"]["all"]["p999"] < burst["latency_us"]["all"]["p999"] / 3


@pytest.mark.parametrize(
    ("settings", "key", "remedy"),
    [
        ({"gc.idle_target": 0.5}, "gc.idle_target", "gc.idle=true"),
        ({"gc.idle": True, "timing.enabled": False}, "gc.idle", "timing.enabled=true"),
        ({"gc.idle": True, "host.replay": "closed"}, "gc.idle", "host.replay=timed"),
    ],
)
def test_idle_settings_that_can_do_nothing_say_so(settings, key, remedy):
    warnings = synth(settings)["warnings"]
    assert any(text.startswith(f"{key} was set") and remedy in text for text in warnings)
