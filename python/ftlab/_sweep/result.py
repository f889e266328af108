"""What a sweep gives."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from ftlab._results.result import Result
from ftlab._results.summary import drives
from ftlab._sweep import display

if TYPE_CHECKING:
    import polars as pl

    from ftlab._sweep.measured import Measured
    from ftlab._sweep.plan import Run
    from ftlab._sweep.task import Task


class _Results(Sequence[Result]):
    """Unpacked as they are asked for, since a large study's would not fit in memory."""

    def __init__(self, packed: list[tuple[bytes, "Task"]]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | Sequence[Result]:
        if isinstance(index, slice):
            return _Results(self._packed[index])
        packed, task = self._packed[index]
        return task.result(packed)

    def __repr__(self) -> str:
        return f"<{len(self)} results>"


class Sweep:
    """A study's runs and tables. `ftlab.Sweep` adds the plots."""

    def __init__(
        self,
        runs: Sequence["Run"],
        outcomes: dict[str, bytes | str],
        seeds: int,
        made: int,
        baseline: object = None,
        metrics: Sequence[str] = (),
    ) -> None:
        self._seeds, self._made, self._baseline, self._metrics = seeds, made, baseline, metrics
        self._axes = [axis for axis in runs[0].varied if axis != "seed"]
        self._rows: list[tuple[dict[str, Any], str | None, str | None]] = []
        self.varied: list[dict[str, Any]] = []
        self.failures: list[dict[str, Any]] = []
        packed = []
        for varied, task in runs:
            outcome = task if isinstance(task, str) else outcomes[task.digest]
            if isinstance(outcome, str):
                self.failures.append({**varied, "error": outcome})
                self._rows.append((varied, None, outcome))
            elif not isinstance(task, str):
                self.varied.append(dict(varied))
                packed.append((outcome, task))
                self._rows.append((varied, None if task.calls_python else task.digest, None))
        self.results: Sequence[Result] = _Results(packed)
        self._copies = len(packed) - len({task.digest for _, task in packed})

    def to_frame(self) -> "pl.DataFrame":
        """A row for each run, failed ones too: the table of `results.parquet`."""
        return self._table.clone()

    def summary(self, baseline: str | None = None) -> "pl.DataFrame":
        """Each metric's mean over seeds, with its 95% interval: the table of `summary.parquet`.

        With a baseline, here or in the sweep, it also has `ratio`, `ratio_low` and `ratio_high`.
        """
        if baseline is None:
            return self._summary.clone()
        return self._measured.summary(self._measured.baseline(baseline))

    @cached_property
    def warnings(self) -> list[str]:
        """Each kind of warning once, with the runs that it is about."""
        found = display.warnings(self._measured)
        return [*found, *display.gaps(self._measured, self._metrics)]

    @cached_property
    def _table(self) -> "pl.DataFrame":
        from ftlab._sweep import tables

        def rows() -> Iterator[dict[str, Any]]:
            results = iter(self.results)
            for varied, digest, error in self._rows:
                yield tables.row(varied, digest, next(results) if error is None else error)

        return tables.of_runs(rows())

    @cached_property
    def _measured(self) -> "Measured":
        from ftlab._sweep.measured import Measured

        return Measured(self._table, self._axes)

    @cached_property
    def _summary(self) -> "pl.DataFrame":
        return self._measured.summary(self._measured.baseline(self._baseline))

    def _heading(self) -> str:
        done, failed = len(self.results), len(self.failures)
        runs = f"{done + failed:,} run{'s' * (done + failed > 1)}"
        counts = f"{runs}: {self._made:,} new, {done - self._made:,} reused, {failed:,} failed"
        over = f". Means over {self._seeds} seeds, with 95% confidence intervals"
        copies = f"Runs that differ only in unused settings are made once, saving {self._copies:,}."
        set_ups = drives((str(run["trace"]) for run in self.varied), self.results)
        lines = [counts + (over if self._seeds > 1 else ""), *[copies] * bool(self._copies)]
        return "\n".join([*lines, *set_ups, *self._shown.preamble()])

    @property
    def _shown(self) -> display.Shown:
        return display.Shown(self._measured, self._metrics, self._measured.baseline(self._baseline))

    def _figures(self) -> str:
        return f"{self._heading()}\n\n{display.as_text(self._shown)}"

    def _notes(self) -> list[str]:
        return [*(f"warning: {text}" for text in self.warnings), *display.failures(self.failures)]

    def __repr__(self) -> str:
        return self._figures() + "\n".join(self._notes())

    def _repr_html_(self) -> str:
        return display.as_html(self._heading(), self._shown, self._notes())
