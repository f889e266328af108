"""A trace-driven simulator of NAND-flash SSDs and their flash translation layers."""

from ftlab import _native
from ftlab._api import compare, simulate
from ftlab._drive import Drive
from ftlab._errors import InputError, SimulationError
from ftlab._model import parallel_dftl_model
from ftlab._native import Candidate, LivePage
from ftlab._records import Completion
from ftlab._result import Comparison, Result
from ftlab._sweep import Sweep, sweep

__all__ = [
    "Candidate",
    "Comparison",
    "Completion",
    "Drive",
    "InputError",
    "LivePage",
    "Result",
    "SimulationError",
    "Sweep",
    "__version__",
    "compare",
    "parallel_dftl_model",
    "simulate",
    "sweep",
]
__version__: str = _native.VERSION
