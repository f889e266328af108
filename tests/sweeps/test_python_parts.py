"""Parts named as FILE.py:name, and runs that are made only once."""

import json
import os
from pathlib import Path

import ftlab
import pytest
from helpers import ONE_DIE, SCHEMES, command, command_json, synth, without
from reports.test_report import code
from studies import saved_as, saved_runs, small

POLICIES = """
from dataclasses import dataclass

CALLS = []

def oldest(blocks):
    return min(blocks, key=lambda block: block.order)

@dataclass
class Fresh:
    is_used: bool = False

    def __call__(self, blocks):
        # Only the very first choice of a run is an odd one.
        is_first = not self.is_used and not CALLS
        self.is_used = True
        CALLS.append(1)
        return blocks[-1] if is_first else oldest(blocks)

def hot(page):
    return False

def broken(blocks):
    return {}["mine"]

NUMBER = 3

class Halves:
    streams = 2

    def place_write(self, page):
        return page.logical % 2

    place_copy = place_write
"""
WRITES = {"workload.requests": 2000, "workload.read_ratio": 0}


@pytest.fixture(autouse=True)
def policies(in_empty_folder):
    Path("p.py").write_text(POLICIES)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_the_command_line(encoding):
    Path("my p.py").write_text(POLICIES, encoding, newline="\r\n")
    device = saved_as("ssd.toml", ONE_DIE | WRITES)
    own = command_json("run", "synth:uniform", "--device", device, "--set=gc.victim=my p.py:oldest")
    assert own["flash"] == synth({**WRITES, "gc.victim": "fifo"})["flash"] != synth(WRITES)["flash"]
    assert own["config"]["gc"]["victim"] == "python:my p.py:oldest"
    [line] = code([own], None)
    assert "--set 'gc.victim=my p.py:oldest'" in line


def test_any_part_that_the_engine_takes():
    own = synth({**WRITES, "gc.separation": "p.py:hot"})
    assert own["flash"] == synth({**WRITES, "gc.separation": lambda page: False})["flash"]
    [placed] = ftlab.sweep(small(settings={"placement.policy": "p.py:Halves"}), jobs=1).results
    assert all(stream["host_pages"] for stream in placed["placement"]["streams"][:2])
    with pytest.raises(ftlab.InputError, match=r"gc\.unit can't be a"):
        synth({"gc.unit": "p.py:hot"})


def test_each_run_has_its_own_object_and_variables():
    settings = {**WRITES, "gc.victim": "p.py:Fresh"}
    _, second = ftlab.compare("synth:uniform", "dftl,page", ONE_DIE, settings)
    assert second["flash"] == synth(settings)["flash"]
    assert second["flash"] != synth({**WRITES, "gc.victim": "fifo"})["flash"]


def test_a_device_or_result_runs_no_code():
    Path("evil.py").write_text("open('ran', 'w')\ndef f(blocks): return blocks[0]")
    result = synth({"workload.requests": 9})
    for value in ("evil.py:f", "python:evil.py:f"):
        result["config"]["gc"]["victim"] = value
        Path("r.json").write_text(json.dumps(result))
        for device in ("r.json", saved_as("d.toml", {"gc.victim": value}), result["config"]):
            with pytest.raises(ftlab.InputError, match=r"gc\.victim"):
                ftlab.simulate("synth:uniform", device=device)
            with pytest.raises(ftlab.InputError, match=r"gc\.victim"):
                ftlab.sweep(small(device=device))
        ftlab.plot("r.json", "gc.victim")
    assert not Path("ran").exists()


def test_a_study_runs_again_when_the_file_or_what_it_imports_is_edited():
    def sweep():
        done = ftlab.sweep("study/s.toml", "out", jobs=1)
        return done._made, done.results[1]["flash"] == done.results[0]["flash"]

    Path("study").mkdir()
    text = "import key_of\ndef f(blocks): return min(blocks, key=key_of.key)\n"
    Path("study/p.py").write_text(text)
    helper = Path("study/key_of.py")
    helper.write_text("def key(block): return block.order")
    saved_as("study/s.toml", small(settings=WRITES, sweep={"gc.victim": ["fifo", "p.py:f"]}))
    assert [sweep(), sweep()] == [(2, True), (0, True)]
    Path("study/p.py").write_text(text + "# edited")
    assert sweep() == (1, True)
    # Python's own cache would not notice this edit.
    before = helper.stat()
    helper.write_text("def key(block): return block.live ")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert sweep() == (1, False)


@pytest.mark.parametrize(
    ("value", "text", "message"),
    [
        ("p.py", None, "as FILE.py:NAME"),
        ("lost.py:f", None, "there is no file"),
        ("p.py:oldst", None, "did you mean oldest"),
        ("p.py:NUMBER", None, "no function or class NUMBER"),
        ("p.py:broken", None, r"p\.py, line 24: KeyError: 'mine'"),
        ("p.py:f", "\ndef f(:", r"p\.py, line 2: not valid Python"),
        ("p.py:f", "import no_such_module", "line 1: ModuleNotFoundError"),
        ("p.py:f", "raise SystemExit(0)", "__main__"),
        ("p.py:f", "def f(): pass", r"p\.py:f: TypeError"),
    ],
)
def test_a_mistake_names_its_place(value, text, message):
    Path("p.py").write_text(text or POLICIES)
    with pytest.raises(ftlab.InputError, match=message):
        synth({**WRITES, "gc.victim": value})


def test_a_failing_policy_fails_only_its_own_runs():
    saved_as("s.toml", small(settings=WRITES, sweep={"gc.victim": ["fifo", "p.py:broken"]}))
    done = command("sweep", "s.toml", "--out", "out", "--jobs", 1)
    assert (done.returncode, len(saved_runs("out"))) == (1, 1)
    assert "line 24: KeyError" in done.stderr


def test_runs_that_differ_in_unused_settings_are_made_once_and_stay_true():
    cases = [{"label": "plain"}] + [
        {"label": size, "settings": {"mapping.cache": size, "gc.victim": victim}}
        for size, victim in [("16KiB", "greedy"), ("32KiB", "greedy"), ("64KiB", "p.py:oldest")]
    ]
    settings = {"workload.requests": 1200, "workload.read_ratio": 0}
    study = small(ftls=["page", "dftl", "fast"], sweep={"case": cases}, settings=settings)
    done = ftlab.sweep(study, "out", jobs=1)
    # page uses the victim policy, dftl both settings, and fast neither.
    assert len(saved_runs("out")) == 2 + 4 + 1
    assert str(done).startswith("12 runs: 7 new, 5 reused")
    for varied, result in zip(done.varied, done.results, strict=True):
        [own] = (case.get("settings", {}) for case in cases if case["label"] == varied["case"])
        assert without(result, "perf") == without(synth(settings | own, varied["ftl"]), "perf")


@pytest.mark.parametrize("ftl", SCHEMES)
def test_the_settings_that_are_called_unused_change_no_figure(ftl):
    changes = {
        "mapping": {"cache": "32KiB", "entry_size": 16, "prefetch": 3, "eviction": "lru"},
        "gc": {"victim": "fifo", "separation": "copies", "threshold": 0.3, "choices": 2},
        "hybrid": {"log_share": 0.1, "group_blocks": 2},
        "parallel": {"window": 2},
        "pcm": {"read": "9us"},
        "buffer": {"access": "9us"},
    }
    few = {"workload.requests": 1000, "workload.read_ratio": 0.1}
    whole = synth(few | changes, ftl)
    unused = [text.split()[0] for text in whole["warnings"] if "has no effect" in text]
    assert unused
    used = {f"{g}.{k}": v for g, group in changes.items() for k, v in group.items()}
    apart = ("config", "perf", "warnings", "warning_codes")
    assert without(synth(few | without(used, *unused), ftl), *apart) == without(whole, *apart)
