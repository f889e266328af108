"""Numbers, lists and tables as a reader would write them."""

import math
import re
from collections.abc import Sequence

GAP = "   "


def printable(text: str) -> str:
    """Text from a user's file or file name, which must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: object) -> str:
    """A user's name for something, free of the control characters that XML forbids."""
    return printable(str(text)).replace("\n", "\\n")


def kind_of(message: str) -> str:
    """Messages that differ only in their numbers are one kind."""
    return re.sub(r"\d[\w.,]*", "", message)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since paths differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 - most + 1 :]}"


def number(value: float) -> str:
    """Three significant digits, or all that are before the point."""
    if value == 0 or (isinstance(value, int) and not isinstance(value, bool)):
        return f"{int(value):,}"
    if abs(value) < 1e-4:
        return f"{value:.2g}"
    rounded = float(f"{value:.3g}")
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def time_unit(us: float) -> tuple[str, float]:
    """The unit that suits a time, and the microseconds in it."""
    return ("s", 1e6) if us >= 999_500 else ("ms", 1e3) if us >= 999.5 else ("µs", 1.0)


def duration(us: float) -> str:
    unit, factor = time_unit(us)
    return f"{number(us / factor)} {unit}"


def percent(share: float) -> str:
    """Never rounds to none or all what is not."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1 - 1e-12:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} PiB"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def excess(value: float, base: float) -> str:
    """How `value` stands to a smaller `base`, which is above 0."""
    ratio = value / base
    return f"{number(ratio)} times as much" if ratio >= 2 else f"{percent(ratio - 1)} more"


def aligned(rows: Sequence[Sequence[str]], word_columns: int = 1, gap: str = GAP) -> list[str]:
    """A table's lines. The first columns hold words, set to the left, and the rest figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        gap.join(
            (cell.ljust if index < word_columns else cell.rjust)(widths[index])
            for index, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]
