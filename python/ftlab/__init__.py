"""A trace-driven simulator of NAND-flash SSDs and their flash translation layers."""

from ftlab import _native
from ftlab._api import compare, simulate
from ftlab._errors import InputError, SimulationError
from ftlab._model import parallel_dftl_model
from ftlab._result import Comparison, Result
from ftlab._sweep import Sweep, sweep

__all__ = [
    "Comparison",
    "InputError",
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
