"""The device file and the commands that repeat a comparison."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ftlab._outputs import StrPath
from ftlab._report.page import Block, Code, Text
from ftlab._report.runs import Fields, Runs, column, dotted, setting_text
from ftlab._report.words import listed

DEVICE_FILE = "report-device.toml"
# Opens the value of a setting that was given as a Python function.
_FUNCTION = "python:"


def repeat(runs: Runs, traces: Sequence[StrPath] | None) -> list[Block]:
    configs = {label: dict(dotted(result["config"])) for label, result in runs.items()}
    functions = {
        label: {key: v for key, v in config.items() if str(v).startswith(_FUNCTION)}
        for label, config in configs.items()
    }
    plain = [
        {key: v for key, v in config.items() if key != "ftl" and key not in functions[label]}
        for label, config in configs.items()
    ]
    shared = {key: _commonest(plain, key) for config in plain for key in config}

    # Schemes that fix a setting, and variants, need a command of their own.
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
    calls = []
    for (label, result), config in zip(runs.items(), plain, strict=True):
        names = _trace_names(result, traces)
        own = {key: setting_text(v) for key, v in config.items() if shared[key] != v}
        if functions[label]:
            calls.append(_call(names, result["ftl"], own, functions[label]))
            continue
        options = [] if result["verified_pages"] is None else ["--verify"]
        options += [word for key, value in own.items() for word in ("--set", f"{key}={value}")]
        groups.setdefault((names, tuple(options)), []).append(result["ftl"])
    commands = []
    for (names, given), schemes in groups.items():
        ftls = list(dict.fromkeys(schemes))
        start = ["ftlab", "run" if len(ftls) == 1 else "compare", *names]
        commands.append(command([*start, "--ftl", ",".join(ftls), "--device", DEVICE_FILE, *given]))

    version = next(iter(runs.values()))["version"]
    blocks: list[Block] = [
        Text(f"Save the device file, which has every setting, and run ftlab {version}."),
        Code(_toml(shared), DEVICE_FILE),
    ]
    if commands:
        blocks.append(Code("\n".join(commands)))
    if calls:
        blocks += [Text("In Python, with your functions defined:"), Code("\n".join(calls))]
    return [*blocks, Text(_about_the_trace(runs, traces))]


def _trace_names(result: Fields, traces: Sequence[StrPath] | None) -> tuple[str, ...]:
    names = [os.fspath(trace) for trace in traces] if traces else [result["trace"]["name"]]
    return tuple(f"./{name}" if name.startswith("-") and name != "-" else name for name in names)


def _call(
    names: Sequence[str], ftl: str, own: Mapping[str, str], functions: Mapping[str, str]
) -> str:
    settings = [f"{key!r}: {value!r}" for key, value in own.items()]
    for key, value in functions.items():
        name = value.removeprefix(_FUNCTION)
        settings.append(f"{key!r}: {name if name.isidentifier() else 'your_function'}")
    trace = list(names) if names[1:] else names[0]
    return f"ftlab.simulate({trace!r}, {ftl!r}, {DEVICE_FILE!r}, {{{', '.join(settings)}}})"


def command(arguments: Sequence[str]) -> str:
    """For a POSIX shell."""
    return " ".join(map(_quoted, arguments))


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    # A page can't show these characters, nor a paste carry them.
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(argument)) + "'"


def _about_the_trace(runs: Runs, traces: Sequence[StrPath] | None) -> str:
    digests = listed(list(dict.fromkeys(column(runs, "trace.digest").values())))
    check = f"The trace is the same if the new result's trace.digest is the same: {digests}."
    if not traces and set(column(runs, "trace.format").values()) != {"synth"}:
        return f"Put the trace's path, or your data, in place of its name. {check}"
    return f"Pipe the trace in as before. {check}" if "-" in (traces or ()) else check


def _commonest(configs: Sequence[Mapping[str, Any]], key: str) -> Any:
    counts = Counter(json.dumps(config[key]) for config in configs if key in config)
    return json.loads(counts.most_common(1)[0][0])


def _toml(settings: Mapping[str, Any]) -> str:
    tables: dict[str, list[str]] = {"": []}
    for key, value in settings.items():
        table, _, name = key.rpartition(".")
        # Numbers, switches and strings are written alike in JSON and TOML.
        tables.setdefault(table, []).append(f"{name} = {json.dumps(value, ensure_ascii=False)}\n")
    return "".join((f"\n[{t}]\n" if t else "") + "".join(lines) for t, lines in tables.items())
