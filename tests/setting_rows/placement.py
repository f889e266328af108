"""For each setting of placement and hints: another value, and what it needs in order to matter."""

HINTS = {"placement.policy": "hints", "TRACE": "synth:hot-cold", "workload.hot_hint": 1}
ROWS = {
    "placement.policy": ("mida", {}),
    "placement.streams": (3, {"placement.policy": "dac"}),
    "placement.isolation": ("persistent", HINTS),
    "placement.patient": (False, HINTS),
    "workload.hint": (1, {"placement.policy": "hints"}),
    "workload.hot_hint": (0, HINTS),
    "workload.wrong_hints": (0.3, HINTS),
}
