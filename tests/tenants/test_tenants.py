"""How tenants share a drive, and what the result says of each."""

from pathlib import Path

import ftlab
import pytest
from helpers import DOCS, ONE_DIE, READ, REPOSITORY, WRITE, read, replay, without, write
from job_helpers import FOUR_DIES, job_file, logged, simulate

BUSY = "[global] ioengine=libaio iodepth=32 rw=randread time_based runtime=1"
NEIGHBOURS = (
    "[global] time_based runtime=1 [reader] rw=randread size=12m "
    "[writer] rw=randwrite ioengine=libaio iodepth=16 size=36m"
)
VOLUMES = {"host.tenants": "volumes"}


def iops(result):
    return [tenant["throughput"]["iops"] for tenant in result["tenants"]]


@pytest.mark.parametrize("arbitration", ["fifo", "round-robin", "weighted"])
def test_equal_tenants_get_half_each(arbitration):
    result = simulate(f"{BUSY} [a] [b]", {"host.arbitration": arbitration})
    assert iops(result) == pytest.approx([result["throughput"]["iops"] / 2] * 2, rel=0.01)


@pytest.mark.parametrize(
    ("arbitration", "deeper", "ratio"),
    [("weighted", 32, 3), ("round-robin", 96, 1), ("fifo", 64, 2)],
)
def test_shares_of_a_saturated_drive(arbitration, deeper, ratio):
    settings = {"host.arbitration": arbitration, "host.weights": [3, 1], "host.queue_depth": 16}
    first, second = iops(simulate(f"{BUSY} [a] iodepth={deeper} [b]", settings))
    assert first / second == pytest.approx(ratio, rel=0.02)


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        ({}, "00001111"),
        ({"host.arbitration": "round-robin"}, "01010101"),
        ({"host.arbitration": "weighted", "host.weights": "3,1"}, "00010111"),
        ({"host.depths": "1,4"}, "01111000"),
    ],
)
def test_the_order_of_service(settings, order):
    requests = [read(n, at=0, volume=n // 4) for n in range(8)]
    run = replay(requests, {**VOLUMES, "host.queue_depth": 1, **settings})
    assert "".join(str(row["volume"]) for row in run.requests) == order
    assert run.latencies == [n * READ for n in range(1, 9)]


def test_one_volume_can_be_closed_while_another_keeps_its_times():
    requests = [read(n, at=n * 10**9, volume=n % 2) for n in range(4)]
    run = replay(requests, {**VOLUMES, "host.replays": "timed,closed", "host.depths": 1})
    arrivals = [(row["volume"], row["arrival_ns"]) for row in run.requests]
    assert arrivals == [(1, 0), (0, 0), (1, READ), (0, 2 * 10**9)]


MIXED = [(write if n % 3 else read)(n * 7 % 500, at=n * 330_000, volume=n % 4) for n in range(3000)]


@pytest.mark.parametrize(
    "more",
    [{}, {"host.warmup": 100}, {"power.cut_operation": 900, "host.warmup": 9}, {"gc.idle": True}],
)
def test_timed_volumes_served_as_they_come_are_one_queue(more):
    one, each = (replay(MIXED[:600], {**more, **own}) for own in ({}, VOLUMES))
    assert (each.requests, each.ops) == (one.requests, one.ops)
    apart = ("config", "perf", "tenants", "warnings", "warning_codes")
    assert without(each.result, *apart) == without(one.result, *apart)
    assert [tenant["name"] for tenant in each.result["tenants"]] == ["0", "1", "2", "3"]
    for key, total in one.result["host"].items():
        assert sum(tenant["host"][key] for tenant in each.result["tenants"]) == total


def test_a_lone_tenant_has_the_figures_of_the_whole():
    text = "[a] rw=randrw ioengine=libaio iodepth=9 loops=4 fsync=50"
    result = simulate(text, {"host.queue_depth": 6, "host.alone": True})
    [tenant] = result["tenants"]
    for kind, figures in result["latency_us"].items():
        assert tenant["latency_us"][kind] == pytest.approx(figures, rel=1e-9)
    assert (tenant["host"], tenant["slowdown"], result["fairness"]) == (result["host"], 1, 1)


def test_slowdown_and_fairness_by_hand():
    requests = [write(0, at=0), read(1, at=0, volume=1)]
    result = replay(requests, {**VOLUMES, "host.alone": True}).result
    slowdown = (WRITE + READ) / READ
    assert [tenant["slowdown"] for tenant in result["tenants"]] == pytest.approx([1, slowdown])
    assert result["fairness"] == pytest.approx(1 / slowdown)


def test_only_the_tenant_that_falls_behind_is_overloaded():
    requests = [write(n, at=n * 100_000) for n in range(2000)]
    requests += [read(n, at=n * 2_000_000, volume=1) for n in range(101)]
    settings = {**VOLUMES, "host.arbitration": "round-robin", "host.queue_depth": 1}
    result = replay(sorted(requests, key=lambda request: request.at), settings).result
    assert [tenant["overloaded"] for tenant in result["tenants"]] == [True, False]
    assert "overloaded" in result["warning_codes"]


@pytest.mark.parametrize(
    "settings",
    [
        {"allocation.channels": "0,1-3", "precondition": "auto"},
        {"allocation.dies": "2,0-1+3", "precondition": "steady", "steady.shared": True},
        {"allocation.channels": "0,1-3", "geometry.page_size": "8KiB", "mapping.unit": "4KiB"},
    ],
)
def test_a_reader_on_its_own_channel_is_not_slowed(settings):
    run = logged(NEIGHBOURS, {**settings, "host.alone": True}, ops=True)
    assert run.result["tenants"][0]["slowdown"] == pytest.approx(1, abs=1e-9)
    tenant = {row["id"]: row["volume"] for row in run.requests}
    used = {(tenant[op["request"]], op["channel"]) for op in run.ops}
    own = 2 if "allocation.dies" in settings else 0
    assert used == {(int(channel != own), channel) for channel in range(4)}


def test_a_confined_volume_keeps_to_its_dies_beside_one_that_is_free():
    settings = {"geometry.channels": 2, "allocation.channels": "1,all", "precondition": "steady"}
    requests = [write(n * 7 % 900, at=n * 10**6, volume=n % 2) for n in range(4000)]
    run = replay(requests, settings)
    used = {(run.requests[op["request"]]["volume"], op["channel"]) for op in run.ops}
    assert used == {(0, 1), (1, 0), (1, 1)}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("[a] [b]", {"host.weights": "1,2,3"}, "has 3 values, and needs 2; .* 'a', 'b'"),
        ("[a] [b]", {"host.weights": "0,1"}, "from 1 to 256"),
        ("[a] [b]", {"allocation.channels": "0,4"}, "has 0 to 3"),
        ("[a] [b]", {"allocation.channels": "0-2,2-3"}, "overlap in part"),
        ("[a] [b]", {"allocation.channels": "0,1-3"}, "24.* 'a', on dies that hold 12"),
        ("[global] filename=x [a] [b]", {"allocation.dies": "0-1,2-3"}, "'a' and 'b' share data"),
        ("[a] size=8k", {"host.warmup": 2}, "before any request was counted"),
    ],
)
def test_a_mistake_is_named(text, settings, message):
    with pytest.raises(ftlab.InputError, match=message):
        simulate(text, settings)


def test_arbitration_with_nothing_to_choose_is_warned_of():
    [warning] = simulate("[global] size=8k [a] [b]", {"host.arbitration": "round-robin"})[
        "warnings"
    ]
    assert "lower host.queue_depth" in warning
    assert "host.tenants=volumes" in replay([read(0)], {"host.alone": True}).result["warnings"][0]


def test_clones_take_their_jobs_weight_and_share_a_row():
    settings = {"host.arbitration": "weighted", "host.weights": "1,4", "host.queue_depth": 4}
    result = simulate(f"{BUSY} iodepth=8 [many] numjobs=20 [one]", settings)
    [row] = result.to_frame().to_dicts()
    shares = [row[f"tenants.{name}.throughput.iops"] for name in ("many", "one")]
    assert shares[0] / shares[1] == pytest.approx(20 / 4, rel=0.02)
    assert result["tenants"][19]["name"] == "many.19"
    assert "many x 20" in str(result)


@pytest.mark.parametrize("depth", [1, 2])
def test_a_slow_request_names_the_tenant_that_it_waited_behind(depth):
    text = "[global] size=4k [writer] rw=write [reader]"
    settings = {"report.slowest": 2, "host.queue_depth": depth}
    slowest = simulate(text, settings, ONE_DIE)["slowest"]
    named = [(slow["tenant"], slow["behind"], slow["behind_ns"]) for slow in slowest]
    assert named == [("reader", "writer", WRITE), ("writer", None, 0)]


def test_the_table_the_report_and_a_sweep_show_each_tenant():
    name = job_file(NEIGHBOURS.replace("reader", "<i>reader").replace("=1 ", "=100ms "))
    results = ftlab.compare(name, "page,dftl", FOUR_DIES, {"host.alone": True}, report="r.html")
    slowdown = results[0]["tenants"][0]["slowdown"]
    page = Path("r.html").read_text(encoding="utf-8")
    for text in (str(results), page):
        assert f"{slowdown:.2f}" in text
        assert "fairness" in text
    assert "waited longest behind" in page
    assert "<i>reader" not in page

    study = {"traces": [name], "ftls": ["page"], "device": FOUR_DIES, "seeds": 2}
    study |= {"settings": {"host.alone": True}, "sweep": {"allocation.channels": ["all", "0,1-3"]}}
    swept = ftlab.sweep(study, jobs=1).to_frame()["tenants.<i>reader.slowdown"].to_list()
    assert swept[0] == slowdown > 2
    assert swept[2:] == [1, 1]


def test_the_manual_quotes_current_figures():
    lines = (DOCS / "tenants.md").read_text("utf-8").split("Now try")[1].split("\n\n")[1]
    for line in lines.splitlines()[2:]:
        _, given, mean, p99, *_ = (cell.strip() for cell in line.split("|")[1:-1])
        settings = dict(pair.strip("`").split("=") for pair in given.split())
        result = ftlab.simulate(REPOSITORY / "examples" / "neighbours.fio", settings=settings)
        reader = result["tenants"][0]
        assert f"{reader['latency_us']['read']['mean']:,.0f}" == mean
        assert f"{reader['latency_us']['read']['p99']:,.0f}" == p99
