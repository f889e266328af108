from ftlab._api import Job, Progress

VERSION: str

def run(job: Job, progress: Progress | None) -> str: ...
def catalog() -> str: ...

from . import tools as tools
