"""For each setting of firmware latency, the power limit and the SLC cache: another value."""

CACHE = {"slc.size": "256KiB"}
ROWS = {
    "timing.latency": ("10us", {}),
    "timing.latency_spread": (0.5, {"timing.latency": "10us"}),
    "timing.programming_dies": (1, {"workload.rate": 4000, "geometry.channels": 2}),
    "slc.size": ("256KiB", {}),
    "slc.policy": ("dynamic", CACHE),
    "slc.bits": (4, CACHE),
    "slc.read": ("5us", CACHE),
    "slc.program": ("100us", CACHE),
}
