"""A paper's figure, from results, a sweep or its folder."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import altair as alt
import ftlab
import pytest
from helpers import RELEASED, command, synth
from questions.test_baseline import MEAN, seeded
from studies import small

# A read takes timing.read and 10.24 µs. DFTL reads twice.
ONE_READ = [(0, "read", 0, 4096)]
TWICE = "trace,ftl,seed,error,warnings,wear.max\nt,page,1,,,3\nt,page,1,,,4\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    swept = {"timing.read": ["20us", "0.08ms", "50us"], "geometry.spare": [0.25, "30%"]}
    ftlab.sweep(small(traces=[ONE_READ], ftls=["page", "dftl"], sweep=swept), out, jobs=1)
    return out


def marks(chart):
    datasets = chart.to_dict()["datasets"].values()
    return sorted(tuple(row.values()) for rows in datasets for row in rows if "series" in row)


def titles(chart):
    encoding = chart.to_dict()["layer"][-1]["encoding"]
    return encoding["x"]["axis"]["title"], " ".join(encoding["y"]["axis"]["title"])


def test_a_folder_gives_its_figures_with_names_and_units(folder):
    chart = ftlab.plot(folder, "timing.read", "latency_us.read.max", where={"geometry.spare": 0.3})
    assert titles(chart) == ("Page read time (µs)", "Max read latency (µs)")
    assert [mark[:3] for mark in marks(chart)] == [
        (ftl, us, pytest.approx(reads * (us + 10.24)))
        for ftl, reads in (("dftl", 2), ("page", 1))
        for us in (20, 50, 80)
    ]
    edited = chart.properties(title="Mine") + alt.Chart().mark_rule().encode(y=alt.datum(100))
    assert edited.to_dict()["title"] == "Mine"


def test_nothing_is_averaged_but_seeds(folder):
    chart = ftlab.plot(folder, "geometry.spare", by="ftl", baseline="page")
    assert titles(chart) == ("Spare space (%)", "Mean latency, relative to page")
    assert [mark[:3] for mark in marks(chart)] == [
        (f"dftl, {us} µs", spare, 2) for us in (20, 50, 80) for spare in (25, 30)
    ]


def test_intervals_and_overloads():
    runs = seeded({"a": {1: 8.0, 2: 10.0, 3: 12.0}, "b": {1: 5.0}}, b={"overloaded": True})
    with pytest.warns(RuntimeWarning, match="1 of 2 points, where the drive is overloaded"):
        [(_, x, *figures)] = marks(runs.plot())
    assert (x, figures) == ("a", pytest.approx([10, 5.032, 14.968], abs=1e-3))


def test_stored_results_are_told_apart_by_their_settings():
    for spare in (0.25, 0.5):
        result = synth({"geometry.spare": spare, "workload.requests": 9})
        Path(f"{spare}.json").write_text(json.dumps(result), "utf-16")
    chart = ftlab.plot(["0.25.json", "0.5.json"], y="device.capacity_bytes")
    # Of 16 MiB of flash.
    assert [mark[1:3] for mark in marks(chart)] == [(25, 12), (50, 8)]
    assert titles(chart) == ("Spare space (%)", "Capacity (MiB)")
    assert len(marks(ftlab.plot(RELEASED / "result-1.json"))) == 1


def test_any_setting_can_be_an_axis(folder):
    chart = ftlab.plot(folder, "trace.volumes", where={"ftl": "page", "timing.read": "20us"})
    assert [mark[:2] for mark in marks(chart)] == [("25%", "separate"), ("30%", "separate")]


def test_a_released_folder_gives_a_pdf_of_one_column():
    given = ["--x", "geometry.spare", "--y", "latency_us.all.p999", "--out", "f.pdf"]
    done = command("plot", RELEASED / "sweep-1", *given)
    assert done.returncode == 0, done.stderr
    pdf = Path("f.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1]) == pytest.approx(3.3 * 72)
    assert b"/FontFile" in pdf
    assert not re.search(rb"/Subtype\s*/Image", pdf)


def test_long_and_awkward_labels_stay_text_and_shrink_no_type():
    names = [
        "</text>\"'] <script>",
        "a scheme with a very long label that must go on a second line",
    ]
    ftls = [{"ftl": "page", "label": name} for name in names]
    done = ftlab.sweep(small(ftls=ftls, sweep={"timing.read": ["1us", "2us"]}), jobs=1)
    done.plot(y=[MEAN, "wear.max"], out="f.svg")
    root = ElementTree.parse("f.svg").getroot()
    assert root.get("width") == "237.6pt"
    scale = 237.6 / float(root.get("viewBox").split()[2])
    texts = root.findall(".//{*}text")
    assert min(float(text.get("font-size")[:-2]) for text in texts) * scale >= 7
    assert set(names) <= {" ".join(text.itertext()) for text in texts}
    done.plot(out="f.png", width=2)
    assert int.from_bytes(Path("f.png").read_bytes()[16:20], "big") == 2 * 600


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "spare"}, "did you mean geometry.spare"),
        ({"y": "wear.maximum"}, "did you mean wear.m"),
        ({"y": "write_amplification"}, "nothing to plot, since there is no write_amplification"),
        ({"by": "wear.max"}, "by can't be"),
        ({"where": {"ftl": "hat"}}, "hat is not among the runs"),
        ({"out": "f.jpg"}, "name a .pdf, .svg or .png file"),
        ({"width": 84}, "it takes inches"),
    ],
)
def test_a_mistake_makes_no_figure(folder, options, message):
    with pytest.raises(ftlab.InputError, match=message):
        ftlab.plot(folder, **{"out": "f.pdf", **options})
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["r.json", "results.csv", "results.parquet"])
@pytest.mark.parametrize(
    "text", ["", "[]", "[1]", '{"config": {}}', "trace,ftl,\n1", TWICE, "[" * 9]
)
def test_another_file_is_refused_by_name(name, text):
    Path(name).write_text(text)
    with pytest.raises(ftlab.InputError, match=name):
        ftlab.plot(name)
