"""What a report says, and that its commands repeat the run."""

import copy
import html
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import ftlab
import pytest
from ftlab import _words as words
from ftlab._engine.quantities import magnitudes
from ftlab._report import colours, repeat
from ftlab._report.costs import over_time
from ftlab._report.findings import findings
from ftlab._report.grid import gather
from ftlab._report.latency import _distribution, latency
from ftlab._report.page import Code
from ftlab._report.runs import named
from ftlab._report.sweep_findings import findings as sweep_findings
from ftlab._report.sweep_plots import sections
from helpers import (
    COMMAND,
    ONE_DIE,
    SCHEMES,
    TIMEOUT,
    WARNINGS,
    read,
    replay,
    spc,
    synth,
    without,
    write,
)


def changed(result, **changes):
    """A copy with other figures, whose paths are written with double underscores."""
    result = copy.deepcopy(dict(result))
    for path, value in changes.items():
        *tables, name = path.split("__")
        table = result
        for part in tables:
            table = table[part]
        table[name] = value
    return result


def said(*results):
    return " ".join(findings(named(results)))


def test_findings_of_a_run_worked_out_by_hand():
    # A read takes 60.24 µs. DFTL first reads each of the two translation pages.
    page, dftl = (replay([read(0), read(2000)], ftl=ftl).result for ftl in ("page", "dftl"))
    text = said(page, dftl)
    assert "page has the lowest mean latency, 60.2 µs." in text
    assert "For dftl it is 120 µs, which is 2.00 times as much." in text
    assert "dftl does 2.00 flash operations a request, and page 1.00." in text
    assert "The largest difference, 1.00 a request, is in map loads." in text
    assert "For dftl, the mapping cache hits 0% of look-ups." in text
    assert "No write was counted" in text
    assert "no part is busy throughout" in text
    assert "percentile" not in text


def test_a_near_tie_names_no_winner():
    base = synth()
    a, b, c = (
        changed(base, ftl=ftl, latency_us__all__mean=mean)
        for ftl, mean in (("a", 1000.0), ("b", 1005.0), ("c", 1500.0))
    )
    assert "Mean latency is 1.00 ms for all, to within 1%." in said(a, b)
    text = said(c, b, a)
    assert "a and b share the lowest mean latency, 1.00 ms, to within 1%" in text
    assert "For c it is 1.50 ms, which is 50% more" in text
    # All three did the same flash work.
    assert "their number does not explain the gap" in text


def test_the_bottleneck_is_the_part_that_is_saturated():
    closed = {"host.replay": "closed", "workload.read_ratio": 1}
    assert "The bottleneck is the dies" in said(synth(closed))
    assert "The bottleneck is the controller" in said(synth({**closed, "timing.command": "1ms"}))
    burst = synth({"workload": {"rate": 100_000, "requests": 50}, "host.queue_depth": 1})
    assert "queued in the host" in said(burst)


def test_an_untimed_run_claims_nothing_about_time():
    text = said(*(synth({"timing.enabled": False}, ftl) for ftl in ("page", "dftl")))
    assert "Timing was off" in text
    assert "page has the lowest write amplification" in text
    assert not re.search("µs|ms|busy|lowest mean", text)


def test_runs_of_one_scheme_are_named_by_what_differs():
    greedy, fifo = synth(), synth({"gc.victim": "fifo"})
    assert list(named([greedy, fifo, synth(ftl="dftl")])) == [
        "page gc.victim=greedy",
        "page gc.victim=fifo",
        "dftl",
    ]
    assert list(named([greedy, greedy])) == ["page #1", "page #2"]
    assert said(greedy, synth(pattern="zipf")).startswith("These runs did not all serve the same")


def test_the_tail_ends_at_the_slowest_request():
    # 99 reads of 60.24 µs, and a write of 510.24 µs.
    result = replay([*(read(n) for n in range(99)), write(0)]).result
    tail = _distribution(result, "all", is_tail=True)
    assert tail[0] == pytest.approx((60.24, 1), rel=0.002)
    assert tail[-1] == pytest.approx((510.24, 0.01), rel=0.002)
    assert min(share for _, share in tail) == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (words.duration(999.7), "1.00 ms"),
        (words.duration(0.115), "0.115 µs"),
        (words.duration(12_345_678), "12.3 s"),
        (words.number(99.96), "100"),
        (words.number(12345.6), "12,346"),
        (words.percent(0.99999), ">99.9%"),
        (words.percent(0.00001), "<0.1%"),
        (words.percent(1), "100%"),
    ],
)
def test_numbers_round_without_misleading(text, expected):
    assert text == expected


def test_schemes_keep_their_style_and_all_differ():
    labels = [*SCHEMES, "mine", "dftl with prefetch", "dftl gc.victim=fifo"]
    styles = colours.styles(labels)
    assert len({style.colour for style in styles.values()}) == len(labels)
    assert len({(style.shape, style.hollow) for style in styles.values()}) == len(labels)
    assert colours.styles(labels[::-1]) == styles
    for scheme in SCHEMES:
        assert colours.styles([scheme, "other"])[scheme] == styles[scheme]
    assert colours.styles(["page", "mine"])["mine"] == colours.styles(["mine"])["mine"]
    many = colours.styles([f"variant {n}" for n in range(24)])
    assert len({style.colour for style in many.values()}) == 24
    assert len({(style.shape, style.hollow) for style in many.values()}) == 24


def code(results, traces):
    """Saves the device file, and gives the commands."""
    blocks = [block for block in repeat.repeat(named(results), traces) if isinstance(block, Code)]
    Path(blocks[0].file_name).write_text(blocks[0].text, encoding="utf-8")
    return [line for block in blocks[1:] for line in block.text.splitlines()]


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not on the PATH")
@pytest.mark.parametrize("name", ["-a b'$(touch x);.spc", "two\nlines.spc"])
def test_the_commands_repeat_the_runs(name):
    Path(name).write_text(spc([write(n * 37 % 3000) for n in range(1500)]))
    settings = {"mapping.cache": "16KiB", "timing.byte": "333MB/s", "allocation.policy": "static"}
    results = ftlab.compare(name, None, ONE_DIE, settings, verify=True)
    again = {}
    for line in code(results, [name]):
        script = f'ftlab() {{ {shlex.join(COMMAND)} "$@" --json -; }}; {line}'
        done = subprocess.run(["bash", "-c", script], capture_output=True, timeout=TIMEOUT)
        assert done.returncode == 0, done.stderr
        printed = json.loads(done.stdout)
        again |= {r["ftl"]: r for r in (printed if isinstance(printed, list) else [printed])}
    for result in results:
        assert without(again[result["ftl"]], "perf", *WARNINGS) == without(
            result, "perf", *WARNINGS
        )
    assert not Path("x").exists()


def test_a_run_with_a_python_policy_is_repeated_from_python():
    def oldest(blocks):
        return max(blocks, key=lambda block: block.age)

    results = [synth(), synth({"gc.victim": oldest, "seed": 7})]
    _, call = code(results, None)
    again = eval(call, {"ftlab": ftlab, "oldest": oldest})
    assert without(again, "perf") == without(results[1], "perf")


def test_a_power_cut_is_among_the_findings():
    cut = {"power.cut_time": "1s", "workload.read_ratio": 0}
    assert "The power cut lost no page." in said(synth(cut))
    result = synth(cut, "treeftl")
    assert f"lost {result['power_loss']['lost_pages']} pages with treeftl" in said(result)


def test_a_report_needs_a_result():
    with pytest.raises(ftlab.InputError, match="at least one result"):
        ftlab.Comparison().write_report("r.html")
    assert not Path("r.html").exists()


def study(latencies):
    """A grid from the mean latencies of each seed, by scheme and cache size."""
    base = synth({"workload.read_ratio": 1, "workload.requests": 10})
    runs = [
        (changed(base, latency_us__all__mean=mean), ftl, cache, seed)
        for (ftl, cache), means in latencies.items()
        for seed, mean in enumerate(means)
    ]
    varied = [{"trace": "t", "ftl": f, "seed": s, "mapping.cache": c} for _, f, c, s in runs]
    return gather([run[0] for run in runs], varied)


def test_findings_and_intervals_of_a_sweep():
    grid = study(
        {
            ("a", "1MiB"): [50.0, 50.0, 50.0],
            ("a", "64KiB"): [190.0, 200.0, 210.0],
            ("b", "1MiB"): [180.0, 180.0, 180.0],
            ("b", "64KiB"): [180.0, 180.0, 180.0],
        }
    )
    text = " ".join(sweep_findings(grid))
    assert "lowest for a in 1 of 2 comparisons, and for b in 1. In 1 of them, the lowest" in text
    assert "As mapping.cache goes from 64KiB to 1MiB, mean latency falls by 75% for a" in text
    assert "changes by under 1% for b" in text
    # 4.303 x 10 / sqrt(3) = 24.84, which is 12.4% of 200.
    assert "±12.4%" in text
    (section,) = sections(grid, colours.styles(["a", "b"]))
    (rows,) = section.blocks[0].chart.to_dict()["datasets"].values()
    (point,) = (row for row in json.loads(rows) if row["y"] == 200)
    assert (point["x"], point["low"], point["high"]) == pytest.approx((65536, 175.16, 224.84), 1e-4)


def test_no_plot_is_drawn_with_nothing_to_show():
    level = study({(ftl, cache): [9.0] for ftl in "ab" for cache in ("1MiB", "2MiB")})
    assert [section.blocks for section in sections(level, colours.styles(["a", "b"]))] == [[]]

    def titles(settings):
        runs, styles = named([synth(settings)]), colours.styles(["page"])
        blocks = [*latency(runs, styles), *over_time(runs, styles)]
        return {block.title for block in blocks if block.chart is not None}

    both = {"Service against queueing", "Write amplification over time"}
    assert not both & titles({"workload.requests": 100})
    assert both <= titles({"workload.read_ratio": 0, "workload.rate": 50, "host.queue_depth": 1})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["512", "4KiB", "1M", "2MB"], [512, 4096, 1 << 20, 2e6]),
        (["0", "50us", "1.5ms"], [0, 50e-6, 1.5e-3]),
        (["7%", "0.28"], [0.07, 0.28]),
        (["2.5ns", "800MB/s"], None),
        (["auto", "4"], None),
        (["1024", "1KiB"], None),
    ],
)
def test_swept_values_lie_to_scale_when_they_are_of_one_kind(values, expected):
    sizes = magnitudes(values)
    assert (sizes and list(sizes.values())) == (expected and pytest.approx(expected))


def test_a_long_run_of_every_scheme_is_under_5_mb():
    # What grows with a run is bounded: the most intervals, erase counts and slow requests.
    settings = {"workload.requests": 1580, "report.slowest": 1000}
    histogram = [[erases, 1] for erases in range(5000)]
    results = ftlab.compare("synth:zipf", None, ONE_DIE, settings)
    assert len(results[0]["series"]["requests"]) > 95
    ftlab.Comparison(changed(r, wear__histogram=histogram) for r in results).write_report("r.html")
    assert Path("r.html").stat().st_size < 5e6
    text = html.unescape(Path("r.html").read_text(encoding="utf-8"))
    assert all(f'data-series="{scheme}"' in text for scheme in SCHEMES)
