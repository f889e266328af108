"""SepBIT as a placement policy in Python. It gives exactly the built-in policy's result."""

import math

import ftlab


class SepBIT:
    streams = 6

    def __init__(self) -> None:
        self.threshold = math.inf  # how long a block of stream 0 lives
        self.lives: list[int] = []
        self.from_first = False

    def place_write(self, page: ftlab.Page) -> int:
        age = page.age
        return 0 if age is not None and age < self.threshold and age < page.live_pages else 1

    def collected(self, block: ftlab.CollectedBlock) -> None:
        self.from_first = False
        if block.stream == 0 and block.age is not None:
            self.from_first = True
            self.lives.append(block.age)
            if len(self.lives) == 16:
                self.threshold, self.lives = sum(self.lives) / 16, []

    def place_copy(self, page: ftlab.Page) -> int:
        age, life = page.age or 0, self.threshold
        return 2 if self.from_first else 3 + (age >= 4 * life) + (age >= 16 * life)


if __name__ == "__main__":
    drive = {"geometry": {"channels": 1, "dies": 1, "blocks": 512, "pages": 32, "spare": 0.15}}
    for name, policy in {"none": "none", "built in": "sepbit", "Python": SepBIT}.items():
        result = ftlab.simulate("synth:zipf", device=drive, settings={"placement.policy": policy})
        print(f"{name:>8}: write amplification {result['write_amplification']:.3f}")
