"""Placement policies, against theory, their published rules and the log of operations."""

import ast
import itertools
import random
import runpy
from collections import Counter

import ftlab
import numpy as np
import pytest
import theory
from helpers import PAGE, REPOSITORY, rows, without

POLICIES = ["hints", "tenants", "dac", "sepbit", "mida", "two-region", "oracle"]
SEPBIT = runpy.run_path(str(REPOSITORY / "examples" / "sepbit.py"))["SepBIT"]
BLOCK = 8
# 384 logical pages, in one plane.
SMALL = {
    "precondition": "fill",
    "timing.enabled": False,
    "geometry": {"channels": 1, "dies": 1, "blocks": 80, "pages": BLOCK, "spare": 0.4},
}
LARGE = {**SMALL, "geometry": {**SMALL["geometry"], "blocks": 1024, "pages": 32, "spare": 0.125}}
LOGICAL = 28_672


def writes(pages, **columns):
    pages = np.asarray(pages)
    sizes = np.full(len(pages), PAGE)
    return {"op": ["write"] * len(pages), "offset": pages * PAGE, "size": sizes, **columns}


def skewed(count=6000):
    rng = random.Random(1)
    return [rng.randrange(rng.choice([8, 48, 384])) for _ in range(count)]


def run(trace, policy, settings=(), device=SMALL, ftl="page", **more):
    given = {"placement.policy": policy, **dict(settings)}
    return ftlab.simulate(trace, ftl, device, given, **more)


def by_stream(result, name):
    return [stream[name] for stream in result["placement"]["streams"]]


def blocks_written(trace, policy, settings=()):
    """The result, and each filling of a block as its programs."""
    result = run(trace, policy, {"precondition": "none", **dict(settings)}, ops="ops.csv")
    fillings, erases = {}, Counter()
    for op in rows("ops.csv"):
        erases[op["block"]] += op["kind"] == "erase"
        if op["kind"] == "program":
            fillings.setdefault((op["block"], erases[op["block"]]), []).append(op)
    return result, list(fillings.values())


@pytest.mark.parametrize(("policy", "column"), [("hints", "hint"), ("tenants", "volume")])
def test_a_log_is_never_copied_and_a_uniform_writer_has_the_rest_of_the_drive(policy, column):
    half, count = LOGICAL // 2, 6 * LOGICAL
    uniform = np.random.default_rng(1).integers(0, half, count)
    uniform[0] = half - 1
    start = half if policy == "hints" else 0
    pages = np.column_stack([np.arange(count) % half, start + uniform]).ravel()
    trace = writes(pages, **{column: np.tile([0, 1], count)})
    result = run(trace, policy, {"host.warmup": count}, LARGE)
    room = LOGICAL / (1 - result["device"]["effective_spare"]) - half
    log, other, copies = by_stream(result, "write_amplification")
    # The few copies are of what is left of the fill, which is in the first stream too.
    assert (log, copies) == (pytest.approx(1, abs=0.002), None)
    assert other == pytest.approx(theory.greedy(1 - half / room, 32), rel=0.02)
    assert result["warning_codes"] == []


def test_no_guess_helps_under_uniform_writes():
    settings = {"workload.requests": 300_000, "workload.read_ratio": 0, "host.warmup": 150_000}
    plain = run("synth:uniform", "none", settings, LARGE)["write_amplification"]
    for policy in POLICIES[:-1]:
        found = run("synth:uniform", policy, settings, LARGE)["write_amplification"]
        assert 0.99 * plain < found < 1.06 * plain, policy


@pytest.mark.parametrize("isolation", ["initial", "persistent"])
def test_handles_never_share_a_block_and_their_copies_do_only_if_initially_isolated(isolation):
    pages = skewed()
    trace = writes(pages, hint=[page % 3 for page in pages])
    result, fillings = blocks_written(trace, "hints", {"placement.isolation": isolation})
    assert all(len({op["cause"] for op in ops}) == 1 for ops in fillings)
    mixed = {ops[0]["cause"] for ops in fillings if len({op["logical"] % 3 for op in ops}) > 1}
    assert mixed == ({"data_collection"} if isolation == "initial" else set())

    counts = Counter((op["cause"], op["logical"] % 3) for ops in fillings for op in ops)
    unused = [0] * (1 if isolation == "initial" else 3)
    for name, cause in (("host_pages", "host"), ("copied_pages", "data_collection")):
        assert by_stream(result, name) == [counts[cause, hint] for hint in range(3)] + unused


@pytest.mark.parametrize("policy", ["none", "copies", "weco", *POLICIES])
@pytest.mark.parametrize("paced", [False, True])
def test_the_streams_add_up_to_the_whole(policy, paced):
    settings = {"workload": {"requests": 8000, "hot_hint": 1}, "host.warmup": 2000}
    result = run("synth:zipf", policy, {**settings, "gc.paced": paced})
    programs = result["flash"]["programs"]
    assert sum(by_stream(result, "host_pages")) == programs["host"]
    assert sum(by_stream(result, "copied_pages")) == programs["data_collection"] > 0
    if not paced:
        victims = [stream for stream in result["placement"]["streams"] if stream["victims"]]
        assert sum(it["victims"] for it in victims) == result["flash"]["erases"]["total"]
        live = sum(it["victims"] * it["victim_live_share"] * BLOCK for it in victims)
        assert live == pytest.approx(programs["data_collection"])


def test_a_hint_that_names_no_stream_goes_to_the_first_and_is_warned_of():
    result = run(writes(range(6), hint=[0, 1, 1, 2, 7, 7]), "hints", {"placement.streams": 2})
    assert by_stream(result, "host_pages") == [4, 2, 0]
    assert result["counters"] == {"invalid_hints": 3}
    assert "unplaced" in result["warning_codes"]
    assert "unplaced" in run(writes(range(6)), "hints")["warning_codes"]


@pytest.mark.parametrize(("policy", "name"), [("hints", "hint"), ("tenants", "tenant")])
def test_a_drive_takes_hints_and_tenants(policy, name):
    drive = ftlab.Drive(device=SMALL, settings={"placement.policy": policy})
    for page, number in enumerate([1, 3, 1, 0]):
        drive.submit("write", page * PAGE, **{name: number})
    assert by_stream(drive.result(), "host_pages") == [1, 2, 0, 1, 0]
    blocks = [drive.locate(page).block for page in range(4)]
    assert blocks[0] == blocks[2]
    assert len(set(blocks)) == 3
    with pytest.raises(ftlab.InputError, match=f"{name} can't be -1"):
        drive.submit("write", **{name: -1})


class Dac:
    streams = 6

    def place_write(self, page):
        return 0 if page.stream is None else min(page.stream + 1, 5)

    def place_copy(self, page):
        return max(page.stream - 1, 0)


class Mida(Dac):
    def place_write(self, page):
        return 0

    def place_copy(self, page):
        return min(page.stream + 1, 5)


@pytest.mark.parametrize(("name", "own"), [("dac", Dac), ("mida", Mida()), ("sepbit", SEPBIT)])
@pytest.mark.parametrize("start", ["none", "trace"])
def test_the_rule_in_python_gives_the_built_in_result(name, own, start):
    settings = {"gc.floor": 6, "precondition": start, "steady.rounds": 1, "geometry.planes": 2}
    settings["workload.requests"] = 20_000
    built_in, result = (run("synth:zipf", policy, settings) for policy in (name, own))
    assert result["placement"]["streams"] == built_in["placement"]["streams"]
    assert result["flash"] == built_in["flash"]
    assert sum(map(bool, by_stream(result, "victims"))) >= 4


def test_sepbit_is_short_in_python():
    source = (REPOSITORY / "examples" / "sepbit.py").read_text("utf-8")
    assert len(source.split("if __name__")[0].splitlines()) < 40


def test_two_region_takes_victims_from_one_region_until_they_free_a_block():
    _, fillings = blocks_written(writes(skewed()), "two-region")
    assert all(len({op["cause"] for op in ops}) == 1 for ops in fillings)
    regions, victims, live = {}, [], 0
    for op in rows("ops.csv"):
        if op["kind"] == "program":
            regions[op["block"]] = op["cause"]
            live += op["cause"] == "data_collection"
        elif op["kind"] == "erase":
            victims.append((regions[op["block"]], BLOCK - live))
            live = 0
    runs = [sum(dead for _, dead in run) for _, run in itertools.groupby(victims, lambda v: v[0])]
    assert len(runs) > 20
    assert min(runs[:-1]) >= BLOCK


@pytest.mark.parametrize("start", ["none", "trace"])
def test_the_oracle_places_each_write_by_the_time_until_its_page_dies(start):
    pages = skewed(12_000)
    ops = ["trim" if n % 11 == 5 else "write" for n in range(len(pages))]
    expected, deaths, now = Counter(), {}, ops.count("write")
    for op, page in zip(reversed(ops), reversed(pages), strict=True):
        if op == "write":
            expected[min(5, (deaths.get(page, 10**9) - now) // BLOCK)] += 1
        deaths[page] = now
        now -= op == "write"
    result = run({**writes(pages), "op": ops}, "oracle", {"precondition": start})
    assert by_stream(result, "host_pages") == [expected[stream] for stream in range(6)]


def test_the_oracle_foresees_ageing_too():
    # Nine writes in ten die within its sight. Blind, it would be a single stream.
    settings = {"precondition": "trace", "placement.streams": 8, "geometry.spare": 0.25}
    settings["workload"] = {"read_ratio": 0, "hot_share": 0.03, "hot_traffic": 0.9}
    result = run("synth:hot-cold", "oracle", settings)
    aged = result["precondition"]["write_amplification"]
    assert aged == pytest.approx(result["write_amplification"], rel=0.03)
    assert aged < 0.8 * run("synth:hot-cold", "none", settings)["write_amplification"]


def test_the_oracle_refuses_a_drive():
    with pytest.raises(ftlab.InputError, match="can't foresee a Drive's requests"):
        ftlab.Drive(settings={"placement.policy": "oracle"})


@pytest.mark.parametrize("policy", [*POLICIES, SEPBIT])
@pytest.mark.parametrize("ftl", ["page", "dftl", "treeftl", "hat"])
def test_it_is_verified_across_a_cut_with_a_buffer_units_and_stripes(ftl, policy):
    settings = {
        "geometry": {"channels": 2, "pages": 4, "page_size": "8KiB"},
        "mapping": {"unit": "4KiB", "cache": "32KiB"},
        "timing.enabled": True,
        "host.replay": "closed",
        "gc.unit": "stripe",
        "buffer.size": "32KiB",
        "power.cut_operation": 2000,
        "workload": {"requests": 6000, "hot_hint": 1, "trim_ratio": 0.02, "read_ratio": 0.2},
    }
    result = run("synth:hot-cold", policy, settings, ftl=ftl, verify=True)
    assert result["verified_pages"] > 0
    assert result["power_loss"]["pages_read"] > 0
    assert sum(by_stream(result, "copied_pages")) > 0


@pytest.mark.parametrize("ftl", ["page", "dftl", "treeftl", "hat"])
def test_each_counts_its_ram(ftl):
    def ram(policy):
        settings = {"mapping.cache": "32KiB"}
        return run(writes([0]), policy, settings, ftl=ftl)["mapping"]["ram_bytes"]

    # 80 blocks and 384 pages.
    expected = [80, 80, 384 * 3 // 8, 384 * 4 + 80 * 5, 80, 80, 384 * 4]
    assert [ram(policy) - ram("none") for policy in POLICIES] == expected
    assert ram(type("Costly", (Dac,), {"ram_bytes": 77})) - ram("none") == 77


def test_open_blocks_come_out_of_the_spare():
    def with_streams(streams):
        return run(writes([0]), "hints", {"placement.streams": streams, "gc.threshold": 0})

    # Less a reserve of two, each handle's block and the one for copies.
    for streams in (2, 20):
        result = with_streams(streams)
        assert result["device"]["effective_spare"] == pytest.approx(1 - 48 / (77 - streams))
        assert ("costly-streams" in result["warning_codes"]) == (streams == 20)
    with pytest.raises(ftlab.InputError, match=r"keeps 30 blocks open.*lower placement\.streams"):
        with_streams(29)


def test_a_fitted_drive_has_room_for_every_tenant():
    trace = writes([0] * 20, volume=range(20))
    result = run(trace, "tenants", {"precondition": "fill", "trace.fit": "active"}, "default")
    assert by_stream(result, "host_pages") == [1] * 20 + [0]


def test_ageing_without_the_hints_is_warned_of():
    settings = {"precondition": "steady", "steady.rounds": 1, "workload.hot_hint": 1}
    for requests, is_short in ((500, True), (5000, False)):
        result = run("synth:hot-cold", "hints", {**settings, "workload.requests": requests})
        assert ("unplaced" in result["warning_codes"]) == is_short


@pytest.mark.parametrize("policy", ["mida", "two-region"])
def test_a_policy_that_parts_only_copies_takes_over_a_shared_drive(policy):
    settings = {"precondition": "trace", "steady.rounds": 1, "workload.requests": 50_000}
    own, shared = (
        run("synth:zipf", policy, {**settings, "steady.shared": shares}, verify=True)
        for shares in (False, True)
    )
    assert shared["write_amplification"] == pytest.approx(own["write_amplification"], rel=0.03)
    assert "unused-setting" not in shared["warning_codes"]


def test_the_two_settings_choose_among_the_same_policies():
    def figures(settings):
        result = ftlab.simulate(writes(skewed()), device=SMALL, settings=settings)
        return result["flash"], result["placement"], "unused-setting" in result["warning_codes"]

    for name in ("copies", "dac"):
        assert figures({"gc.separation": name}) == figures({"placement.policy": name})
    both = figures({"gc.separation": "copies", "placement.policy": "dac"})
    assert both == (*figures({"placement.policy": "dac"})[:2], True)
    for ftl in ("weco-page", "bast"):
        warnings = run(writes([0]), "oracle", ftl=ftl)["warnings"]
        assert any(text.startswith("placement.policy was set") for text in warnings)


@pytest.mark.parametrize("shared", [False, True])
def test_ageing_keeps_a_traces_hints(shared):
    pages = skewed(20_000)
    trace = writes(pages, hint=[int(page < 48) for page in pages])
    settings = {"precondition": "trace", "steady.shared": shared, "steady.rounds": 2}
    result = run(trace, "hints", settings)
    assert result["precondition"]["write_amplification"] == pytest.approx(
        result["write_amplification"], rel=0.02
    )
    assert any("ages its own drive" in text for text in result["warnings"]) == shared
    seen = set()

    class Watcher(Dac):
        def place_write(self, page):
            seen.add((page.hint, page.tenant))
            return 0

    run(writes([0, 0, 1], hint=[3, 4, 4], volume=[0, 1, 1]), Watcher, settings)
    assert seen == {(3, 0), (4, 1)}


def test_an_object_sees_each_page_and_block():
    seen = []

    class Watcher:
        streams = 2

        def place_write(self, page):
            seen.append(repr(page))
            return 1

        def place_copy(self, page):
            seen.append(repr(page))
            return 0

        def collected(self, block):
            seen.append(repr(block))

    # The fill writes pages 0 to 7 to two blocks, and leaves five free; the reserve is two.
    tiny = {"geometry": {"blocks": 7, "pages": 4, "spare": 0.7}}
    run(writes([5, 5, 5, 0, 1], hint=[9, 0, 2, 3, 0]), Watcher, tiny)
    assert seen[:2] == [
        "Page(logical=5, age=3, stream=0, hint=9, tenant=0, live_pages=8)",
        "Page(logical=5, age=1, stream=1, hint=0, tenant=0, live_pages=8)",
    ]
    assert seen[5:] == [
        "CollectedBlock(stream=1, live=2, dead=2, age=4)",
        "Page(logical=5, age=2, stream=1, hint=2, tenant=0, live_pages=8)",
        "Page(logical=0, age=1, stream=1, hint=3, tenant=0, live_pages=8)",
    ]


def test_runs_do_not_share_an_objects_state():
    own, settings = SEPBIT(), {"workload.requests": 8000}
    first, second = (run("synth:zipf", own, settings) for _ in range(2))
    assert without(first, "perf") == without(second, "perf")
    assert first["config"]["placement"]["policy"] == "python:SepBIT"
    study = {"traces": ["synth:zipf"], "ftls": ["page"], "device": SMALL, "settings": settings}
    swept = ftlab.sweep({**study, "sweep": {"placement.policy": ["sepbit", own]}}).to_frame()
    assert swept["placement.policy"].to_list() == ["sepbit", "SepBIT"]
    assert swept["write_amplification"].to_list() == [first["write_amplification"]] * 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"place_write": lambda *_: 6}, "returned 6; it must return a stream from 0 to 5"),
        ({"place_copy": lambda *_: None}, "returned None; .* from place_copy"),
        ({"place_copy": None}, "needs a method place_copy"),
        ({"streams": 0}, "needs an attribute streams"),
        ({"streams": 40}, "keeps 40 blocks open"),
        ({"__init__": lambda self: setattr(self, "log", (n for n in "ab"))}, "can't be copied"),
        ({"ram_bytes": "much"}, "ram_bytes"),
    ],
)
def test_misuse(fault, words):
    with pytest.raises(ftlab.InputError, match=words):
        run(writes(skewed()), type("Faulty", (Dac,), fault))


@pytest.mark.parametrize("method", ["__init__", "place_write", "place_copy", "collected"])
def test_an_exception_ends_the_run(method):
    with pytest.raises(ZeroDivisionError):
        run("synth:zipf", type("Faulty", (Dac,), {method: lambda *_: 1 / 0}))


def test_the_manuals_policy_runs(capsys):
    page = (REPOSITORY / "docs" / "placement.md").read_text("utf-8")
    exec(page.split("```python")[1].split("```")[0], {"__name__": "manual"})
    quick, slow, copies = ast.literal_eval(capsys.readouterr().out)
    assert (quick < slow, copies) == (True, None)
