"""A study, and then its report."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ftlab._api.plots import Plottable
from ftlab._engine.jobs import Progress
from ftlab._errors import InputError
from ftlab._files.outputs import StrPath, save
from ftlab._sweep import choices, result
from ftlab._sweep.driver import conduct
from ftlab._sweep.study import load

if TYPE_CHECKING:
    from ftlab._sweep.measured import Measured


class Sweep(result.Sweep, Plottable):
    """A study's runs, as `ftlab.sweep` returns them. Printing it gives the summary.

    Attributes:
        results: The whole result of each run that succeeded, in the table's order.
        varied: For each of those, its `trace`, `ftl`, swept values and `seed`.
        failures: The same for each run that failed, with its `error`.
    """

    def _runs(self, axes: Sequence[str]) -> "Measured":
        return self._measured


def sweep(
    study: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: StrPath | None = None,
    aged: StrPath | None = None,
    baseline: str | None = None,
    metrics: choices.Metrics = None,
) -> Sweep:
    """Run every trace, scheme, setting and seed of a study, as `ftlab sweep` does.

    A run that fails raises nothing: it is in `failures`, and the sweep gives a `RuntimeWarning`.
    A report that fails gives one too.

    Args:
        study: A TOML file, or a mapping with the same keys, whose traces may be anything that
            `simulate` takes.
        out: A folder for the tables and the saved runs, which a later sweep takes up again.
        jobs: The most runs at once; as many as the cores and the memory allow if left out.
        scheduler: The address of a Dask scheduler, whose workers then do the runs.
        report: An HTML file to write.
        aged: A folder for the drives of `steady.shared`, in place of one in `out`.
        baseline: A scheme's label, or a swept `KEY=VALUE`, to give ratios to.
        metrics: The result's fields that the table and the report show, by dotted name.

    Raises:
        InputError: The study, the folder or the cluster can't be used. Nothing has run.
    """

    def notify(text: str) -> None:
        warnings.warn(text, RuntimeWarning, stacklevel=2)

    done, report_error = sweep_and_report(
        study, out, jobs, scheduler, report, notify, aged=aged, baseline=baseline, metrics=metrics
    )
    if report_error:
        warnings.warn(str(report_error), RuntimeWarning, stacklevel=2)
    if done.failures:
        total = len(done.failures) + len(done.results)
        text = f"{len(done.failures)} of {total} runs failed; first: {done.failures[0]['error']}"
        warnings.warn(text, RuntimeWarning, stacklevel=2)
    return done


def sweep_and_report(
    source: StrPath | Mapping[str, Any],
    out: StrPath | None,
    jobs: int | None,
    scheduler: str | None,
    report: StrPath | None,
    notify: Callable[[str], None],
    progress: Progress | None = None,
    command: Sequence[str] | None = None,
    *,
    aged: StrPath | None = None,
    baseline: str | None = None,
    metrics: choices.Metrics = None,
) -> tuple[Sweep, OSError | None]:
    """The sweep, and why its report could not be written, which must not cost the sweep."""
    study = load(source)
    if baseline is not None:
        choices.among(baseline, {a: [c.label for c in cases] for a, cases in study.axes.items()})
        if taken := study.axes.keys() & choices.RATIOS:
            raise InputError(f"a baseline adds the column {min(taken)}; rename that in the study")
    chosen = choices.metrics_of(metrics)
    make = partial(Sweep, baseline=baseline, metrics=chosen)
    done = conduct(study, out, jobs, scheduler, report, notify, progress, aged, make)

    def write_report(path: Path) -> None:
        from ftlab._report import sweep_repeat, write_sweep

        repeat = sweep_repeat.blocks(study, source, command, baseline=baseline, metrics=chosen)
        write_sweep(
            done.results, done.varied, done.failures, path, study.title, repeat, done._shown
        )

    try:
        if report is not None:
            save("report", report, write_report)
    except OSError as error:
        return done, error
    return done, None
