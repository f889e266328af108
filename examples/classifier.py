"""A hot/cold classifier in Python, which parts the pages that collection copies."""

import ftlab


def is_hot(page: ftlab.LivePage) -> bool:
    """Hot if the host wrote it within the last 20,000 page writes."""
    return page.age < 20_000


if __name__ == "__main__":
    settings = {
        "precondition": "trace",
        "timing.enabled": False,
        "geometry.channels": 1,
        "geometry.dies": 1,
        "geometry.blocks": 512,
        "workload.requests": 200_000,
        "workload.read_ratio": 0,
        "workload.hot_share": 0.1,
        "workload.hot_traffic": 0.9,
    }
    for name, separation in {"none": "none", "copies": "copies", "is_hot": is_hot}.items():
        result = ftlab.simulate(
            "synth:hot-cold", settings={**settings, "gc.separation": separation}
        )
        print(f"{name:>6}: write amplification {result['write_amplification']:.2f}")
