"""A search for the value of one setting that meets a target."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from ftlab._api.sweeps import Sweep
from ftlab._engine import jobs as engine
from ftlab._engine.settings import Pair, Settings, pairs_of
from ftlab._engine.traces import listed
from ftlab._errors import InputError
from ftlab._files.outputs import StrPath
from ftlab._sweep import choices, question
from ftlab._sweep.driver import conduct
from ftlab._sweep.plan import device_of
from ftlab._sweep.search import Search
from ftlab._sweep.study import Study, load
from ftlab._sweep.task import Outcome


class Found(dict[str, Any]):
    """The answer of `find`, with the fields that `--json` writes. Printing it gives the table.

    Attributes:
        value: The value that was found, or None if the target can't be met.
        sweep: The runs that were made, to plot or to tabulate.
    """

    def __init__(self, search: Search[Sweep]) -> None:
        super().__init__(search.as_fields())
        self.value: str | float | None = self["value"]
        self.sweep: Sweep = search.sweep
        self._text = search.as_text()

    def __str__(self) -> str:
        return "\n".join([self._text, *(f"warning: {text}" for text in self["warnings"])])

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def find(
    trace: engine.Trace,
    ftl: str | None = None,
    device: StrPath | Settings = "default",
    settings: Settings | None = None,
    *,
    vary: str,
    target: str,
    baseline: str | None = None,
    greatest: bool = False,
    step: str | float | None = None,
    seeds: int | Sequence[int] | None = None,
    metrics: choices.Metrics = None,
    out: StrPath | None = None,
    jobs: int | None = None,
) -> Found:
    """Search for the least value of one setting that meets a target, as `ftlab find` does.

    The first four arguments are those of `simulate`.

    Args:
        vary: `KEY=LOW..HIGH`, or a list as in `KEY=A,B,C`.
        target: Such as `write_amplification<=2`. With a baseline, the figure is a ratio.
        baseline: Another scheme, or `KEY=VALUE`.
        greatest: Whether to search for the greatest value.
        step: An amount, or a factor such as `2x`; about 1% of each value if left out.
        seeds: A count or a list. The target is then for the mean over them.
        metrics: Further metrics to show.
        out: A sweep's folder, which keeps the runs for a later search or plot.
        jobs: The most runs at once.

    Raises:
        InputError: The question, trace, device or settings can't be used.
    """
    given = (vary, target, baseline, greatest, step, seeds, metrics, out, jobs)
    return searched(trace, ftl, device, pairs_of(settings), *given)


def searched(
    trace: engine.Trace,
    ftl: str | None,
    device: StrPath | Settings,
    settings: Sequence[Pair],
    vary: str,
    target: str,
    baseline: str | None,
    greatest: bool,
    step: str | float | None,
    seeds: int | Sequence[int] | None,
    metrics: choices.Metrics,
    out: StrPath | None,
    jobs: int | None,
    progress: engine.Progress | None = None,
) -> Found:
    values, wanted = question.values_of(vary, step), question.target_of(target, bool(baseline))
    chosen = choices.metrics_of(metrics)
    study = _study(trace, ftl, device, {choices.key_of(k): v for k, v in settings}, seeds)
    if values.key in study.settings:
        raise InputError(f"{values.key} is both set and varied; leave one out")
    known: dict[str, Outcome] = {}
    with ExitStack() as stack:
        # Shared aged drives must outlast each step.
        scratch = tempfile.TemporaryDirectory
        folder = stack.enter_context(scratch(prefix="ftlab-find-")) if out is None else out

        def run(study: Study, baseline: object) -> Sweep:
            make = partial(Sweep, baseline=baseline, metrics=chosen)
            return conduct(study, folder, jobs, None, None, print, progress, None, make, known)

        return Found(Search(study, values, wanted, baseline, greatest, run))


def _study(
    trace: engine.Trace,
    ftl: str | None,
    device: StrPath | Settings,
    settings: dict[str, Any],
    seeds: int | Sequence[int] | None,
) -> Study:
    """Of one trace and one scheme. The device may name the scheme and the seed."""
    own: Mapping[str, Any] = {"ftl": settings.pop("ftl", None), "seed": settings.pop("seed", None)}
    if seeds is not None and own["seed"] is not None:
        raise InputError("both a seed and seeds are given; leave one out")
    trace = listed(trace)
    # Each step reads it again.
    trace = list(trace) if isinstance(trace, Iterator) else trace
    top = {"traces": [{"trace": trace}], "ftls": ["page"], "device": device, "settings": settings}
    # Any drive that can be built will do to learn those two.
    plain = [*own.items(), ("ftl", ftl), ("precondition", "none"), ("geometry.spare", "0.5")]
    [checked] = engine.check("synth:uniform", device_of(load(top)), [plain])
    config = {} if isinstance(checked, InputError) else checked.config
    top["ftls"] = [config.get("ftl") or ftl or own["ftl"] or "page"]
    top["seeds"] = [config.get("seed") or int(own["seed"] or 1)] if seeds is None else seeds
    return replace(load(top), name="find")
