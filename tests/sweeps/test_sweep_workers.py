"""A study gives the same tables however it is run, and whatever dies on the way."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import ftlab
import polars as pl
import psutil
import pytest
from ftlab._engine import jobs
from ftlab._sweep import local, machine, plan
from ftlab._sweep.store import Store
from helpers import COMMAND, TIMEOUT, command, read, spc, write
from studies import ENDLESS, saved_as, saved_runs, small, tables, until

# It keeps state, which must not pass from one run to the next.
POLICY = """
class EveryOther:
    calls = 0

    def __call__(self, blocks):
        EveryOther.calls += 1
        return min(blocks, key=lambda block: block.live if self.calls % 2 else block.order)
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """2 traces x 2 schemes x 5 caches x 2 policies x 5 seeds."""
    folder = tmp_path_factory.mktemp("study")
    requests = [(read, write, write)[n % 3](n * 389 % 3000) for n in range(1200)]
    (folder / "mixed.spc").write_text(spc(requests))
    (folder / "policy.py").write_text(POLICY)
    victims = ["random", "policy.py:EveryOther"]
    swept = {"mapping.cache": [256, 512, "1KiB", "2KiB", "4KiB"], "gc.victim": victims}
    traces = ["mixed.spc", {"trace": "synth:zipf", "settings": {"workload.requests": 1200}}]
    study = small(traces=traces, ftls=["dftl", "parallel-dftl"], sweep=swept, seeds=5)
    return saved_as(folder / "study.toml", {**study, "settings": {}})


@pytest.fixture(scope="module")
def expected(study):
    done = command("sweep", study, "--out", study.parent / "one", "--jobs", 1)
    assert done.returncode == 0, done.stderr
    frame = pl.read_parquet(study.parent / "one" / "results.parquet")
    assert frame["digest"].n_unique() == frame.height == 200
    assert frame["latency_us.all.mean"].n_unique() > 90
    by_policy = frame.group_by("gc.victim").agg(pl.sum("flash.programs.total"))
    assert by_policy["flash.programs.total"].n_unique() == 2
    return tables(study.parent / "one")


@contextmanager
def started(*args, **options):
    with subprocess.Popen([*map(str, args)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder, workers):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    file = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def dask(*args):
        options = {"cwd": folder, "stderr": subprocess.DEVNULL}
        return stack.enter_context(started(sys.executable, "-m", "dask", *args, *shared, **options))

    with ExitStack() as stack:
        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", folder]
        yield address, scheduler, [dask("worker", address, *options) for _ in range(workers)]


@contextmanager
def client_of(address):
    from distributed import Client

    with Client(address, timeout=TIMEOUT, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), 2) as (address, _, workers):
        with client_of(address) as client:
            client.wait_for_workers(2, TIMEOUT)
        yield address, workers


def after_saving(monkeypatch, count, action):
    saves, save = iter(range(1, 1000)), Store.save

    def counted(*args):
        save(*args)
        if next(saves) == count:
            action()

    monkeypatch.setattr(Store, "save", counted)


def test_two_jobs_give_the_same_tables(study, expected):
    assert command("sweep", study, "--out", "out", "--jobs", 2).returncode == 0
    assert tables("out") == expected


KILLED_MIDWAY = """
import os, signal
from ftlab._cli import main
from ftlab._sweep.store import Store

def save(store, *args, save=Store.save):
    save(store, *args)
    if len(os.listdir("out/runs")) == 70:
        os.kill(os.getpid(), signal.SIGKILL)

Store.save = save
main()
"""


def test_a_killed_sweep_resumes(study, expected):
    killed = [sys.executable, "-c", KILLED_MIDWAY, "sweep", study, "--out", "out", "--jobs", "2"]
    assert subprocess.run(killed, timeout=TIMEOUT).returncode == -signal.SIGKILL
    before = saved_runs("out")
    assert "200 runs: 130 new, 70 reused" in command("sweep", study, "--out", "out").stdout
    assert before.items() < saved_runs("out").items()
    assert tables("out") == expected


def test_dask_gives_the_same_tables(study, expected, cluster):
    done = command("sweep", study, "--out", "out", "--scheduler", cluster[0])
    assert done.returncode == 0, done.stderr
    assert tables("out") == expected
    with client_of(cluster[0]) as client:
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(counts.values()) >= 200
    assert min(counts.values()) > 0


def test_a_cluster_with_another_build_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(plan, "build", lambda: "edited")
    with pytest.raises(ftlab.InputError, match="the sweep has edited; install the same wheel"):
        ftlab.sweep(small(), scheduler=cluster[0])


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
def test_a_cluster_that_cannot_see_the_trace_is_refused(cluster):
    Path("t.spc").write_text(spc([read(0)]))
    with pytest.raises(ftlab.InputError, match=r"the worker can't read /proc/self/cwd/t\.spc"):
        ftlab.sweep(small(traces=["/proc/self/cwd/t.spc"]), scheduler=cluster[0])


def test_an_interrupted_sweep_frees_the_cluster(cluster):
    saved_as("s.toml", small(settings={"workload.requests": ENDLESS}))
    arguments = ["sweep", "s.toml", "--out", "out", "--scheduler", cluster[0]]
    with client_of(cluster[0]) as client, started(*COMMAND, *arguments) as sweep:

        def is_busy():
            return any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

        until(is_busy)
        sweep.terminate()
        assert sweep.wait(TIMEOUT) == 143
        until(lambda: not is_busy())


def test_a_dask_worker_can_be_killed(study, expected, cluster, monkeypatch):
    address, (worker, _) = cluster
    after_saving(monkeypatch, 50, worker.kill)
    # With 40 runs out at a time, at least 110 have yet to start.
    assert not ftlab.sweep(study, "out", jobs=40, scheduler=address).failures
    assert worker.wait(TIMEOUT) == -signal.SIGKILL
    assert tables("out") == expected


def test_a_sweep_waits_for_workers_and_notices_a_lost_scheduler(tmp_path):
    saved_as("s.toml", small())
    with dask_cluster(tmp_path, 0) as (address, scheduler, _):
        arguments = ["sweep", "s.toml", "--out", "out", "--scheduler", address]
        with started(*COMMAND, *arguments, stderr=subprocess.PIPE, text=True) as sweep:
            assert sweep.stderr.readline().startswith("waiting for workers")
            scheduler.kill()
            assert sweep.wait(TIMEOUT) == 1
            assert sweep.stderr.read().startswith(f"error: lost the Dask scheduler at {address}")


def test_an_unreachable_scheduler_is_refused():
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    quickly = {**os.environ, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "200ms"}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        study = saved_as("s.toml", small())
        done = command("sweep", study, "--out", "out", "--scheduler", address, env=quickly)
    assert done.returncode == 2
    assert f"can't reach a Dask scheduler at {address}" in done.stderr


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ftlab.InputError, match="`dask` extra"):
        ftlab.sweep(small(), scheduler="inproc://none")


@contextmanager
def stuck_in_second_run():
    saved_as("s.toml", small(sweep={"workload.requests": [100, ENDLESS, 200]}))
    arguments = ["sweep", "s.toml", "--out", "out", "--jobs", 1]
    with started(*COMMAND, *arguments, stderr=subprocess.PIPE, text=True) as sweep:
        until(lambda: saved_runs("out"))
        [worker] = psutil.Process(sweep.pid).children()
        spent = sum(worker.cpu_times())
        until(lambda: sum(worker.cpu_times()) > spent + 0.1)
        yield sweep, worker


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_stops_the_sweep_and_its_workers(name, status):
    with stuck_in_second_run() as (sweep, worker):
        sweep.send_signal(getattr(signal, name))
        assert sweep.wait(TIMEOUT) == status
        assert sweep.stderr.read().strip() == ""
        until(lambda: has_ended(worker))
    assert len(saved_runs("out")) == 1


def test_a_dead_worker_fails_only_its_own_run():
    with stuck_in_second_run() as (sweep, worker):
        with pytest.raises(ftlab.InputError, match="another sweep is using out"):
            ftlab.sweep(small(), "out")
        worker.kill()
        assert sweep.wait(TIMEOUT) == 1
        assert f"requests={ENDLESS}, seed=1) its worker was killed" in sweep.stderr.read()
    assert pl.read_csv("out/results.csv")["host.requests"].to_list() == [100, None, 200]


def test_a_trace_that_changes_midway_is_not_saved_as_the_old_one(monkeypatch):
    Path("t.spc").write_text(spc([read(0)]))
    after_saving(monkeypatch, 1, lambda: Path("t.spc").write_text(spc([write(0)])))
    with pytest.warns(RuntimeWarning, match="1 of 2 runs failed.*the trace changed"):
        ftlab.sweep(small(traces=["t.spc"], seeds=2), "out", jobs=1)
    assert len(saved_runs("out")) == 1


@pytest.mark.parametrize(("mebibytes", "at_once"), [(1, 1), (700, 2), (10_000, 3)])
def test_runs_share_the_memory(monkeypatch, mebibytes, at_once):
    """Each takes 200 MiB, and 64 MiB for its worker."""
    check = jobs.check

    def as_large(*args):
        return [checked._replace(memory_bytes=200 << 20) for checked in check(*args)]

    monkeypatch.setattr(jobs, "check", as_large)
    monkeypatch.setattr(machine, "memory", lambda: mebibytes << 20)
    together, workers, run = threading.Barrier(at_once), set(), local._Worker.run

    def watched(worker, task):
        workers.add(worker)
        together.wait(TIMEOUT)
        return run(worker, task)

    monkeypatch.setattr(local._Worker, "run", watched)
    assert len(ftlab.sweep(small(seeds=6), jobs=3).results) == 6
    assert len(workers) == at_once


@pytest.mark.skipif(sys.platform != "linux", reason="it sets the affinity")
def test_affinity_and_a_batch_jobs_memory_limit_a_sweep(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1024")
    assert machine.memory() < 1 << 30
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert machine.cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_cluster_shares_aged_drives_through_the_sweeps_folder(tmp_path):
    settings = {"precondition": "steady", "steady.shared": True, "steady.rounds": 1}
    study = small(ftls=["page", "dftl", "hat"], seeds=2, settings=settings)
    ftlab.sweep(study, "here", jobs=1)
    with dask_cluster(tmp_path, 2) as (address, _, _):
        ftlab.sweep(study, "there", scheduler=address)
    assert tables("there") == tables("here")
    assert len(list(Path("there/aged").iterdir())) == 2
