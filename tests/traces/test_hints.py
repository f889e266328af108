"""Placement hints in tables and generators, and how long pages live."""

from pathlib import Path

import ftlab
import polars as pl
import pytest
from helpers import ONE_DIE, PAGE, command, spc, trim, write
from trace_helpers import stats


def host_pages(trace, **settings):
    given = {"placement.policy": "hints", **settings}
    result = ftlab.simulate(trace, device=ONE_DIE, settings=given)
    return [stream["host_pages"] for stream in result["placement"]["streams"][:-1]]


def test_a_column_of_hints_is_found_or_named_and_survives_conversion():
    lines = "write,0,4096,2\nwrite,4096,8192,1\nread,0,4096,-\nwrite,0,4096,\nwrite,0,4096,2.0\n"
    Path("own.csv").write_text(f"op,offset,size,Hint\n{lines}")
    Path("other.csv").write_text(f"op,offset,size,ruh\n{lines}")
    assert host_pages("own.csv") == [1, 2, 2]
    assert host_pages("own.csv", **{"trace.columns": "hint=none"}) == [5]
    assert host_pages("other.csv", **{"trace.columns": "hint=ruh"}) == [1, 2, 2]
    assert command("trace", "convert", "own.csv", "-o", "t.parquet").returncode == 0
    assert host_pages("t.parquet") == [1, 2, 2]
    assert (
        "spc has no hints: wrote 3" in command("trace", "convert", "own.csv", "-o", "t.spc").stderr
    )


@pytest.mark.parametrize("cell", ["251", "-1", "hot", "1.5"])
def test_a_bad_hint_is_named(cell):
    Path("t.csv").write_text(f"op,offset,size,hint\nwrite,0,4096,1\nwrite,0,4096,{cell}\n")
    with pytest.raises(ftlab.InputError, match=r"line 3: field 4 \(hint\).*from 0 to 250"):
        host_pages("t.csv")


def generated(name, *settings):
    words = [word for each in settings for word in ("--set", f"workload.{each}")]
    done = command(
        "trace", "generate", name, "--set", "workload.span=4000KiB", *words, "-o", "t.parquet"
    )
    assert done.returncode == 0, done.stderr
    return pl.read_parquet("t.parquet")


def test_hot_writes_are_marked_and_a_share_of_all_wrongly():
    plain = generated("hot-cold")
    marked = generated("hot-cold", "hint=1", "hot_hint=2", "wrong_hints=0.1")
    assert marked.drop("hint").equals(plain)
    writes = marked.filter(op="write")
    for is_hot, right in ((True, 2), (False, 1)):
        hints = writes.filter((pl.col("offset") < 200 * PAGE) == is_hot)["hint"]
        assert (hints == 3 - right).mean() == pytest.approx(0.1, abs=0.01)
        assert set(hints) == {1, 2}


def test_zipfs_most_popular_ranks_are_hot():
    settings = {"hot_hint": 1, "hot_share": 0.01, "zipf_exponent": 1, "span": 1000 * PAGE}
    cold, hot = host_pages("synth:zipf", workload=settings, **{"timing.enabled": False})
    ten, all_ranks = (sum(1 / rank for rank in range(1, top + 1)) for top in (10, 1000))
    assert hot / (hot + cold) == pytest.approx(ten / all_ranks, abs=0.01)


def test_each_phase_has_its_own_hint():
    phases = "sequential requests=3 hint=2; uniform requests=5"
    assert host_pages("synth:phases", workload={"phases": phases, "read_ratio": 0}) == [5, 0, 3]


def test_how_long_pages_live():
    # Of eight pages written, two die after 1 more write, one after 2, and one after 5.
    requests = [write(0), write(0), write(1), write(2), write(1), write(3), trim(2, 0.5)]
    Path("t.spc").write_text(spc([*requests, write(0), write(4), trim(0)]))
    found = [tuple(point.values()) for point in stats("t.spc")["page_lifetimes"]]
    assert found == [(n, n * PAGE, dead / 8) for n, dead in [(1, 2), (2, 3), (4, 3), (8, 4)]]
    assert "32 KiB of writes" in command("trace", "stats", "t.spc").stdout
