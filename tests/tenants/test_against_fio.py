"""Real fio, with its null engine and a log, makes requests like ftlab's from the same file."""

import shutil
import subprocess
from collections import Counter
from itertools import accumulate, pairwise
from math import sqrt
from pathlib import Path

import pytest
from helpers import TIMEOUT
from job_helpers import job_file, logged

pytestmark = pytest.mark.skipif(not shutil.which("fio"), reason="fio is not installed")

# Nothing in these is left to chance.
SAME = [
    "size=1m",
    "rw=write size=1m bs=64k offset=3m",
    "rw=write size=30k",
    "rw=write size=32k io_size=18k",
    "rw=write size=256k io_size=1m",
    "rw=read size=256k loops=3",
    "rw=write:4k size=256k",
    "rw=write size=1m number_ios=30 loops=2",
    "rw=write size=256k fsync=8",
    "rw=write size=256k fdatasync=5 end_fsync=1",
    "rw=trim size=1m bs=4k,8k,32k",
    "rw=trimwrite size=512k bs=16k",
    "rw=write size=1MiB bs=4KiB",
    "rw=write size=1MiB bs=4KiB kb_base=1000",
    "rw=write size=1MB bs=8k kb_base=1000",
    "rw=write size=0x100000 bs=0x2000",
    "rw=write filesize=4m offset=1m size=50%",
    "rw=write filesize=1m offset=256k",
    "rw=write size=256k offset_increment=1m numjobs=3",
]
# Each block once in a pass.
REORDERED = [
    "rw=randread size=2m",
    "rw=randwrite size=1m offset=1m loops=3",
    "rw=randwrite size=1m io_size=2m bs=8k",
    "rw=randtrimwrite size=1m",
    "rw=randwrite size=1m random_generator=lfsr",
    "rw=randtrim size=1m bs=32k",
]
MANY = "size=4m io_size=40m"
DRAWN = [
    f"rw=randwrite {MANY} norandommap",
    f"rw=randrw {MANY} rwmixread=70",
    f"rw=randrw {MANY} rwmixwrite=90 norandommap",
    "rw=rw size=40m rwmixread=25",
    "rw=randrw size=4m io_size=80m bs=4k,16k norandommap",
    "rw=randwrite size=40m io_size=160m bsrange=4k-32k norandommap",
    "rw=randwrite size=40m io_size=160m bssplit=4k/50:8k/:64k/ norandommap",
    "rw=randwrite size=40m bssplit=4k/70:32k/30",
    "rw=write size=40m bsrange=4k-16k",
    f"rw=randread {MANY} blockalign=512",
    "rw=randread:8 size=40m norandommap",
    f"rw=randwrite {MANY} random_distribution=zipf:1.2",
    f"rw=randwrite {MANY} random_distribution=zipf:0.8",
    "rw=randread size=3000k io_size=40m random_distribution=zipf:0.99",
    f"rw=randwrite {MANY} random_distribution=pareto:0.2",
    f"rw=randwrite {MANY} random_distribution=pareto:0.9",
    f"rw=randread {MANY} random_distribution=normal:20",
    f"rw=randwrite {MANY} random_distribution=zoned:60/10:30/20:10/",
    f"rw=randwrite {MANY} random_distribution=zoned_abs:80/1m:20/3m",
]


def both(options):
    """The operation, offset and size of each request, by fio and by ftlab."""
    text = f"[a] ioengine=null filename=none write_iolog=fio.log {options}"
    run = ["fio", "--max-jobs=4", job_file(text)]
    subprocess.run(run, check=True, capture_output=True, timeout=TIMEOUT)
    lines = (line.split() for line in Path("fio.log").read_text().splitlines())
    real = [
        ("flush", 0, 0) if "sync" in words[-3] else (words[-3], int(words[-2]), int(words[-1]))
        for words in lines
        if len(words) > 3 and words[-1].isdigit()
    ]
    return real, [(row["op"], row["offset"], row["size"]) for row in logged(text).requests]


@pytest.mark.parametrize("options", SAME)
def test_the_requests_are_the_same(options):
    real, ours = both(options)
    order = sorted if "numjobs" in options else list
    assert order(ours) == order(real) != []


@pytest.mark.parametrize("options", REORDERED)
def test_the_requests_are_the_same_in_another_order(options):
    real, ours = both(options)
    assert sorted(ours) == sorted(real) != []
    assert ours != sorted(ours)


def distance(one, other):
    """Kolmogorov and Smirnov's, between two lists of counts."""
    shares = ([total / sum(each) for total in accumulate(each)] for each in (one, other))
    return max(abs(a - b) for a, b in zip(*shares, strict=False))


@pytest.mark.parametrize("options", DRAWN)
def test_the_requests_are_alike(options):
    real, ours = pair = both(options)
    # Two samples of one distribution are further apart about once in a thousand times.
    chance = 1.95 * sqrt(2 / len(real))

    def compare(figure):
        counts = [Counter(map(figure, requests)) for requests in pair]
        values = sorted({*counts[0], *counts[1]})
        return distance(*([count[value] for value in values] for count in counts))

    sizes = {size for *_, size in real}
    assert len(ours) == pytest.approx(len(real), rel=0 if len(sizes) == 1 else 2 * chance)
    moved = [sum(size for *_, size in requests) for requests in pair]
    assert moved[1] == pytest.approx(moved[0], abs=max(sizes) - min(sizes))
    assert compare(lambda request: request[0]) < chance
    assert compare(lambda request: request[2]) < chance

    ends = [max(offset + size for _, offset, size in requests) for requests in pair]
    assert ends[1] == pytest.approx(ends[0], rel=0.03)
    by_popularity = ([n for _, n in Counter(r[1] for r in each).most_common()] for each in pair)
    assert distance(*by_popularity) < chance
    if "zoned" in options:
        assert compare(lambda request: request[1]) < chance
    if ":8" in options:
        runs = [sum(b[1] == a[1] + a[2] for a, b in pairwise(each)) / len(each) for each in pair]
        assert runs[1] == pytest.approx(runs[0], abs=0.002)
