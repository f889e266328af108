"""The files that `ftlab calibrate` is given."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from ftlab._calibrate import fio, tables
from ftlab._calibrate.points import LeftOut, Point
from ftlab._errors import InputError

_MOST_BYTES, _MOST_POINTS = 16 << 20, 500


def read(names: Sequence[str]) -> tuple[list[Point], list[LeftOut]]:
    found: list[Point | LeftOut] = []
    for name in names:
        text = _text(name)
        reader = fio if '"jobs"' in text or '"fio version"' in text else tables
        found += reader.read(Path(name).name, text)
    points = [point for point in found if isinstance(point, Point)]
    left_out = [point for point in found if isinstance(point, LeftOut)]
    if not points:
        reasons = "".join(f"\n  {point.name}: {point.why}" for point in left_out[:10])
        raise InputError(f"{', '.join(names[:3])}: there is no measurement to fit to{reasons}")
    if len(points) > _MOST_POINTS:
        raise InputError(f"there are {len(points)} measurements; give at most {_MOST_POINTS}")
    return points, left_out


def _text(name: str) -> str:
    try:
        with (gzip.open if name.endswith(".gz") else open)(name, "rb") as file:
            data: bytes = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise InputError(f"{name} is over 16 MiB; give a summary, and not a log of requests")
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or error
        raise InputError(f"can't read {name}: {why}; name a file of measurements") from None
