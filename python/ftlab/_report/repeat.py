"""The device file and the commands that repeat a comparison."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ftlab._outputs import StrPath
from ftlab._report.page import Block, Code, Text
from ftlab._report.runs import Fields, Runs, dotted, setting_text
from ftlab._report.words import one_line

DEVICE_FILE = "report-device.toml"


def repeat(runs: Runs, traces: Sequence[StrPath] | None) -> list[Block]:
    configs = [dict(dotted(result["config"])) for result in runs.values()]
    shared = {key: _commonest(configs, key) for key in configs[0] if key != "ftl"}
    first = next(iter(runs.values()))
    names = [_as_argument(os.fspath(trace)) for trace in traces or ["TRACE"]]

    # Schemes that fix a setting, and variants, need a command of their own.
    groups: dict[tuple[str, ...], list[str]] = {}
    for config, result in zip(configs, runs.values(), strict=True):
        options = [] if result.get("verified_pages") is None else ["--verify"]
        for key, value in config.items():
            if key != "ftl" and shared.get(key) != value:
                options += ["--set", f"{key}={setting_text(value)}"]
        groups.setdefault(tuple(options), []).append(result["ftl"])
    commands = []
    for given, listed in groups.items():
        ftls = list(dict.fromkeys(listed))
        start = ["ftlab", "run" if len(ftls) == 1 else "compare", *names]
        commands.append(command([*start, "--ftl", ",".join(ftls), "--device", DEVICE_FILE, *given]))

    return [
        Text(f"Save the device file, which has every setting, and run ftlab {first['version']}:"),
        Code("\n".join(commands)),
        Text(_about_the_trace(first, traces)),
        Code(_toml(shared), DEVICE_FILE),
    ]


def command(arguments: Sequence[str]) -> str:
    """For a POSIX shell."""
    return " ".join(map(_quoted, arguments))


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    # A page can't show these characters, nor a paste carry them.
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(argument)) + "'"


def _as_argument(trace: str) -> str:
    return f"./{trace}" if trace.startswith("-") and trace != "-" else trace


def _about_the_trace(result: Fields, traces: Sequence[StrPath] | None) -> str:
    trace = result["trace"]
    digest = f"The trace is the same if the result's trace.digest is {trace['digest']}."
    if not traces:
        return f"In place of TRACE, name a file that holds {one_line(trace['name'])}. {digest}"
    return f"Pipe the trace in as before. {digest}" if "-" in traces else digest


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
