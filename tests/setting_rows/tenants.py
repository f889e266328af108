"""For each setting of tenants: another value, and what it needs in order to matter."""

# Two volumes, whose writes all arrive at once.
FILES = {"two.spc": "".join(f"{n // 20},{8 * n},4096,w,0.0\n" for n in range(40))}
TRACE = {"TRACE": "two.spc", "host.queue_depth": 2}
VOLUMES = {**TRACE, "host.tenants": "volumes"}
ROWS = {
    "host.tenants": ("volumes", TRACE),
    "host.depths": ("1,2", VOLUMES),
    "host.replays": ("timed,closed", VOLUMES),
    "host.arbitration": ("round-robin", VOLUMES),
    "host.weights": ("3,1", {**VOLUMES, "host.arbitration": "weighted"}),
    "host.alone": (True, VOLUMES),
    "allocation.channels": ("0,1", VOLUMES),
    "allocation.dies": ("0,1-3", VOLUMES),
}
