"""Times the reading of MSR traces on one core, and measures peak memory as they grow.

At full size it needs about 2 GB in the temporary folder, which it empties again.
"""

import argparse
import gzip
import json
import random
import tempfile
from pathlib import Path

from speed import Cost, ftlab_command, measure, pin_to_one_core, row

BLOCK_LINES = 10_000
# A block spans the last eight digits of its timestamps, which is ten seconds.
BLOCK_TICKS = 10**8
FIRST_TICK = 128_166_372_000_000_000
SETTINGS: dict[str, object] = {"trace.fit": "grow", "timing.enabled": "false"}


def write_trace(path: Path, lines: int) -> None:
    """One block of random requests, over and over under later timestamps."""
    rng = random.Random(1)
    block = "".join(
        f"@{tick:08},prxy,0,{rng.choice(['Read', 'Write'])},{rng.randrange(1 << 22) * 512},"
        f"{512 << rng.randrange(5)},{rng.randrange(100_000)}\n"
        for tick in sorted(rng.sample(range(BLOCK_TICKS), BLOCK_LINES))
    ).encode()
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as trace:
        for number in range(lines // BLOCK_LINES):
            trace.write(block.replace(b"@", b"%d" % (FIRST_TICK // BLOCK_TICKS + number)))


def reading(trace: Path, repeats: int) -> Cost:
    """A run reads and checks every line, however few of them it replays."""
    command = ftlab_command(trace, "page", {**SETTINGS, "trace.limit": 1})
    return measure(command, trace.parent, repeats)


def whole_run(trace: Path, lines: int) -> Cost:
    cost = measure(ftlab_command(trace, "page", SETTINGS), trace.parent, 1)
    assert json.loads((trace.parent / "result.json").read_text())["host"]["requests"] == lines
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=10, help="lines in the shorter trace")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the fastest counts")
    arguments = parser.parse_args()
    short, repeats = max(arguments.millions, 1) * 10**6, max(arguments.repeats, 1)
    pin_to_one_core()
    heads = ["file", "lines", "seconds to read", "lines a second", "peak MiB", "with replay"]
    row(*heads)
    row(*["---"] * len(heads))
    for name, lines in [("msr.csv", short), ("msr.csv.gz", short), ("msr.csv.gz", 10 * short)]:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, name)
            write_trace(trace, lines)
            cost, whole = reading(trace, repeats), whole_run(trace, lines)
        speed = [f"{cost.seconds:.2f}", f"{lines / cost.seconds:,.0f}"]
        row(name, f"{lines:,}", *speed, f"{cost.peak_mib:.0f}", f"{whole.peak_mib:.0f}")


if __name__ == "__main__":
    main()
