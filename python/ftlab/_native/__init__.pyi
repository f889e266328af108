from typing import final

from ftlab._engine.jobs import Job, Progress
from ftlab._engine.settings import Pair
from ftlab._files.outputs import StrPath
from ftlab._results.records import Op

from . import tools as tools

VERSION: str
_Done = tuple[int, Op, int, int, int | None, int | None, int | None]

def run(job: Job, progress: Progress | None) -> str: ...
def check(job: Job, progress: Progress | None) -> str: ...
def quantity(key: str, text: str) -> tuple[float, bool, list[tuple[str, float]]] | None: ...
def in_use(config: list[tuple[str, str]]) -> tuple[list[str], str | None]: ...
def memory_limit() -> int | None: ...
def cores() -> int: ...
def decoded(data: bytes) -> str: ...
def catalog() -> str: ...

@final
class Candidate:
    pool: int
    block: int
    live: int
    dead: int
    erases: int
    age: int
    order: int

@final
class LivePage:
    logical: int
    writes: int
    age: int

@final
class Page:
    logical: int
    age: int | None
    stream: int | None
    hint: int
    tenant: int
    live_pages: int

@final
class CollectedBlock:
    stream: int
    live: int
    dead: int
    age: int | None

@final
class Drive:
    def __init__(
        self,
        device: tuple[StrPath, str | None],
        given: list[Pair],
        verify: bool,
        aged: tuple[str, str] | None = None,
    ) -> None: ...
    def shape(self) -> tuple[str, int, int, int, int]: ...
    def now(self) -> int: ...
    def submit(
        self, op: str, offset: int, size: int, at_ns: int | None, sender: tuple[int, int]
    ) -> int: ...
    def advance_to(self, time_ns: int) -> None: ...
    def wait(self) -> _Done: ...
    def drain(self) -> None: ...
    def take(self, id: int | None) -> list[_Done]: ...
    def take_operations(self, first_request: int) -> str: ...
    def locate(self, page: int) -> str: ...
    def cached(self) -> str: ...
    def blocks(self, first: int, end: int) -> str: ...
    def result(self) -> str: ...
