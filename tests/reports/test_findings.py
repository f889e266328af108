"""What a report's findings say of ties, unequal spare and power cuts."""

import re

import ftlab
from ftlab._report.findings import ranking
from reports.test_repeat_it import report  # noqa: F401
from studies import small


def test_a_sweep_tells_what_a_power_cut_lost(report):  # noqa: F811
    # Three writes are acknowledged long before the cut. A buffer still holds them all.
    rows = [(0, "write", page * 4096, 4096) for page in range(3)] + [(10**10, "read", 0, 4096)]
    swept = {"buffer.size": [0, "64KiB"]}
    study = small(traces=[rows], settings={"power.cut_time": "1s"}, sweep=swept)
    done = ftlab.sweep(study, jobs=1, report="r.html")
    assert "lost pages in 1 of 2 set-ups. The most is 3.00 at buffer.size=64KiB." in report["said"]
    assert {"pages lost", "write buffer hit ratio"} < set(report["Table"][-1].head)
    assert "pages lost" in str(done)


def test_equal_figures_share_their_place():
    assert ranking("x", {"a": 2, "c": 3, "b": 3}, str) == (
        "a has the lowest x, 2. For c and b it is 3, which is 50% more."
    )
    assert "Next come c and b, with 3, which is 50% more. It is highest for d" in ranking(
        "x", {"a": 2, "c": 3, "b": 3, "d": 4}, str
    )


def test_of_some_figures_more_is_better():
    said = ranking("life", {"a": 3, "b": 4}, str, highest=True)
    assert said == "b has the highest life, 4. For a it is 3, which is 25% less."


def test_unequal_spare_is_among_the_findings(report):  # noqa: F811
    for ftls, is_said in (("page,block", True), ("page,hat", False)):
        ftlab.compare("synth:zipf", ftls, settings={"workload.requests": 20}, report="r.html")
        said = re.search(r"spare is not equal: it goes from \S+ for block to", report["said"])
        assert bool(said) == is_said == ("spare" in report["said"])
