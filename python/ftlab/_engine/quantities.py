"""Settings' values as numbers, as the engine reads them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ftlab import _native
from ftlab._engine.settings import text


class Quantity(NamedTuple):
    # In bytes, seconds and so on.
    value: float
    is_whole: bool
    # Each unit that it can be written in, with its size; the smallest first.
    units: list[tuple[str, float]]

    @property
    def kind(self) -> str:
        """The unit without its prefix. A bare number goes with sizes."""
        return self.units[0][0][1:] if self.units else ""

    def unit_for(self, value: float) -> tuple[str, float]:
        """The largest unit of which the value has at least one."""
        fitting = [unit for unit in self.units if unit[1] <= value * (1 + 1e-9)]
        return (fitting or self.units[:1] or [("", 1.0)])[-1]


@lru_cache(4096)
def quantity(key: str, value: str) -> Quantity | None:
    """None for a word, or a value that the setting refuses. `key` may also be no setting's."""
    found = _native.quantity(text(key), text(value))
    return Quantity(*found) if found else None


def magnitudes(values: Sequence[str], key: str = "") -> dict[str, float] | None:
    """Where values such as 16KiB and 1MiB lie on an axis; None unless all are of one kind."""
    read = {value: found for value in values if (found := quantity(key, value))}
    sizes = {value: found.value for value, found in read.items()}
    # A 0 needs no unit.
    kinds = {found.kind for found in read.values() if found.value}
    return sizes if len(kinds) <= 1 and len(set(sizes.values())) == len(values) else None


def are_equal(key: str, one: object, other: object) -> bool:
    """Whether they are one value, however each is spelled."""
    a, b = (str(value).strip() for value in (one, other))
    if a.lower() == b.lower():
        return True
    x, y = quantity(key, a), quantity(key, b)
    return bool(x and y and x.value == y.value and (x.kind == y.kind or not x.value))
