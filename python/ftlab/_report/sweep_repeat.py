"""The files and the command, or the Python call, that repeat a sweep."""

import os
import pprint
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ftlab import _native
from ftlab._engine.settings import is_policy
from ftlab._report import repeat
from ftlab._report.page import Block, Code, Text
from ftlab._sweep.plan import device_of
from ftlab._sweep.study import Case, Study
from ftlab._words import one_line


class _Name(str):
    """Printed without quotes."""

    def __repr__(self) -> str:
        return str(self)


def blocks(
    study: Study, source: object, command: Sequence[str] | None, **options: object
) -> Iterator[Block]:
    """`source` is the study as it was given, and `command` the arguments that ran it, if any."""
    more = "".join(f", {name}={value!r}" for name, value in options.items() if value)
    if isinstance(source, Mapping):
        traces = [_trace(case, number) for number, case in enumerate(study.axes["trace"], 1)]
        plain = {key: traces if key == "traces" else _plain(v) for key, v in source.items()}
        literal = pprint.pformat(plain, width=100, sort_dicts=False)
        yield Text(
            f"Run this in Python with ftlab {_native.VERSION}, from the same folder. A name "
            "without quotes stands for your data or function."
        )
        yield Code(f"study = {literal}\nftlab.sweep(study{more})")
    else:
        yield Text(
            f"Save the study as {one_line(study.name)}, and run this with ftlab "
            f"{_native.VERSION}, from the same folder:"
        )
        yield Code(repeat.command(command) if command else f"ftlab.sweep({study.name!r}{more})")
        yield Code(study.text or "", one_line(Path(study.name).name))
    device = device_of(study)
    if isinstance(device, Path) and device.is_file():
        yield Code(_native.decoded(device.read_bytes()), one_line(device.name))


def _trace(case: Case, number: int) -> Any:
    parts = case.trace if isinstance(case.trace, list | tuple) else [case.trace]
    are_paths = all(isinstance(part, str | os.PathLike) for part in parts)
    trace = _plain(case.trace) if are_paths else _Name(f"your_data_{number}")
    if trace == case.label and are_paths and not case.settings:
        return trace
    return {"trace": trace, "label": case.label, "settings": _plain(case.settings)}


def _plain(value: Any) -> Any:
    """A value whose printed form Python reads back."""
    if is_policy(value):
        name = getattr(value, "__name__", "")
        return _Name(name if name.isidentifier() else "your_function")
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if type(value) in (bool, int, float, range) else str(value)
