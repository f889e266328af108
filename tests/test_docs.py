"""The manual keeps up with the engine."""

import re
import runpy
from pathlib import Path

from helpers import SCHEMES, read, replay, without, write

DOCS = Path(__file__).resolve().parents[1] / "docs"


def names(value):
    if isinstance(value, dict):
        return set(value) | names(list(value.values()))
    return set().union(*map(names, value)) if isinstance(value, list) else set()


def test_the_settings_page_is_current():
    render = runpy.run_path(str(DOCS / "settings.py"))["render"]
    assert (DOCS / "settings.md").read_text(encoding="utf-8") == render(), "run `make docs`"


def test_every_field_and_column_is_described():
    pages = [page for page in DOCS.glob("*.md") if page.name != "settings.md"]
    code = [c for page in pages for c in re.findall(r"`([^`\n]+)`", page.read_text("utf-8"))]
    described = set(re.findall(r"\w+", " ".join(code)))
    for ftl in SCHEMES:
        run = replay([write(0), read(1)], ftl=ftl)
        used = {"config"} | names([without(run.result, "config"), run.requests, run.ops])
        assert used - described == set()
