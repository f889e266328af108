"""Whatever a user gives as a trace, as the names that the engine opens."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ftlab._outputs import StrPath


class Opened(NamedTuple):
    names: Sequence[StrPath]
    # What the engine needs to be told of them; the user's own settings go after these.
    settings: Sequence[tuple[str, str]]


@contextmanager
def opened(trace: Any, settings: Sequence[tuple[str, str]]) -> Iterator[Opened]:
    yield Opened([trace] if isinstance(trace, str | os.PathLike) else trace, [])
