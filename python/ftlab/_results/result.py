"""What runs give."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ftlab._results import summary, tenants
from ftlab._results.metrics import amplification

if TYPE_CHECKING:
    import polars as pl

# Settings, and what is a list or null.
_NO_SCALARS = {"config", "distribution", "series", "slowest", "baseline"}
# Null for a run without one.
_SECTIONS = {"buffer", "write_buffer", "placement", "power_loss", "fairness"}
# The fields that can be null and are no floats.
_TYPES: dict[str, Any] = {
    "busy.busiest": str,
    "placement.policy": str,
    "precondition.reason": str,
    "precondition.settled": bool,
    "verified_pages": int,
}


def scalars(result: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that hold one value, under dotted names. A section that is null has none."""
    fields = {key: result[key] for key in result if key not in _NO_SCALARS}
    fields["tenants"] = tenants.columns(result)
    return dict(_leaves({**fields, "amplification": amplification(result)}, ""))


def _leaves(fields: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}.")
        elif not isinstance(value, list) and (value is not None or prefix + name not in _SECTIONS):
            yield f"{prefix}{name}", value


def frame_of(results: Iterable[Mapping[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    frame = pl.DataFrame([scalars(result) for result in results], infer_schema_length=None)
    # A column that no run could give still takes part in sums and joins.
    empty = [name for name, kind in frame.schema.items() if kind == pl.Null]
    return frame.cast({name: _TYPES.get(name, float) for name in empty})


class Result(dict[str, Any]):
    """One run's result, with the fields that `--json` writes. Printing it gives the summary."""

    def to_frame(self) -> "pl.DataFrame":
        """One row of the fields that hold one value, such as `latency_us.all.mean`."""
        return frame_of([self])

    def __str__(self) -> str:
        return summary.as_text([self])

    def _repr_html_(self) -> str:
        return summary.as_html([self])

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))
