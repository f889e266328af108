"""What a job file's options mean, and the forms in which people save one."""

from itertools import pairwise
from pathlib import Path
from statistics import mean, stdev

import ftlab
import pytest
from helpers import ONE_DIE, PAGE, READ, REPOSITORY, WRITE, command, without
from job_helpers import FOUR_DIES, job_file, logged, simulate

MS, MIB = 1_000_000, 1 << 20
SHARED = REPOSITORY.parent / "shared" / "drives" / "jobs"


def column(run, name, volume=None):
    return [row[name] for row in run.requests if volume in (None, row["volume"])]


def most_at_once(run):
    times = list(zip(column(run, "start_ns"), column(run, "finish_ns"), strict=True))
    return max(sum(start <= now < finish for start, finish in times) for now, _ in times)


@pytest.mark.parametrize(
    ("options", "depth"),
    [
        ("iodepth=8", 1),
        ("iodepth=8 ioengine=sync", 1),
        ("iodepth=8 ioengine=sync io_submit_mode=offload", 8),
        ("iodepth=8 ioengine=libaio", 8),
        ("iodepth=24 ioengine=io_uring numjobs=2", 48),
        ("iodepth=8 ioengine=libaio thinktime=1 thinktime_blocks=3", 3),
    ],
)
def test_depth(options, depth):
    assert most_at_once(logged(f"[a] size=400k {options}")) == depth


def test_a_depth_that_the_user_gives_the_drive_is_kept():
    assert (
        most_at_once(logged("[a] size=400k iodepth=64 ioengine=aio", {"host.queue_depth": 5})) == 5
    )


@pytest.mark.parametrize(
    ("options", "arrivals"),
    [
        ("size=12k", [0, READ, 2 * READ]),
        ("size=12k rate_iops=500", [0, 2 * MS, 4 * MS]),
        ("size=12k rate=4000k", [0, MS, 2 * MS]),
        ("size=12k thinktime=1000", [0, MS + READ, 2 * (MS + READ)]),
        ("size=12k thinktime=1ms thinktime_blocks=2", [0, READ, 2 * READ + MS]),
        ("size=8k startdelay=2", [2000 * MS, 2000 * MS + READ]),
        ("size=1m runtime=150us", [0, READ, 2 * READ]),
        ("size=4k runtime=150us", [0]),
        ("size=4k runtime=150us time_based", [0, READ, 2 * READ]),
        ("size=4k time_based", [0]),
        ("size=8k ramp_time=100us", [2 * READ, 3 * READ]),
        ("size=4k ramp_time=100us runtime=100us time_based", [2 * READ, 3 * READ]),
        ("size=16k ioengine=aio iodepth=3 iodepth_low=1", [0, 0, 0, 2 * READ]),
    ],
)
def test_when_requests_are_sent(options, arrivals):
    assert column(logged(f"[a] {options}", device=ONE_DIE), "arrival_ns") == arrivals


def test_a_rate_caps_each_direction_by_itself():
    [job] = simulate("[a] rw=randrw rwmixread=90 rate_iops=100 runtime=2 time_based")["tenants"]
    assert (job["host"]["reads"], job["host"]["writes"]) == (200, 200)
    assert job["throughput"]["iops"] == 200


def test_poisson_gaps_are_exponential():
    run = logged("[a] rate_iops=100 rate_process=poisson ioengine=aio iodepth=9 size=16m")
    gaps = [b - a for a, b in pairwise(column(run, "arrival_ns"))]
    assert (mean(gaps), stdev(gaps)) == pytest.approx((10 * MS, 10 * MS), rel=0.07)


def test_a_global_section_holds_for_later_jobs_and_a_stonewall_waits_for_earlier_ones():
    run = logged("[global] size=8k [a] [global] rw=write [b] [c] stonewall [d] size=4k")
    assert [column(run, "op", job) for job in (0, 1, 3)] == [["read"] * 2, ["write"] * 2, ["write"]]
    end = max(column(run, "finish_ns", 0) + column(run, "finish_ns", 1))
    assert [column(run, "arrival_ns", job)[0] for job in range(4)] == [0, 0, end, end]


def test_exitall_ends_the_others():
    result = simulate("[a] size=40k exitall [b] time_based runtime=1h rate_iops=1")
    assert [job["host"]["requests"] for job in result["tenants"]] == [10, 1]


@pytest.mark.parametrize(
    ("text", "regions"),
    [
        ("[a] [b]", [(0, 24), (24, 48)]),
        ("[a] numjobs=3", [(0, 16), (16, 32), (32, 48)]),
        ("[a] filename=x numjobs=2", [(0, 48), (0, 48)]),
        ("[a] filename=x [b] filename=y size=8m", [(8, 48), (0, 8)]),
        ("[a] size=4m [b] size=8m", [(0, 4), (4, 12)]),
        ("[global] filename=x size=25% [a] [b] offset=50%", [(0, 12), (24, 36)]),
        ("[a] filename=x size=50% offset_increment=50% numjobs=2", [(0, 24), (24, 48)]),
    ],
)
def test_each_job_has_its_part_of_the_drive(text, regions):
    run = logged(f"[global] bs=1m {text}")
    offsets = [column(run, "offset", job) for job in range(len(regions))]
    assert [(min(own) / MIB, max(own) / MIB + 1) for own in offsets] == regions


def test_the_drive_grows_for_a_large_job_unless_it_has_a_size():
    text, settings = "[a] size=2g number_ios=1", {"precondition": "fill"}
    assert simulate(text, settings, "default")["device"]["capacity_bytes"] >= 2 << 30
    with pytest.raises(ftlab.InputError, match=r"jobs.fio needs 2.*\n.*trace.fit=grow"):
        simulate(text)


@pytest.mark.parametrize(("more", "repeats"), [("", True), ("randrepeat=0", False)])
def test_loops_repeat_one_order_and_the_result_says_so(more, repeats):
    run = logged(f"[a] rw=randwrite size=400k loops=2 {more}")
    offsets = column(run, "offset")
    assert sorted(offsets[:100]) == sorted(offsets[100:]) == list(range(0, 100 * PAGE, PAGE))
    assert (offsets[:100] == offsets[100:]) == repeats
    assert ("repeated-writes" in run.result["warning_codes"]) == repeats


def test_a_long_job_is_shortened():
    text = "[global] time_based runtime=1000 rate_iops=100 ramp_time=1 [a] [b] [c] stonewall"
    for settings in ({"trace.limit": 100}, {"trace.duration": "500ms"}):
        result = simulate(text, settings)
        assert [job["host"]["requests"] for job in result["tenants"]] == [50, 50, 0]
        assert result["warning_codes"] == ["left-out"]


def test_a_later_ramp_is_unreported_and_leaves_write_amplification_true():
    result = simulate("[global] rw=write size=40k ramp_time=5ms stonewall [a] [b]", device=ONE_DIE)
    assert [job["host"]["writes"] for job in result["tenants"]] == [10, 10]
    assert result["tenants"][1]["throughput"]["span_s"] == pytest.approx(
        (20 * WRITE - 5 * MS) / 1e9
    )
    assert (result["host"]["writes"], result["flash"]["programs"]["total"]) == (20, 30)
    assert result["write_amplification"] == 1


def test_a_timed_job_whose_requests_take_no_time_ends():
    assert simulate("[a] rw=trim time_based runtime=1ms")["host"]["trims"] == 1000


def test_without_a_clock():
    untimed = {"timing.enabled": False}
    result = simulate("[a] rw=write size=1m rate_iops=1 runtime=1", untimed)
    assert (result["host"]["writes"], result["tenants"][0]["throughput"]["iops"]) == (256, None)
    assert "untimed" in result["warning_codes"]
    with pytest.raises(ftlab.InputError, match=r"trace\.limit"):
        simulate("[a] time_based runtime=1", untimed)


def test_sync_writes_pass_a_buffer():
    buffered = {"buffer.size": "1MiB"}
    programs = [
        simulate(f"[a] rw=write size=40k {option}", buffered)["flash"]["programs"]["total"]
        for option in ("", "sync=1", "fsync=4", "end_fsync=1")
    ]
    assert programs == [0, 10, 8, 10]


@pytest.mark.parametrize(
    ("pattern", "options"), [("uniform", "norandommap"), ("shuffled", "randrepeat=0")]
)
def test_the_drive_is_aged_as_on_a_generator(pattern, options):
    aged = {"precondition": "auto"}
    jobs = simulate(f"[a] rw=randwrite {options} [b] rw=randread filename=a.0.0", aged)
    writes = {**aged, "workload.read_ratio": 0, "workload.requests": 12288}
    generated = ftlab.simulate(f"synth:{pattern}", "page", FOUR_DIES, writes)
    assert jobs["precondition"]["method"] == "trace"
    assert jobs["write_amplification"] == pytest.approx(generated["write_amplification"], rel=0.04)


def test_nothing_is_run_or_opened_and_the_heading_tells_of_direct():
    Path("data").write_text("mine")
    text = (
        "[a]\nrw=write\nsize=4k\nfilename=data\nexec_prerun=touch ran\nwrite_bw_log=log\nthread\n"
    )
    Path("jobs.fio").write_text(text)
    done = command("run", "jobs.fio", "--format", "fio", "--set", "precondition=fill")
    assert "direct=0 runs as direct" in done.stdout
    assert {path.name for path in Path().iterdir()} == {"data", "jobs.fio"}
    assert Path("data").read_text() == "mine"
    assert "direct=0" not in str(simulate("[a] size=4k direct=1"))


def test_variables_and_includes(monkeypatch):
    monkeypatch.setenv("JOB_BLOCK", "8k")
    Path("in").mkdir()
    Path("in/common").write_text("bs=${JOB_BLOCK}\nfilename=${JOB_DEVICE}\n")
    Path("in/main").write_text("[a]\ninclude common\nsize=4*$pagesize\n")
    host = ftlab.simulate("in/main", "page", FOUR_DIES)["host"]
    assert (host["reads"], host["bytes_read"]) == (2, 4 * PAGE)


CLEAN = "; a test\n[global]\nrw=randrw\n\n[café]\nbs=8k\nsize=1m\n"
SAVED = {
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "latin": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "spaced": CLEAN.replace("=", " = ").replace("\n", " \t\n\xa0 ").encode(),
    "commented": CLEAN.replace("\n", " # why\n").strip().encode(),
    "capitals": CLEAN.replace("8k", '"8KB"').replace("rw", "RW").replace("gl", "Gl").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(form):
    results = []
    for saved in (CLEAN.encode(), SAVED[form]):
        Path("saved.txt").write_bytes(saved)
        results.append(without(ftlab.simulate("saved.txt", "page", FOUR_DIES), "perf"))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a] zonemode=zbd", "line 2: 'zonemode=zbd' would shape"),
        ("[a] verify=md5", "line 2: 'verify=md5'"),
        ("[a] nrfiles=4", "'nrfiles=4'"),
        ("[a] filename=x:y", "one file"),
        ("[a] ioengine=cpuio", "ioengine can't be 'cpuio'"),
        ("[a] iodpeth=4", "did you mean iodepth"),
        ("[a] size=1.5g", "line 2: size can't be '1.5g'"),
        ("[a] bs=0", "bs can't be"),
        ("[a] bs", "bs has no value"),
        ("[a] bs=${JOB_UNSET}", "variable is not set"),
        ("[a] numjobs=$ncpus", "write the number"),
        ("[a] numjobs=60000 [b] numjobs=60000", "line 3: job 'b' takes the file past"),
        ("[a] random_distribution=zipf:1.0", "but not 1"),
        ("[a] random_distribution=zoned:60/10:30/90", "add up to 100"),
        ("[a] bssplit=4k/60:8k/60", "add up to 100"),
        ("[a] rate=1m rate_iops=5", "keep one"),
        ("[a] size=4k bs=8k", "line 1: job 'a' has a region of 4"),
        ("rw=read [a]", "line 1: 'rw=read' is in no section"),
        ("[a] [b", "line 2: a section"),
        ("[global] rw=read", "has no job"),
        ("", "has no job"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ftlab.InputError, match=f"jobs.fio.*{message}"):
        simulate(text)


def test_bad_includes_and_a_huge_file():
    Path("loop").write_text("include loop\n")
    for text, message in [
        ("include loop", "includes itself"),
        ("include none", "can't read none"),
        ("include .", "not a plain file"),
        ("include jobs.fio", "can't hold a section"),
        ("thread\n" * 200_000, "1 MiB"),
    ]:
        Path("jobs.fio").write_text(f"[a]\n{text}\n")
        with pytest.raises(ftlab.InputError, match=message):
            ftlab.simulate("jobs.fio")


def test_settings_and_commands_that_need_a_trace_say_so():
    for key, value in {"trace.speed": 2, "host.replay": "closed", "host.depths": 4}.items():
        [warning] = simulate("[a] size=4k", {key: value})["warnings"]
        assert warning.startswith(f"{key} was set")
    assert "--requests" in command("trace", "stats", job_file("[a]")).stderr


@pytest.mark.skipif(not SHARED.exists(), reason="the sample job files are not in ../shared")
def test_real_job_files():
    for path in SHARED.glob("*.fio"):
        if "zbd" in path.name:
            with pytest.raises(ftlab.InputError, match="zonemode=zbd"):
                ftlab.simulate(path)
        else:
            result = ftlab.simulate(path, "page", FOUR_DIES, {"trace.limit": 2000}, verify=True)
            assert result["host"]["requests"] == 2000


@pytest.mark.parametrize(
    ("options", "policy", "pages"),
    [
        ("fdp=1 [a] plids=1 [b] fdp_pli=0,2-3", "hints", [4, 12, 4, 4]),
        ("dataplacement=fdp [a] [b] fdp=0", "hints", [15, 3, 3, 3]),
        ("[a] [b] size=4k", "tenants", [12, 1]),
    ],
)
def test_placement_identifiers_and_jobs_choose_streams(options, policy, pages):
    result = simulate(f"[global] rw=write size=48k {options}", {"placement.policy": policy})
    streams = result["placement"]["streams"]
    assert [stream["host_pages"] for stream in streams[: len(pages)]] == pages


def test_placement_that_the_drive_does_not_follow_is_named():
    assert "placement.policy=hints" in simulate("[a] rw=write size=4k fdp=1")["warnings"][0]
    with pytest.raises(ftlab.InputError, match="can't foresee"):
        simulate("[a] rw=write", {"placement.policy": "oracle"})


def test_ageing_is_not_held_up_by_a_job_of_endless_trims():
    text = "[a] rw=write size=4k [b] rw=randtrim time_based runtime=300d"
    result = simulate(text, {"precondition": "auto", "trace.limit": 2, "steady.rounds": 2})
    assert result["precondition"]["rounds"] == 2
