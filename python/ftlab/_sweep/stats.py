"""A mean over seeds, with its 95% confidence interval by Student's t."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    n: int
    mean: float
    # One value says nothing of the spread.
    std: float | None
    low: float | None
    high: float | None


def estimate(values: Sequence[float]) -> Estimate:
    n, first = len(values), values[0]
    # Taken about the first, so that equal values give that very value and no spread.
    mean = first + math.fsum(value - first for value in values) / n
    if n == 1:
        return Estimate(n, mean, None, None, None)
    std = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (n - 1))
    margin = critical_t(n - 1) * std / math.sqrt(n)
    return Estimate(n, mean, std, mean - margin, mean + margin)


@cache
def critical_t(freedom: int) -> float:
    """The t that `CONFIDENCE` of the distribution lies within, either side of 0."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < CONFIDENCE else (low, middle)
    # The last digits depend on the machine's sine and cosine.
    return round(math.sqrt(freedom) * math.tan(high), 9)


def _within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) tan(angle)): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    series, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    area = math.sin(angle) * series
    return (angle + area) * 2 / math.pi if is_odd else area
