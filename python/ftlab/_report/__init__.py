"""Reports: one offline HTML file for a run, a comparison or a sweep.

`page`, `theme`, `colours`, `bars` and `lines` know nothing of results, and serve any report.
"""

from ftlab._report.comparison import write
from ftlab._report.sweep import write_sweep

__all__ = ["write", "write_sweep"]
