"""Each warning comes when it should, and goes with the cure that it names."""

import re
from pathlib import Path

import ftlab
import pytest
from helpers import GAP, ONE_DIE, READ, SCHEMES, read, replay, synth, write
from setting_rows.hybrid import HYBRIDS

READS = {"workload.read_ratio": 1}
TWO_VOLUMES = [read(0), read(0, volume=1)]
STEP_BACK = [read(0, at=0), read(1, at=GAP), read(2, at=1)]
BACKLOG = [read(0, at=max(n - 100, 0) * READ) for n in range(1000)]
# A translation page each.
SPARSE = [read(1024 * n) for n in range(40)]
PACKED = {"ftl": "dftl", "mapping.cache": 8, "trace.fit": "active", "geometry.pages": 256}
BY_BLOCKS = {**PACKED, "trace.region": "1MiB"}


def warnings(requests, settings):
    ftl = settings.get("ftl", "page")
    return (replay(requests, settings, ftl).result if requests else synth(settings, ftl))[
        "warnings"
    ]


# Its words, the requests (or a synthetic workload), settings that raise it, and the cure.
CASES = [
    ("Collection never ran", None, {"workload.requests": 500}, {"precondition": "steady"}),
    ("started fresh", None, {"workload.rate": 50}, {"precondition": "steady"}),
    ("started fresh", None, {"workload.rate": 50, "host.warmup": 1}, {"precondition": "steady"}),
    ("No merge ran", [write(1)], {"ftl": "bast"}, {"precondition": "steady"}),
    # Two updates at offset 0 merge the sequential log block, and the random one never fills.
    ("never ran out", [write(1), write(0), write(64)], {"ftl": "fast"}, {"precondition": "steady"}),
    (
        "so merging may",
        [write(64 * n) for n in range(4)],
        {"ftl": "bast", "hybrid.log_share": 0.03},
        {"precondition": "steady"},
    ),
    # 16 spare blocks, of which one stays free.
    (
        "asks for 32 log blocks, and bast got 15",
        [read(0)],
        {"ftl": "bast", "hybrid.log_share": 0.5},
        {"geometry.spare": 0.6},
    ),
    (
        "asks for 1 log blocks, and last got 3",
        [read(0)],
        {"ftl": "last", "hybrid.log_share": 0.01},
        {"geometry.blocks": 300},
    ),
    ("die together", [write(0)] * 100, {"precondition": "trace"}, {"precondition": "steady"}),
    # The latency is level, and the drive never catches up.
    ("without bound", BACKLOG, {"host.queue_depth": 1}, {"host.replay": "closed"}),
    (
        # The buffer's 256 pages, and the three translation pages that they hang from.
        "259 pages were still dirty",
        None,
        {
            "ftl": "treeftl",
            "mapping.cache": 259 * 4096,
            "precondition": "steady",
            "steady.warm": False,
            "workload.rate": 50,
        },
        {"steady.warm": True},
    ),
    (
        "1 pages were still dirty",
        [write(0)],
        {"buffer.size": "8KiB", "ftl": "block", "precondition": "steady", "steady.warm": False},
        {"steady.warm": True},
    ),
    # Three translation pages, whose entries stay in the cache.
    (
        "3 pages were still dirty",
        [write(0), write(1), write(1024), write(2048)],
        {"ftl": "dftl"},
        {"precondition": "steady"},
    ),
    (
        "freshly filled",
        None,
        {
            "precondition": "auto",
            "steady.most_pages": 1,
            "workload.rate": 50,
            "gc.victim": "random",
        },
        {"steady.most_pages": 3072},
    ),
    (
        "too few blocks",
        None,
        {"precondition": "auto", "workload.requests": 100, "workload.rate": 50},
        {"workload.requests": 2000},
    ),
    ("1 of 1 pages read were never", [read(0)], {"precondition": "none"}, {"precondition": "fill"}),
    ("never cut", [read(0), read(1)], {"power.cut_time": "9s"}, {"power.cut_time": "1ms"}),
    ("were folded", [read(5000)], {"trace.fit": "fold"}, {"trace.fit": "grow"}),
    ("2 volumes share", TWO_VOLUMES, {"trace.volumes": "shared"}, {"trace.volumes": "separate"}),
    ("1 of 2 pages read were never", [read(1535, 2)], {"occupancy": 0.5}, {"occupancy": 1}),
    ("stamped earlier", STEP_BACK, {}, {"host.replay": "closed"}),
    (
        "without bound",
        None,
        {**READS, "workload.rate": 1.2e9 / READ},
        {"workload.rate": 0.9e9 / READ},
    ),
    (
        "never filled (1 of 2 ",
        [read(0)],
        {"ftl": "dftl", "mapping.cache": 16},
        {"mapping.cache": 8},
    ),
    (
        "did not settle in 2",
        None,
        {"precondition": "steady", "steady.rounds": 2},
        {"steady.rounds": 40},
    ),
    ("Set trace.region=4MiB", SPARSE, BY_BLOCKS, {"trace.region": "4MiB"}),
    ("translation page", SPARSE, {**PACKED, "trace.fit": "compact"}, {"trace.fit": "grow"}),
]


@pytest.mark.parametrize(("words", "requests", "cause", "cure"), CASES, ids=[c[0] for c in CASES])
def test_it_comes_and_goes(words, requests, cause, cure):
    assert [text for text in warnings(requests, cause) if words in text]
    # Most of these runs are too short for an aged drive, and say so.
    assert [text for text in warnings(requests, cause | cure) if "too few blocks" not in text] == []


@pytest.mark.parametrize(("words", "requests", "cause", "cure"), CASES, ids=[c[0] for c in CASES])
def test_each_value_that_it_names_is_new_and_cures_it(words, requests, cause, cure):
    [text] = [text for text in warnings(requests, cause) if words in text]
    advice = "".join(re.findall(r"\b[Ss]et .*", text))
    # Those that are joined by "and" go together.
    for choice in advice.split(" or "):
        if named := dict(re.findall(r"([a-z_.]+)=(\w+)", choice)):
            assert all(str(cause.get(key)).lower() != value for key, value in named.items())
            assert not [text for text in warnings(requests, cause | named) if words in text]


@pytest.mark.parametrize("ftl", SCHEMES)
def test_a_sound_run_has_no_warning(ftl):
    device = {**ONE_DIE, "geometry.channels": 4, "precondition": "steady"}
    settings = {"workload.requests": 20_000, "workload.rate": 100}
    if ftl in HYBRIDS:
        settings = {"workload.requests": 2000, "workload.rate": 2}
    assert ftlab.simulate("synth:uniform", ftl, device, settings)["warnings"] == []


@pytest.mark.parametrize(("writes", "count"), [(3071, 1), (3072, 0)])
def test_a_drive_is_fresh_until_its_capacity_has_been_written(writes, count):
    found = warnings(None, {"workload": {"requests": writes, "read_ratio": 0, "rate": 50}})
    assert ["only 99% of its capacity" in text for text in found] == [True] * count


@pytest.mark.parametrize(("load", "count"), [(1.002, 0), (1.01, 1)])
def test_an_overload_of_one_percent_is_noticed(load, count):
    workload = {"requests": 20_000, "read_ratio": 1, "arrivals": "even", "rate": load * 1e9 / READ}
    found = warnings(None, {"workload": workload})
    assert ["without bound" in text for text in found] == [True] * count


@pytest.mark.parametrize("ftl", ["weco-page", "weco-dftl"])
@pytest.mark.parametrize(("key", "value"), [("gc.victim", "fifo"), ("gc.separation", "none")])
def test_a_scheme_overrules_a_setting_that_it_fixes(ftl, key, value):
    given, plain = synth({key: value}, ftl), synth({}, ftl)
    [text] = set(given["warnings"]) - set(plain["warnings"])
    assert text.startswith(f"{key} was set and has no effect: {ftl} fixes it")
    assert (given["config"], given["flash"]) == (plain["config"], plain["flash"])
    assert synth({key: "weco"}, ftl)["warnings"] == plain["warnings"]


@pytest.mark.parametrize(
    ("step", "rounds", "warned"), [(37, 4, True), (37, 1, False), (1, 4, False)]
)
def test_a_file_that_loops_over_one_scattered_order(step, rounds, warned):
    requests = [write(n * step % 3072) for n in range(3072)] * rounds
    said = " ".join(warnings(requests, {"precondition": "none"}))
    assert ("was repeated 4 times" in said) == warned


def test_folding_that_moves_nothing_is_not_reported():
    assert warnings([read(3071)], {"trace.fit": "fold"}) == []


def test_a_burst_that_drains_is_no_overload():
    assert warnings([read(n, at=0 if n < 300 else n * GAP) for n in range(400)], {}) == []


def test_requests_of_no_size_are_counted():
    [text] = warnings([read(0), read(1, 0), read(2, 0)], {})
    assert text.startswith("2 requests of size 0")


def test_nanoseconds_read_as_milliseconds():
    Path("t").write_text("".join(f"{n * 10**6} 0 0 8 1\n" for n in range(200)))
    with pytest.raises(ftlab.InputError, match=r"trace\.time_unit"):
        ftlab.simulate("t", format="disksim")
    assert ftlab.simulate("t", format="mqsim")["warnings"] == []


@pytest.mark.parametrize("channels", [1, 4])
def test_collection_starts_after_the_amount_named(channels):
    def run(writes):
        settings = {"requests": writes, "read_ratio": 0}
        return synth({"geometry.channels": channels, "workload": settings})

    [text] = run(8)["warnings"]
    more = int(re.search(r"\((\d+) pages\)", text)[1])
    # Each plane fills 13 of its 16 free blocks.
    assert 8 + more == 13 * 64 * channels + 1
    assert run(8 + more - 1)["flash"]["erases"]["total"] == 0
    assert run(8 + more)["flash"]["erases"]["total"] > 0


@pytest.mark.parametrize(
    ("key", "value", "others"),
    [
        ("mapping.cache", "1KiB", {}),
        ("mapping.protected", 0.5, {"ftl": "dftl", "mapping.eviction": "lru"}),
        ("gc.choices", 2, {}),
        ("allocation.policy", "static", {"ftl": "fast"}),
        ("gc.victim", "fifo", {"ftl": "last"}),
        ("hybrid.log_share", 0.1, {"ftl": "nftl"}),
        ("occupancy", 0.5, {"precondition": "none"}),
        ("steady.rounds", 5, {}),
        ("host.queue_depth", 4, {"timing.enabled": False}),
        ("parallel.window", 2, {"ftl": "parallel-dftl", "parallel.eviction": "lru"}),
        ("buffer.idle_flush", True, {"ftl": "treeftl", "host.replay": "closed"}),
        ("buffer.idle_delay", "1us", {"ftl": "treeftl"}),
        ("weco.k_epsilon", 1, {}),
        ("weco.table_size", 1, {}),
        ("wear.threshold", 1, {}),
        ("workload.rate", 5, {"host.replay": "closed"}),
        ("workload.zipf_exponent", 2, {}),
        ("workload.hot_share", 0.1, {}),
        ("trace.volumes", "shared", {}),
        ("energy.read", "1uJ", {}),
        ("energy.flash_current", "1mA", {"energy.model": "operation"}),
        ("energy.refresh_size", "1MiB", {"energy.refresh_current": 0}),
    ],
)
def test_a_setting_said_to_have_no_effect_has_none(key, value, others):
    ftl = others.get("ftl", "page")
    given, plain = synth({**others, key: value}, ftl), synth(others, ftl)
    [text] = set(given["warnings"]) - set(plain["warnings"])
    assert text.startswith(f"{key} was set and has no effect")
    for part in ("flash", "latency_us", "energy_mj", "mapping"):
        assert given[part] == plain[part]


def test_a_workload_setting_has_no_effect_on_a_file():
    [text] = warnings([read(0)], {"workload.size": "8KiB"})
    assert text.startswith("workload.size was set and has no effect")


def test_each_warning_has_its_code():
    result = replay([*TWO_VOLUMES, write(0)], {"trace.volumes": "shared", "pcm.read": "1us"}).result
    starts = [text.split()[0] for text in result["warnings"]]
    assert dict(zip(result["warning_codes"], starts, strict=True)) == {
        "shared-volumes": "The",
        "unused-setting": "pcm.read",
        "not-aged": "Collection",
    }
