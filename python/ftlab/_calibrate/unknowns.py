"""The settings that a fit may change: their physical bounds, and where the search starts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from ftlab._calibrate.points import Point

_NS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@dataclass(frozen=True)
class Unknown:
    key: str
    least: float
    most: float
    start: float
    unit: str = "ns"
    # For a time with page types: each type's part of their mean.
    shape: Sequence[float] = (1,)
    # Whether it matters only to points that write.
    needs_writes: bool = False

    def text(self, value: float) -> str:
        """To four digits, which is finer than any fit."""
        numbers = [float(f"{value * part:.4g}") for part in self.shape]
        if self.unit == "ns":
            return ",".join(f"{round(ns) / 1000:g}us" for ns in numbers)
        return f"{numbers[0]:.10g}{self.unit}"


def _times(text: object) -> list[float]:
    found = re.findall(r"([\d.]+)([a-z]*)", str(text))
    return [float(number) * _NS.get(unit, 1) for number, unit in found]


def _cell_time(timing: Mapping[str, Any], name: str, bounds: tuple[float, float]) -> Unknown:
    key = name if timing[f"{name}_by_type"] == "auto" else f"{name}_by_type"
    times = _times(timing[key])
    mean = sum(times) / len(times)
    shape = [time / mean for time in times] if mean else [1]
    return Unknown(f"timing.{key}", *bounds, mean, shape=shape, needs_writes=name == "program")


def of(config: Mapping[str, Any], points: Sequence[Point]) -> list[Unknown]:
    """A limit that starts beyond every measurement would never be felt, so each starts at one."""
    timing = config["timing"]
    unknowns = [
        Unknown("geometry.spare", 0.04, 0.6, config["geometry"]["spare"], "", needs_writes=True)
    ]
    if timed := [point for point in points if point.depth]:
        rate = max(point.measured["throughput"] for point in timed)
        megabytes = max(point.measured["throughput"] * point.size for point in timed) / 1e6
        means = ("mean_latency", "mixed_write_latency")
        quickest_us = min(point.measured.get(name, 100) for point in timed for name in means)
        unknowns += [
            _cell_time(timing, "read", (3e3, 300e3)),
            _cell_time(timing, "program", (50e3, 10e6)),
            Unknown("timing.byte", 20, 4800, 800, "MB/s"),
            Unknown("timing.command", 10, 100e3, 0.7e9 / rate),
            Unknown("timing.latency", 100, 1e6, 300 * quickest_us),
            Unknown("host.bandwidth", 20, 64_000, 1.15 * megabytes, "MB/s"),
        ]
    if any("p99_latency" in point.measured for point in timed):
        unknowns.append(Unknown("timing.latency_spread", 0.01, 2, 0.1, ""))
    mixes = [p.measured.get("mean_latency", 0) for p in timed if 0 < p.read_share < 1]
    if mixes and timing["suspend"] in ("program", "both"):
        stop = max(_times(timing["suspend_program"])[0], 1000 * (median(mixes) - min(mixes)))
        unknowns.append(Unknown("timing.suspend_program", 1e3, 1e6, stop, needs_writes=True))
    return unknowns
