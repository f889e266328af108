"""A calibration in words: the device file, and what the command prints."""

import re
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from ftlab import _words as words
from ftlab._calibrate.outcome import Calibration
from ftlab._calibrate.points import FIGURES


def device_file(found: Calibration, names: Sequence[str]) -> str:
    sources = words.one_line(words.listed([Path(name).name for name in names]))
    lines = [
        f"# Made by `ftlab calibrate` from {sources}.",
        "# A value is given by the user, fitted to the measurements, or assumed.",
        "schema = 1",
    ]
    table = ""
    for key, (value, mark) in sorted(found.values.items(), key=lambda item: "." in item[0]):
        own, _, name = key.rpartition(".")
        if own != table:
            lines += ["", f"[{(table := own)}]"]
        line = tomli_w.dumps({name: str(value)}).strip()
        is_bare = re.fullmatch(r"\d+(\.\d+)?|True|False", str(value))
        line = f"{name} = {str(value).lower()}" if is_bare else line
        loose = ", but not pinned down" * (mark == "fitted" and key in found.unpinned)
        lines.append(f"{line} # {mark}{loose}")
    return "\n".join([*lines, ""])


def error_table(found: Calibration) -> list[list[str]]:
    sides = [found.errors(held_out=False), found.errors(held_out=True)]

    def cells(figure: str) -> list[str]:
        shares = [side[figure][kind] for side in sides for kind in ("median", "worst")]
        return ["-" if share is None else f"{share:.1%}" for share in shares]

    head = ["error in", "fit: median", "worst", "held out: median", "worst"]
    shown = [figure for figure in FIGURES if sides[0][figure]["count"]]
    return [head, *([FIGURES[figure].removesuffix(" (µs)"), *cells(figure)] for figure in shown)]


def point_table(found: Calibration, figures: Sequence[str]) -> list[list[str]]:
    rows = [["point", "figure", "measured", "simulated", "error", "when held out"]]
    for point, figure, measured, *values in found.compared:
        if figure in figures:
            errors = ["" if value is None else f"{value / measured - 1:+.1%}" for value in values]
            numbers = map(words.number, (measured, values[0] or 0))
            rows.append(
                [words.shortened(words.one_line(point), 40), FIGURES[figure], *numbers, *errors]
            )
    return rows


def notes(found: Calibration) -> list[str]:
    said = []
    if found.unpinned:
        said.append(
            f"The measurements do not pin down {words.listed(found.unpinned, 20)}. Use --set for "
            "what you know, or add measurements of other kinds, before you trust other workloads."
        )
    reasons: dict[str, list[str]] = {}
    for point in found.left_out:
        reasons.setdefault(point.why, []).append(words.one_line(point.name))
    return said + [f"Left out, as {why}: {words.listed(each, 3)}." for why, each in reasons.items()]


def summary(found: Calibration, figures: Sequence[str]) -> str:
    chosen = [
        [key, str(it.value), it.mark] for key, it in found.values.items() if it.mark != "assumed"
    ]
    parts = [
        words.aligned(point_table(found, figures), 2),
        words.aligned(error_table(found)),
        words.aligned(chosen, 3) if chosen else [],
        notes(found),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)
