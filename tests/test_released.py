"""What users stored with a released version opens whole. Never regenerate these files."""

import json
from pathlib import Path

import ftlab
from helpers import without

RELEASED = Path(__file__).parent / "released"


def kept(old, new):
    """`new`, less the fields that were added since `old`."""
    if isinstance(old, dict):
        return {name: kept(value, new[name]) for name, value in old.items()}
    return new


def test_a_result_of_schema_1_repeats_its_run_with_every_field():
    path = RELEASED / "result-1.json"
    old = without(json.loads(path.read_text()), "version", "perf", "warnings")
    assert kept(old, ftlab.simulate("synth:zipf", device=path)) == old
