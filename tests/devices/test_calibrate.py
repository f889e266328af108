"""`ftlab calibrate`, on measurements of a simulated drive."""

import csv
import json
import os
import shutil
import subprocess

import ftlab
import pytest
from helpers import command, command_json
from pytest import approx

KNOWN = {"geometry.capacity": "1GiB", "geometry.spare": 0.2, "gc.paced": True}
HIDDEN = {
    "timing.read": "71us",
    "timing.program": "830us",
    "timing.byte": "620MB/s",
    "timing.latency": "23us",
    "timing.command": "14us",
}
HEAD = "id,rw,read_percent,bs_bytes,iodepth,iops,mean_latency_us"


def measure(device, settings, percent, size, depth):
    given = {"workload.read_ratio": percent / 100, "workload.size": size, "seed": 5}
    given |= {"workload.requests": 30_000, "host.warmup": 5000, "host.queue_depth": depth}
    given |= {"precondition": "steady", "host.replay": "closed"}
    result = ftlab.simulate("synth:uniform", device=device, settings={**settings, **given})
    return result["throughput"]["iops"], result["latency_us"]["read" if percent else "write"][
        "mean"
    ]


def test_a_twin_predicts_other_workloads(tmp_path):
    table, twin, page = (tmp_path / name for name in ("points.csv", "twin.toml", "twin.html"))
    workloads = [(100, 4096, 1), (100, 4096, 8), (100, 4096, 256), (100, 65536, 1), (0, 4096, 1)]
    with table.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(HEAD.split(","))
        for number, work in enumerate([*workloads, (100, 32768, 16), (0, 4096, 16)]):
            rows.writerow([number, "randrw", *work, *measure("default", KNOWN | HIDDEN, *work)])
    known = [word for pair in KNOWN.items() for word in ("--set", "{}={}".format(*pair))]
    outputs = ["--out", twin, "--report", page]
    found = command_json("calibrate", table, "--device", "default", *known, *outputs)

    assert found["fit"]["worst"] < 0.03
    assert found["held_out"]["count"] == 6
    marks = {key: value["mark"] for key, value in found["values"].items()}
    assert (marks["geometry.spare"], marks["timing.program"]) == ("given", "fitted")
    assert "host.bandwidth" in found["unpinned"]
    assert page.read_text().count("<svg") == 2
    for work in [(100, 16384, 4), (70, 4096, 8), (0, 4096, 4)]:
        assert measure(twin, {}, *work)[0] == approx(
            measure("default", KNOWN | HIDDEN, *work)[0], rel=0.03
        )


def test_write_amplification_gives_the_spare(tmp_path):
    # A victim is half live where the flash holds 2 ln 2 times the data, and 1/4 at 4/3 ln 4.
    table = tmp_path / "amplification.csv"
    table.write_text("fill_share,write_amplification\n1,2\n0.75,1.3333\n")
    found = command_json(
        "calibrate", table, "--set", "geometry.capacity=400GB", "--out", tmp_path / "d.toml"
    )
    result = ftlab.simulate(
        "synth:uniform", device=tmp_path / "d.toml", settings={"workload.requests": 1}
    )
    assert result["device"]["effective_spare"] == approx(1 - 1 / 1.3863, rel=0.01)
    assert found["held_out"]["worst"] < 0.01


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "neither fio's JSON output nor a table"),
        (HEAD.replace(",", ";"), "with commas between"),
        (f"{HEAD}\n", "no measurement to fit to"),
        (f"{HEAD}\na,randread,100,4k,1,9000,100", "line 2: bs_bytes is '4k'"),
        (f"{HEAD}\na,randread,100,4096,1,9000,100,5", "line 2 has 8 cells for 7 columns"),
        (f"{HEAD}\na,randread,100,4096,1,nan,100", "iops is 'nan'"),
        (f"{HEAD}\na,reading,100,4096,1,9000,100", "rw is 'reading'"),
        ('{"fio version": "3", "jobs": [{', "line 1"),
        ('{"fio version": "3", "jobs": [{}]}', "--output-format=json"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, said):
    (tmp_path / "m.csv").write_text(text)
    done = command("calibrate", tmp_path / "m.csv", "--out", tmp_path / "d.toml")
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "d.toml").exists()


def test_fios_output_gives_the_jobs_workload():
    from ftlab._calibrate import fio

    side = {"iops": 0, "bw_bytes": 0}
    reads = {"iops": 500, "bw_bytes": 500 * 8192, "lat_ns": {"mean": 8_000_000}}
    options = {"rw": "randread", "iodepth": "4", "ioengine": "libaio", "direct": "1"}
    job = {"jobname": "a", "job options": {"numjobs": "2"}, "read": reads, "write": side}

    def read(jobs, **changes):
        text = json.dumps({"global options": options | changes, "jobs": jobs})
        return next(fio.read("f", f"note: a warning\n{text}"))

    assert (read([job]).depth, read([job]).size, read([job], ioengine="psync").depth) == (
        8,
        8192,
        2,
    )
    assert read([job, job]).depth == 8
    assert read([job, job]).measured == {"throughput": 1000, "mean_latency": 8000}
    assert "host's cache" in read([job], direct="0").why
    assert "host-bound" in read([{**job, "sys_cpu": 99}]).why


@pytest.mark.skipif(not shutil.which("fio"), reason="fio is not installed")
def test_the_shipped_job_needs_a_device_named(tmp_path):
    job = command("calibrate", "--print-job").stdout
    assert "DESTROYS ALL DATA" in job
    (tmp_path / "measure.fio").write_text(job)
    unnamed = {key: value for key, value in os.environ.items() if key != "DESTROY_DEVICE"}
    done = subprocess.run(
        ["fio", "measure.fio"], cwd=tmp_path, env=unnamed, capture_output=True, timeout=60
    )
    assert done.returncode != 0
    assert [path.name for path in tmp_path.iterdir()] == ["measure.fio"]
