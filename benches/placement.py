"""The placement policies on SepBIT's reference workload: write amplification and speed."""

import argparse
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import ftlab
import numpy as np

PAGES, WRITES, BLOCK, PAGE = 100_000, 2_000_000, 256, 4096
# A plain model with this many blocks, none of them a reserve, collects whenever none is free.
MODEL_BLOCKS = 460
# For each policy: its streams, its reserve, and the model's figures for greedy and cost-benefit.
POLICIES = {
    "none": (1, 2, 4.883, 4.902),
    "copies": (2, 2, 3.635, 2.567),
    "dac": (6, 2, 2.645, 2.047),
    "sepbit": (6, 6, 2.761, 2.196),
    "oracle": (6, 6, 2.725, 2.329),
    "mida": (6, 2, 3.343, 2.441),
}


def pages() -> Any:
    """Each page once in order, then Zipf draws with exponent 1 from SplitMix64."""
    state = 1 + np.arange(1, WRITES - PAGES + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    weights = np.cumsum((1 << 32) // np.arange(1, PAGES + 1)).astype(np.uint64)
    ranks = np.searchsorted(weights, state % weights[-1], side="right") + 1
    written = np.concatenate([np.arange(PAGES), 61_803 * ranks % PAGES])
    assert written.sum() == 100_964_708_623
    return written


def write_trace(path: Path) -> None:
    """In Alibaba's format, which SepBIT's own simulator reads too."""
    lines = (f"0,W,{page * PAGE},{PAGE},{us}\n" for us, page in enumerate(pages().tolist(), 1))
    with path.open("w", encoding="ascii") as file:
        file.writelines(lines)


def run(trace: Path, policy: object, victim: str, blocks: int) -> tuple[float, float]:
    """Write amplification, and writes for each second of CPU time, reading included."""
    spare = 1 - (PAGES + 0.5) / (blocks * BLOCK)
    settings = {
        "precondition": "none",
        "timing.enabled": False,
        "geometry": {"channels": 1, "dies": 1, "blocks": blocks, "pages": BLOCK, "spare": spare},
        "gc": {"victim": victim, "threshold": 0},
        "placement.policy": policy,
        "trace.format": "alibaba",
    }
    began = time.process_time()
    result = ftlab.simulate(trace, settings=settings)
    return result["write_amplification"], WRITES / (time.process_time() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trace", type=Path, help="keep the workload in this file")
    with tempfile.TemporaryDirectory() as folder:
        trace = parser.parse_args().trace or Path(folder, "zipf.csv")
        write_trace(trace)
        print("policy  victim        model  same blocks  same room         writes/s")
        for policy, (streams, reserve, *figures) in POLICIES.items():
            for victim, model in zip(("greedy", "cost-benefit"), figures, strict=True):
                plain, _ = run(trace, policy, victim, MODEL_BLOCKS)
                # ftlab keeps its reserve and each open block unwritten. The model has no reserve,
                # and its open blocks are half full on average.
                even, speed = run(trace, policy, victim, MODEL_BLOCKS + reserve + streams // 2)
                print(
                    f"{policy:7} {victim:13} {model:.3f}  {plain:11.3f}  {even:.3f} "
                    f"({even / model - 1:+.1%})  {speed:11,.0f}"
                )
        own = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "sepbit.py"))["SepBIT"]
        even, speed = run(trace, own, "greedy", MODEL_BLOCKS + 9)
        print(f"sepbit in Python, greedy: {even:.3f}, {speed:,.0f} writes/s")


if __name__ == "__main__":
    main()
