"""One measurement of a drive, and the run that repeats it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# Each figure that a point may have, as reports name it.
FIGURES = {
    "throughput": "requests a second",
    "mean_latency": "mean latency (µs)",
    "write_amplification": "write amplification",
    "p99_latency": "p99 latency (µs)",
    "mixed_write_latency": "mean write latency in a mix (µs)",
}
# Those that the fit is for, and is judged by.
MAIN = ("throughput", "mean_latency", "write_amplification")

# Runs are so long that page buffers fill and chance moves a figure by about a hundredth.
_PAGES, _PAGE, _ROUNDS, _UNTIMED = 12_000, 4096, 12, 60_000


@dataclass(frozen=True)
class Point:
    name: str
    measured: Mapping[str, float]
    size: int
    read_share: float = 0
    # Of all its jobs together. With none, only write amplification was measured.
    depth: int | None = None
    # Requests a second, if they came at a set rate, and whether at random times.
    rate: float | None = None
    poisson: bool = True
    pattern: str = "uniform"
    skew: Mapping[str, float] = field(default_factory=dict)
    # How the drive was written before: `fresh`, `filled` or `steady`.
    state: str = "steady"
    # The bytes in use, or their share of the capacity.
    span: float | None = None
    fill: float | None = None

    def start(self) -> str:
        """The value of `precondition`."""
        if self.state != "steady":
            return "none" if self.state == "fresh" and self.read_share == 0 else "fill"
        return "steady" if self.read_share == 1 else "auto"

    def _warmup(self) -> float:
        """For each counted request. Writes must first fill the drive's buffers."""
        return 0.25 if self.read_share == 1 else 1

    def workload(self, capacity: int) -> dict[str, Any]:
        settings: dict[str, Any] = {
            "workload.size": self.size,
            "workload.read_ratio": self.read_share,
            **{f"workload.{name}": value for name, value in self.skew.items()},
        }
        fill = self.fill or (self.span or capacity) / capacity
        if fill < 0.99 and self.start() != "none":
            settings["occupancy"] = fill
        pages = max(1, self.size // _PAGE)
        if self.depth is None:
            return {**settings, "timing.enabled": False, "workload.requests": _UNTIMED // pages + 1}
        requests = max(_PAGES // pages, 200, _ROUNDS * self.depth)
        warmup = round(requests * self._warmup())
        settings |= {"workload.requests": warmup + requests, "host.warmup": warmup}
        settings |= {"host.queue_depth": self.depth, "host.replay": "closed"}
        if self.rate:
            arrivals = "poisson" if self.poisson else "even"
            settings |= {"host.replay": "timed", "workload.arrivals": arrivals}
            settings["workload.rate"] = self.rate
        return settings

    def figures(self, result: Mapping[str, Any]) -> dict[str, float]:
        """What a run gives for each figure that was measured."""
        if self.depth is None:
            found = {"write_amplification": result["write_amplification"]}
        else:
            latency = result["latency_us"]
            main = latency["read" if self.read_share > 0 else "write"]
            # Tools time a request from its issue, so they leave out its wait for a free slot.
            queued = latency["queue"]["mean"]
            # A short run's own rate would include its ends. A closed loop's follows from Little's
            # law. Paced requests queue only if the drive falls behind, and so show by how much.
            throughput = self.depth * 1e6 / max(latency["all"]["mean"], 1e-3)
            if self.rate:
                midway_us = result["host"]["requests"] / self.rate * 1e6 * (self._warmup() + 0.5)
                throughput = self.rate / (1 + queued / midway_us)
            found = {
                "throughput": throughput,
                "mean_latency": (main["mean"] or 0) - queued,
                "p99_latency": (main["p99"] or 0) - queued,
                "mixed_write_latency": (latency["write"]["mean"] or 0) - queued,
            }
        return {name: max(found[name] or 0, 1e-3) for name in self.measured}


@dataclass(frozen=True)
class LeftOut:
    name: str
    why: str


def halves(points: list[Point]) -> tuple[list[Point], list[Point]]:
    """Those to fit and those to hold out: every other one, in the order of their workloads."""

    def order(point: Point) -> tuple[Any, ...]:
        kind = (point.depth is None, point.read_share == 0, point.read_share < 1, point.pattern)
        return *kind, point.size, point.rate or 0, point.depth or 0, point.fill or point.span or 0

    ordered = sorted(points, key=order)
    return ordered[::2], ordered[1::2]
