"""One run of a study, as a worker gets it."""

import copy
import hashlib
import json
import os
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ftlab._engine import jobs, traces
from ftlab._engine.jobs import build
from ftlab._engine.settings import Pair, is_policy
from ftlab._errors import InputError, SimulationError
from ftlab._files.outputs import StrPath
from ftlab._results.result import Result
from ftlab._sweep.store import pack, unpack

# A packed result, or why there is none.
Outcome = bytes | str
# No check depends on the seed, so one stands for all.
ANY_SEED = 1


@dataclass(frozen=True)
class Task:
    digest: str
    build: str
    trace: list[str]
    # The files that a worker must be able to read.
    files: list[str]
    device: StrPath | Mapping[str, Any]
    settings: list[Pair]
    seed: int
    verify: bool
    # What the engine found when it checked the run, and so what the digest stands for. The
    # settings are JSON, which takes far less memory.
    config: str
    warnings: list[str]
    warning_codes: list[str]
    trace_info: dict[str, Any]
    memory_bytes: int
    # The same for the tasks of one seed that share an aged drive; and the folder that keeps it.
    shared_drive: str | None = None
    aged: str | None = None

    @property
    def calls_python(self) -> bool:
        return any(is_policy(value) for _, value in self.settings)

    def result(self, packed: bytes) -> Result:
        """The run may have been made under another name of the trace, or other unused settings."""
        saved = unpack(packed)
        result = Result(saved["result"])
        result["trace"]["name"] = self.trace_info["name"]
        result["config"] = {**json.loads(self.config), "seed": self.seed}
        result["warnings"][: saved["early_warnings"]] = self.warnings
        result["warning_codes"][: saved["early_warnings"]] = self.warning_codes
        return result


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def obstacle(wanted_build: str, files: list[str]) -> str | None:
    """What keeps this process from giving the result that the sweep would get itself."""
    if build() != wanted_build:
        return (
            f"the worker has build {build()} of ftlab, and the sweep has {wanted_build}; "
            "install the same wheel for both, and restart them"
        )
    for file in files:
        if not os.access(file, os.R_OK):
            return f"the worker can't read {file}; keep it where every worker sees it at that path"
    return None


def execute(task: Task, progress: jobs.Progress | None = None) -> Outcome:
    if problem := obstacle(task.build, task.files):
        return problem
    try:
        # A policy that is an object starts each run afresh, as it does on a cluster.
        settings = [*copy.deepcopy(task.settings), ("seed", str(task.seed))]
        # A worker on another machine may not see the folder, and then ages the drive itself.
        aged = task.aged if task.aged and Path(task.aged).is_dir() else None
        [result] = jobs.run_all(
            task.trace, [None], task.device, settings, None, task.verify, {}, progress, aged=aged
        )
    except (InputError, SimulationError, OSError) as error:
        return traces.reworded_warning(str(error))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the engine is no Exception
        lines = traceback.format_exception(error)
        return "".join(lines if task.calls_python else lines[-1:]).strip()
    if {**result["config"], "seed": ANY_SEED} != json.loads(task.config):
        return "the device file or the trace changed after the sweep began; run the sweep again"
    is_synthetic = result["trace"]["format"] == "synth"
    if not is_synthetic and result["trace"]["digest"] != task.trace_info["digest"]:
        return "the trace changed after the sweep began, or the worker has another of that name"
    return pack(task.digest, result, len(task.warnings))
