"""A workload that no trace can hold: each read is chosen when the one before it has finished."""

import random

import ftlab

LEVELS = 4
LOOK_UPS = 2000


def look_ups_a_second(ftl: str, threads: int) -> float:
    """Threads walk an index from root to leaf, reading one page at each level."""
    drive = ftlab.Drive(ftl)
    choose = random.Random(1)
    level_of: dict[int, int] = {}

    def descend(level: int) -> None:
        # Each level is 48 times as wide as the one above.
        page = choose.randrange(48**level) + sum(48**above for above in range(level))
        level_of[drive.submit("read", page * drive.page_size)] = level

    for _ in range(threads):
        descend(0)
    finished = 0
    while finished < LOOK_UPS:
        level = level_of.pop(drive.wait().id)
        finished += level == LEVELS - 1
        descend((level + 1) % LEVELS)
    return finished / (drive.now_ns / 1e9)


for ftl in ("page", "dftl"):
    for threads in (1, 8):
        print(
            f"{ftl}, {threads} at a time: {look_ups_a_second(ftl, threads):,.0f} look-ups a second"
        )
