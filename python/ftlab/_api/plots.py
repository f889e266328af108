"""One figure, from runs that have been made."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ftlab._errors import InputError
from ftlab._files.outputs import StrPath, check_outputs, save

if TYPE_CHECKING:
    import altair as alt

    from ftlab._sweep.measured import Measured

COLUMN_INCHES = 3.3
Names = str | Iterable[str] | None


class Plottable:
    def _runs(self, axes: Sequence[str]) -> "Measured":
        """`axes` are the settings that the figure names."""
        raise NotImplementedError

    def plot(
        self,
        x: str | None = None,
        y: Names = None,
        by: Names = None,
        *,
        baseline: str | None = None,
        where: Mapping[str, Any] | None = None,
        width: float = COLUMN_INCHES,
        out: StrPath | None = None,
    ) -> "alt.LayerChart | alt.VConcatChart":
        """One figure, as an Altair chart. The arguments are those of `ftlab.plot`."""
        return drawn(self._runs, [], x, y, by, baseline, where, width, out, _warn)


def plot(
    results: StrPath | Iterable[StrPath] | Iterable[Mapping[str, Any]] | Plottable,
    x: str | None = None,
    y: Names = None,
    by: Names = None,
    *,
    baseline: str | None = None,
    where: Mapping[str, Any] | None = None,
    width: float = COLUMN_INCHES,
    out: StrPath | None = None,
) -> "alt.LayerChart | alt.VConcatChart":
    """One figure for a paper, as `ftlab plot` makes it, as an Altair chart to edit.

    Args:
        results: A sweep's folder, files that `--json` wrote, a `Sweep`, or results.
        x: A setting, `ftl`, `trace` or a metric; the first swept setting if left out.
        y: A metric, or several for a panel each; mean latency if left out.
        by: What gets a line each. Whatever else varies gets one too, and a trace gets a panel.
        baseline: A scheme or `KEY=VALUE`, to plot ratios to it.
        where: Keeps only the runs with these values, as in `{"ftl": ["page", "dftl"]}`.
        width: In inches.
        out: A PDF, SVG or PNG file to write.

    Raises:
        InputError: The results can't be read, or have nothing to show for these names.
    """
    return drawn(*opened(results), x, y, by, baseline, where, width, out, _warn)


def _warn(text: str) -> None:
    warnings.warn(text, RuntimeWarning, stacklevel=4)


def opened(results: Any) -> tuple[Callable[[Sequence[str]], "Measured"], list[StrPath]]:
    """What gives the runs, and the files that it reads."""
    from ftlab._sweep import measured

    if isinstance(results, Plottable):
        return results._runs, []
    is_one = isinstance(results, str | os.PathLike | Mapping) or not isinstance(results, Iterable)
    items = [results] if is_one else list(results)
    if all(isinstance(item, Mapping) and "config" in item for item in items):
        return lambda axes: measured.of_results(items, axes), []
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError("plot takes a sweep's folder, files that --json wrote, or results")
    return lambda axes: measured.of_files(items, axes), [p for p in items if Path(p).is_file()]


def drawn(
    runs: Callable[[Sequence[str]], "Measured"],
    inputs: Sequence[StrPath],
    x: str | None,
    y: Names,
    by: Names,
    baseline: str | None,
    where: Mapping[str, Any] | None,
    width: float,
    out: StrPath | None,
    notify: Callable[[str], None],
) -> "alt.LayerChart | alt.VConcatChart":
    from ftlab._report import convert, paper, paper_points

    kind = Path(out).suffix.lower()[1:] if isinstance(out, str | os.PathLike) else None
    if out is not None and kind not in convert.KINDS:
        raise InputError(
            f"the figure file can't be {str(out)!r:.80}; name a .pdf, .svg or .png file"
        )
    check_outputs({"figure": out}, inputs)
    if isinstance(width, bool) or not isinstance(width, int | float) or not 2 <= width <= 20:
        raise InputError(f"the width can't be {width!r:.60}: it takes inches, from 2 to 20")
    plotted = paper_points.chosen(runs, x, y, by, baseline, where or {})
    chart = paper.chart(plotted, width)
    for note in plotted.notes:
        notify(note)
    if out is not None and kind:
        content = convert.figure(chart.to_dict(), kind, width)
        save("figure", out, lambda partial: partial.write_bytes(content))
    return chart
