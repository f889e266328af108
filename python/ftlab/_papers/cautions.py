"""The warnings of the runs behind a figure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ftlab._papers.measure import Row


@dataclass(frozen=True)
class Caution:
    """The first warning of its kind, the run that gave it, and how many runs gave that kind."""

    text: str
    run: dict[str, Any]
    runs: int


def kind_of(warning: str) -> str:
    """Warnings that differ only in their numbers are one kind."""
    return re.sub(r"\d[\w.,]*", "", warning)


def cautions(rows: Sequence[Row]) -> list[Caution]:
    kinds: dict[str, list[tuple[str, Row]]] = {}
    for row in rows:
        for text in row.result.get("warnings", []):
            if _bears(text):
                kinds.setdefault(kind_of(text), []).append((text, row))
    return [
        Caution(text, {k: v for k, v in row.labels.items() if k != "seed"}, 1 + len(others))
        for (text, row), *others in kinds.values()
    ]


def _bears(warning: str) -> bool:
    """A row's basis says if it is a stand-in; and a baseline may ignore its rival's settings."""
    return "stand-in" not in warning and "does not use it" not in warning
