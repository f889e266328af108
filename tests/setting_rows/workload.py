"""For each `workload.` setting: another value, and what it needs in order to matter."""

ROWS = {
    "workload.requests": (3000, {}),
    "workload.size": ("8KiB", {}),
    "workload.span": ("1MiB", {}),
    "workload.read_ratio": (0.2, {}),
    "workload.trim_ratio": (0.2, {}),
    "workload.flush_ratio": (0.2, {}),
    "workload.rate": (100, {}),
    "workload.arrivals": ("even", {}),
    "workload.zipf_exponent": (1.5, {"TRACE": "synth:zipf"}),
    "workload.hot_share": (0.05, {"TRACE": "synth:hot-cold"}),
    "workload.hot_traffic": (0.95, {"TRACE": "synth:hot-cold"}),
    "workload.phases": ("uniform; zipf", {"TRACE": "synth:phases", "workload.phases": "uniform"}),
}
