"""Results that an earlier release stored."""

from collections.abc import Mapping
from typing import Any

Fields = Mapping[str, Any]

# How the first release told of an overload.
OVERLOAD = "The queue grew without bound"
# What a result has in place of the fields that were added after its release.
_ADDED: Fields = {
    "trace": {"reading": None},
    "config": {"mapping": {"unit": "auto"}, "ram": {"budget": "auto"}},
    "precondition": {"reason": None, "warm": False, "formula": False},
    "host": {"flushes": 0, "reads_unwritten": 0},
    "latency_us": {"flush": {"mean": None}},
    "write_buffer": None,
    "mapping_units": None,
    "placement": None,
    "lifetime": {"tbw": None, "dwpd": None, "unevenness": None},
    "slc": None,
    "slowest": None,
    "tenants": [],
    "fairness": None,
    "power_loss": None,
}


def up_to_date(result: Fields) -> Fields:
    """The result, with every field that tables and reports read."""
    derived = {
        "overloaded": any(OVERLOAD in text for text in result["warnings"]),
        "precondition": {"method": result["config"]["precondition"]},
    }
    return _filled(_filled(result, _ADDED), derived)


def _filled(fields: Fields, missing: Fields) -> Fields:
    added = {
        name: _filled(fields[name], value) if name in fields else value
        for name, value in missing.items()
        if name not in fields or isinstance(value, Mapping)
    }
    return {**fields, **added}
