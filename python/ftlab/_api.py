"""Running the engine from Python."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ftlab import _native
from ftlab._errors import InputError
from ftlab._outputs import StrPath, staged
from ftlab._result import Result

Settings = Mapping[str, Any]
# Called with the FTL ("" before any runs), the phase, the amount done and the total (0 if unknown).
Progress = Callable[[str, str, int, int], None]


class Job(NamedTuple):
    trace: Sequence[StrPath]
    runs: list[list[tuple[str, str]]]
    device: StrPath
    device_json: str | None
    verify: bool
    requests: Path | None
    ops: Path | None


def simulate(
    trace: StrPath,
    ftl: str | None = None,
    device: StrPath | Settings = "default",
    settings: Settings | None = None,
    *,
    format: str | None = None,
    verify: bool = False,
    requests: StrPath | None = None,
    ops: StrPath | None = None,
) -> Result:
    """Run one trace through one FTL, as `ftlab run` does.

    Args:
        trace: A file, or `synth:NAME`.
        ftl: The scheme; `page` unless the device or the settings name another.
        device: A preset's name, a device file, or a mapping such as a result's `config`.
        settings: Changes to the device, dotted (`{"gc.victim": "fifo"}`) or nested.
        format: The trace's format, if it should not be detected.
        verify: Whether to check every read, and the drive at the end, against a shadow map.
        requests: A CSV file to write, with a row for each request.
        ops: A CSV file to write, with a row for each flash operation.

    Raises:
        InputError: The trace, device or settings can't be used.
        SimulationError: The FTL lost data or broke a NAND rule.
    """
    if not isinstance(settings, Mapping | None):
        raise InputError('settings must be a mapping, such as {"gc.victim": "fifo"}')
    pairs = list(_flatten(settings or {}))
    with staged({"requests": requests, "ops": ops}, input_paths(trace, device)) as paths:
        return run_all(trace, [ftl], device, pairs, format, verify, paths)[0]


def input_paths(trace: StrPath, device: StrPath | Settings) -> list[StrPath]:
    """The arguments that may name files."""
    paths = [trace] if isinstance(device, Mapping) else [trace, device]
    for name, path in zip(("trace", "device"), paths, strict=False):
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"{name} must be a name or a path, not {type(path).__name__}")
    return paths


def run_all(
    trace: StrPath,
    ftls: Sequence[str | None],
    device: StrPath | Settings,
    settings: Sequence[tuple[str, str]],
    format: str | None,
    verify: bool,
    outputs: Mapping[str, Path],
    progress: Progress | None = None,
) -> list[Result]:
    """One run for each FTL, on a trace that is opened once."""

    def given(ftl: str | None) -> list[tuple[str, str]]:
        pairs = [*settings, ("trace.format", format), ("ftl", ftl)]
        return [(_text(key), _text(value)) for key, value in pairs if value is not None]

    job = Job(
        trace=[trace],
        runs=[given(ftl) for ftl in ftls],
        device="" if isinstance(device, Mapping) else device,
        device_json=json.dumps(device, default=_plain) if isinstance(device, Mapping) else None,
        verify=bool(verify),
        requests=outputs.get("requests"),
        ops=outputs.get("ops"),
    )
    return [Result(report) for report in json.loads(_native.run(job, progress))]


def _flatten(settings: Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", _text(value)


def _text(value: object) -> str:
    text = " , ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    # A shell can pass bytes that are no text; the engine then names the setting in its error.
    return text.encode(errors="replace").decode()


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
