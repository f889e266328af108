"""Runs of the measured workloads on a simulated drive."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ftlab._calibrate.points import Point
from ftlab._engine.jobs import run_all
from ftlab._engine.settings import Pair, pairs_of
from ftlab._sweep.machine import cores

Values = Mapping[str, str]
Figures = dict[str, float]


class Bench:
    """A device, on which a trial's values replace what is assumed, but not what is given."""

    def __init__(
        self,
        device: str,
        assumed: Sequence[Pair],
        given: Sequence[Pair],
        on_run: Callable[[], None],
    ) -> None:
        self._device, self._assumed, self._given, self._on_run = device, assumed, given, on_run
        self._known: dict[str, Figures] = {}
        self._capacity = self.probe({})["device"]["capacity_bytes"]

    def _run(self, pattern: str, *layers: Sequence[Pair]) -> Mapping[str, Any]:
        settings = [pair for layer in (self._assumed, *layers) for pair in layer]
        return run_all(f"synth:{pattern}", [None], self._device, settings, None, False, {})[0]

    def probe(self, values: Values) -> Mapping[str, Any]:
        """A result that shows the device with these values."""
        shortest = {"precondition": "fill", "workload.requests": 1, "host.warmup": 0}
        return self._run("uniform", pairs_of(values), self._given, pairs_of(shortest))

    def figures(self, runs: Sequence[tuple[Point, Values]]) -> list[Figures]:
        """Side by side, and each only once."""

        def run(point: Point, values: Values) -> Figures:
            start = {"precondition": point.start(), "steady.method": "formula", **values}
            workload = pairs_of(point.workload(self._capacity))
            return point.figures(self._run(point.pattern, pairs_of(start), self._given, workload))

        keys = [repr(each) for each in runs]
        new = {key: each for key, each in zip(keys, runs, strict=True) if key not in self._known}
        pool = ThreadPoolExecutor(min(cores(), 8))
        try:
            for key, found in zip(new, pool.map(lambda it: run(*it), new.values()), strict=True):
                self._known[key] = found
                self._on_run()
        finally:
            pool.shutdown(cancel_futures=True)
        return [self._known[key] for key in keys]
