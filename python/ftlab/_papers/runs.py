"""Running one paper's studies, each when it is first needed."""

import importlib
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from ftlab._engine.jobs import Progress, run_all
from ftlab._errors import InputError
from ftlab._files.outputs import check_unread
from ftlab._papers import measure
from ftlab._papers.adapt import adapt
from ftlab._papers.cautions import cautions
from ftlab._papers.measure import GENERATED, MODEL, STAND_IN, WORKLOAD, Row
from ftlab._papers.spec import Experiment, Paper, Settings
from ftlab._papers.traces import Found, Library, behind
from ftlab._sweep import local, tables
from ftlab._sweep.plan import Run, planned
from ftlab._sweep.result import Sweep
from ftlab._sweep.store import Store
from ftlab._sweep.study import Study, _parse, load
from ftlab._sweep.task import Outcome, Task

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Bench:
    """What all papers' runs share."""

    library: Library
    jobs: int | None = None
    store: Store | None = None
    progress: Progress | None = None
    # Settings put on every run, for a short version of an experiment.
    forced: Settings = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    # Studies in the store that differ from what was run, and were left as they are.
    edited: list[Path] = field(default_factory=list)


class Runs:
    def __init__(self, paper: Paper, bench: Bench) -> None:
        self.paper, self._bench = paper, bench
        self.done: dict[str, list[Row]] = {}
        # Each study file as it was run, and the real traces in them.
        self.texts: dict[str, str] = {}
        self.found: dict[str, Found] = {}
        self._tasks: dict[str, Task] = {}
        self._asked: list[str] = []

    def rows(self, study: str) -> list[Row]:
        self._asked.append(study)
        if study not in self.done:
            experiment = self.paper.studies[study]
            rows = self._hook(experiment) if experiment.hook else self._study(study, experiment)
            self.done[study] = rows
        return self.done[study]

    def requests(self, row: Row) -> "pl.DataFrame":
        """Repeats a row's run, for its log of requests."""
        import polars as pl

        task = self._tasks[row.digest]
        settings = [*task.settings, ("seed", str(task.seed))]
        with tempfile.TemporaryDirectory(prefix="ftlab-") as folder:
            outputs, progress = {"requests": Path(folder, "requests.csv")}, self._bench.progress
            run_all(task.trace, [None], task.device, settings, None, False, outputs, progress)
            return pl.read_csv(
                outputs["requests"], glob=False, schema_overrides={"volume": pl.String}
            )

    def _hook(self, experiment: Experiment) -> list[Row]:
        module = importlib.import_module(f"{__package__}.{self.paper.folder.name}.hook")
        start = len(self._asked)
        made = list(getattr(module, experiment.hook)(self))
        earlier = [row for study in dict.fromkeys(self._asked[start:]) for row in self.done[study]]
        rows = []
        for values in made:
            labels = {axis: values[axis] for axis in experiment.axes}
            labels |= {"seed": values["seed"]} if "seed" in values else {}
            kin = [r for r in earlier if r.labels.get("trace") == values.get("trace", object())]
            # Figures from runs are never taken for a model's, unless the hook says so.
            basis = values.get("basis") or (measure.weakest(kin or earlier) if earlier else MODEL)
            source = next((row.source for row in kin if row.basis == basis), "")
            if basis != MODEL:
                values = _inherited(labels, earlier) | values
            rows.append(Row(labels, values, basis, source, values.get("error")))
        return rows

    def _study(self, name: str, experiment: Experiment) -> list[Row]:
        study = load(self.paper.folder / f"{name}.toml")
        assert study.text
        changes, found = adapt(study, experiment, self._bench.library, self._bench.forced)
        table = _parse(study.text) | changes
        self.texts[name] = tomli_w.dumps(table) if changes else study.text
        self.found |= found
        names = {case.label: case.trace for case in study.axes["trace"]}
        runs = self._plan(load(table) if changes else study)
        self._run(name, runs)
        self._keep(name, runs, len(study.seeds))
        rows = []
        for labels, task in runs:
            real = found.get(labels["trace"])
            basis = real.basis if real else _generated(names[labels["trace"]], experiment)
            source = real.path.name if real else names[labels["trace"]]
            outcome = task if isinstance(task, str) else self._bench.outcomes[task.digest]
            if isinstance(outcome, str):
                rows.append(Row(labels, {}, basis, source, error=outcome))
            else:
                assert isinstance(task, Task)
                rows.append(Row(labels, task.result(outcome), basis, source, digest=task.digest))
        return rows

    def _plan(self, study: Study) -> list[Run]:
        try:
            with planned(study, self._bench.progress) as runs:
                return runs
        except InputError as error:
            # A user's trace that suits no run of one study must not cost them the others.
            axes: dict[str, Any] = {a: [c.label for c in cs] for a, cs in study.axes.items()}
            axes["seed"] = study.seeds
            points = product(*axes.values())
            return [Run(dict(zip(axes, point, strict=True)), str(error)) for point in points]

    def _run(self, name: str, runs: list[Run]) -> None:
        bench = self._bench
        tasks = {run.task.digest: run.task for run in runs if isinstance(run.task, Task)}
        self._tasks |= tasks
        for digest in tasks.keys() - bench.outcomes.keys():
            if bench.store and (saved := bench.store.load(digest)):
                bench.outcomes[digest] = saved

        def show_progress() -> None:
            if bench.progress:
                done = len(tasks.keys() & bench.outcomes.keys())
                bench.progress(self.paper.name, name, done, len(tasks))

        def finished(task: Task, outcome: Outcome) -> None:
            if bench.store and isinstance(outcome, bytes):
                bench.store.save(task.digest, outcome)
            bench.outcomes[task.digest] = outcome
            show_progress()

        show_progress()
        if new := [task for digest, task in tasks.items() if digest not in bench.outcomes]:
            local.run(new, bench.jobs, finished)

    def _keep(self, name: str, runs: list[Run], seeds: int) -> None:
        if store := self._bench.store:
            (store.folder / self.paper.name).mkdir(exist_ok=True)
            frame = Sweep(runs, self._bench.outcomes, seeds, 0).to_frame()
            text = self.texts[name].encode(errors="replace")
            study, table = (f"{self.paper.name}/{name}.{suffix}" for suffix in ("toml", "csv"))
            if not store.write_unless_edited(study, text):
                self._bench.edited.append(store.folder / study)
            check_unread("the table", store.folder / table, self._bench.library.files)
            store.write(table, tables.csv(frame))


def _generated(trace: str, experiment: Experiment) -> str:
    return STAND_IN if behind(trace) else WORKLOAD if experiment.defined_by_paper else GENERATED


def _inherited(labels: dict[str, Any], earlier: list[Row]) -> dict[str, list[str]]:
    """The warnings of the runs that a hook's row may have been worked out from."""
    for axis, label in labels.items():
        # A row named for one scheme often compares it with another.
        if axis != "ftl":
            earlier = [row for row in earlier if row.labels.get(axis) == label] or earlier
    found = cautions(earlier)
    return {"warnings": [c.text for c in found], "warning_codes": [c.code for c in found]}
