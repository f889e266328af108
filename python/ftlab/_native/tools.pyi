from pathlib import Path

from ftlab._api import Progress
from ftlab._cli.trace import Task

def stats(task: Task, progress: Progress | None) -> str: ...
def write(task: Task, target: str, path: Path | None, progress: Progress | None) -> str: ...
