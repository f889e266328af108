"""For each `trace.` setting: another value, and what it needs in order to matter."""

# Two volumes; its times read as nanoseconds or as milliseconds.
FILE = {"TRACE": "five-columns.txt", "trace.format": "mqsim"}

# Written into the folder that the test runs in.
FILES = {FILE["TRACE"]: "0 0 0 8 0\n1000 1 0 8 1\n2000 0 8000 8 0\n"}

ROWS = {
    "trace.format": ("disksim", FILE),
    "trace.fit": ("active", FILE),
    "trace.region": ("1MiB", {**FILE, "trace.fit": "active"}),
    "trace.volumes": ("shared", {**FILE, "precondition": "none"}),
}
