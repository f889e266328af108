"""A victim policy in Python: greedy, but wary of worn blocks."""

import ftlab


def wear_aware(candidates: list[ftlab.Candidate]) -> ftlab.Candidate:
    """One erase counts for as much as two live pages."""
    return min(candidates, key=lambda block: block.live + 2 * block.erases)


if __name__ == "__main__":
    settings = {
        "timing.enabled": False,
        "geometry.blocks": 32,
        "geometry.spare": 0.25,
        "workload.requests": 500_000,
        "workload.read_ratio": 0,
    }
    for name, victim in {"greedy": "greedy", "wear-aware": wear_aware}.items():
        result = ftlab.simulate("synth:zipf", settings={**settings, "gc.victim": victim})
        print(
            f"{name:>10}: write amplification {result['write_amplification']:.2f}, "
            f"most erases of a block {result['wear']['max']}"
        )
