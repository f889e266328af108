"""A sweep from start to end: plan, take up what is saved, run the rest, write the tables."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from ftlab._engine import traces
from ftlab._engine.jobs import Progress, aged_folder
from ftlab._errors import InputError
from ftlab._files.outputs import StrPath, check_outputs, check_unread
from ftlab._sweep import cluster, drives, local
from ftlab._sweep.plan import Run, inputs, planned
from ftlab._sweep.result import Sweep
from ftlab._sweep.store import Store, claimed, folder_for
from ftlab._sweep.study import Study
from ftlab._sweep.task import Outcome, Task

_TABLES = ["results.parquet", "results.csv", "summary.parquet", "summary.csv"]
S = TypeVar("S", bound=Sweep)


def conduct(
    study: Study,
    out: StrPath | None,
    jobs: int | None,
    scheduler: str | None,
    report: StrPath | None,
    notify: Callable[[str], None],
    progress: Progress | None,
    aged: StrPath | None,
    make: Callable[[list[Run], dict[str, Outcome], int, int], S],
    known: dict[str, Outcome] | None = None,
) -> S:
    """`report` is only checked, so that a bad name is refused before anything runs.

    `make` is called as `Sweep` is. The outcomes in `known` are used, and new ones are added to it.
    """
    if jobs is not None and (type(jobs) is not int or jobs < 1):
        raise InputError(f"jobs can't be {jobs!r}: it takes 1 or more; leave it out for all cores")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"scheduler can't be {scheduler!r}: give an address, as tls://HOST:8786")
    study.axes["trace"] = [c._replace(trace=traces.listed(c.trace)) for c in study.axes["trace"]]
    with ExitStack() as stack:
        runs = stack.enter_context(planned(study, progress, is_local=scheduler is None))
        drives.check(aged, runs)
        read = [*([] if study.text is None else [study.name]), *inputs(study)]
        store = None
        if out is not None:
            for name in _TABLES:
                check_unread("the sweep's table", folder_for(out) / name, read)
            store = stack.enter_context(claimed(out))
        check_outputs({"report": report}, read, aged_folder(aged))
        # Runs that differ only in their labels, or in settings that play no part, are one task.
        tasks = {run.task.digest: run.task for run in runs if isinstance(run.task, Task)}

        outcomes = {} if known is None else known
        for digest in tasks.keys() - outcomes.keys():
            if store and not tasks[digest].calls_python and (saved := store.load(digest)):
                outcomes[digest] = saved
        new = [task for digest, task in tasks.items() if digest not in outcomes]
        new = stack.enter_context(drives.shared(new, aged, out))
        others = len(outcomes.keys() - tasks.keys())

        def show_progress() -> None:
            if progress:
                progress("", f"{len(tasks):,} runs", len(outcomes) - others, len(tasks))

        def finished(task: Task, outcome: Outcome) -> None:
            # No digest covers all that a Python function depends on.
            if store and isinstance(outcome, bytes) and not task.calls_python:
                store.save(task.digest, outcome)
            outcomes[task.digest] = outcome
            show_progress()

        show_progress()
        if new and scheduler:
            cluster.run(new, scheduler.strip(), jobs, finished, notify)
        elif new:
            local.run(new, jobs, finished)

        made = sum(isinstance(outcomes[task.digest], bytes) for task in new)
        done = make(runs, outcomes, len(study.seeds), made)
        if store:
            _write_tables(done, store)
    return done


def _write_tables(done: Sweep, store: Store) -> None:
    from ftlab._sweep import tables

    for name, frame in [("results", done.to_frame()), ("summary", done.summary())]:
        store.write(f"{name}.parquet", [tables.parquet(frame)])
        store.write(f"{name}.csv", tables.csv(frame))
